// A file's own expectation blames a compiler only for a result that the rules forbid.
#include <fmt/format.h>

#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

class Expectations : public StandInTest {
 protected:
  // The shader runs on each of two inputs, and must give 1 and then 0.
  std::string test_of(std::string_view statement, std::string_view first, std::string_view second) const {
    return write("test.amber", fmt::format(R"(#!amber
SHADER compute cs GLSL
#version 450
layout(binding = 0) buffer In {{ float x; }};
layout(binding = 1) buffer Out {{ uint result; }};
void main() {{ {} }}
END
BUFFER first DATA_TYPE uint32 DATA {} END
BUFFER second DATA_TYPE uint32 DATA {} END
BUFFER out DATA_TYPE uint32 DATA 0 END
PIPELINE compute a
  ATTACH cs
  BIND BUFFER first AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER out AS storage DESCRIPTOR_SET 0 BINDING 1
END
PIPELINE compute b
  ATTACH cs
  BIND BUFFER second AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER out AS storage DESCRIPTOR_SET 0 BINDING 1
END
RUN a 1 1 1
EXPECT out IDX 0 EQ 1
RUN b 1 1 1
EXPECT out IDX 0 EQ 0
)",
                                           statement, first, second));
  }
  nlohmann::json check(const std::string& test, const std::string& edit, int status) const {
    return json_of(Words{"check", test} + testing(build("new", "edit " + edit)), status).at(0);
  }
};

TEST_F(Expectations, AreJudgedByWhatIsLegalWhereTheyStand) {
  const std::string of_a_nan = test_of("result = isnan(x) ? 1u : 0u;", "0x7fc00000", "0");
  EXPECT_TRUE(contains(check(of_a_nan, "s/OpIsNan/OpIsInf/", 3)["message"], "left open by the vulkan rules"));
  const std::string of_a_number = test_of("result = x == 2.0 ? 1u : 0u;", "0x40000000", "0x3f800000");
  EXPECT_EQ(check(of_a_number, "s/OpFOrdEqual/OpFOrdGreaterThan/", 1)["kind"], "wrong-result");
}

TEST_F(Expectations, BlameNobodyAfterABranchThatMayGoEitherWay) {
  const std::string test = test_of("if (sqrt(x) >= 2.0) result = 1u; else result = 0u;", "0x40800000", "0x3f800000");
  EXPECT_TRUE(contains(check(test, "s/OpFOrdGreaterThanEqual/OpFOrdGreaterThan/", 3)["message"], "may allow that"));
}

}  // namespace
}  // namespace lockstep::testing
