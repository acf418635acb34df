// Modules as DXC writes them, which are valid only once spirv-opt has legalized them.
#include <gtest/gtest.h>

#include <spirv-tools/libspirv.hpp>

#include "compiler/ir/validate.h"
#include "compiler/spirv/reader.h"
#include "interpreter/ir/interpreter.h"

namespace lockstep::spirv {
namespace {

// `bump` takes a pointer of the Function class, and gets a local, shared memory and a buffer by way of an alias.
constexpr const char* text = R"(OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpMemberDecorate %block 1 Offset 4
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%block = OpTypeStruct %uint %uint
%to_block = OpTypePointer Uniform %block
%to_alias = OpTypePointer Function %to_block
%to_word = OpTypePointer Uniform %uint
%to_local = OpTypePointer Function %uint
%to_shared = OpTypePointer Workgroup %uint
%plain = OpTypeFunction %void
%takes_pointer = OpTypeFunction %uint %to_local
%data = OpVariable %to_block Uniform
%shared = OpVariable %to_shared Workgroup
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u10 = OpConstant %uint 10
%main = OpFunction %void None %plain
%start = OpLabel
%alias = OpVariable %to_alias Function
%local = OpVariable %to_local Function %u1
OpStore %alias %data
OpStore %shared %u10
%buffer = OpLoad %to_block %alias
%first = OpAccessChain %to_word %buffer %u0
%second = OpAccessChain %to_word %buffer %u1
%x = OpFunctionCall %uint %bump %local
%y = OpFunctionCall %uint %bump %shared
%z = OpFunctionCall %uint %bump %first
%sum = OpIAdd %uint %x %y
OpStore %second %sum
OpReturn
OpFunctionEnd
%bump = OpFunction %uint None %takes_pointer
%pointer = OpFunctionParameter %to_local
%entry = OpLabel
%kept = OpVariable %to_local Function
%old = OpLoad %uint %pointer
%new = OpIAdd %uint %old %u1
OpStore %kept %new
OpCopyMemory %pointer %kept
OpReturnValue %new
OpFunctionEnd
)";

TEST(BeforeLegalization, APointerOfAnyClassMayStandForAFunctionPointer) {
  Binary binary;
  ASSERT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_3).Assemble(text, &binary.words));
  const ir::Module module = read(binary, {}).or_throw();
  ASSERT_EQ(ir::validate(module).value_or(ir::Violation()).message, "");
  Memory memory({Bytes{100, 0, 0, 0, 0, 0, 0, 0}});
  ASSERT_EQ(interpreter::run(module, {.bindings = {{}}}, memory).message, "");
  EXPECT_EQ(memory.buffer(0), (Bytes{101, 0, 0, 0, 13, 0, 0, 0}));
}

}  // namespace
}  // namespace lockstep::spirv
