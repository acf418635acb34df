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
                                           {Spelling::less_or_greater, Spelling::unordered_comparison},
                                           {Spelling::linked_structures, Spelling::held_pointers},
                                           {Spelling::checked_casts, Spelling::generic_operands},
                                           {Spelling::work_group_steps, Spelling::work_group_functions},
                                           {Spelling::sampler_modes, Spelling::image_samplers},
                                           {Spelling::member_locations, Spelling::varying_blocks},
                                           {Spelling::specialized_lengths, Spelling::computed_lengths},
                                           {Spelling::whole_blocks, Spelling::varying_blocks},
                                           {Spelling::vector_offsets, Spelling::vector_accesses},
                                           {Spelling::computed_copy_sizes, Spelling::copy_memory}};
  return hosts.contains(spelling) ? hosts.at(spelling) : Spelling::count;
}

enum class Subject : uint8_t { shaders, kernels, images };

// Only lockstep's own compiler is given a kernel's images, multisampled ones, and all of the later spellings.
Subject subject_of(Spelling spelling) {
  if (spelling >= Spelling::image_samplers) return Subject::images;
  return spelling >= Spelling::merged_offsets ? Subject::kernels : Subject::shaders;
}

TEST(Spellings, EachChangesSomeTestAndKeepsItsMeaning) {
  testing::needs_libclc();
  const auto self = make_target("self").or_throw();
  const GeneratorPolicy shaders{.limits = {.needs_spirv = true, .takes_graphics = true}};
  const GeneratorPolicy kernels{.rules = Rules::opencl, .limits = {.needs_spirv = true}};
  const std::array policies{shaders, kernels, GeneratorPolicy{.limits = {.takes_graphics = true}}};
  std::vector<Spelling> left = spirv::members_of(spirv::all_spellings);
  left.erase(left.begin(), left.begin() + spirv::spellings_of_format_1);
  for (uint64_t index = 0; index < 2500 && !left.empty(); ++index) {
    const Subject subject = subject_of(left.front());
    const lockstep::Test original = generate(9, index, policies[index_of(subject)]);
    if (original.programs.front().spirv.words.empty()) continue;
    std::erase_if(left, [&](Spelling spelling) {
      if (subject_of(spelling) != subject) return false;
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
