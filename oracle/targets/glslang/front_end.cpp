#include "oracle/targets/glslang/front_end.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "oracle/targets/glsl_tool.h"
#include "support/wire.h"

namespace lockstep {
namespace spirv {

auto fields(ShaderText& shader) { return std::tie(shader.text, shader.stage, shader.minor, shader.is_hlsl); }

}  // namespace spirv

namespace {

std::string compile_here(std::string_view packed, Activity& activity) {
  activity.enter("glslang");
  const auto words = spirv::run_linked_glslang(wire::unpack<spirv::ShaderText>(packed));
  if (words) return wire::pack(ToolOutput{*words});
  return wire::pack(
      ToolOutput{.refused = true, .message = "glslang refuses it: " + printed_by({.out = words.error().message})});
}

}  // namespace

Glslang::Glslang(const std::string& tool, double timeout) : timeout_(timeout), worker_(compile_here) {
  if (tool.empty()) {
    // Its tables of built-ins take as long as ten shaders. Made here, they are inherited by every worker.
    static_cast<void>(spirv::run_linked_glslang({"#version 460\nvoid main() {}"}));
    return;
  }
  path_ = find_program(tool).value_or("");
  if (path_.empty()) unsupported(fmt::format("{}: no such program", tool));
}

// The program prints "Glslang Version: 11:16.6.0", where 11 is the version of its SPIR-V generator.
std::string Glslang::description() const {
  constexpr double shortest_question = 5;  // In seconds. A short --timeout is meant for tests.
  if (path_.empty()) return spirv::name_of_linked_glslang() + ", built in";
  const ProcessResult answer = run_process({path_, "--version"}, std::max(timeout_, shortest_question)).or_throw();
  const std::string line = answer.out.substr(0, answer.out.find('\n'));
  const std::string version =
      line.starts_with("Glslang Version:") ? ' ' + line.substr(line.find_last_of(": ") + 1) : "";
  return fmt::format("glslang{} from {}", version, identify_file(path_));
}

ToolOutput Glslang::compile(const spirv::ShaderText& shader) const {
  if (path_.empty()) return output_of(worker_.run(wire::pack(shader), timeout_));
  std::vector<std::string> arguments = glslang_arguments(shader, "{in}", "{out}");
  arguments.insert(arguments.begin(), path_);
  return run_tool(std::move(arguments), {shader.text, file_name_for(shader)}, timeout_);
}

std::vector<std::string> glslang_arguments(const spirv::ShaderText& shader, const std::string& from,
                                           const std::string& to) {
  constexpr std::array vulkan{0, 1, 1, 1, 1, 2, 3};  // The first version that takes each of SPIR-V.
  std::vector<std::string> arguments{"--target-env", fmt::format("vulkan1.{}", vulkan.at(shader.minor)), "--target-env",
                                     fmt::format("spirv1.{}", shader.minor)};
  // By default HLSL goes through spirv-opt as well.
  if (shader.is_hlsl) arguments.insert(arguments.end(), {"-D", "-e", "main", "-Od"});
  arguments.insert(arguments.end(), {from, "-o", to});
  return arguments;
}

}  // namespace lockstep
