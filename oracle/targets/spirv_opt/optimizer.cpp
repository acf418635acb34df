#include "oracle/targets/spirv_opt/optimizer.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "compiler/spirv/extensions.h"
#include "compiler/spirv/optimizer.h"
#include "oracle/targets/tool_process.h"
#include "support/wire.h"

namespace lockstep {
namespace {

using Flags = Optimizer::Flags;

constexpr double shortest_question = 5;  // In seconds. A short --timeout is meant for tests.

struct Request {
  std::vector<uint32_t> words;
  Flags flags;
};
auto fields(Request& request) { return std::tie(request.words, request.flags); }

// If the library throws, it runs again in a thread. No handler lies above that, so the process ends as the program
// would, with the stack still in place.
Result<std::vector<uint32_t>> optimize_or_crash(const Request& request) {
  try {
    return spirv::optimize(request.words, request.flags);
  } catch (const std::logic_error&) {
    std::thread([&] { static_cast<void>(spirv::optimize(request.words, request.flags)); }).join();
    throw;
  }
}

std::string optimize_here(std::string_view packed, Activity& activity) {
  const auto request = wire::unpack<Request>(packed);
  activity.enter("spirv-opt");
  const auto words = optimize_or_crash(request);
  return wire::pack(words ? ToolOutput{*words} : ToolOutput{.refused = true, .message = words.error().message});
}

Flags joined(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Nearly every pass has its flag for a name. Empty for the one without a flag, which only moves the instructions of
// fragment interlock: no test has those.
std::string flag_of_pass(const std::string& name) {
  if (name == "dedupe-interlock-invocation") return "";
  if (name == "interp-fixup") return "--interpolate-fixup";
  if (name == "remove-unused-interface-variables-pass") return "--remove-unused-interface-variables";
  return "--" + name;
}

}  // namespace

Optimizer::Optimizer(const std::string& tool, Flags options, double timeout)
    : options_(std::move(options)), timeout_(timeout), worker_(optimize_here) {
  if (tool.empty()) return;
  path_ = find_program(tool).value_or("");
  if (path_.empty()) unsupported(fmt::format("{}: no such program", tool));
  starter_ = quick_starter(path_);
}

std::string Optimizer::description() const {
  if (path_.empty()) return fmt::format("spirv-opt: {}, built in", spirv::linked_spirv_tools().name);
  const ProcessResult answer = run_process({path_, "--version"}, std::max(timeout_, shortest_question)).or_throw();
  const std::string& version = answer.out.empty() ? answer.err : answer.out;  // 2026.4 prints it as an error.
  return fmt::format("spirv-opt: {} from {}", version.substr(0, version.find('\n')), identify_file(path_));
}

ToolOutput Optimizer::run(const std::vector<uint32_t>& words, const Flags& passes, double share_of_timeout) const {
  const double timeout = share_of_timeout * timeout_;
  const Flags flags = joined(options_, passes);
  if (!path_.empty())
    return run_tool(joined({path_, "--skip-validation", "{in}", "-o", "{out}"}, flags), words, timeout, starter_);
  return output_of(worker_.run(wire::pack(Request{words, flags}), timeout));
}

// A program names its passes when asked to print the module before each.
Result<Flags> Optimizer::pass_names(const Flags& flags) const {
  if (path_.empty()) return spirv::optimizer_pass_names(joined(options_, flags));
  const std::vector<uint32_t> probe = spirv::probe_module().value().words;
  const ProcessResult result =
      run_process(joined(joined(joined({path_}, options_), flags), {"--print-all", "-", "-o", "/dev/null"}),
                  std::max(timeout_, shortest_question),
                  {reinterpret_cast<const char*>(probe.data()), 4 * probe.size()})
          .or_throw();
  if (!result.succeeded()) {
    const size_t error = result.err.find("error: "), start = error == std::string::npos ? 0 : error;
    const bool has_begun = result.err.starts_with("; IR before");  // So it knew the flags.
    return Error{has_begun || fault_of(result) != FindingKind::none ? ErrorKind::unsupported : ErrorKind::bad_input,
                 fmt::format("{} {} {}: {}", path_, flags.front(), result.ending(),
                             result.err.substr(start, result.err.find('\n', start) - start))};
  }
  constexpr std::string_view marker = "; IR before pass ";
  Flags names;
  for (size_t at = result.err.find(marker); at != std::string::npos; at = result.err.find(marker, at)) {
    at += marker.size();
    names.push_back(result.err.substr(at, result.err.find('\n', at) - at));
  }
  return names;
}

Flags Optimizer::expand(const Flags& flags) const {
  Flags passes;
  for (const std::string& flag : flags) {
    const Result<Flags> names = pass_names({flag});
    if (!names && names.error().kind == ErrorKind::bad_input) reject(names.error().message);
    Flags parts;
    for (const std::string& name : names ? *names : Flags()) parts.push_back(flag_of_pass(name));
    std::erase(parts, "");
    // A flag stays whole if its passes cannot all be run by their names, or if it crashes: tests will show that.
    passes = joined(std::move(passes), parts.size() > 1 && those_it_has(parts) == parts ? parts : Flags{flag});
  }
  return passes;
}

// Its help leaves some passes out, but it names the first flag that it does not know.
Flags Optimizer::those_it_has(Flags passes) const {
  while (!passes.empty()) {
    const Result<Flags> names = pass_names(passes);
    const auto is_unknown = [&](const std::string& flag) {
      const std::string complaint = fmt::format("Unknown flag '{}'", flag.substr(0, flag.find('=')));
      return names.error().message.find(complaint) != std::string::npos;
    };
    if (names || std::erase_if(passes, is_unknown) == 0) break;
  }
  return passes;
}

bool Optimizer::reads_extension(std::string_view extension) const {
  const std::optional<spirv::Binary> probe = spirv::probe_module(extension);
  return probe && !run(probe->words, {}).refused;
}

bool Optimizer::changes_probe(const std::string& pass, std::string_view extension) const {
  const auto [entry, is_new] = changes_.try_emplace({pass, std::string(extension)}, true);
  if (const auto probe = is_new ? spirv::probe_module(extension) : std::nullopt)
    entry->second = run(probe->words, {pass}).words != probe->words;
  return entry->second;
}

bool Optimizer::skips_modules_with(std::string_view extension, const Flags& passes) const {
  return !passes.empty() && std::ranges::all_of(passes, [&](const std::string& pass) {
    return changes_probe(pass, "") && !changes_probe(pass, extension);
  });
}

}  // namespace lockstep
