// Shaders as projects keep them: includes, macros, stages, entry points and standard input, in every command.
#include <filesystem>

#include "compiler/spirv/needs_testing.h"
#include "support/paths_testing.h"
#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

const std::string project_head =
    "#version 450\nlayout(local_size_x = 4) in;\nlayout(binding = 0) buffer B { uint o[]; };\n";

class ProjectFiles : public StandInTest {
 protected:
  std::string put(const std::string& name, const std::string& contents) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    return write(name, contents);
  }

  // It needs `flags`, and then adds 7 to each word.
  std::string shader_with_includes(const std::string& name = "src/add.comp") const {
    put("src/parts/near.glsl", "#include \"nearer.glsl\"\n#include <far.glsl>\n");
    put("src/parts/nearer.glsl", "const uint three = 3;\n");
    put("include/far.glsl", "uint add(uint x) { return x + three + AMOUNT * ENABLED; }\n");
    return put(name, project_head +
                         "#include \"parts/near.glsl\"\n"
                         "void main() { o[gl_GlobalInvocationID.x] = add(o[gl_GlobalInvocationID.x]); }\n");
  }

  static ProcessResult piped(const std::string& input, const Words& arguments) {
    return run_process(Words{program()} + arguments, 60, input).or_throw();
  }

  static std::string message_of(const Words& arguments, int exit_status) {
    return json_of(arguments + Words{"--json"}, exit_status).at(0)["message"];
  }

  const Words flags{"-Iinclude", "-DAMOUNT=4", "-D", "ENABLED"};
};

TEST_F(ProjectFiles, EveryCommandTakesIncludesAndMacros) {
  const std::string file = shader_with_includes();
  for (const Words& command : {Words{"check", file},
                               {"run", file},
                               {"compile", file},
                               {"compile", "--stats", "src"},
                               {"fuzz", "--corpus", "src", "--count", "2", "-j1"},
                               {"gate", "--corpus", "src", "--count", "1", "--seed", "1", "-j1"}}) {
    const ProcessResult result = lockstep(command + flags);
    EXPECT_EQ(result.exit_status, 0) << command[0] << ": " << result.err;
    EXPECT_EQ(lockstep(command).exit_status, 2) << command[0];
  }
  EXPECT_TRUE(contains(lockstep(Words{"compile", file, "--emit", "ir"} + flags).out, ", 7"));
  expect_refusal({"fuzz", "-DX"}, 2, "-D is for the files of --corpus");
}

TEST_F(ProjectFiles, AReproducerNeedsNoFlagsAndTheGateRepeatsThem) {
  const Words tool = testing(build("subtracts", "edit s/OpIAdd/OpISub/"));
  const std::string file = shader_with_includes("src/add.glsl");
  const ProcessResult gate = lockstep(
      Words{"gate", "--corpus", "src", "--count", "1", "--seed", "1", "--no-reduce", "-j1", "--profile", "none"} +
      tool + flags);
  EXPECT_EQ(gate.exit_status, 1);
  EXPECT_TRUE(contains(read_file("lockstep-gate/summary.md").or_throw(), "add.glsl -I include -D 'AMOUNT=4'"));
  const Words reduce{"reduce", file, "-o", "small.amber", "--stage", "comp", "--time", "1s", "-j1"};
  ASSERT_EQ(lockstep(reduce + tool + flags).exit_status, 0);
  std::filesystem::remove_all("src");
  EXPECT_EQ(lockstep(Words{"check", "small.amber"} + tool).exit_status, 1);
}

TEST_F(ProjectFiles, ErrorsNameTheIncludedFileAndWhatIsMissing) {
  const std::string file = shader_with_includes();
  expect_refusal({"check", file}, 2, "parts/near.glsl:2: cannot find the file 'far.glsl' to include; -I");
  expect_refusal({"check", file, "-Iinclude"}, 2, "include/far.glsl:1: 'AMOUNT' : undeclared");
  put("self.glsl", "#include \"self.glsl\"\n");
  expect_refusal({"check", put("ring.comp", "#version 450\n#include \"self.glsl\"\n")}, 2, "nest more than 64 deep");
  expect_refusal({"check", file, "-D", "1X"}, 2, "-D takes NAME or NAME=VALUE");
  expect_refusal({"check", file, "--stage", "geom"}, 2, "choose from comp, frag, vert");
  expect_refusal({"check", file, "--target-env", "gl"}, 2, "--target-env takes");
  expect_refusal({"check", file, "--groups", "1,0"}, 2, "--groups takes");
}

