// Aliasing, fences and device addresses, end to end.
#include <fmt/format.h>

#include "compiler/spirv/needs_testing.h"
#include "oracle/targets/old_tools_testing.h"
#include "support/paths_testing.h"
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

class MemoryRules : public ProgramTest {
 protected:
  // A test of one shader, with 64 words in each of the buffers a and b.
  std::string compute(const std::string& code, const std::string& bindings, const std::string& format = "GLSL") const {
    return write("test.amber", fmt::format(R"(#!amber
SHADER compute cs {} TARGET_ENV spv1.3
{}
END
BUFFER a DATA_TYPE uint32 SIZE 64 SERIES_FROM 1 INC_BY 1
BUFFER b DATA_TYPE uint32 SIZE 64 FILL 0
PIPELINE compute p
  ATTACH cs
{}
END
RUN p 1 1 1
)",
                                           format, code, bindings));
  }

  static std::string bound(const std::string& buffer, int binding, const std::string& kind = "storage") {
    return fmt::format("BIND BUFFER {} AS {} DESCRIPTOR_SET 0 BINDING {}\n", buffer, kind, binding);
  }

  static void expect_undefined(const std::string& file, const std::string& why, const std::string& target = "self") {
    const std::string message = json_of({"check", file, "--target", target}, 3).at(0)["message"];
    EXPECT_TRUE(contains(message, "the shader is undefined"));
    EXPECT_TRUE(contains(message, why));
  }

  static void expect_pass(const std::string& file) {
    for (const char* target : {"self", "cmd:cp {in} {out}"}) json_of({"check", file, "--target", target}, 0);
  }

  std::string editor(const std::string& script) const {
    return "cmd:sh " +
           write("tool.sh", "spirv-dis \"$1\" | sed -E '" + script + "' | spirv-as --target-env spv1.3 - -o \"$2\"\n") +
           " {in} {out}";
  }
};

std::string two_views(const std::string& second, const std::string& body) {
  return "#version 450\nlayout(binding = 0) buffer A { uint x[]; };\n" + second + "\nvoid main() { " + body + " }";
}

// Writes through the first pointer and then reads through the second.
std::string assembly(const std::string& decorations, const std::string& second_pointer) {
  return fmt::format(R"(OpCapability Shader
OpCapability VariablePointersStorageBuffer
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpMemberDecorate %Block 1 Offset 4
OpDecorate %one DescriptorSet 0
OpDecorate %one Binding 0
OpDecorate %two DescriptorSet 0
{}
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%Block = OpTypeStruct %uint %uint
%to_block = OpTypePointer StorageBuffer %Block
%to_word = OpTypePointer StorageBuffer %uint
%plain = OpTypeFunction %void
%taking = OpTypeFunction %uint %to_word %to_word
%c0 = OpConstant %uint 0
%c1 = OpConstant %uint 1
%c9 = OpConstant %uint 9
%one = OpVariable %to_block StorageBuffer
%two = OpVariable %to_block StorageBuffer
%main = OpFunction %void None %plain
%start = OpLabel
%first = OpAccessChain %to_word %one %c0
%out = OpAccessChain %to_word %one %c1
{}
OpStore %out %seen
OpReturn
OpFunctionEnd
%f = OpFunction %uint None %taking
%p = OpFunctionParameter %to_word
%q = OpFunctionParameter %to_word
%body = OpLabel
OpStore %p %c9
%read = OpLoad %uint %q
OpReturnValue %read
OpFunctionEnd)",
                     decorations, second_pointer);
}

constexpr const char* both_aliased = "OpDecorate %one Aliased\nOpDecorate %two Aliased\n";
constexpr const char* through_two =
    "OpStore %first %c9\n%second = OpAccessChain %to_word %two %c0\n%seen = OpLoad %uint %second";

TEST_F(MemoryRules, OneBufferAtTwoBindingsIsUndefinedEvenIfAliased) {
  for (const char* target : {"self", "anv", "spirv-opt"})
    expect_undefined(source_path("tests/samples/vk-two-bindings-plain.amber"), "set 0 binding 1", target);
  const std::string code = assembly(std::string(both_aliased) + "OpDecorate %two Binding 1", through_two);
  expect_undefined(compute(code, bound("a", 0) + bound("a", 1), "SPIRV-ASM"), "at one binding");
  expect_pass(compute(code, bound("a", 0) + bound("b", 1), "SPIRV-ASM"));
}

