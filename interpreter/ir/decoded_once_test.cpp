#include "interpreter/ir/decoded_once.h"

#include <gtest/gtest.h>

#include "compiler/passes/pipeline.h"
#include "oracle/reference/tracked_run.h"
#include "oracle/test/snippet_testing.h"

namespace lockstep {
namespace {

// Two dispatches on buffers of 2 and 5 words, which give what each left in its first word.
std::vector<uint32_t> first_words(const lockstep::Test& test, const ir::Module& module) {
  interpreter::DecodedOnce decoded;
  const auto dispatch = [&](const Dispatch& command, Memory& memory) {
    return decoded.run(module, command.launch, memory, {});
  };
  const ScriptRun run = run_script(test, whole_script(test), RacePolicy::ignore, {dispatch});
  EXPECT_EQ(run.outcome.message, "");
  return {testing::words_of(run.buffers.at(0))[0], testing::words_of(run.buffers.at(1))[0]};
}

TEST(DecodedOnce, EachLaunchReachesItsOwnBuffers) {
  lockstep::Test test = testing::snippet("%length = array_length @words\nstore @words[0], %length", {0, 0});
  test.buffers.push_back({"longer", Bytes(20)});
  test.commands.emplace_back(Dispatch{0, {.bindings = {Binding{.buffer = 1}}}});
  ir::Module module = test.programs[0].module;
  EXPECT_EQ(first_words(test, module), (std::vector<uint32_t>{2, 5}));

  passes::Observer nobody;
  passes::run_pipeline(module, {}, {}, nobody);  // The length now comes from a constant of the decoded code.
  EXPECT_EQ(first_words(test, module), (std::vector<uint32_t>{2, 5}));
}

}  // namespace
}  // namespace lockstep