TEST_F(ProjectFiles, AnExtensionThatIsNotCompiledGetsNoBlame) {
  const std::string file = put("a.comp",
                               "#version 450\n#ifdef DOT\n#extension GL_EXT_integer_dot_product : require\n#endif\n"
                               "layout(binding = 0) buffer B { ELEMENT o; };\nvoid main() { o = 1; }\n");
  expect_refusal({"check", file}, 2, "a.comp:5: syntax error, unexpected IDENTIFIER; if ELEMENT is a macro");
  EXPECT_EQ(lockstep({"check", file, "-DELEMENT=uint"}).exit_status, 0);
}

TEST_F(ProjectFiles, TheStageComesFromTheNameAPragmaOrTheOption) {
  const std::string body = "layout(location = 0) out uint c;\nvoid main() { c = gl_PrimitiveID; }\n";
  const std::string fragment = "#version 450\n" + body;
  EXPECT_TRUE(contains(message_of({"check", put("a.glsl", fragment)}, 3), "--stage"));
  for (const Words& words : {Words{"a.glsl", "--stage", "frag"},
                             {put("a.frag.glsl", fragment), "--stage", "comp"},
                             {put("a.txt", fragment), "--stage=fragment"},
                             {put("b.glsl", "#version 450\n#pragma shader_stage(fragment)\n" + body)}}) {
    EXPECT_EQ(lockstep(Words{"check"} + words).exit_status, 0) << words[0];
  }
  const std::string unnumbered =
      "#version 450\nuniform sampler2D s;\nin vec2 at;\nout vec4 c;\nvoid main() { c = texture(s, at); }";
  EXPECT_EQ(lockstep({"compile", put("unnumbered.frag", unnumbered)}).exit_status, 0);
}

TEST_F(ProjectFiles, EachTriangleHasItsPrimitiveId) {
  const std::string test = R"(#!amber
SHADER vertex v PASSTHROUGH
SHADER fragment f GLSL
#version 450
layout(location = 0) out vec4 c;
void main() { c = vec4(gl_PrimitiveID == 0, gl_PrimitiveID == 1, 0, 1); }
END
BUFFER corners DATA_TYPE vec2<float> DATA -1 -1 0 -1 -1 9  1 -1 0 -1 1 9 END
BUFFER frame FORMAT B8G8R8A8_UNORM
PIPELINE graphics p
  ATTACH v
  ATTACH f
  FRAMEBUFFER_SIZE 8 8
  VERTEX_DATA corners LOCATION 0
  BIND BUFFER frame AS color LOCATION 0
END
RUN p DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 6
EXPECT frame IDX 0 0 SIZE 2 2 EQ_RGBA 255 0 0 255
EXPECT frame IDX 6 0 SIZE 2 2 EQ_RGBA 0 255 0 255
)";
  EXPECT_EQ(lockstep({"check", put("a.amber", test)}).exit_status, 0);
}

TEST_F(ProjectFiles, EntryChoosesAFunctionOrAKernel) {
  const std::string file = put("a.comp", project_head + "void other() { o[0] = 1234; }\nvoid main() { o[0] = 1; }\n");
  EXPECT_TRUE(contains(lockstep({"compile", file, "--emit", "ir", "--entry", "other"}).out, "1234"));
  EXPECT_FALSE(contains(lockstep({"compile", file, "--emit", "ir"}).out, "1234"));
  expect_refusal({"check", file, "--entry", "third"}, 2, "'third'");

  needs_opencl_c();
  put("include/value.h", "#define VALUE (BASE + 1)\n");
  const Words kernels{"check",
                      put("a.opencl",
                          "R\"(\n#include <value.h>\nkernel void good(global int* o) { o[0] = VALUE; }\n"
                          "kernel void bad(global int* o) { o[-1] = 1; }\n)\"\n"),
                      "-Iinclude", "-DBASE=2"};
  EXPECT_EQ(lockstep(kernels).exit_status, 3);
  EXPECT_EQ(lockstep(kernels + Words{"--entry", "good"}).exit_status, 0);
  expect_refusal(kernels + Words{"--entry", "third"}, 2, "there is no entry point 'third', only");
}

