// The image instructions that the reader builds from simpler ones, on a 4 x 2 image whose texel (x, y) is 10 y + x + 1.
#include <gtest/gtest.h>

#include "compiler/ir/validate.h"
#include "compiler/spirv/needs_testing.h"
#include "compiler/spirv/tools.h"
#include "interpreter/ir/interpreter.h"
#include "oracle/test/full_screen.h"

namespace lockstep::spirv {
namespace {

using Floats = std::vector<float>;
using graphics::Usage;

// The results are at binding 0 and the image at 1. Binding 2 holds the word.
Floats run_on_image(const Result<Binary>& binary, Usage usage, size_t results, uint32_t word = 0) {
  const ir::Module module = read(binary.or_throw(), {}).or_throw();
  const auto violation = ir::validate(module);
  EXPECT_EQ(violation ? violation->message : "", "");
  Bytes texels(size_t{8} * 16), argument(4);
  for (size_t i = 0; i < texels.size() / 4; ++i) {
    const size_t value = i / 16 * 10 + i / 4 % 4 + 1;
    write_bytes(&texels[4 * i], 4, std::bit_cast<uint32_t>(static_cast<float>(value)));
  }
  write_bytes(argument.data(), 4, word);
  Memory memory({Bytes(4 * results), texels, argument});
  const graphics::View view{.usage = usage, .format = wide_format({}), .dimensions = 2, .size = {4, 2, 1}};
  const Launch launch{.bindings = {{{0, 0}, 0}, {.resource = {0, 1}, .buffer = 1, .view = view}, {{0, 2}, 2}}};
  const Outcome outcome = interpreter::run(module, launch, memory);
  EXPECT_EQ(outcome.status, Status::ok) << outcome.message;
  Floats floats;
  for (size_t i = 0; i < results; ++i)
    floats.push_back(std::bit_cast<float>(static_cast<uint32_t>(read_bytes(&memory.buffer(0)[4 * i], 4))));
  return floats;
}

Result<Binary> kernel(const std::string& body, const std::string& access = "read_only") {
  testing::needs_opencl_c();
  return compile_opencl(
      {"kernel void k(global float* o, " + access + " image2d_t image, sampler_t given) {" + body + "}", "k.cl"});
}

Result<Binary> shader(const std::string& image, const std::string& body) {
  return compile_glsl(
      {"#version 450\n#extension GL_ARB_sparse_texture2 : enable\n"
       "layout(binding = 0) buffer Results { float o[]; };\n"
       "layout(binding = 2) uniform Argument { int word; };\n"
       "layout(binding = 1" +
           image + " image;\nvoid main() {" + body + "}",
       "a.comp"});
}

TEST(KernelImages, ASamplerThatIsAnArgumentAddressesAndFilters) {
  const Result<Binary> binary = kernel(
      "o[0] = read_imagef(image, given, (float2)(0.375f, 0.75f)).x;"
      "o[1] = read_imagef(image, given, (float2)(1.125f, 0.25f)).y;"
      "o[2] = read_imagef(image, given, (float2)(0.0f, 0.5f)).z;");
  const auto with = [&](uint32_t flags) { return run_on_image(binary, Usage::sampled_image, 3, flags); };
  constexpr uint32_t normalized = 1, edge = 2, border = 4, repeat = 6, mirror = 8, nearest = 0x10, linear = 0x20;
  EXPECT_EQ(with(edge | nearest), (Floats{1, 2, 1}));
  EXPECT_EQ(with(normalized | edge | nearest), (Floats{12, 4, 11}));
  EXPECT_EQ(with(normalized | border | nearest), (Floats{12, 0, 11}));
  EXPECT_EQ(with(normalized | repeat | nearest), (Floats{12, 1, 11}));
  EXPECT_EQ(with(normalized | mirror | nearest), (Floats{12, 4, 11}));
  EXPECT_EQ(with(normalized | edge | linear), (Floats{12, 4, 6}));
  EXPECT_EQ(with(normalized | border | linear), (Floats{12, 0, 3}));
  EXPECT_EQ(with(normalized | repeat | linear), (Floats{12, 1, 7.5}));
}

TEST(KernelImages, AreReadWithAConstantSamplerOrNone) {
  const Result<Binary> binary = kernel(
      "const sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;"
      "o[0] = read_imagef(image, border, (int2)(3, 1)).x; o[1] = read_imagef(image, border, (int2)(-1, 1)).x;"
      "o[2] = read_imagef(image, (int2)(2, 1)).w; o[3] = get_image_width(image); o[4] = get_image_height(image);");
  EXPECT_EQ(run_on_image(binary, Usage::sampled_image, 5), (Floats{14, 0, 13, 4, 2}));
}

TEST(KernelImages, AreWritten) {
  const Result<Binary> binary =
      kernel("write_imagef(image, (int2)(1, 1), (float4)(5, 6, 7, 8)); o[0] = read_imagef(image, (int2)(1, 1)).z;",
             "read_write");
  EXPECT_EQ(run_on_image(binary, Usage::storage_image, 1), Floats{7});
}

TEST(ShaderImages, AGatherTakesAVariableOffsetOrFour) {
  const Result<Binary> binary =
      shader(") uniform sampler2D",
             "vec2 at = vec2(0.25, 0.5); vec4 one = textureGatherOffset(image, at, ivec2(word, 0));"
             "const ivec2 each[4] = {{3, 0}, {0, 1}, {2, 1}, {9, 0}};"
             "vec4 four = textureGatherOffsets(image, at, each);"
             "for (int i = 0; i < 4; ++i) { o[i] = one[i]; o[4 + i] = four[i]; }");
  EXPECT_EQ(run_on_image(binary, Usage::combined_image_sampler, 8, 2), (Floats{13, 14, 4, 3, 4, 11, 13, 2}));
}

TEST(ShaderImages, EverySparseTexelIsResident) {
  const Result<Binary> binary = shader(") uniform sampler2D",
                                       "vec4 texel; int code = sparseTexelFetchARB(image, ivec2(2, 1), 0, texel);"
                                       "o[0] = texel.x; o[1] = float(sparseTexelsResidentARB(code));"
                                       "sparseTextureLodARB(image, vec2(0.375, 0.25), 0, texel); o[2] = texel.x;");
  EXPECT_EQ(run_on_image(binary, Usage::combined_image_sampler, 3), (Floats{13, 1, 2}));
}

TEST(ShaderImages, TheSamplesOfATexelLieSideBySide) {
  const Result<Binary> binary =
      shader(", rgba32f) uniform image2DMS",
             "imageStore(image, ivec2(0, 0), 1, vec4(9)); ivec2 size = imageSize(image);"
             "o[0] = imageLoad(image, ivec2(0, 1), word).x; o[1] = imageLoad(image, ivec2(0), 1).x;"
             "o[2] = size.x; o[3] = size.y; o[4] = imageSamples(image);");
  EXPECT_EQ(run_on_image(binary, Usage::storage_image, 5, 2), (Floats{13, 9, 1, 2, 4}));
}

}  // namespace
}  // namespace lockstep::spirv
