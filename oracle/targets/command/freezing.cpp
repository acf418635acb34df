#include "oracle/targets/command/freezing.h"

#include "compiler/spirv/output_checks.h"
#include "compiler/spirv/tools.h"

namespace lockstep::command {
namespace {

bool is_frozen(const ToolOutput& output) {
  const Result<bool> has_some = guarded([&] { return spirv::has_specialization_constants(output.words); });
  return !output.words.empty() && has_some && !*has_some;
}

}  // namespace

spirv::ShaderText specialized_glsl() {
  return {R"(#version 460
// a trial by lockstep
layout(local_size_x = 1) in;
layout(constant_id = 0) const uint number = 1u;
layout(binding = 0) buffer Block { uint word; };
void main() { word = number; }
)",
          ir::ShaderStage::compute, 3};
}

std::vector<uint32_t> specialized_spirv() {
  constexpr std::string_view text = R"(OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      OpName %buffer "a trial by lockstep"
      OpDecorate %number SpecId 0
      OpDecorate %block Block
      OpMemberDecorate %block 0 Offset 0
      OpDecorate %buffer DescriptorSet 0
      OpDecorate %buffer Binding 0
      %void = OpTypeVoid
      %function = OpTypeFunction %void
      %uint = OpTypeInt 32 0
      %zero = OpConstant %uint 0
      %number = OpSpecConstant %uint 1
      %block = OpTypeStruct %uint
      %to_block = OpTypePointer StorageBuffer %block
      %to_uint = OpTypePointer StorageBuffer %uint
      %buffer = OpVariable %to_block StorageBuffer
      %main = OpFunction %void None %function
      %start = OpLabel
      %word = OpAccessChain %to_uint %buffer %zero
      OpStore %word %number
      OpReturn
      OpFunctionEnd)";
  return spirv::assemble({text, "a trial"}).or_throw().words;
}

void FreezeCheck::require_kept(const Program& program, const ToolOutput& output,
                               const std::function<ToolOutput()>& trial) const {
  if (program.entry.specializations.empty() || !is_frozen(output)) return;
  if (!always_freezes_) always_freezes_ = is_frozen(trial());
  if (*always_freezes_) unsupported("the tool gives every specialization constant its default, and the test sets one");
}

}  // namespace lockstep::command