TEST_F(ProjectFiles, StandardInputIsKnownByItsContents) {
  const std::string glsl = project_head + "void main() { o[gl_GlobalInvocationID.x] = 1; }\n";
  const std::string file = put("a.comp", glsl);
  ASSERT_EQ(lockstep({"compile", file, "--emit", "spirv", "-o", "a.spv"}).exit_status, 0);
  const std::string assembly = lockstep({"compile", file, "--emit", "spirv"}).out;
  for (const std::string& input : {glsl, assembly, read_file("a.spv").or_throw(), lockstep({"gen", "--seed", "1"}).out})
    EXPECT_EQ(piped(input, {"check", "-"}).exit_status, 0) << input.substr(0, 20);
  EXPECT_EQ(lockstep({"check", put("a.asm.comp", assembly)}).exit_status, 0);
  EXPECT_TRUE(contains(piped(project_head + "mistake", {"compile", "-"}).err, "<stdin>:4: "));
  EXPECT_TRUE(contains(piped("", {"run", "-"}).err, "<stdin>:1: the file is empty"));
  needs_opencl_c();
  EXPECT_EQ(piped("kernel void k(global int* o) { o[0] = 1; }", {"check", "-"}).exit_status, 0);
}

TEST_F(ProjectFiles, AFolderLeavesOutWhatIsOnlyIncluded) {
  put("s/head.comp", project_head);
  put("s/body.glsl", "void main() { o[gl_GlobalInvocationID.x] = VALUE; }\n");
  put("s/unused.glsl", "#include \"head.comp\"\n");
  put("s/one.comp",
      "#version 450\n#define VALUE 1\nlayout(binding = 0) buffer B { uint o[]; };\n#include \"body.glsl\"\n");
  put("s/two.comp.glsl", project_head + "#define VALUE 2\n#include \"body.glsl\"\n");
  const ProcessResult result = lockstep({"check", "s"});
  EXPECT_EQ(result.exit_status, 0) << result.err;
  EXPECT_TRUE(contains(result.err, "left out 3 files"));
  EXPECT_TRUE(contains(result.err, "2 files: 2 pass"));
  put("s/broken.comp", project_head);  // Nothing includes it, so it is meant to be a shader.
  EXPECT_EQ(lockstep({"check", "s"}).exit_status, 2);
}

TEST_F(ProjectFiles, KnownValuesMustFitTheShader) {
  const std::string file =
      put("a.comp", project_head +
                        "layout(constant_id = 3) const uint N = 1;\n"
                        "layout(push_constant) uniform P { uint n; vec2 scale; } p;\n"
                        "void main() { o[gl_GlobalInvocationID.x] = N + p.n + uint(abs(p.scale.y)); }\n");
  for (const std::string value : {"N=4321", "3=4321"})
    EXPECT_TRUE(contains(lockstep({"compile", file, "--emit", "ir", "--spec", value}).out, "4321"));
  expect_refusal({"check", file, "--spec", "M=1"}, 2, "--spec names 'M', but the shader uses only N");
  expect_refusal({"check", file, "--spec", "N=1.5"}, 2, "--spec gives '1.5' for N, which takes an integer of 32 bits");
  expect_refusal({"check", file, "--push", "scale=1,x"}, 2, "--push gives 'x' for p.scale.y, which takes a float");
  expect_refusal({"check", file, "--push", "1,2,3,4"}, 2, "--push gives more values than the shader takes");
  EXPECT_EQ(lockstep({"check", file, "--push", "p.n=1,scale.y=2.5"}).exit_status, 0);
  const std::string other = put("b.comp", project_head + "void main() { o[gl_GlobalInvocationID.x] = 1; }\n");
  EXPECT_EQ(lockstep({"check", file, other, "--spec", "N=2"}).exit_status, 0);
  expect_refusal({"check", other, file, "--push", "p.m=2"}, 2, "--push names 'p.m', which none of the shaders uses");
  expect_refusal({"check", put("c.amber", lockstep({"gen", "--seed", "1"}).out), "--groups", "2"}, 2,
                 "it has its own inputs");
}

