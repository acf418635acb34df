// Each spelling by itself: it changes some generated test, which then is valid and is read back with its meaning.
#include <gtest/gtest.h>

#include <map>

#include "compiler/spirv/needs_testing.h"
#include "compiler/spirv/tools.h"
#include "fuzz/gen/generator.h"
#include "oracle/check.h"
#include "oracle/formats/formats.h"
#include "oracle/test/write_spirv.h"

namespace lockstep {
namespace {

using spirv::Spelling;

// The spelling under which alone another one counts.
Spelling host_of(Spelling spelling) {
  if (spelling >= Spelling::split_after && spelling <= Spelling::equal_targets) return Spelling::split_blocks;
  const std::map<Spelling, Spelling> hosts{{Spelling::breadth_first, Spelling::reordered_blocks},
                                           {Spelling::loop_controls, Spelling::later_version},
                                           {Spelling::unnumbered_constants, Spelling::specialization},
                                           {Spelling::less_or_greater, Spelling::unordered_comparison}};
  return hosts.contains(spelling) ? hosts.at(spelling) : Spelling::count;
}

TEST(Spellings, EachChangesSomeTestAndKeepsItsMeaning) {
  testing::needs_libclc();
  const auto self = make_target("self").or_throw();
  const GeneratorPolicy shaders{.limits = {.needs_spirv = true, .takes_graphics = true}};
  const GeneratorPolicy kernels{.rules = Rules::opencl, .limits = {.needs_spirv = true}};
  std::vector<Spelling> left = spirv::members_of(spirv::all_spellings);
  left.erase(left.begin(), left.begin() + spirv::spellings_of_format_1);
  for (uint64_t index = 0; index < 1500 && !left.empty(); ++index) {
    const bool in_kernel = left.front() >= Spelling::merged_offsets;
    const lockstep::Test original = generate(9, index, in_kernel ? kernels : shaders);
    std::erase_if(left, [&](Spelling spelling) {
      if ((spelling >= Spelling::merged_offsets) != in_kernel) return false;
      spirv::Style style = original.settings.spirv_style();
      if (host_of(spelling) != Spelling::count) style = style.always(host_of(spelling));
      lockstep::Test test = original;
      Program& program = test.programs.front();
      write_spirv(program, style.without(spelling)).or_throw();
      const std::vector<uint32_t> plain = program.spirv.words;
      write_spirv(program, style.always(spelling)).or_throw();
      if (program.spirv.words == plain) return false;

      const Result<Done> valid = spirv::validate(program.spirv);
      EXPECT_TRUE(valid) << name_of(spelling) << ": " << valid.error().message;
      test.settings.compile.passes = {"none"};
      const Verdict verdict = check(test, *self, {.only_stage = "read_spirv"});
      EXPECT_EQ(verdict.judgement, Judgement::pass) << name_of(spelling) << ": " << verdict.message;
      return true;
    });
  }
  for (const Spelling spelling : left) ADD_FAILURE() << name_of(spelling) << " changed no test";
}

TEST(Spellings, AStoredStyleKeepsToThoseThatItsWriterKnew) {
  const auto known_to = [](const std::string& style) {
    return spirv::members_of(
        parse_test(".style " + style + "\n%x = iadd 1, 2\n", "a.ir").or_throw().settings.spellings);
  };
  EXPECT_EQ(known_to("5").back(), Spelling::lexical_blocks);
  EXPECT_EQ(known_to("5 55").back(), Spelling::split_blocks);
}

}  // namespace
}  // namespace lockstep
