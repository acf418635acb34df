// --device: Intel's compilers for the GPUs after Skylake. Debian 12's know tgl and dg2, and the others need ci/newest.
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "compiler/eu/isa/iga_testing.h"
#include "compiler/spirv/needs_testing.h"
#include "oracle/targets/intel/platform.h"
#include "oracle/targets/newest.h"
#include "support/paths_testing.h"
#include "support/skip_testing.h"
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

class IntelDevices : public ProgramTest {
 protected:
  ~IntelDevices() override {
    unsetenv("LOCKSTEP_DUMP_KERNELS");
    unsetenv("LOCKSTEP_READ_KERNELS");
  }

  static Words on(const std::string& target, const std::string& device, bool is_newest, Words words) {
    if (is_newest && !newest_folder()) skip_test(fmt::format("{} needs the compilers that ci/newest unpacks", device));
    if (target == "igc") needs_opencl_c();
    if (target == "igc" && !is_newest) needs_ocloc();
    words.insert(words.end(), {"--target", target, "--device", device, "--jobs", "1"});
    if (is_newest) words.insert(words.end(), {"--tool", std::string(newest_name)});
    return words;
  }

  // A known shader must pass. Generated ones may find a compiler's bug, so only their decoding is checked.
  void try_device(const std::string& target, const std::string& device, bool is_newest) const {
    const std::string folder = path(target + device);
    std::filesystem::create_directory(folder);
    setenv("LOCKSTEP_DUMP_KERNELS", folder.c_str(), 1);
    const ProcessResult known = lockstep(on(target, device, is_newest, {"check", target == "igc" ? kernel_ : shader_}));
    EXPECT_EQ(known.exit_status, 0) << device << known.out << known.err;
    lockstep(on(target, device, is_newest,
                {"fuzz", "--seed", "1", "--count", "2", "--no-reduce", "--out", folder + ".out"}));
    EXPECT_GT(compare_decoding(folder, device), 1U) << device;
  }

  // Returns the number of kernels in the folder.
  static unsigned compare_decoding(const std::filesystem::path& folder, const std::string& device) {
    unsigned kernels = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      const std::string bytes = read_file(file.path()).or_throw();
      EXPECT_EQ(eu::iga::decoding_problem(intel::platform_named(device).device, {bytes.begin(), bytes.end()}), "")
          << device << ", " << file.path();
      ++kernels;
    }
    return kernels;
  }

  const std::string shader_ = write("exchange.comp", R"(#version 450
layout(local_size_x = 20, local_size_y = 2) in;
layout(binding = 0) buffer Data { uint data[40]; };
shared uint others[40];
void main() {
  uint i = gl_LocalInvocationIndex;
  others[i] = data[i] / (gl_LocalInvocationID.x + 3u);
  barrier();
  data[i] = others[39 - i];
})");
  const std::string kernel_ = write("exchange.cl", R"(
constant int table[40] = {3, 1, 4, 1, 5, 9, 2, 6};
kernel void k(global long* x, local int* others, uint n) {
  size_t i = get_local_id(0);
  others[i] = table[(i + n) % 40];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] *= others[i ^ 1];
})");
};

TEST_F(IntelDevices, DebiansAnv) {
  for (const char* device : {"tgl", "dg2"}) try_device("anv", device, false);
}

TEST_F(IntelDevices, DebiansIgc) {
  for (const char* device : {"tgl", "dg2"}) try_device("igc", device, false);
}

TEST_F(IntelDevices, TheNewestAnv) {
  for (const char* device : {"tgl", "dg2", "mtl", "lnl", "bmg", "ptl"}) try_device("anv", device, true);
}

TEST_F(IntelDevices, TheNewestIgc) {
  for (const char* device : {"tgl", "dg2", "mtl", "lnl", "bmg", "ptl"}) try_device("igc", device, true);
}

// For campaigns of any size. Each folder in $LOCKSTEP_SAVED_KERNELS ends in the name of its device, as anv-bmg does.
TEST_F(IntelDevices, SavedKernelsDecodeAsInIga64) {
  const char* saved = std::getenv("LOCKSTEP_SAVED_KERNELS");
  if (!saved) GTEST_SKIP() << "LOCKSTEP_SAVED_KERNELS names no folder";
  for (const auto& folder : std::filesystem::directory_iterator(saved)) {
    const std::string name = folder.path().filename();
    const unsigned kernels = compare_decoding(folder, name.substr(name.rfind('-') + 1));
    EXPECT_GT(kernels, 0U) << name;
    fmt::print("{}: {} kernels\n", name, kernels);
  }
}

