// Some tools, such as naga, are meant to give specialization constants their defaults. That is no wrong result.
#pragma once

#include <functional>
#include <optional>

#include "compiler/spirv/glslang.h"
#include "oracle/targets/spirv_tool.h"

namespace lockstep::command {

// Shaders with one such constant, which they store.
spirv::ShaderText specialized_glsl();
std::vector<uint32_t> specialized_spirv();

class FreezeCheck {
 public:
  // Calls the test unsupported if its constants are gone from the output, and from what `trial` makes of one of those.
  void require_kept(const Program& program, const ToolOutput& output, const std::function<ToolOutput()>& trial) const;

 private:
  mutable std::optional<bool> always_freezes_;
};

}  // namespace lockstep::command
