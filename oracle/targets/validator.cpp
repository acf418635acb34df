#include "oracle/targets/validator.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "compiler/spirv/extensions.h"
#include "compiler/spirv/validation.h"
#include "compiler/spirv/words.h"
#include "oracle/targets/newest.h"
#include "oracle/targets/tool_process.h"
#include "support/files.h"
#include "support/tool_time.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr double shortest_timeout = 10;  // A short --timeout is meant for the tool.
constexpr std::string_view fault_mark = "error: line ";

// Optional features of Vulkan, which tests may use. The linked validator allows the same.
const Words features{"--scalar-block-layout", "--workgroup-scalar-block-layout", "--uniform-buffer-standard-layout",
                     "--allow-localsizeid"};

// "spirv-opt-16" has "spirv-val-16" beside it. A link's own folder comes after that of the file it leads to.
Words validators_beside(const std::string& tool) {
  std::error_code absent;
  Words found;
  for (const fs::path& path : {fs::canonical(tool, absent), fs::absolute(tool, absent)}) {
    std::string twin = path.filename();
    constexpr std::string_view optimizer = "spirv-opt", validator = "spirv-val";
    const size_t at = twin.find(optimizer);
    twin = at == std::string::npos ? std::string(validator) : twin.replace(at, optimizer.size(), validator);
    for (const std::string& name : {twin, std::string(validator)}) {
      if (auto program = find_program((path.parent_path() / name).string())) found.push_back(*std::move(program));
    }
  }
  return found;
}

// "error: line 12: WHY", over several lines, in the form that the linked validator's messages have.
std::string fault_from(const ProcessResult& result, const spirv::Binary& binary) {
  const size_t mark = result.err.find(fault_mark);
  if (mark == std::string::npos)
    return fmt::format("{}: the validator {}: {}", binary.path, result.ending(), printed_by(result));
  std::istringstream text(result.err.substr(mark + fault_mark.size()));
  uint32_t position = 0;
  char colon = 0;
  text >> position >> colon;
  std::string fault = (position == 0 ? binary.path : spirv::location(binary, position - 1)) + ':';
  for (std::string word; text >> word;) fault += ' ' + word;
  return fault;
}

}  // namespace

Validator::Validator(const Choice& choice)
    : flags_(choice.flags), legalizes_(choice.legalizes), timeout_(std::max(choice.timeout, shortest_timeout)) {
  if (!choice.given.empty()) {
    const std::string name = path_or_newest(choice.given, "bin/spirv-val").or_throw();
    const std::optional<std::string> path = find_program(name);
    if (!path) unsupported(fmt::format("{}: no such program", name));
    if (adopt(*path, false)) return;
    reject(fmt::format("{}: it does not tell a valid module from an invalid one, as spirv-val would{}", name,
                       flags_.empty() ? "" : fmt::format(" with {}", fmt::join(flags_, " "))));
  }
  if (!choice.beside.empty()) {
    for (const std::string& program : validators_beside(choice.beside)) {
      if (adopt(program, false)) return;
    }
    // A script may do anything around the optimizer, so its errors need not be the validator's.
    if (choice.is_optimizer && !is_script(choice.beside) && adopt(choice.beside, true)) return;
  }
  if (!flags_.empty()) spirv::validate(spirv::probe_module().value(), flags_).or_throw();
}

// With the newest environment and the features that the program has.
bool Validator::adopt(const std::string& program, bool is_optimizer) {
  is_optimizer_ = is_optimizer;
  const spirv::Binary valid = spirv::probe_module().value();
  spirv::Binary invalid = valid;
  invalid.words.pop_back();  // Its OpFunctionEnd.

  const Result<ProcessResult> help = run_process({program, "--help"}, timeout_);
  Words listed = features;
  std::erase_if(listed, [&](const std::string& flag) { return !help || help->out.find(flag) == std::string::npos; });
  for (const char* environment : {"vulkan1.3", "vulkan1.2", "vulkan1.1"}) {
    for (const Words& allowed : {features, listed}) {
      command_ = {program, std::string(spirv::environment_flag) + environment};
      command_.insert(command_.end(), allowed.begin(), allowed.end());
      if (!ask(valid)) continue;
      if (const Result<Done> verdict = ask(invalid); verdict || verdict.error().kind != ErrorKind::bad_input) break;
      remark_ = is_optimizer ? ", validated by itself" : ", validated by spirv-val from " + identify_file(program);
      starter_ = quick_starter(program);
      return true;
    }
  }
  command_.clear();
  return false;
}

Result<Done> Validator::ask(const spirv::Binary& binary) const {
  const TemporaryFolder folder;
  const std::string file = folder.file("module.spv");
  write_file(file, {reinterpret_cast<const char*>(binary.words.data()), 4 * binary.words.size()}).or_throw();
  Words words;
  for (const Words* part : {&command_, &flags_}) {
    for (const std::string& word : *part) {
      if (!is_optimizer_ && word.starts_with(spirv::environment_flag)) {  // Only spirv-opt takes it as one word.
        words.insert(words.end(), {"--target-env", word.substr(spirv::environment_flag.size())});
      } else {
        words.push_back(word);
      }
    }
  }
  words.push_back(file);
  if (is_optimizer_) words.insert(words.end(), {"-o", folder.file("unused.spv")});

  const InRole role(role_within_test(ToolRole::validator));
  const ProcessResult result = run_compiler_process(words, timeout_, nullptr, starter_);
  if (result.succeeded()) return Done();
  const bool has_judged =
      fault_of(result) == FindingKind::none && (!is_optimizer_ || result.err.starts_with(fault_mark));
  return Error{has_judged ? ErrorKind::bad_input : ErrorKind::unsupported, fault_from(result, binary)};
}

Validator Validator::for_input(const spirv::Binary& input) const {
  Validator fitted = *this;
  if (legalizes_ && spirv::needs_legalization(input)) fitted.flags_.emplace_back(spirv::before_legalization_flag);
  return fitted;
}

std::optional<std::string> Validator::fault_in(const spirv::Binary& binary) const {
  constexpr size_t remembered = 32;
  Question question{binary.words, flags_};
  if (std::ranges::count(*accepted_, question) != 0) return std::nullopt;
  Result<Done> valid = is_linked() ? Error{ErrorKind::unsupported} : ask(binary);
  if (valid) accepted_->push_front(std::move(question));
  if (accepted_->size() > remembered) accepted_->pop_back();
  // A validator that crashes says nothing about the tool.
  if (!valid && valid.error().kind == ErrorKind::unsupported) valid = spirv::validate(binary, flags_);
  return valid ? std::nullopt : std::optional(valid.error().message);
}

void Validator::require_valid_input(const spirv::Binary& input) const {
  spirv::Binary named = input;
  if (named.path.empty()) named.path = "the input";
  const std::optional<std::string> fault = fault_in(named);
  if (!fault) return;
  if (spirv::needs_legalization(input)) {
    unsupported(fmt::format("the input is valid only before legalization, so the tool needs {} or --legalize-hlsl: {}",
                            spirv::before_legalization_flag, *fault));
  }
  unsupported(fmt::format("the tool's validator does not take the input: {}", *fault));
}

bool Validator::takes_extension(std::string_view name) const {
  const std::optional<spirv::Binary> probe = spirv::probe_module(name);
  return probe && !fault_in(*probe);
}

}  // namespace lockstep