TEST_F(MemoryRules, TwoBindingsMayShareWhatNeitherWrites) {
  const std::string second = "layout(binding = 1) buffer B { uint y[]; };", both = bound("a", 0) + bound("a", 1);
  expect_pass(compute(two_views(second, "x[1] = x[0] + y[0]; y[2] = 5u;"), both));
  expect_undefined(compute(two_views(second, "x[1] = 4u; y[1] = 5u;"), both), "also written");
}

TEST_F(MemoryRules, TwoVariablesAtOneBindingNeedAliased) {
  const std::string same = "OpDecorate %two Binding 0\n";
  expect_undefined(compute(assembly(same, through_two), bound("a", 0), "SPIRV-ASM"), "both are marked Aliased");
  expect_undefined(compute(assembly(same + "OpDecorate %one Aliased", through_two), bound("a", 0), "SPIRV-ASM"),
                   "both are marked Aliased");
  const std::string file = compute(assembly(same + both_aliased, through_two), bound("a", 0), "SPIRV-ASM");
  expect_pass(file);
  EXPECT_EQ(json_of({"check", file, "--target", editor("/Aliased/d")}, 1).at(0)["kind"], "undefined");
}

TEST_F(MemoryRules, ParametersNeedAliased) {
  const std::string call = "%seen = OpFunctionCall %uint %f %first %first", place = "OpDecorate %two Binding 1\n";
  expect_undefined(compute(assembly(place, call), bound("a", 0), "SPIRV-ASM"), "a parameter without Aliased");
  expect_pass(
      compute(assembly(place + "OpDecorate %p Aliased\nOpDecorate %q Aliased", call), bound("a", 0), "SPIRV-ASM"));
  expect_pass(compute(assembly(place, "%seen = OpFunctionCall %uint %f %first %out"), bound("a", 0), "SPIRV-ASM"));
}

TEST_F(MemoryRules, OtherDeclarationsDoNotAliasEither) {
  const std::string uniform = two_views("layout(binding = 1) uniform B { uint y; };", "x[0] = 7u; x[1] = y;");
  expect_undefined(compute(uniform, bound("a", 0) + bound("a", 1, "uniform")), "set 0 binding 1");
  const std::string array =
      "#version 450\nlayout(binding = 0) buffer A { uint x; } v[2];\nvoid main() { v[0].x = v[1].x + 1u; }";
  expect_undefined(compute(array, "BIND BUFFER_ARRAY a a AS storage DESCRIPTOR_SET 0 BINDING 0"), "element 1");
  const std::string texels =
      two_views("layout(binding = 1, r32ui) uniform uimageBuffer y;", "x[0] = 7u; x[1] = imageLoad(y, 0).x;");
  expect_undefined(compute(texels, bound("a", 0) + bound("a", 1, "storage_texel_buffer")), "set 0 binding 1");
}

TEST_F(MemoryRules, AFragmentMayNotReadWhatItsDrawsVerticesWrite) {
  std::string text = read_file(source_path("tests/samples/vertex-known-fold-bug.amber")).or_throw();
  const auto replace = [&](const std::string& from, const std::string& to) {
    text.replace(text.find(from), from.size(), to);
  };
  replace("uniform Args { uint a; };\nvoid main() {",
          "buffer Args { uint a, b; };\nvoid main() { if (gl_VertexIndex == 0) b = 1u;");
  replace("void main() { color = tint; }",
          "layout(binding = 0) buffer Args { uint a, b; };\nvoid main() { color = tint * b; }");
  replace("DATA 35 END", "DATA 35 0 END");
  replace("AS uniform", "AS storage");
  expect_undefined(write("draw.amber", text), "a vertex shader's variable");
}

constexpr const char* addressing = R"(#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference) buffer Cell { uint value; };
layout(binding = 0) buffer A { uvec2 address; uint x[]; };
layout(binding = 1) buffer B { uint y[]; };
)";

std::string with_address(const std::string& file) {
  std::string text = read_file(file).or_throw();
  write_file(file, text.insert(text.find("PIPELINE"), "# lockstep: address a offset=0 of b\n")).or_throw();
  return file;
}

