// Inputs that are large enough for the ways that only large ones take, and those beyond a limit. tools/scaling measures
// their cost.
#include <fmt/format.h>

#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

class LargeInputs : public ProgramTest {
 protected:
  // `{0}` in the text counts up.
  static std::string repeated(unsigned count, const std::string& text) {
    std::string all;
    for (unsigned i = 0; i < count; ++i) all += fmt::format(fmt::runtime(text), i) + '\n';
    return all;
  }

  std::string test_with(const std::string& body, const std::string& declarations = "", unsigned words = 8,
                        unsigned groups = 1) const {
    return write("large.amber", fmt::format(R"(#!amber
SHADER compute s GLSL
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer B {{ uint b[]; }};
{}
void main() {{
  uint i = gl_GlobalInvocationID.x, x = b[i], y = x + 1u;
  {}
  b[i] = x ^ y;
}}
END
BUFFER b DATA_TYPE uint32 SIZE {} SERIES_FROM 0 INC_BY 1
PIPELINE compute p
  ATTACH s
  BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p {} 1 1
)",
                                            declarations, body, words, groups));
  }

  static void expect_verdict(const std::string& file, int exit_status, const std::string& words) {
    const ProcessResult checked = lockstep({"check", file});
    EXPECT_EQ(checked.exit_status, exit_status) << checked.out << checked.err;
    EXPECT_TRUE(contains(checked.out + checked.err, file));
    EXPECT_TRUE(contains(checked.out + checked.err, words));
  }
};

TEST_F(LargeInputs, AThousandEarlyReturnsDoNotNestAThousandDeep) {
  const std::string exits = repeated(1100, "x = x * 3u + y; if (x % 500u == {0}u) return y + {0}u;");
  expect_verdict(test_with("x = f(x, y);", "uint f(uint x, uint y) {\n" + exits + "return x; }"), 0, "pass");
}

TEST_F(LargeInputs, ALongSwitchWithADefaultNeedsNoRegisterForEachCase) {
  const std::string cases = repeated(4500, "case {0}u: y *= {0}u; break;");
  expect_verdict(test_with("switch (x * 2000u) {\n" + cases + "default: y = 7u; }"), 0, "pass");
}

TEST_F(LargeInputs, TwoVariablesThatTradePlacesInManyBranchesKeepTheirValues) {
  const std::string branch = "if (((x + {0}u) & 2u) == 0u) {{ uint t = x; x = y; y = t + {0}u; b[i] = y; }}";
  expect_verdict(test_with(repeated(300, branch)), 0, "pass");
}

TEST_F(LargeInputs, ARaceBetweenWorkgroupsIsFoundInALargeBuffer) {
  constexpr unsigned words = 1 << 21;
  expect_verdict(test_with("x += b[2000000];", "", words, 2), 0, "pass");
  expect_verdict(test_with("if (i == 1u) b[2000000] = 5u; if (i == 6u) x = b[2000000];", "", words, 2), 3,
                 "race on byte 8000000");
  expect_verdict(test_with("if (i == 1u) x = b[2000000]; if (i == 2u) b[2000000] = 5u;", "", words, 2), 3,
                 "race on byte 8000000");
}

TEST_F(LargeInputs, MoreBuffersThanTgsiHasAreNoFinding) {
  const std::string shader = "#version 450\n" + repeated(130, "layout(binding = {0}) buffer B{0} {{ uint b{0}; }};") +
                             "void main() {\n" + repeated(130, "b{0} += {0}u + 1u;") + "}\n";
  expect_verdict(write("buffers.comp", shader), 0, "pass");
}

TEST_F(LargeInputs, InputBeyondALimitIsRefusedWithItsFileAndCause) {
  expect_verdict(test_with("", "", 70'000'000), 3, "more than 256 MiB of buffers");
  expect_verdict(test_with("", "", 8, 20'000'000), 3, "more than 16 million workgroups");
  expect_verdict(test_with(repeated(300, "if (x != {0}u) {{") + std::string(300, '}')), 3, "nest more than 256 deep");

  expect_verdict(test_with("", repeated(4001, "void f{0}() {{}}")), 3, "more than 4000 functions");
  expect_verdict(test_with("switch (x) {" + repeated(16'384, "case {0}u:") + "x++; }"), 3, "more than 16383 cases");
  expect_verdict(test_with("", "struct S {" + repeated(16'384, "uint m{0};") + "};"), 3, "more than 16383 members");
  expect_verdict(test_with("x = t[x];", "const uint t[] = uint[](" + repeated(65'532, "{0}u,") + "0u);"), 3,
                 "a list of more than 65532 items");

  std::string doubling = "uint f0(uint x) { return x * x + 1u; }\n", nesting = doubling;
  for (unsigned i = 1; i <= 20; ++i)
    doubling += fmt::format("uint f{0}(uint x) {{ return f{1}(f{1}(x)); }}\n", i, i - 1);
  expect_verdict(test_with("x = f20(x);", doubling), 3, "more than a million instructions");
  for (unsigned i = 1; i <= 11; ++i) {
    nesting +=
        fmt::format("uint f{}(uint x) {{ {} x = f{}(x); return x; }}\n", i, repeated(100, "if (x != {0}u)"), i - 1);
  }
  expect_verdict(test_with("x = f11(x + 100u);", nesting), 3, "nests 1,000 deep once calls are inlined");
}

}  // namespace
}  // namespace lockstep::testing
