// What the targets that compile GLSL to SPIR-V have in common.
#pragma once

#include <functional>

#include "compiler/spirv/glslang.h"
#include "oracle/target_kind.h"
#include "oracle/targets/spirv_tool.h"

namespace lockstep {

// A tool whose work passes through GLSL, or a language that can say no more.
class ThroughSource : public SpirvTool {
 public:
  TargetLimits limits() const override;
  bool takes_extension(std::string_view name) const override;

 protected:
  // Whether the front end has the GLSL extension that goes with a SPIR-V one.
  static Trial try_in_glsl(std::string_view extension,
                           const std::function<ToolOutput(const spirv::ShaderText&)>& compile);
};

// A front end. The reference run stays on the IR, so it alone is judged.
class GlslTool : public ThroughSource {
 public:
  TargetLimits limits() const override;
  Settings settle(const Test& test) const final;

 private:
  virtual std::string stage_name() const = 0;
  virtual ToolOutput compile_glsl(const spirv::ShaderText& shader) const = 0;
  virtual void screen(const Program& /*program*/, const ToolOutput& /*output*/) const {}  // May call it unsupported.

  Trial try_extension(std::string_view name) const final;
  void compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const final;
};

std::string file_name_for(const spirv::ShaderText& shader, std::string_view stem = "shader");  // "shader.comp"

// Whatever goes through source comes back with an entry point called main. None: the program's is already.
std::optional<Program> with_main_as_entry(const Program& program);

// Adds the text of each shader to the inputs, under the names that it returns.
std::vector<std::pair<std::string, spirv::ShaderText>> add_glsl(const Test& test, Recipe& recipe);

}  // namespace lockstep
