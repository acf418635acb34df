// lockstep capture: runs a Vulkan program under our layer, which saves its compute dispatches as tests.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "capture/recording.h"
#include "capture/tally.h"
#include "cli/commands/all.h"
#include "cli/options/values.h"
#include "cli/output/output.h"
#include "oracle/targets/newest.h"
#include "oracle/targets/vulkan/driver.h"
#include "oracle/targets/vulkan/guest.h"
#include "support/children.h"
#include "support/own_library.h"
#include "support/quoting.h"

namespace lockstep::cli {
namespace {

constexpr uint64_t mebibyte = 1 << 20;
constexpr uint64_t greatest_capture = 120 * mebibyte;  // With its results, it must stay below `max_file_size`.

struct CaptureArguments {
  std::vector<std::string> command;
  std::string folder, tool;
  std::optional<uint64_t> per_pipeline;
  uint64_t max_size = 64 * mebibyte, max_total = 1024 * mebibyte;
};

uint64_t parse_size(std::string_view option, std::string_view text) {
  constexpr std::string_view units = "KMG";
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view unit(end, text.data() + text.size());
  const size_t shift = unit.empty() ? 0 : 10 * (units.find(unit[0]) + 1);
  if (error != std::errc() || number == 0 || unit.size() > 1 || (shift == 0 && !unit.empty()) ||
      number > UINT64_MAX >> shift)
    reject(fmt::format("{} takes a size such as 4096, 512K, 64M or 2G, not '{}'", option, text));
  return number << shift;
}

void declare(Options& options, CaptureArguments& to) {
  options.files(to.command, "The program and its arguments, after --", "PROGRAM");
  options.text("--out", "DIR", to.folder, "Where to save the tests. Those that are there already stay").required();
  options.number("--per-pipeline", to.per_pipeline, 1, "Save the first N dispatches of each pipeline (default: 3)");
  options.value("--max-size", "SIZE", "Leave out a dispatch whose inputs are larger (default: 64M; at most 120M)",
                [&to](const std::string& given) { to.max_size = parse_size("--max-size", given); });
  options.value("--max-total", "SIZE", "Write no more than this in all (default: 1G)",
                [&to](const std::string& given) { to.max_total = parse_size("--max-total", given); });
  options.text("--tool", "PATH", to.tool,
               "The driver to run on: a library, an ICD file or @newest (default: the program's choice)");
}

[[noreturn]] void fail_on(const std::string& path, std::string_view action) {
  reject(fmt::format("{}: cannot {}: {}", path, action, std::strerror(errno)));
}

// It is locked for as long as this process lives, since two captures would give their files the same numbers.
std::string claim_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) reject(fmt::format("{}: cannot make the folder: {}", folder, error.message()));
  const int file = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (file < 0 || access(folder.c_str(), W_OK | X_OK) != 0) fail_on(folder, "write to the folder");
  if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    reject(fmt::format("{}: another capture is writing to this folder", folder));
  return std::filesystem::canonical(folder);
}

// Gives the highest number of a test in the folder, and removes the files that a killed process left half written.
uint64_t tidy_folder(const std::string& folder) {
  const std::string partial = fmt::format("{}{}", capture::extension, capture::partial_suffix);
  uint64_t highest = 0;
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator(folder, gone)) {
    const std::string name = entry.path().filename();
    uint32_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (name.ends_with(capture::extension)) highest = std::max<uint64_t>(highest, number);
    if (name.ends_with(partial) && number != 0) std::filesystem::remove(entry.path(), gone);
  }
  return highest;
}

capture::Tally& share_tally(const std::string& path) {
  write_file(path, std::string(sizeof(capture::Tally), '\0')).or_throw();
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  void* mapped = mmap(nullptr, sizeof(capture::Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) fail_on(path, "map the file");
  close(file);
  setenv(capture::tally_variable, path.c_str(), 1);
  return *new (mapped) capture::Tally();
}

void put_in_front(const char* variable, const std::string& item) {
  const char* others = std::getenv(variable);
  setenv(variable, (others && *others ? fmt::format("{}:{}", item, others) : item).c_str(), 1);
}

// Ours is nearest to the program, so that the user's layers see what it adds.
void enable_layer(const TemporaryFolder& folder) {
  constexpr std::string_view manifest = R"({{"file_format_version": "1.2.1", "layer": {{
  "name": "{}", "type": "GLOBAL", "library_path": "./layer.so", "library_arch": "64", "api_version": "1.4.0",
  "implementation_version": "1", "description": "Saves compute dispatches for lockstep"}}}})";
  if (folder.path().find(':') != std::string::npos) unsupported("$TMPDIR needs a path without colons");
  const std::string link = folder.file("layer.so");
  if (symlink(own_library("liblockstep_layer.so").or_throw().c_str(), link.c_str()) != 0)
    fail_on(link, "make the link");
  write_file(folder.file("layer.json"), fmt::format(manifest, capture::layer_name)).or_throw();
  put_in_front(std::getenv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", folder.path());
  put_in_front("VK_INSTANCE_LAYERS", capture::layer_name);
}

