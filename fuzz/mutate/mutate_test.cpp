// Changes keep what they claim to keep, every mutant is fit to judge by, and mutants find what their originals miss.
#include <gtest/gtest.h>

#include <set>

#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/ir/walk.h"
#include "fuzz/gen/generator.h"
#include "fuzz/mutate/changes.h"
#include "fuzz/mutate/corpus.h"
#include "oracle/formats/formats.h"
#include "oracle/reference/compare.h"
#include "support/files.h"
#include "support/paths_testing.h"

namespace lockstep::mutate {
namespace {

const std::string summing_shader = R"(#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint x[8]; uint y[4]; };
void main() {
  uint sum = 1, id = gl_LocalInvocationIndex;
  for (uint i = 0; i < 4; ++i) {
    if ((x[i + id] & 1) == 0) sum = sum * 3 + i; else sum ^= x[i];
  }
  y[id] = sum;
}
)";

bool has_expectations(const Test& test) {
  return std::any_of(test.commands.begin(), test.commands.end(),
                     [](const Command& command) { return std::holds_alternative<Expect>(command); });
}

// The words that the original's reference run fixes, or bounds, as the mutant's leaves them.
void expect_same_results(const Reference& original, const Test& mutant, Rules rules) {
  const Reference reference = run_reference(mutant, {rules});
  ASSERT_EQ(reference.outcome.status, Status::ok) << reference.outcome.message;
  EXPECT_TRUE(find_mismatches(original, reference.buffers).empty());
  EXPECT_GE(reference.checked_words, original.checked_words);
}

using EachPreservingChange = ::testing::TestWithParam<Rules>;

// Stacked, so that each also meets what the others have built.
TEST_P(EachPreservingChange, KeepsTheModuleValidAndItsResults) {
  std::set<std::string_view> unused;
  for (const Change& change : all_changes()) {
    if (change.effect == Effect::keeps_meaning) unused.insert(change.name);
  }
  for (uint64_t index = 0; index < 10; ++index) {
    lockstep::Test test = generate(3, index, {.rules = GetParam()});
    const Reference original = run_reference(test, {GetParam()});
    if (original.outcome.status != Status::ok) continue;
    ir::Module& module = test.programs[0].module;
    Random random(index);
    HiddenWords hidden;
    for (const Change& change : all_changes()) {
      if (change.effect != Effect::keeps_meaning) continue;
      SCOPED_TRACE(std::string(change.name) + " in test " + std::to_string(index));
      for (int i = 0; i < 3; ++i) {
        const auto function =
            i == 0 ? static_cast<ir::FunctionId>(random.between(1, module.functions.size() - 1)) : module.entry;
        if (change.apply({test, 0, module, module.functions[function], random, hidden})) unused.erase(change.name);
        ASSERT_EQ(ir::validate(module).value_or(ir::Violation()).message, "");
      }
      expect_same_results(original, test, GetParam());
      if (HasFailure()) return;
    }
  }
  EXPECT_EQ(unused, std::set<std::string_view>());
}

INSTANTIATE_TEST_SUITE_P(Mutation, EachPreservingChange, ::testing::Values(Rules::ieee, Rules::vulkan));

TEST(Mutation, EachFreeChangeCanGiveAValidTestWithOtherResults) {
  const lockstep::Test original = parse_test(summing_shader, "sum.comp").or_throw();
  const std::optional<uint64_t> meaning = meaning_of(original, 1, Rules::ieee, 10'000);
  for (const Change& change : all_changes()) {
    bool changed = change.effect == Effect::keeps_meaning;
    for (uint64_t seed = 0; seed < 200 && !changed; ++seed) {
      lockstep::Test test = original;
      ir::Module& module = test.programs[0].module;
      Random random(seed);
      HiddenWords hidden;
      if (!change.apply({test, 0, module, module.main(), random, hidden}) || ir::validate(module)) continue;
      changed = meaning_of(test, 1, Rules::ieee, 10'000).value_or(*meaning) != *meaning;
    }
    EXPECT_TRUE(changed) << change.name;
  }
}

class Mutants : public ::testing::Test {
 protected:
  std::string add_file(const std::string& name, const std::string& text) {
    write_file(folder.file(name), text).or_throw();
    return files.emplace_back(folder.file(name));
  }

  TemporaryFolder folder;
  std::vector<std::string> files;
  Activity activity;
};

TEST_F(Mutants, AreJudgedAndKeepExpectedValuesOnlyWithTheMeaning) {
  lockstep::Test original = parse_test(summing_shader, "sum.comp").or_throw();
  record_expectations(original);
  add_file("sum.amber", write_test(original));
  const std::optional<uint64_t> meaning = meaning_of(original, 1, Rules::vulkan, 10'000);
  for (const char* name : {"self", "spirv-opt:--ssa-rewrite", "legal-rewrites"}) {
    const auto target = make_target(name).or_throw();
    const Corpus corpus(files, {target.get()});
    std::set<std::string> shaders;
    unsigned kept = 0, changed = 0;
    for (uint64_t index = 0; index < 20; ++index) {
      const lockstep::Test mutant = corpus.test(1, index, activity);
      const Verdict verdict = check(mutant, *target);
      EXPECT_EQ(verdict.judgement, Judgement::pass) << name << ' ' << index << ": " << verdict.message;
      const bool is_same = meaning_of(mutant, 1, Rules::vulkan, 1'000'000) == meaning;
      EXPECT_TRUE(is_same || !has_expectations(mutant));
      kept += has_expectations(mutant);
      changed += !is_same;
      shaders.insert(ir::print(mutant.programs[0].module));
    }
    EXPECT_GE(kept, 4U);
    EXPECT_GE(changed, 4U);
    EXPECT_GE(shaders.size(), 17U);
  }
}

// The original is what deleting a pointer's definition leaves. A mutant may delete its use too, or else stays unedited.
TEST_F(Mutants, HaveNoUndefinedLogicalPointer) {
  const char* const text = R"(
    type Pair = {u32, u32}
    variable @io storage Pair binding=0
    entry @main {
      if false {
        %nowhere = undef.ptr<storage, Pair>
        %first = deref_struct %nowhere, 0
        store %first, 1
      }
      store @io[1], 3
    }
    .buffer io u32 0 0
    .dispatch 1 1 1 with io binding=0)";
  const lockstep::Test original = parse_test(text, "a.ir").or_throw();
  const auto target = make_target("legal-rewrites").or_throw();
  const Study studied = study(original, {target.get()}).or_throw();
  ASSERT_TRUE(studied.is_writable);
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const Program mutant = make_mutant(original, studied, seed, {target.get()}, activity).programs[0];
    if (mutant.spirv.path != "the mutant") continue;
    const ir::Function& fn = mutant.module.functions[mutant.module.entry];
    for (const ir::Value id : ir::instrs(fn)) {
      for (const ir::Src& src : fn.srcs(id))
        ASSERT_FALSE(fn.op(src.value) == ir::Op::undef && fn.type(src.value).is_pointer()) << ir::print(mutant.module);
    }
  }
}

TEST_F(Mutants, LoseAnExpectedValueThatTheRulesLeaveOpen) {
  const std::string shader =
      "#version 450\nlayout(binding = 0) buffer B { float x; uint y; };\nvoid main() { x = x - x; y = 7; }";
  lockstep::Test original = parse_test(shader, "zero.comp").or_throw();
  original.commands.emplace_back(Expect{.numbers = {{0, 0}}});  // It may be -0.
  original.commands.emplace_back(Expect{.numbers = {{4, 7}}});
  const auto target = make_target("legal-rewrites").or_throw();
  const Study studied = study(original, {target.get()}).or_throw();
  unsigned kept = 0;
  for (uint64_t seed = 0; seed < 15; ++seed) {
    for (const Command& command : make_mutant(original, studied, seed, {target.get()}, activity).commands) {
      const auto* expect = std::get_if<Expect>(&command);
      if (!expect) continue;
      ++kept;
      EXPECT_EQ(expect->numbers[0].offset, 4U);
    }
  }
  EXPECT_GT(kept, 0U);
}

TEST_F(Mutants, DependOnTheSeedTheNumberAndTheCorpusAlone) {
  add_file("a.comp", summing_shader);
  files.push_back(testing::source_path("oracle/formats/samples/script.ir"));
  const auto target = make_target("self").or_throw();
  const Corpus one(files, {target.get()}), other(files, {target.get()});
  EXPECT_EQ(one.fingerprint(), other.fingerprint());
  EXPECT_NE(one.fingerprint(), Corpus({files[0]}, {target.get()}).fingerprint());
  for (uint64_t index : {5, 0, 3}) {
    const lockstep::Test mutant = one.test(7, index, activity);
    EXPECT_EQ(write_test(mutant), write_test(other.test(7, index, activity)));
    EXPECT_NE(write_test(mutant), write_test(other.test(8, index, activity)));
    EXPECT_TRUE(mutant.settings.origin.ends_with(files[index % 2]));
  }
}

TEST_F(Mutants, ComeFromTheUsableFilesAndTheOthersAreNamedWithTheCause) {
  const std::string header = "#version 450\nlayout(local_size_x = 2) in;\nlayout(binding = 0) buffer B { uint x; };\n";
  const std::pair<std::string, std::string> unusable[] = {
      {add_file("broken.comp", header + "void main() { y = 1; }"), "undeclared"},
      {add_file("racy.comp", header + "void main() { x = gl_LocalInvocationIndex; }"), "undefined"},
      {add_file("idle.comp", header + "void main() {}"), "nothing to check"},
      {files.emplace_back(folder.file("missing.amber")), "No such file"},
  };
  add_file("good.comp", summing_shader);
  const auto target = make_target("self").or_throw();
  const Corpus corpus(files, {target.get()});
  EXPECT_EQ(corpus.census().unread, files.size());
  EXPECT_EQ(corpus.file_of(4), files[4]);
  EXPECT_EQ(corpus.census().unread, 4U);
  for (uint64_t number = 0; number < 4; ++number) EXPECT_EQ(corpus.test(1, number, activity).path, files[4]);
  const Corpus::Census census = corpus.census();
  EXPECT_EQ(census.usable, 1U);
  ASSERT_EQ(census.rejected.size(), std::size(unusable));
  for (size_t i = 0; i < std::size(unusable); ++i) {
    const Corpus::Rejection& rejection = census.rejected[i];
    EXPECT_EQ(rejection.path, unusable[i].first);
    EXPECT_NE(rejection.cause.message.find(unusable[i].second), std::string::npos) << rejection.cause.message;
  }
}

}  // namespace
}  // namespace lockstep::mutate
