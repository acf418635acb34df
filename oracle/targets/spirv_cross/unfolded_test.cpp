#include "oracle/targets/spirv_cross/unfolded.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(Unfolded, HidesLiteralsAndGlobalConstantsInFunctions) {
  const std::string head =
      "#version 460\nlayout(binding = 0) buffer B { int k; uvec2 w[2 + 1]; } b;\nconst int k = 3;\n";
  EXPECT_EQ(with_nothing_to_fold(head + "void f(const int p) { b.k = true ? -1s % k : p + 0x1e+1.5e-07lf; }"),
            head + "void f(const int p) { b.k = (0, true) ? -(0, 1s) % (0, k) : p + (0, 0x1e)+(0, 1.5e-07lf); }");
}

TEST(Unfolded, KeepsWhatMustBeConstant) {
  EXPECT_EQ(
      with_nothing_to_fold("void f()\n{\nint a[4]; /* 5 } */\nswitch (a[a[0] + 1]) { case -2: g(3); }\ng(6);\n}", {5}),
      "void f()\n{\nint a[4]; /* 5 } */\nswitch (a[a[0] + (0, 1)]) { case -2: g((0, 3)); }\ng(6);\n}");
}

}  // namespace
}  // namespace lockstep