volatile sig_atomic_t captured_process = 0;

// A terminal signals the program by itself.
void pass_signal_on(int number, siginfo_t* info, void* /*context*/) {
  if (info->si_code <= 0 && captured_process != 0) kill(captured_process, number);
}

// Signals are the program's to act on, and what it leaves running is its own affair.
int run_to_end(const std::vector<std::string>& command, const std::string& driver) {
  adopt_orphans(false);
  captured_process = vulkan::start_guest(command, driver);
  struct sigaction pass_on{};
  pass_on.sa_sigaction = pass_signal_on;
  pass_on.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaction(number, &pass_on, nullptr);
  int status = 0;
  waitpid(captured_process, &status, 0);
  captured_process = 0;
  return status;
}

std::string dispatch_count(uint64_t count) { return fmt::format("{} dispatch{}", count, count == 1 ? "" : "es"); }

void print_tally(const capture::Tally& tally, const std::string& folder) {
  if (tally.devices == 0) {
    return print_note(
        "lockstep: nothing was captured: the program made no Vulkan device, or its loader did not take the layer");
  }
  print_note(fmt::format("lockstep: saved {} of {} in {} ({:.1f} MiB)", tally.saved.load(),
                         dispatch_count(tally.dispatches), folder, static_cast<double>(tally.bytes) / mebibyte));
  if (tally.unfinished != 0)
    print_note(fmt::format("  {} of them had not finished, and so {} no results", tally.unfinished.load(),
                           tally.unfinished == 1 ? "has" : "have"));
  uint64_t known = tally.saved;
  for (size_t i = 0; i < tally.omitted.size(); ++i) {
    const uint64_t count = tally.omitted[i];
    const bool has_error = i == static_cast<size_t>(capture::Omission::cannot_write);
    known += count;
    if (count == 0) continue;
    print_note(fmt::format("  {} not saved: {}{}", count, capture::omission_words[i],
                           has_error ? fmt::format(": {}", std::strerror(tally.write_error)) : ""));
  }
  if (known < tally.dispatches)
    print_note(fmt::format("  {} not saved: the program ended too soon", tally.dispatches - known));
  if (tally.saved != 0) print_note("  next: lockstep check " + shell_word(folder));
}

ExitStatus capture_command(const CaptureArguments& arguments) {
  if (arguments.max_size > greatest_capture) reject("--max-size can be at most 120M");
  const TemporaryFolder scratch;
  enable_layer(scratch);
  const std::string driver = locate_tool("vulkan", arguments.tool).or_throw();
  if (!driver.empty()) {
    vulkan::Driver({.driver = driver}, default_timeout).list_devices().or_throw();  // The program could not say why.
    vulkan::select_driver(std::filesystem::absolute(driver), scratch);
  }
  const std::string folder = claim_folder(arguments.folder);
  capture::Tally& tally = share_tally(scratch.file("tally"));
  folder.copy(tally.folder.data(), tally.folder.size() - 1);
  tally.per_pipeline = arguments.per_pipeline.value_or(3);
  tally.max_size = arguments.max_size;
  tally.max_total = arguments.max_total;
  tally.last_number = tidy_folder(folder);

  const int status = run_to_end(arguments.command, driver);
  if (WIFSIGNALED(status))
    print_note(fmt::format("lockstep: the program was killed by signal {} ({})", WTERMSIG(status),
                           strsignal(WTERMSIG(status))));
  tidy_folder(folder);
  print_tally(tally, arguments.folder);
  return static_cast<ExitStatus>(vulkan::status_as_in_a_shell(status));
}

}  // namespace

Action prepare_capture(Options& options) { return prepare(options, declare, capture_command); }

}  // namespace lockstep::cli