TEST_F(MemoryRules, AnAddressDoesNotAliasADescriptor) {
  const std::string code = addressing + std::string("void main() { Cell(address).value = 3u; x[0] = y[0]; }");
  expect_undefined(with_address(compute(code, bound("a", 0) + bound("b", 1))), "a device address");
}

TEST_F(MemoryRules, ADeviceChoosesItsOwnAddresses) {
  const std::string leaks =
      addressing + std::string("void main() { x[0] = address.y * 3u; x[1] = Cell(address).value + 2u; }");
  const std::string file = with_address(compute(leaks, bound("a", 0)));
  json_of({"check", file, "--target", "vulkan"}, 0);
  json_of({"check", file, "--target", editor("s/OpIMul/OpIAdd/")}, 1);
  const std::string fixed = addressing + std::string("void main() { Cell(uvec2(address.x, 4u)).value = 3u; }");
  expect_undefined(with_address(compute(fixed, bound("a", 0))), "certain addresses", "vulkan");
}

TEST_F(MemoryRules, AReproducerHoldsNoSimulatedAddress) {
  const auto expect_portable = [&, tool = old_spirv_opt()](const std::string& file) {
    const ProcessResult result =
        lockstep({"reduce", file, "--target", "spirv-opt", "--tool", tool, "--jobs", "1", "-o", path("small.amber")});
    ASSERT_EQ(result.exit_status, 0) << result.err;
    json_of({"check", path("small.amber"), "--target", "spirv-opt", "--tool", tool}, 1);
    EXPECT_EQ(lockstep({"run", path("small.amber"), "--on", "vulkan"}).exit_status, 0);
    for (const char* part : {"0xffffff00", "4294967040", "%uint 4\n"})
      EXPECT_FALSE(contains(read_file(path("small.amber")).or_throw(), part));
  };
  expect_portable(source_path("tests/samples/pointer-in-local-struct.amber"));
  const std::string copies =
      addressing + std::string("void main() { x[0] = address.x; x[1] = -(address.x / 5u); x[2] = 6u; }");
  expect_portable(with_address(compute(copies, bound("a", 0))));
}

// Each invocation reads what its neighbour wrote.
std::string exchange(const std::string& header, const std::string& before, const std::string& between) {
  return fmt::format(R"(#version 450
#extension GL_KHR_memory_scope_semantics : require
{}
layout(local_size_x = 32) in;
layout(binding = 1) buffer B {{ uint y[]; }};
void main() {{ uint id = gl_LocalInvocationIndex; {} x[id] = id * 3u; {} y[id] = x[id ^ 1u]; }})",
                     header, before, between);
}

TEST_F(MemoryRules, AFenceCoversOnlyWhatItsInvocationDidBeforeIt) {
  const std::string header = "layout(binding = 0) coherent buffer A { uint x[]; };",
                    both = bound("a", 0) + bound("b", 1);
  expect_undefined(compute(exchange(header, "memoryBarrierBuffer();", "barrier();"), both), "no fence between");
  expect_undefined(compute(exchange(header, "", "if (id == 0u) memoryBarrierBuffer(); barrier();"), both),
                   "no fence between");
  const std::string right = compute(exchange(header, "", "memoryBarrierBuffer(); barrier();"), both);
  expect_pass(right);
  const std::string hoist = "/OpMemoryBarrier/d; s/^.*= OpIMul.*/OpMemoryBarrier %uint_1 %uint_72\\n&/";
  EXPECT_EQ(json_of({"check", right, "--target", editor(hoist)}, 1).at(0)["kind"], "undefined");
}

// Whether the old idiom is enough under the new model is a question about the model, and no fault of the tool.
TEST_F(MemoryRules, AFenceBeforeABarrierIsStillEnoughAfterAnUpgrade) {
  const std::string header = "layout(binding = 0) coherent buffer A { uint x[]; };";
  const std::string file =
      compute(exchange(header, "", "memoryBarrierBuffer(); barrier();"), bound("a", 0) + bound("b", 1));
  json_of({"check", file, "--target", "spirv-opt:--upgrade-memory-model"}, 0);
}

