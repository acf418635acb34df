#include "oracle/targets/intel/ocloc.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <set>

#include "oracle/targets/newest.h"
#include "oracle/targets/tool_process.h"
#include "support/own_library.h"
#include "support/stack.h"

namespace lockstep::intel {
namespace {

constexpr double slowness = 5;     // IGC takes seconds over a large kernel, so it gets that many times the time limit.
constexpr int crash_status = 224;  // ocloc catches its own signals.

std::string first_error(const ProcessResult& result) {
  std::string text = result.out + '\n' + result.err;
  take_stack(text);
  const size_t found = std::min(text.find("rror"), text.find("InvalidModule"));
  if (found == text.npos) return "";
  const size_t start = text.rfind('\n', found) + 1;
  size_t end = text.find('\n', start);
  if (end != text.npos && text.substr(start, end - start).ends_with(": ")) {  // The cause is on the next line.
    text.erase(end, 1);
    end = text.find('\n', end);
  }
  return ": " + text.substr(start, std::min<size_t>(end - start, 300));
}

// ocloc explains a refusal. With its heap corrupted it may exit with 1 and not a word.
bool has_crashed(const ProcessResult& result) {
  if (result.timed_out || result.out_of_memory) return false;
  return fault_of(result) == FindingKind::crash || result.exit_status == crash_status || first_error(result).empty();
}

ToolOutput failure_of(const ProcessResult& result) {
  const std::string message = fmt::format("ocloc {}{}", result.ending(), first_error(result));
  if (result.timed_out) return {.fault = FindingKind::hang, .message = message};
  if (result.out_of_memory) return {.fault = FindingKind::crash, .message = message};
  if (!has_crashed(result)) return {.refused = true, .message = message};
  const std::string stack = result.out.substr(result.out.rfind('\n') + 1);
  return {.fault = FindingKind::crash, .message = stack.empty() ? message : fmt::format("{} {}", message, stack)};
}

std::string find_ocloc(const std::string& tool) {
  const std::optional<std::string> found = find_program(tool.empty() ? "ocloc" : tool);
  if (!found && !tool.empty()) reject(fmt::format("{}: there is no such program", tool));
  if (!found) unsupported("ocloc is missing; install the package intel-opencl-icd, or name a build with --tool");
  const std::unique_ptr<char, void (*)(void*)> whole(realpath(found->c_str(), nullptr), std::free);
  return whole ? whole.get() : *found;
}

std::string library_to_keep(const std::string& path) {
  // Any other script may do more than start ocloc, and must then do so for every module.
  const Result<std::string> newest = locate_tool("igc", std::string(newest_name));
  if (is_script(path) && !(newest && *newest == path)) return "";
  const Result<std::string> library = own_library("liblockstep_ocloc.so");
  return library ? *library : "";
}

std::vector<std::string> variables_for(const OclocInput& input) {
  if (input.simd == 0) return {};
  return {fmt::format("IGC_ForceOCLSIMDWidth={}", input.simd)};
}

// Puts the module into the folder, and returns the arguments that compile it there.
std::vector<std::string> prepare(const TemporaryFolder& folder, const OclocInput& input) {
  write_file(folder.file("in.spv"), {reinterpret_cast<const char*>(input.words.data()), 4 * input.words.size()})
      .or_throw();
  std::vector<std::string> arguments =
      split_words("compile -file in.spv -spirv_input --format zebin -output out -output_no_suffix").or_throw();
  arguments.insert(arguments.end(), {"-device", std::string(input.platform->ocloc_name)});
  if (!input.options.empty()) arguments.insert(arguments.end(), {"-options", input.options});
  return arguments;
}

OclocOutput output_in(const TemporaryFolder& folder) {
  // Later releases add the extension.
  const Result<std::string> file =
      read_file(folder.file(std::filesystem::exists(folder.file("out")) ? "out" : "out.bin"));
  if (!file) return {{.fault = FindingKind::invalid, .message = "ocloc reported success, but wrote no file"}};
  Result<Zebin> zebin = read_zebin({reinterpret_cast<const uint8_t*>(file->data()), file->size()});
  if (!zebin) unsupported("ocloc's output cannot be read: " + zebin.error().message);
  return {.zebin = *std::move(zebin)};
}

}  // namespace

Ocloc::Ocloc(const std::string& tool, double timeout)
    : path_(find_ocloc(tool)), timeout_(slowness * timeout), library_(library_to_keep(path_)) {
  const TemporaryFolder folder;
  run(folder, {"query", "OCL_DRIVER_VERSION"});
  const Result<std::string> version = read_file(folder.file("OCL_DRIVER_VERSION"));
  if (!version) unsupported(fmt::format("{} does not tell its version, as ocloc would", path_));
  version_ = version->substr(0, version->find_first_of(std::string_view(" \n\0", 3)));
}

bool Ocloc::compiles_for(const Platform& platform) const {
  const ProcessResult result = run(TemporaryFolder(), {"ids", std::string(platform.ocloc_name)});
  return printed_by(result).find("Unknown acronym") == std::string::npos;
}

OclocOutput Ocloc::compile(const OclocInput& input) {
  if (!library_.empty()) {
    const TemporaryFolder folder;
    ResidentOcloc& resident = residents_.try_emplace(input.simd, library_, path_, variables_for(input)).first->second;
    if (resident.succeeds(folder.path(), prepare(folder, input), timeout_ / slowness)) return output_in(folder);
  }
  // Every failure is that of a fresh process, as the user will run it.
  const TemporaryFolder folder;
  const ProcessResult result = run(folder, prepare(folder, input), variables_for(input));
  return result.succeeded() ? output_in(folder) : OclocOutput{failure_of(result)};
}

std::vector<Attachment> Ocloc::dumps_of(const OclocInput& input, bool crashes) const {
  const TemporaryFolder folder, dumps;
  std::vector<std::string> variables = variables_for(input);
  variables.insert(variables.end(), {crashes ? "IGC_ShaderDumpEnableAll=1" : "IGC_ShaderDumpEnable=1",
                                     fmt::format("IGC_DumpToCustomDir={}/", dumps.path())});
  run(folder, prepare(folder, input), variables);

  std::set<std::filesystem::path> files;  // The IR after a pass has the pass's number in its name.
  for (const auto& file : std::filesystem::directory_iterator(dumps.path())) files.insert(file.path());
  std::map<std::string, std::string> texts;
  for (const std::filesystem::path& file : files) {
    const std::string name = file.filename();
    if (crashes && name.find("_after_") != name.npos) {
      texts["last-pass.ll"] = fmt::format("; {}\n{}", name, read_file(file).or_throw());
    } else if (name.ends_with("_optimized.ll")) {
      texts["optimized.ll"] = read_file(file).or_throw();
    } else if (name.ends_with(".visaasm") || name.ends_with(".asm")) {
      texts["kernel" + file.extension().string()] += read_file(file).or_throw();
    }
  }
  std::vector<Attachment> attachments;
  for (auto& [name, text] : texts) attachments.push_back({name, std::move(text)});
  return attachments;
}

// In a folder of its own, since it leaves files where it runs.
ProcessResult Ocloc::run(const TemporaryFolder& folder, std::vector<std::string> arguments,
                         const std::vector<std::string>& variables) const {
  arguments.insert(arguments.begin(), path_);
  arguments.insert(arguments.begin(), variables.begin(), variables.end());
  arguments.insert(arguments.begin(), {"env", "-C", folder.path()});
  return run_compiler_process(arguments, timeout_, has_crashed);
}

}  // namespace lockstep::intel
