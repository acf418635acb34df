// The program that ci/libfuzzer builds: lockstep under ASan and UBSan, which is a libFuzzer target when run as
//
//   lockstep-sanitized --libfuzzer=TARGET [--plant=BUG,...] [--failures=DIR] [libFuzzer's flags and corpora]
//
// libFuzzer ignores the flags that start with two dashes, and hands them on to the processes that it forks.
#include <cstdio>
#include <functional>

#include "cli/commands.h"
#include "cli/options/subject.h"
#include "cli/options/values.h"
#include "cli/output/output.h"
#include "fuzz/libfuzzer/parsers.h"
#include "fuzz/libfuzzer/tapes.h"
#include "support/worker.h"

extern "C" {

int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*callback)(const uint8_t* data, size_t size));

// glslang never frees its tables, and the leak checker cannot run where ptrace is forbidden.
const char* __asan_default_options() { return "detect_leaks=0"; }
const char* __ubsan_default_options() { return "print_stacktrace=1:report_error_type=1"; }

// Called after each report. In a campaign's worker, the summary becomes the finding's message.
void __sanitizer_report_error_summary(const char* summary) {
  std::fprintf(stderr, "%s\n", summary);
  constexpr std::string_view prefix = "SUMMARY: ";
  std::string_view text = summary;
  if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  lockstep::crash_if_worker(text);
}

}  // extern "C"

namespace lockstep::cli {
namespace {

std::string flag_value(std::span<char*> words, std::string_view prefix, std::string value = {}) {
  for (std::string_view word : words) {
    if (word.starts_with(prefix)) value = word.substr(prefix.size());
  }
  return value;
}

int drive(int argc, char** argv, std::function<void(std::span<const uint8_t>)> target) {
  static const auto chosen = std::move(target);
  return LLVMFuzzerRunDriver(&argc, &argv, [](const uint8_t* data, size_t size) { return chosen({data, size}), 0; });
}

int run_libfuzzer(int argc, char** argv) {
  const std::span<char*> words(argv, argc);
  const std::string name = flag_value(words, "--libfuzzer=");
  std::string names = "generator";
  for (const ParserTarget& parser : parser_targets()) {
    names.append(", ").append(parser.name);
    if (parser.name != name) continue;
    return drive(argc, argv, [&](std::span<const uint8_t> bytes) {
      static_cast<void>(parser.run({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
    });
  }
  if (name != "generator") reject("there is no libFuzzer target '" + name + "'; the targets are " + names);
  const std::string plants = flag_value(words, "--plant=");
  SubjectArguments arguments;
  if (!plants.empty()) arguments.plants = split_at_commas(plants);
  const Subject subject(arguments);
  TapeChecker checker(*subject.target, flag_value(words, "--failures=", "."));
  return drive(argc, argv, [&](std::span<const uint8_t> tape) { checker.check(tape); });
}

}  // namespace
}  // namespace lockstep::cli

int main(int argc, char** argv) {
  using namespace lockstep;
  if (cli::flag_value({argv, argv + argc}, "--libfuzzer=").empty()) return cli::run_command_line(argc, argv);
  const Result<int> status = guarded([&] { return cli::run_libfuzzer(argc, argv); });
  if (status) return *status;
  cli::print_error(status.error());
  return 2;
}