TEST_F(MemoryRules, TexelsNeedTheirFenceToo) {
  const auto file = [&](const std::string& before, const std::string& between) {
    return write("texels.comp", R"(#version 450
layout(local_size_x = 4, local_size_y = 2) in;
layout(binding = 0, r32ui) coherent uniform uimage2D image;
layout(binding = 1) buffer B { uint y[8]; };
void main() { ivec2 at = ivec2(gl_LocalInvocationID);)" +
                                    before + "imageStore(image, at, uvec4(at.x));" + between +
                                    "y[gl_LocalInvocationIndex] = imageLoad(image, at ^ 1).x; }");
  };
  expect_pass(file("", "memoryBarrierImage(); barrier();"));
  expect_undefined(file("memoryBarrierImage();", "barrier();"), "no fence between");
}

TEST_F(MemoryRules, AKernelMayNotHoldAnAddressEither) {
  needs_opencl_c();
  const auto kernel = [&](const std::string& high) {
    return write("kernel.cl",
                 "kernel void k(global uint* y) { ulong at = (ulong)y; y[1] = 5; "
                 "*(global uint*)((at & 0xffffffffUL) | " +
                     high + " << 32) = 7; }");
  };
  json_of({"check", kernel("(at >> 32)")}, 0);
  expect_undefined(kernel("2UL"), "certain addresses");
}

TEST_F(MemoryRules, TheVulkanMemoryModelNeedsItsFlags) {
  const auto file = [&](const std::string& qualifier, const std::string& between) {
    const std::string header =
        "#pragma use_vulkan_memory_model\nlayout(binding = 0) " + qualifier + " buffer A { uint x[]; };";
    return compute(exchange(header, "", between), bound("a", 0) + bound("b", 1));
  };
  const auto barrier = [](const std::string& more) {
    return "controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, "
           "gl_SemanticsAcquireRelease" +
           more + ");";
  };
  const std::string available = " | gl_SemanticsMakeAvailable", visible = " | gl_SemanticsMakeVisible";
  expect_pass(file("workgroupcoherent", barrier("")));
  expect_pass(file("nonprivate", barrier(available + visible)));
  expect_undefined(file("", barrier(available + visible)), "NonPrivatePointer");
  expect_undefined(file("nonprivate", barrier(visible)), "available");
  expect_undefined(file("nonprivate", barrier(available)), "visible");
  const auto fence = [](const std::string& order) {
    return "memoryBarrier(gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_Semantics" + order + ");";
  };
  expect_undefined(file("workgroupcoherent", fence("AcquireRelease") + "barrier();"), "no acquire");
  expect_pass(file("workgroupcoherent", fence("Release") + "barrier();" + fence("Acquire")));
}

TEST_F(MemoryRules, AnInitializerComesBeforeEveryAccess) {
  expect_pass(write("zeroed.spvasm", R"(
    OpCapability Shader
    OpCapability VulkanMemoryModel
    OpExtension "SPV_KHR_vulkan_memory_model"
    OpMemoryModel Logical Vulkan
    OpEntryPoint GLCompute %main "main" %index
    OpExecutionMode %main LocalSize 4 1 1
    OpDecorate %index BuiltIn LocalInvocationIndex
    OpDecorate %words ArrayStride 4
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %block Block
    OpDecorate %out DescriptorSet 0
    OpDecorate %out Binding 0
    %void = OpTypeVoid
    %function = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %zero = OpConstantNull %uint
    %first = OpConstant %uint 0
    %words = OpTypeRuntimeArray %uint
    %block = OpTypeStruct %words
    %to_block = OpTypePointer StorageBuffer %block
    %to_word = OpTypePointer StorageBuffer %uint
    %to_input = OpTypePointer Input %uint
    %to_shared = OpTypePointer Workgroup %uint
    %out = OpVariable %to_block StorageBuffer
    %index = OpVariable %to_input Input
    %shared = OpVariable %to_shared Workgroup %zero
    %main = OpFunction %void None %function
    %start = OpLabel
    %own = OpLoad %uint %index
    %held = OpLoad %uint %shared
    %sum = OpIAdd %uint %own %held
    %place = OpAccessChain %to_word %out %first %own
    OpStore %place %sum
    OpReturn
    OpFunctionEnd)"));
}

}  // namespace
}  // namespace lockstep::testing
