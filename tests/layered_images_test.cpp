// Cube maps, layered images and input attachments.
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

class LayeredImages : public ProgramTest {
 protected:
  // The image has six slices of one texel each, which hold 10 to 60.
  std::string lookup(const std::string& type, const std::string& shape, const std::string& value,
                     const std::string& expected, const std::string& filter = "nearest") const {
    return write("test.amber", "#!amber\nSHADER compute cs GLSL\n#version 450\nlayout(binding = 0) uniform " + type +
                                   R"( picture;
layout(binding = 1) buffer Results { float result; uint done; };
void main() { done = 1; result = )" +
                                   value + "; }\nEND\nIMAGE picture DATA_TYPE R16_SFLOAT " + shape +
                                   R"( DATA 10.0 20.0 30.0 40.0 50.0 60.0 END
BUFFER results DATA_TYPE float SIZE 2 FILL 0
SAMPLER s MAG_FILTER )" + filter + " MIN_FILTER " +
                                   filter + R"(
PIPELINE compute p
  ATTACH cs
  BIND BUFFER picture AS combined_image_sampler SAMPLER s DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 1
END
RUN p 1 1 1
)" + (expected.empty() ? "" : "EXPECT results IDX 0 TOLERANCE 0.5 EQ " + expected + '\n'));
  }

  std::string in_cube(const std::string& direction, const std::string& expected,
                      const std::string& filter = "nearest") const {
    return lookup("samplerCube", "DIM_CUBE WIDTH 1 HEIGHT 1", "textureLod(picture, vec3(" + direction + "), 0).x",
                  expected, filter);
  }

  std::string in_layer(const std::string& layer, const std::string& expected) const {
    return lookup("sampler1DArray", "DIM_1D WIDTH 1 LAYERS 6", "textureLod(picture, vec2(0.5, " + layer + "), 0).x",
                  expected);
  }

  static void expect_passes(const std::string& file) {
    for (const char* target : {"self", "vulkan"}) json_of({"check", file, "--target", target}, 0);
  }

  // Of a tool that replaces one float constant with another.
  int status_with(const std::string& file, const std::string& from, const std::string& to) const {
    const std::string tool = write("tool.sh", "spirv-dis \"$1\" | sed -E 's/(OpConstant %float) " + from + "$/\\1 " +
                                                  to + "/' | spirv-as --target-env spv1.3 - -o \"$2\"\n");
    return lockstep({"check", file, "--target", "cmd:sh " + tool + " {in} {out}"}).exit_status;
  }
};

TEST_F(LayeredImages, TheLongestComponentChoosesTheFace) {
  expect_passes(in_cube("-3, 1, 2", "20.0"));
  expect_passes(in_cube("1, 3, -2", "30.0"));
  expect_passes(in_cube("1, 2, -3", "60.0"));
  EXPECT_EQ(status_with(in_cube("3, 0, 2", ""), "2", "4"), 1);
}

TEST_F(LayeredImages, ATieMayGoToEitherFace) {
  EXPECT_EQ(status_with(in_cube("4, 0, -4", ""), "-4", "-3.99"), 0);
  EXPECT_EQ(status_with(in_cube("4, 0, -4.5", ""), "-4.5", "-3.99"), 1);
}

TEST_F(LayeredImages, AFilterReachesAcrossTheSeam) {
  expect_passes(in_cube("2, 0, 1", "20.0", "linear"));    // Three parts of +x and one of +z.
  expect_passes(in_cube("0, -2, -1", "45.0", "linear"));  // Three parts of -y and one of -z.
}

TEST_F(LayeredImages, ALayerIsRoundedAndClamped) {
  expect_passes(in_layer("1.75", "30.0"));
  expect_passes(in_layer("-3", "10.0"));
  expect_passes(in_layer("9", "60.0"));
  EXPECT_EQ(status_with(in_layer("2.5", ""), "2.5", "3"), 0);
  EXPECT_EQ(status_with(in_layer("3.5", ""), "3.5", "3"), 1);  // Both roundings give 4.
}

TEST_F(LayeredImages, ASizeCountsLayersAndCubes) {
  expect_passes(lookup("sampler2DArray", "WIDTH 1 HEIGHT 1 LAYERS 6", "textureSize(picture, 0).z", "6.0"));
  expect_passes(lookup("samplerCubeArray", "DIM_CUBE WIDTH 1 HEIGHT 1 LAYERS 1", "textureSize(picture, 0).z", "1.0"));
}

TEST_F(LayeredImages, BareShadersGetStorageLayersAndAttachments) {
  expect_passes(write("bare.comp", R"(#version 450
layout(local_size_x = 2, local_size_y = 2, local_size_z = 6) in;
layout(binding = 0, rgba32f) uniform imageCube faces;
layout(binding = 1, r32ui) uniform uimage2DArray counts;
void main() {
  ivec3 at = ivec3(gl_GlobalInvocationID);
  imageStore(faces, at, vec4(imageAtomicAdd(counts, at, 3), imageSize(counts)));
})"));
  const std::string fragment = write("bare.frag", R"(#version 450
layout(input_attachment_index = 1, binding = 0) uniform subpassInput albedo;
layout(location = 0) out vec4 color;
void main() { color = subpassLoad(albedo) * 3.0; })");
  expect_passes(fragment);
  EXPECT_EQ(status_with(fragment, "3", "4"), 1);
}

}  // namespace
}  // namespace lockstep::testing