// Both workgroups write what they read outside the image, which only happens to be the same in the reference run.
TEST_F(ProjectFiles, RacingWritesOfAnUnfixedValueAreNotBlamedOnAStage) {
  const std::string test = R"(#!amber
SHADER compute s GLSL
#version 450
layout(binding = 0) buffer B { uint outside, own[]; };
layout(binding = 1, r32ui) uniform uimage2D picture;
void main() { outside = imageLoad(picture, ivec2(10)).x; own[gl_WorkGroupID.x] = 1; }
END
BUFFER data DATA_TYPE uint32 SIZE 3 FILL 0
IMAGE picture FORMAT R32_UINT DIM_2D WIDTH 2 HEIGHT 2 FILL 0
PIPELINE compute p
  ATTACH s
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER picture AS storage_image DESCRIPTOR_SET 0 BINDING 1
END
RUN p 2 1 1
)";
  const ProcessResult result = lockstep({"check", put("a.amber", test)});
  EXPECT_EQ(result.exit_status, 0) << result.out;
  EXPECT_TRUE(contains(result.err, "the value is the same"));
}

TEST_F(ProjectFiles, KernelsWithSubGroupsImagesAndGenericPointersPassEveryStage) {
  needs_opencl_c();
  const std::string sum =
      put("sum.cl",
          "kernel void k(global int* o) {\n  size_t i = get_global_id(0);\n"
          "  if (get_sub_group_id() == 1) return;\n  if (CONDITION) o[i] = sub_group_reduce_add(o[i]);\n}\n");
  const std::string copy =
      put("copy.cl",
          "uint4 get(read_only image2d_t from, sampler_t s, int2 at) { return read_imageui(from, s, at); }\n"
          "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
          "kernel void k(read_only image2d_t from, write_only image2d_t to) {\n"
          "  int2 at = (int2)(get_global_id(0), 0);\n  write_imageui(to, at, get(from, edge, at - 1) * 3);\n}\n");
  for (const std::string rules : {"ieee", "opencl"}) {
    const ProcessResult result = lockstep({"check", sum, copy, source_path("compiler/spirv/cases/generic_pointers.cl"),
                                           "-DCONDITION=1", "--rules", rules});
    EXPECT_EQ(result.exit_status, 0) << result.out;
  }
  EXPECT_TRUE(contains(message_of({"check", sum, "-DCONDITION=i%2"}, 3),
                       "divergent sub-group function: 8 of 16 invocations reach " + sum + ":4"));
}

TEST_F(ProjectFiles, AScriptBindsAnImageToAKernelsArgument) {
  needs_opencl_c();
  const std::string file = write("image.amber", R"(#!amber
SHADER compute paint OPENCL-C
kernel void paint(write_only image2d_t canvas) { write_imagef(canvas, (int2)(get_global_id(0), 0), (float4)(7)); }
END
IMAGE canvas DATA_TYPE vec4<float> DIM_2D WIDTH 2 HEIGHT 1 FILL 0.0
PIPELINE compute pipeline
  ATTACH paint ENTRY_POINT paint
  BIND BUFFER canvas KERNEL ARG_NAME canvas
END
RUN pipeline 2 1 1
EXPECT canvas IDX 16 EQ 7.0 7.0 7.0 7.0
)");
  const ProcessResult result = lockstep({"check", file});
  EXPECT_TRUE(result.succeeded()) << result.out << result.err;
}

}  // namespace
}  // namespace lockstep::testing
