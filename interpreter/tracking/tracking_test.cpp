#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "interpreter/tracking/trees.h"
#include "oracle/reference/compare.h"
#include "oracle/test/snippet_testing.h"

namespace lockstep::interpreter {
namespace {

// What the reference run says of the buffer's first word, or why it stopped.
std::string first_word(const std::string& body, Rules rules, uint32_t groups = 1) {
  const Reference reference = run_reference(testing::snippet(body, {0, 0, 0, 0}, groups), {.rules = rules});
  if (reference.outcome.status == Status::undefined) return "undefined behaviour";
  if (reference.outcome.status != Status::ok) return "undecided";
  const Expectation& legal = reference.expectations[0];
  if (const auto* range = range_at(legal, 0)) return range->legal.to_string();
  return legal.exact[0] ? fmt::format("{:#x}", read_bytes(legal.bytes.data(), 4)) : "anything";
}

struct Case {
  std::string body;  // Defines the float %f or the integer %i, unless it stores for itself.
  std::string ieee;
  std::string vulkan;  // Empty: the same.
};

void expect_cases(const std::vector<Case>& cases) {
  for (const Case& one : cases) {
    std::string body = one.body;
    if (body.find("%i =") != std::string::npos) {
      body += "\nstore @words[0], %i";
    } else if (body.find("%f =") != std::string::npos) {
      body += "\nstore @floats[0], %f";
    }
    EXPECT_EQ(first_word(body, Rules::ieee), one.ieee) << body;
    EXPECT_EQ(first_word(body, Rules::vulkan), one.vulkan.empty() ? one.ieee : one.vulkan) << body;
  }
}

TEST(Tracking, Integers) {
  expect_cases({
      {"%i = ishl 1, 33", "0x2"},
      {"%i = ishl partial 1, 33", "anything"},
      {"%p = ishl partial 1, 33\n%i = iand %p, 0", "anything"},
      {"%p = ishl partial 1, 33\n%i = select true, 5, %p", "0x5"},
      {"%i = iand undef:u32, 0", "0x0"},
      {"%i = udiv 1, 0", "anything"},
      {"%q = udiv partial 1, 0\n%i = select true, 5, %q", "undefined behaviour"},
      {"%i = idiv partial 0x80000000, -1", "undefined behaviour"},
      {"%i = irem partial -7, 3", "0xffffffff", "anything"},
      {"%i = ubfe 1, 30, 3", "anything"},
      {"%i = iadd nsw 0x7fffffff, 1", "anything", "undefined behaviour"},
      {"%i = iadd nuw 0x7fffffff, 1", "0x80000000"},
      {"%i = f2i.u32 partial 3e9", "undefined behaviour"},
      {"%i = f2i.u32 3e9", "0x7fffffff"},
      {"%i = f2u.u32 partial -0.5", "0x0"},
  });
}

TEST(Tracking, BitsOfInexactFloats) {
  const std::string sum = "%sum = fadd exact preserve 16777216.0, 1.0\n%bits = bitcast.u32 %sum\n";
  const std::string packed =
      "%half = f2f.f16 exact preserve 2049.0\n%short = bitcast.u16 %half\n%low = u2u.u32 %short\n"
      "%high = ishl %low, 16\n%word = ior %high, 0x3c00\n";
  const auto unpacked = [&](const std::string& how) {
    return packed + how + "\n%cut = u2u.u16 %back\n%again = bitcast.f16 %cut\n%f = f2f.f32 exact preserve %again";
  };
  expect_cases({
      {sum + "%i = isub 0x7f000000, %bits", "0x33800000", "5.9604641222676946e-08 or 5.960464477539063e-08"},
      {sum + "%i = isub 0x4b800000, %bits", "0x0", "anything"},
      {sum + "%i = imul %bits, 3", "0xe2800000", "anything"},
      {unpacked("%back = ushr %word, 16"), "0x45000000", "2048 or 2050"},
      {unpacked("store @words[1], %word\n%read = load @words[1]\n%back = ushr %read, 16"), "0x45000000",
       "2048 or 2050"},
      {unpacked("%back = iand %word, 0xffff"), "0x3f800000"},
      {unpacked("%back = ushr %word, 15"), "0xc2000000", "anything"},
      {unpacked("%both = ior %word, 0x10000\n%back = ushr %both, 16"), "0x45002000", "anything"},
  });
}

TEST(Tracking, StrictFloats) {
  expect_cases({
      {"%f = fadd exact preserve 16777216.0, 1.0", "0x4b800000", "16777216 or 16777218"},
      {"float_controls f32 nearest_even\n%f = fadd exact preserve 16777216.0, 1.0", "0x4b800000"},
      {"%a = fadd exact 16777216.0, 0.5\n%f = fsub exact %a, 16777216.0", "+0 or -0", "2 or +0 or -0"},
      {"%f = fsub exact preserve inf, inf", "NaN"},
      {"%f = fsub exact inf, 1.0", "anything"},
      {"%f = fmul exact -1.0, 0.0", "+0 or -0"},
      {"%f = fmul exact preserve -1.0, 0.0", "0x80000000"},
      {"%f = fneg preserve 0x7fc00001:f32", "0xffc00001", "NaN"},
      {"%f = fneg 0x7fc00001:f32", "0xffc00001", "anything"},
      {"%n = fadd exact preserve nan, 1.0\n%b = bitcast.u32 %n\n%i = ushr %b, 31", "anything"},
      {"%n = fadd exact preserve nan, 1.0\n%c = flt exact preserve %n, 2.0\n%i = b2i.u32 %c", "0x0"},
      {"%f = fmin exact preserve 0.0, -0.0", "+0 or -0"},
      {"%f = fmin exact preserve nan, 2.0", "0x40000000", "anything"},
      {"%f = fmin exact preserve partial nan, 2.0", "2 or NaN", "anything"},
      {"%f = fmul exact preserve 0x1p-126, 0x1p-23", "0x1", "1.401298464324817e-45 or +0 or -0"},
      {"float_controls f32 flush\n%f = fmul exact preserve 0x1p-126, 0.5", "+0 or -0"},
      {"float_controls f32 nearest_even\n%f = ffma exact preserve 4097.0, 4097.0, -16785408.0", "0x3f800000",
       "[1.401298464324817e-45, 2.000000238418579] or +0 or -0"},
  });
}

TEST(Tracking, RelaxedFloatsAreExactOnlyWhereNoFormRounds) {
  expect_cases({
      {"%a = fmul 3.0, 1.5\n%f = fadd %a, 100.25", "0x42d18000"},
      {"%f = fsub 3.0, 3.0", "+0 or -0"},
      {"%z = fsub 3.0, 3.0\n%i = f2i.u32 partial %z", "0x0"},
      // Each step is exact in this order, but (0.5 + 16777216) - 16777216 is not.
      {"%a = fsub 16777216.0, 16777216.0\n%b = fadd %a, 0.5\n%c = flt %b, 0.25\n%i = b2i.u32 %c", "anything"},
      {"%a = fsub exact 16777216.0, 16777216.0\n%f = fadd %a, 0.5", "0x3f000000"},
      {"variable @v private f32\n%a = fsub 16777216.0, 16777216.0\nstore @v, %a\n%l = load @v\n%b = fadd %l, 0.5\n"
       "%c = flt %b, 0.25\nif %c { store @words[0], 1 }",
       "undecided"},
      {"%a = fsub 3e38, 3e38\n%f = fadd %a, 1.0", "anything"},
  });
}

TEST(Tracking, ApproximateFloats) {
  expect_cases({
      {"%f = fdiv exact 3.0, 2.0", "[1.499999761581421, 1.500000238418579]"},
      {"%q = fdiv exact 6.0, 3.0\n%i = f2i.u32 %q", "anything"},
      {"%q = fdiv 7.0, 2.0\n%i = f2i.u32 %q", "0x3"},
      {"%f = fsin 0.0", "[-0.00048828125, 0.00048828125]"},
      {"%f = fsin 4.0", "anything"},
      {"%f = fsqrt -1.0", "anything"},
  });
}

TEST(Tracking, MemoryStartsUndefined) {
  expect_cases({
      {"variable @v private u32\n%i = load @v", "anything"},
      {"variable @v shared u32\n%x = load @v\n%c = ieq %x, 0\nif %c { store @words[0], 1 }", "undefined behaviour"},
      {"variable @v shared u32\n%x = load @v\n%m = iand %x, 1\nstore @words[%m], 1", "undefined behaviour"},
  });
}

TEST(Tracking, AtomicsAreExactOnlyInAnyOrder) {
  const std::string two = "workgroup_size 2\n%id = local_index\n%first = ieq %id, 0\n";
  expect_cases({
      {two + "atomic iadd @words[0], 3", "0x6"},
      {two + "atomic mov @words[0], %id", "anything"},
      {two + "atomic mov @words[0], 9", "0x9"},
      {two + "atomic iadd @words[0], 3\natomic ixor @words[0], 1", "anything"},
      {two + "atomic iadd @words[0], 3\nbarrier buffers\natomic ior @words[0], 1", "0x7"},
      {two + "%old = atomic iadd @words[1], 1\nif %first { store @words[0], %old }", "anything"},
      {two + "if %first {\n%old = atomic iadd @words[1], 1\nstore @words[0], %old\n}", "0x0"},
  });
  const std::string phases = "atomic iadd @words[0], 3\nbarrier buffers\natomic umin @words[0], 1";
  EXPECT_EQ(first_word(phases, Rules::ieee, 1), "0x1");
  EXPECT_EQ(first_word(phases, Rules::ieee, 2), "anything");
}

TEST(Tracking, SubgroupResults) {
  const std::string four = "workgroup_size 4\nsubgroup_size 8\n%id = local_index\n%first = ieq %id, 0\n";
  const std::string keep = "\nif %first { store @words[0], %r }";
  expect_cases({
      {four + "%r = reduce iadd %id" + keep, "0x6"},
      {four + "%r = shuffle %id, 5" + keep, "anything"},
      {four + "%low = ult %id, 3\nif %low {\n%r = reduce iadd %id" + keep + "\n}", "0x3", "anything"},
  });
}

TEST(Tracking, LanesAreTogetherOnlyWhereAMergeBlockPromisesIt) {
  const std::string head = "workgroup_size 8\nsubgroup_size 8\n";
  const std::string lanes = "%id = local_index\n%first = ieq %id, 0\n";
  const std::string sum = "%r = reduce iadd %id\nif %first { store @words[0], %r }\n";
  const std::string skip = "loop {\nif %first { continue }\n} continue {\n";
  const std::string leave_early = "function @f() {\n%n = local_index\n%c = ieq %n, 0\nif %c { return }\n}\n";
  expect_cases({
      {head + lanes + "if %first { store @words[1], 1 }\n" + sum, "0x1c"},
      {head + lanes + skip + sum + "if true { break }\n}", "0x1c", "anything"},
      {head + lanes + skip + "if true { break }\n}\n" + sum, "0x1c"},
      {head + lanes + "loop {\nif true { continue }\n} continue {\n" + sum + "if true { break }\n}", "0x1c"},
      {head + lanes + "switch %id {\ncase 0:\nstore @words[1], 1\ncase 5, default:\n" + sum + "}", "0x1c", "anything"},
      {head + lanes + "switch 0 {\ncase 0:\ncase 5, default:\n" + sum + "}", "0x1c"},
      {head + lanes + "switch %id {\ncase 0:\nstore @words[1], 1\n}\n" + sum, "0x1c"},
      {head + leave_early + lanes + "call @f()\n" + sum, "0x1c", "anything"},
      {head + leave_early + lanes + "if true { call @f() }\n" + sum, "0x1c"},
  });
}

TEST(Tracking, VulkanLetsAPackedTieGoEitherWay) {
  expect_cases({
      {"%v = vec 0.5, 0.0\n%i = pack_unorm2x16.u32 %v", "0x8000", "anything"},
      {"%v = vec 0.25, 0.0\n%i = pack_unorm2x16.u32 %v", "0x4000"},
      {"%f = fround_even 2.5", "0x40000000"},
  });
}

TEST(Tracking, AnInheritedErrorIsLegalOnBothSides) {
  const auto allows = [](const std::string& formula, Rules rules, float value) {
    const Reference reference = run_reference(testing::snippet(formula + "\nstore @floats[0], %f", {0}), {rules});
    return range_at(reference.expectations.at(0), 0)->legal.contains(std::bit_cast<uint32_t>(value), 32);
  };
  EXPECT_TRUE(allows("%f = fmod 3.0, 3.0", Rules::ieee, 3));
  EXPECT_FALSE(allows("%f = fmod 3.0, 3.0", Rules::ieee, -3));
  EXPECT_TRUE(allows("%f = fmod 3.0, 3.0", Rules::vulkan, -3));
  EXPECT_FALSE(allows("%f = fmod 4.0, 3.0", Rules::vulkan, 1.001F));
  // The quotient is a denormal, and its floor 0 only if that is flushed.
  EXPECT_TRUE(allows("%f = fmod 2e-38, -2.5", Rules::vulkan, 2e-38F));
  EXPECT_FALSE(allows("%f = fmod 2e-38, -2.5", Rules::ieee, 2e-38F));
  EXPECT_FALSE(allows("%f = fmod 2e-37, -2.5", Rules::vulkan, 2e-37F));
  // The real result is 557; a cosine too small by 2^-11 gives 765, and one too large 438.
  EXPECT_FALSE(allows("%f = ftan 1.569", Rules::ieee, 350));
  EXPECT_TRUE(allows("%f = ftan 1.569", Rules::vulkan, 350));
  EXPECT_FALSE(allows("%f = ftan 1.569", Rules::vulkan, 50));
}

TEST(LiveShare, CountsWhatReachesACheckedWord) {
  const auto share = [](const std::string& body) {
    return run_reference(testing::snippet(body, {0}), {.measure_live_share = true}).live_share;
  };
  EXPECT_EQ(share("%a = iadd 1, 2\nstore @words[0], %a"), 1);
  EXPECT_EQ(share("%a = iadd 1, 2\n%dead = imul %a, 2\n%more = imul %dead, 2\nstore @words[0], %a"), 0.5);
  EXPECT_EQ(share("%a = iadd 1, 2\nstore @words[0], %a\n%b = iadd 3, 4\nstore @words[0], %b"), 0.5);
  EXPECT_EQ(share("%a = iadd 1, undef:u32\nstore @words[0], %a"), 0);
}

// The property behind "no false alarms": (x1 + ... + xn) * k, summed in any order and distributed or not, stays in the
// set that the tree gives for one order.
TEST(Trees, HoldEveryRearrangement) {
  Random random(1);
  unsigned proved_exact = 0;
  for (int round = 0; round < 4000; ++round) {
    const uint32_t spread = random.between(1, 20);
    const auto draw = [&] {
      const auto whole = static_cast<float>(static_cast<int>(random.below(2U << spread)) - (1 << spread));
      return whole / static_cast<float>(1U << random.below(spread));
    };
    std::vector<float> terms(random.between(2, 6));
    std::generate(terms.begin(), terms.end(), draw);
    const float factor = draw();
    Tree tree = leaf({terms[0], terms[0]});
    for (size_t i = 1; i < terms.size(); ++i) tree = sum(tree, leaf({terms[i], terms[i]}), 32);
    const FloatSet legal = results_of(product(tree, leaf({factor, factor}), 32), 32).value();
    proved_exact += is_single(legal);
    for (int order = 0; order < 6; ++order) {
      random.shuffle(terms);
      float factored = 0, distributed = 0;
      for (const float term : terms) {
        factored += term;
        distributed += term * factor;
      }
      ASSERT_TRUE(legal.contains(std::bit_cast<uint32_t>(factored * factor), 32)) << round;
      ASSERT_TRUE(legal.contains(std::bit_cast<uint32_t>(distributed), 32)) << round;
    }
  }
  EXPECT_GT(proved_exact, 1000U);
  EXPECT_LT(proved_exact, 3000U);
}

}  // namespace
}  // namespace lockstep::interpreter
