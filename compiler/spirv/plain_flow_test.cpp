// These modules are small, so `validate` is SPIRV-Tools alone.
#include "compiler/spirv/plain_flow.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "compiler/spirv/tools.h"
#include "compiler/spirv/words.h"
#include "support/random.h"

namespace lockstep::spirv {
namespace {

constexpr const char* tangled_shader = R"(#version 450
layout(binding = 0) buffer B { uint b[]; };
uint f(uint x) { if (x > 3u) return 1u; else return b[x]; }
void main() {
  for (uint i = 0u; i < b[0] && b[i] != 0u; i += b[1] > 0u && b[2] > i ? 1u : 2u) {
    switch (b[i]) {
      case 0u: b[1]++;
      case 1u: case 2u: if (b[2] == 0u) break; b[2]--;
      default: if (b[3] == 0u) continue;
      case 5u: b[3] = f(i); break;
      case 6u: return;
    }
    do { if (b[4] == 0u || b[5] == 1u) break; } while (b[4]-- > 2u);
    while (true) { b[6]++; break; }
  }
})";

bool is_accepted(const std::vector<uint32_t>& words) {
  const auto rest = without_plain_flow(words);
  return rest && validate({*rest});
}

// Changes one operand in a function, drops a merge instruction, or moves a block.
void disturb(std::vector<uint32_t>& words, Random& random) {
  using enum spv::Op;
  std::vector<size_t> flow, others, label_places;
  std::vector<uint32_t> labels;
  for (const Instruction in : Instructions(words)) {
    const auto at = static_cast<size_t>(in.words().data() - words.data());
    if (in.op() == OpLabel) {
      label_places.push_back(at);
      labels.push_back(in[1]);
    } else if (!labels.empty() && in.size() > 1) {
      (in.op() >= OpPhi && in.op() <= OpSwitch ? flow : others).push_back(at);
    }
  }
  const size_t at = random.pick(random.percent(80) ? flow : others);
  const Instruction in(&words[at]);
  const auto place = [&](size_t i) { return words.begin() + static_cast<ptrdiff_t>(i); };
  if (random.percent(10)) {
    const size_t block = random.below(static_cast<uint32_t>(labels.size() - 2));
    std::rotate(place(label_places[block]), place(label_places[block + 1]), place(label_places[block + 2]));
  } else if ((in.op() == OpLoopMerge || in.op() == OpSelectionMerge) && random.percent(20)) {
    words.erase(place(at), place(at + in.size()));
  } else {
    uint32_t& operand = words[at + 1 + random.below(in.size() - 1)];
    operand = std::ranges::count(labels, operand) != 0 ? random.pick(labels) : 1 + random.below(words[3] - 1);
  }
}

TEST(PlainFlow, AcceptsWhatGlslangWritesAndNothingThatTheValidatorRejects) {
  const std::vector<uint32_t> original = compile_glsl({tangled_shader, "tangled.comp"}).or_throw().words;
  ASSERT_TRUE(is_accepted(original));
  Random random(1);
  unsigned accepted = 0, doubted = 0;
  for (unsigned round = 0; round < 4000; ++round) {
    std::vector<uint32_t> words = original;
    for (unsigned n = 1 + round % 3; n > 0; --n) disturb(words, random);
    if (words == original) continue;
    if (!is_accepted(words)) {
      ++doubted;
      continue;
    }
    ++accepted;
    const Result<Done> valid = validate({words});
    ASSERT_TRUE(valid) << valid.error().message << '\n' << disassemble(words);
  }
  EXPECT_GT(accepted, 40U);
  EXPECT_GT(doubted, 2000U);
}

}  // namespace
}  // namespace lockstep::spirv