TEST_F(IntelDevices, AnEditedKernelWithoutItsWaitsIsInvalid) {
  const std::string folder = path("kernels");
  std::filesystem::create_directory(folder);
  setenv("LOCKSTEP_DUMP_KERNELS", folder.c_str(), 1);
  const Words check = on("anv", "tgl", false, {"check", shader_});
  ASSERT_EQ(lockstep(check).exit_status, 0);
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    constexpr size_t waits_byte = 1, compact_byte = 3, compact_bit = 0x20;
    std::string code = read_file(file.path()).or_throw();
    for (size_t at = 0; at < code.size(); at += (code[at + compact_byte] & compact_bit) != 0 ? 8 : 16)
      code[at + waits_byte] = 0;
    write_file(file.path(), code).or_throw();
  }
  unsetenv("LOCKSTEP_DUMP_KERNELS");
  setenv("LOCKSTEP_READ_KERNELS", folder.c_str(), 1);
  const ProcessResult edited = lockstep(check);
  EXPECT_EQ(edited.exit_status, 1);
  EXPECT_TRUE(contains(edited.out, "does not wait for an earlier")) << edited.out;
}

// Without optimization the newest IGC calls functions through a stack, and they find the ids and sizes in memory.
TEST_F(IntelDevices, LocalArgumentsLieBehindTheKernelsOwnVariables) {
  const std::string file = write("locals.cl", R"(
kernel void k(global int* x, local int* first, local int* second) {
  local int own[4096];
  size_t i = get_local_id(0);
  own[i] = x[i];
  first[i] = 2;
  second[i] = 3;
  barrier(CLK_LOCAL_MEM_FENCE);
  x[i] = own[i ^ 1] + first[i ^ 1] * second[i ^ 1];
})");
  const ProcessResult result = lockstep(on("igc", "dg2", false, {"check", file}));
  EXPECT_EQ(result.exit_status, 0) << result.out << result.err;
}

TEST_F(IntelDevices, TheNewestIgcCallsThroughAStack) {
  const std::string file = write("calls.cl", R"(
__attribute__((noinline)) uint place(uint n) {
  return n * get_local_size(0) + get_local_id(0) + 100 * get_num_groups(0) + 1000 * get_global_id(0);
}
kernel void k(global uint* x) { x[get_global_id(0)] = place(x[get_global_id(0)]); })");
  for (const char* device : {"tgl", "dg2", "bmg", "ptl"}) {
    Words words = on("igc", device, true, {"check", file});
    *std::ranges::find(words, "igc") = "igc:-cl-opt-disable";
    const ProcessResult result = lockstep(words);
    EXPECT_EQ(result.exit_status, 0) << device << result.out << result.err;
  }
}

TEST_F(IntelDevices, TheLeastSubgroupSizeIsTheDevices) {
  const auto script = [&](unsigned size) {
    return write("least.amber", fmt::format(R"(#!amber
SHADER compute size GLSL TARGET_ENV spv1.3
#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Out {{ uint size; }};
void main() {{ if (gl_LocalInvocationIndex == 0) size = gl_SubgroupSize; }}
END
BUFFER result DATA_TYPE uint32 SIZE 1 FILL 0
PIPELINE compute pipeline
  ATTACH size
  SUBGROUP size
    REQUIRED_SIZE MIN
  END
  BIND BUFFER result AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 1 1 1
EXPECT result IDX 0 EQ {}
)",
                                            size));
  };
  EXPECT_EQ(lockstep(on("anv", "tgl", false, {"check", script(8)})).exit_status, 0);
  EXPECT_EQ(lockstep(on("anv", "bmg", true, {"check", script(16)})).exit_status, 0);
}

