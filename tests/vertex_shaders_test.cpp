// Vertex shaders under test: bare ones, clipping, and generated ones.
#include "fuzz/gen/generator.h"
#include "oracle/formats/formats.h"
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

class VertexShaders : public ProgramTest {
 protected:
  // A tool that edits the assembly of vertex shaders with a sed script.
  std::string breaking(const std::string& script) const {
    const std::string tool =
        "spirv-dis \"$1\" | grep -q 'OpEntryPoint Vertex' || exec cp \"$1\" \"$2\"\n"
        "spirv-dis \"$1\" | sed -E -f " +
        write("edit.sed", script + '\n') + " | spirv-as --target-env spv1.3 - -o \"$2\"\n";
    return "cmd:sh " + write("tool.sh", tool) + " {in} {out}";
  }

  static nlohmann::json verdict(const std::string& file, const std::string& target, int status) {
    return json_of({"check", file, "--target", target}, status).at(0);
  }

  // Each output has a constant of its own.
  const std::string bare_ = write("bare.vert", R"(#version 450
layout(location = 0) in vec4 position;
layout(location = 1) in ivec2 bones;
layout(location = 2) in mat2 turn;
layout(binding = 0) uniform Scene { mat4 view; vec4 plane; } scene;
layout(location = 0) flat out ivec2 numbers;
layout(location = 1) out mat2 basis;
layout(location = 3) out Surface { vec2 uv; float fog[2]; } surface;
out gl_PerVertex { vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[2]; float gl_CullDistance[1]; };
void main() {
  gl_Position = scene.view * position * 11.0;
  gl_PointSize = position.x * 12.0;
  gl_ClipDistance[0] = dot(scene.plane, position);
  gl_ClipDistance[1] = -position.y * 13.0;
  numbers = bones + gl_VertexIndex * 14;
  basis = turn * 15.0;
  surface.uv = position.zw;
  surface.fog = float[](position.x, position.z * 16.0);
})");
};

TEST_F(VertexShaders, ABareOnePassesOnEveryTarget) {
  for (const char* target : {"spirv-opt", "vulkan", "legal-rewrites"}) verdict(bare_, target, 0);
  EXPECT_GT(verdict(bare_, "self", 0)["stages"], 30);
}

TEST_F(VertexShaders, EveryOutputOfABareOneIsChecked) {
  verdict(bare_, breaking(""), 0);
  for (const std::string constant : {"11", "12", "13", "14", "15", "16"}) {
    const nlohmann::json found = verdict(bare_, breaking("s/(OpConstant %(float|int)) " + constant + "$/\\1 99/"), 1);
    EXPECT_EQ(found["kind"], "wrong-result") << constant;
    EXPECT_TRUE(contains(found["message"], "in the vertex shader"));
  }
}

TEST_F(VertexShaders, DistancesClipAndCull) {
  const auto draw = [&](const std::string& statement, const std::string& left, const std::string& right) {
    return write("draw.amber", R"(#!amber
SHADER vertex vs GLSL
#version 450
layout(location = 0) in vec4 position;
void main() { gl_Position = position; )" +
                                   statement + R"( }
END
SHADER fragment fs GLSL
#version 450
layout(location = 0) out vec4 color;
void main() { color = vec4(1); }
END
BUFFER frame FORMAT B8G8R8A8_UNORM
PIPELINE graphics p
  ATTACH vs
  ATTACH fs
  FRAMEBUFFER_SIZE 16 16
  BIND BUFFER frame AS color LOCATION 0
END
CLEAR p
RUN p DRAW_RECT POS 0 0 SIZE 16 16
EXPECT frame IDX 0 3 SIZE 1 1 EQ_RGB )" +
                                   left + "\nEXPECT frame IDX 15 3 SIZE 1 1 EQ_RGB " + right + '\n');
  };
  const std::string black = "0 0 0", white = "255 255 255";
  for (const char* target : {"self", "vulkan"}) {
    verdict(draw("gl_ClipDistance[0] = position.x;", black, white), target, 0);
    verdict(draw("gl_CullDistance[0] = position.x;", white, white), target, 0);
    verdict(draw("gl_CullDistance[0] = position.x - 2;", black, black), target, 0);
  }
  verdict(draw("gl_ClipDistance[0] = position.x;", white, white), "self", 1);
}

TEST_F(VertexShaders, AGeneratedOneIsJudged) {
  const GeneratorPolicy policy{.rules = Rules::vulkan, .limits = {.needs_spirv = true, .takes_graphics = true}};
  uint64_t index = 0;
  while (!drawn_features(1, index, policy).has(Feature::vertices)) ++index;
  const lockstep::Test test = generate(1, index, policy);
  ASSERT_TRUE(test.programs.at(1).is_vertex_shader());
  const std::string file = write("test" + std::string(extension_for(test)), write_test(test));
  for (const char* target : {"self", "legal-rewrites"}) verdict(file, target, 0);
  EXPECT_TRUE(contains(verdict(file, breaking("s/OpIAdd/OpISub/"), 1)["message"], "in the vertex shader"));
}

TEST_F(VertexShaders, AnInexactDepthAtTheNearPlaneDecidesNoPixel) {
  const auto draw_at = [&](const std::string& depth) {
    return write("near.amber", R"(#!amber
SHADER vertex corners GLSL
#version 450
layout(location = 0) in vec4 corner;
void main() { gl_Position = vec4(corner.xy, sin(corner.z + )" +
                                   depth + R"(), 1); }
END
SHADER fragment paint GLSL
#version 450
layout(location = 0) out vec4 colour;
void main() { colour = vec4(1); }
END
BUFFER frame FORMAT B8G8R8A8_UNORM
PIPELINE graphics pipeline
  ATTACH corners
  ATTACH paint
  FRAMEBUFFER_SIZE 1 1
  BIND BUFFER frame AS color LOCATION 0
END
RUN pipeline DRAW_RECT POS 0 0 SIZE 4 2
)");
  };
  json_of({"check", draw_at("0.5"), "--target", "legal-rewrites"}, 0);
  json_of({"check", draw_at("0.0"), "--target", "legal-rewrites"}, 3);
}

}  // namespace
}  // namespace lockstep::testing
