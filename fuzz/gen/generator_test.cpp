// Properties of generated tests. LOCKSTEP_TEST_COUNT sets how many are drawn.
#include "fuzz/gen/generator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/spirv/recent.h"
#include "compiler/spirv/tools.h"
#include "oracle/formats/formats.h"
#include "oracle/reference/memory_rules.h"
#include "oracle/reference/reference.h"
#include "oracle/targets/vulkan/requirements.h"

namespace lockstep {
namespace {

using ir::Op;

constexpr uint64_t seed = 7;

uint64_t test_count() {
  const char* count = std::getenv("LOCKSTEP_TEST_COUNT");
  return count != nullptr ? std::strtoull(count, nullptr, 10) : 150;
}

template <class Number>
Number median(std::vector<Number> numbers) {
  std::sort(numbers.begin(), numbers.end());
  return numbers.at(numbers.size() / 2);
}

template <class Visit>
void for_each_instruction(const ir::Module& module, const Visit& visit) {
  for (ir::FunctionId function : module.functions.ids()) {
    const ir::Function& fn = module.functions[function];
    for (ir::Value id : ir::instrs(fn)) visit(fn[id]);
  }
}

TEST(Generator, MakesValidModulesOfTheIntendedSize) {
  std::vector<uint32_t> sizes;
  for (uint64_t index = 0; index < test_count(); ++index) {
    const lockstep::Test test = generate(seed, index);
    const Program& program = test.programs.at(0);
    const std::optional<ir::Violation> violation = ir::validate(program.module);
    ASSERT_FALSE(violation) << test.settings.origin << ": " << violation->message;

    const auto [x, y, z] = std::get<Dispatch>(test.commands.at(0)).launch.groups;
    EXPECT_GE(program.module.invocations() * x * y * z, 32U) << test.settings.origin;
    for_each_instruction(program.module, [&](const ir::Instr& instr) {
      EXPECT_TRUE(instr.op != Op::barrier || program.module.invocations() > 32) << test.settings.origin;
    });
    EXPECT_TRUE(!ir::observes_subgroups(program.module) || test.settings.subgroup_size != 0) << test.settings.origin;

    const bool is_kernel = program.module.language == ir::Language::opencl;
    ASSERT_EQ(program.spirv.words.empty(), is_kernel && !drawn_features(seed, index).has(Feature::kernel_spirv));
    if (program.spirv.words.empty()) continue;
    const Result<Done> valid = spirv::validate(program.spirv);
    ASSERT_TRUE(valid) << test.settings.origin << ": " << valid.error().message;
    if (!is_kernel) sizes.push_back(spirv::count_body_instructions(program.spirv.words));
  }
  EXPECT_GE(median(sizes), 420U);
  EXPECT_LE(median(sizes), 520U);
}

class GeneratorUnder : public ::testing::TestWithParam<Rules> {};

TEST_P(GeneratorUnder, TestsAreDefinedAndTheirWorkIsChecked) {
  uint64_t undecided = 0, written = 0, checked = 0;
  std::vector<double> live_shares;
  for (uint64_t index = 0; index < test_count(); ++index) {
    const TargetLimits limits{.takes_graphics = GetParam() != Rules::opencl};
    const lockstep::Test test = generate(seed, index, {.rules = GetParam(), .limits = limits});
    const Reference reference = run_reference(test, {.rules = GetParam(), .measure_live_share = true});
    if (reference.outcome.status == Status::undecided) {
      ++undecided;
      continue;
    }
    ASSERT_EQ(reference.outcome.status, Status::ok) << test.settings.origin << ": " << reference.outcome.message;
    EXPECT_TRUE(reference.warnings.empty()) << test.settings.origin;
    live_shares.push_back(reference.live_share);
    written += reference.written_words;
    checked += reference.checked_words;
  }
  EXPECT_LT(undecided * 100, test_count());
  EXPECT_GT(checked * 100, written * 98);
  EXPECT_GT(median(live_shares), 0.75);
}

INSTANTIATE_TEST_SUITE_P(Rules, GeneratorUnder, ::testing::Values(Rules::ieee, Rules::vulkan, Rules::opencl),
                         [](const auto& rules) { return std::string(name_of(rules.param)); });

TEST(Generator, ProducesEveryOperationThatAFrontEndCan) {
  std::array<bool, ir::op_count> seen{};
  for (uint64_t index = 0; index < 1500; ++index) {
    for (const Program& program : generate(seed, index, {.limits = {.takes_graphics = true}}).programs)
      for_each_instruction(program.module, [&](const ir::Instr& instr) { seen[static_cast<size_t>(instr.op)] = true; });
  }
  for (size_t i = 1; i < seen.size(); ++i) {
    const auto op = static_cast<Op>(i);
    const bool is_lowered =
        (op >= Op::load_at && op <= Op::store_reg) || (op >= Op::load_input && op <= Op::store_output);
    EXPECT_EQ(seen[i], !is_lowered && !ir::is_blockless(op)) << ir::name_of(op);
  }
}

TEST(Generator, KeepsToThePolicy) {
  for (uint64_t index = 0; index < 50; ++index) {
    const lockstep::Test test = generate(seed, index, {.allowed = Features()});
    const ir::Module& module = test.programs[0].module;
    EXPECT_TRUE(test.features.empty()) << test.settings.origin << " needs " << test.features[0];
    EXPECT_EQ(module.functions.size(), 2U);
    EXPECT_EQ(module.main().nodes.size(), 1U) << test.settings.origin;
    for_each_instruction(module, [&](const ir::Instr& instr) { EXPECT_FALSE(instr.type.is_float()); });
  }
}

TEST(Generator, SteersRoundOperations) {
  const GeneratorPolicy policy{.avoided = {Op::udiv, Op::fdot, Op::atomic, Op::ubfe}};
  for (uint64_t index = 0; index < 50; ++index) {
    const ir::Module module = generate(seed, index, policy).programs[0].module;
    for_each_instruction(module, [&](const ir::Instr& instr) {
      EXPECT_EQ(std::count(policy.avoided.begin(), policy.avoided.end(), instr.op), 0) << index;
    });
    EXPECT_EQ(drawn_features(seed, index, policy).has(Feature::opencl), module.language == ir::Language::opencl);
  }
}

TEST(Generator, FollowsAnyTape) {
  Random random(seed);
  for (uint32_t n = 0; n < 48; ++n) {
    Bytes tape(size_t{n} * 150, static_cast<uint8_t>(n / 2 % 4 * 85));
    if (n % 2 == 1) random.fill(tape.data(), tape.size());
    const lockstep::Test test = generate(tape);
    const Outcome outcome = run_reference(test).outcome;
    EXPECT_EQ(outcome.status, Status::ok) << n << ": " << outcome.message;
    EXPECT_EQ(ir::hash(test.programs[0].module), ir::hash(generate(tape).programs[0].module));
    if (n % 2 == 0) continue;
    random.fill(tape.data(), tape.size());
    EXPECT_NE(ir::hash(test.programs[0].module), ir::hash(generate(tape).programs[0].module));
  }
}

TEST(Generator, AsksOnlyForWhatTheTargetHas) {
  const std::vector<std::string> abilities{"shaderInt16",    "storageBuffer16BitAccess",
                                           "subgroupBasic",  "subgroupVote",
                                           "subgroupBallot", "shaderSignedZeroInfNanPreserveFloat32"};
  for (uint64_t index = 0; index < 300; ++index) {
    const Rules rules = index % 2 == 0 ? Rules::vulkan : Rules::ieee;
    const lockstep::Test test = generate(seed, index, {.rules = rules, .limits = {true, abilities, 16, 16}});
    ASSERT_FALSE(test.programs[0].spirv.words.empty());
    for (const std::string& needed : vulkan::required_abilities(test.programs[0].spirv.words)) {
      EXPECT_NE(std::find(abilities.begin(), abilities.end(), needed), abilities.end()) << index << " needs " << needed;
    }
    EXPECT_TRUE(test.settings.subgroup_size == 0 || test.settings.subgroup_size == 16);
  }
}

TEST(Generator, GivesKernelsAndMultisampledImagesOnlyToOurOwnCompiler) {
  const auto count = [](bool needs_spirv) {
    std::array<unsigned, 2> found{};
    for (uint64_t index = 0; index < 600; ++index) {
      const GeneratorPolicy policy{.limits = {.needs_spirv = needs_spirv, .takes_graphics = true}};
      if (!drawn_features(seed, index, policy).has(Feature::images)) continue;
      const lockstep::Test test = generate(seed, index, policy);
      const Program& program = test.programs[0];
      if (program.spirv.words.empty()) continue;
      const Result<Done> valid = spirv::validate(program.spirv);
      EXPECT_TRUE(valid) << test.settings.origin << ": " << valid.error().message;
      const lockstep::Test again = parse_test(write_test(test), "test" + std::string(extension_for(test))).or_throw();
      EXPECT_TRUE(again.programs[0].spirv.words == program.spirv.words) << test.settings.origin;
      found[0] += program.module.language == ir::Language::opencl && ir::uses_graphics(program.module);
      found[1] += spirv::disassemble(program.spirv.words).find(" 2D 0 0 1 ") != std::string::npos;
    }
    return found;
  };
  EXPECT_GT(std::ranges::min(count(false)), 2U);
  EXPECT_EQ(std::ranges::max(count(true)), 0U);
}

TEST(Generator, GivesAKernelNothingOptionalThatItsDeviceLacks) {
  const GeneratorPolicy policy{
      .rules = Rules::opencl,
      .limits = {.needs_spirv = true, .lacking = {"shaderFloat16", "genericAddressSpace", "workGroupFunctions"}}};
  for (uint64_t index = 0; index < 400; ++index) {
    const lockstep::Test test = generate(seed, index, policy);
    const std::string text = spirv::disassemble(test.programs[0].spirv.words);
    for (const char* word : {"OpTypeFloat 16", "GenericPointer", "OpTypeImage"})
      EXPECT_EQ(text.find(word), std::string::npos) << index << " has " << word;
    EXPECT_FALSE(test.settings.spellings & bit_of(spirv::Spelling::work_group_functions));
  }
}

TEST(Generator, AliasesOnlyAsVulkanAllows) {
  size_t aliasing = 0;
  for (uint64_t index = 0; index < 300; ++index) {
    const lockstep::Test test = generate(seed, index, {.rules = Rules::vulkan, .limits = {.takes_graphics = true}});
    aliasing += std::ranges::count(test.programs[0].module.variables.items(), true, &ir::VariableData::aliased) >= 2;
    EXPECT_EQ(find_broken_memory_rule(test, whole_script(test), {}), std::nullopt) << index;
    EXPECT_EQ(spirv::disassemble(test.programs[0].spirv.words).find("no_integer_wrap"), std::string::npos) << index;
  }
  EXPECT_GE(aliasing, 10U);
}

// Any change to the generator or the writer changes this number. A different number from the same sources means that
// something depends on the compiler or the machine, such as the order of a call's arguments.
// A tool may fail on one order of a phi's inputs and not on another, so a reproducer must hold the very same words.
TEST(Generator, GivesTheSameSpirvAgainFromItsFile) {
  for (const Rules rules : {Rules::vulkan, Rules::opencl}) {
    for (uint64_t index = 0; index < 60; ++index) {
      const GeneratorPolicy policy{.rules = rules,
                                   .limits = {.needs_spirv = true, .takes_graphics = rules == Rules::vulkan}};
      const lockstep::Test test = generate(seed, index, policy);
      const lockstep::Test again = parse_test(write_test(test), "test" + std::string(extension_for(test))).or_throw();
      ASSERT_EQ(again.programs.size(), test.programs.size());
      for (size_t i = 0; i < test.programs.size(); ++i) {
        EXPECT_TRUE(again.programs[i].spirv.words == test.programs[i].spirv.words)
            << name_of(rules) << " test " << index;
      }
    }
  }
}

TEST(Generator, IsTheSameEverywhere) {
  if (!spirv::recent::are_known_to_our_tools()) GTEST_SKIP() << "an older SPIRV-Tools leaves out the newest features";
  uint64_t hash = 0;
  const auto add = [&](const auto& numbers) {
    for (auto number : numbers) hash = mix(hash, static_cast<uint32_t>(number));
  };
  for (uint64_t index = 0; index < 200; ++index) {
    const lockstep::Test test = generate(seed, index);
    add(ir::print(test.programs[0].module));
    add(test.programs[0].spirv.words);
    for (const Buffer& buffer : test.buffers) add(buffer.bytes);
  }
  EXPECT_EQ(hash, 5011772141254219208U);
}

}  // namespace
}  // namespace lockstep