TEST_F(IntelDevices, ACampaignTakesThemInTurnAndEachTestRecordsItsOwn) {
  const auto test = [&](const char* index) {
    return lockstep({"gen", "--seed", "1", "--index", index, "--target", "anv", "--device", "dg2,skl,tgl"}).out;
  };
  EXPECT_TRUE(contains(test("0"), "device \"dg2\""));
  EXPECT_FALSE(contains(test("1"), "device \""));
  const std::string file = write("recorded.amber", test("5"));
  EXPECT_TRUE(contains(lockstep({"run", file, "--on", "anv", "--opcodes"}).err, "sync.nop"));
  EXPECT_FALSE(contains(lockstep({"run", file, "--on", "anv", "--opcodes", "--device", "skl"}).err, "sync.nop"));
}

TEST_F(IntelDevices, WrongUsesAreRefused) {
  expect_refusal({"check", shader_, "--target", "anv", "--device", "hsw"}, 2, "hsw");
  expect_refusal({"check", shader_, "--device", "tgl"}, 2, "only anv and igc");
  expect_refusal({"check", shader_, "--target", "anv", "--device", "tgl,dg2"}, 2, "only in a campaign");
  expect_refusal({"compare"}, 2, "needs one --device");
}

TEST_F(IntelDevices, ImagesAreCopiedSampledAndStored) {
  for (const char* device : {"skl", "tgl", "dg2"}) {
    const ProcessResult result =
        lockstep(on("anv", device, false, {"check", source_path("tests/samples/compute-images.amber")}));
    EXPECT_EQ(result.exit_status, 0) << device << result.out << result.err;
  }
}

TEST_F(IntelDevices, TheNewestAnvUnpacksWhatTheDataPortCannot) {
  const std::string file = write("formats.amber", R"(#!amber
SHADER compute load GLSL
#version 450
layout(binding = 0, r11f_g11f_b10f) uniform image2D small;
layout(binding = 1, rgba16) uniform image2D wide;
layout(binding = 2) buffer Out { vec4 result; };
void main() {
  imageStore(small, ivec2(0), vec4(1, 2, 3, 0));
  imageStore(wide, ivec2(0), vec4(0, 1, 0, 1));
  memoryBarrierImage();
  result = vec4(imageLoad(small, ivec2(0)).rgb, imageLoad(wide, ivec2(0)).a);
}
END
IMAGE small FORMAT B10G11R11_UFLOAT_PACK32 DIM_2D WIDTH 2 HEIGHT 2 FILL 0
IMAGE wide FORMAT R16G16B16A16_UNORM DIM_2D WIDTH 2 HEIGHT 2 FILL 0
BUFFER result DATA_TYPE float SIZE 4 FILL 0
PIPELINE compute pipeline
  ATTACH load
  BIND BUFFER small AS storage_image DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER wide AS storage_image DESCRIPTOR_SET 0 BINDING 1
  BIND BUFFER result AS storage DESCRIPTOR_SET 0 BINDING 2
END
RUN pipeline 1 1 1
EXPECT result IDX 0 EQ 1 2 3 1
)");
  for (const char* device : {"skl", "tgl", "dg2"}) {
    const ProcessResult result = lockstep(on("anv", device, true, {"check", file}));
    EXPECT_EQ(result.exit_status, 0) << device << result.out << result.err;
  }
}

TEST_F(IntelDevices, FromXe2ACubesNumberTravelsInItsLevel) {
  const std::string file = source_path("tests/samples/cube-array.ir");
  for (const char* device : {"dg2", "bmg", "ptl"}) {
    const ProcessResult result = lockstep(on("anv", device, true, {"check", file}));
    EXPECT_EQ(result.exit_status, 0) << device << result.out << result.err;
  }
}

// Lavapipe stands in for the hardware. Its sine is not the simulator's.
TEST_F(IntelDevices, CompareReportsBitsThatDiffer) {
  const auto compare = [&](const std::string& file) {
    return lockstep({"compare", "--device", "tgl", "--on", "vulkan:lavapipe", "--tests", file});
  };
  EXPECT_EQ(compare(shader_).exit_status, 0);
  const ProcessResult differing = compare(write("sine.comp", R"(#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float data[64]; };
void main() { data[gl_LocalInvocationIndex] = sin(float(gl_LocalInvocationIndex) / 23); })"));
  EXPECT_EQ(differing.exit_status, 1);
  EXPECT_TRUE(contains(differing.out, "words that differ: 0 exact")) << differing.out;
}

}  // namespace
}  // namespace lockstep::testing
