// iga64 must accept what the whole compiler makes of generated tests. LOCKSTEP_TEST_COUNT sets how many.
#include <gtest/gtest.h>

#include <cstdlib>

#include "compiler/eu/backend.h"
#include "compiler/eu/isa/iga_testing.h"
#include "compiler/passes/pipeline.h"
#include "fuzz/gen/generator.h"
#include "oracle/test/subgroups.h"

namespace lockstep::eu {
namespace {

struct FailsIfInvalid : Observer {
  void invalid(std::string_view pass, std::string_view why) override { ADD_FAILURE() << pass << ": " << why; }
};

Bytes binary_of(ir::Module module, const Settings& settings) {
  const CompileOptions& options = settings.compile;
  module.subgroup_size = pinned_subgroup_size(module, settings);
  passes::Observer pass_observer;
  FailsIfInvalid observer;
  EXPECT_TRUE(passes::run_pipeline(module, options, {}, pass_observer));
  return compile(module, options, {}, observer)->kernel.binary;
}

void expect_round_trips(const GeneratorPolicy& policy) {
  const char* wanted = std::getenv("LOCKSTEP_TEST_COUNT");
  const uint64_t count = wanted != nullptr ? std::stoull(wanted) : 100;
  for (uint64_t index = 0; index < count; ++index) {
    const lockstep::Test test = generate(1, index, policy);
    for (const Program& program : test.programs) {
      const Bytes binary = binary_of(program.module, test.settings);
      ASSERT_FALSE(binary.empty()) << "test " << index;
      ASSERT_EQ(iga::round_trip_problem(binary), "") << "test " << index;
    }
  }
}

TEST(GeneratedBinaries, SurviveIga) { expect_round_trips({}); }
TEST(GeneratedBinaries, OfFragmentShadersSurviveIga) {
  expect_round_trips({.limits = {.takes_graphics = true}, .only_fragments = true});
}

}  // namespace
}  // namespace lockstep::eu
