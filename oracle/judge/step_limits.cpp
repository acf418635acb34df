#include "oracle/judge/step_limits.h"

#include <algorithm>

#include "compiler/ir/query.h"

namespace lockstep {
namespace {

constexpr uint64_t spare_steps = 100'000;
// How many steps one can become: in any pass, and in a lowering such as that of a 64-bit division to a loop.
constexpr uint64_t usual_growth = 50, greatest_growth = 5000;

size_t count_cycles(const ir::Module& module) {
  size_t count = 0;
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Block block : ir::blocks(fn)) {
      const ir::NodeKind kind = fn[fn[block].after].kind;
      count += kind == ir::NodeKind::loop || kind == ir::NodeKind::region;
    }
  }
  return count;
}

// Without a new loop, a step cannot become more steps than there are new instructions.
uint64_t growth(const ir::Module& before, const ir::Module& after) {
  if (count_cycles(after) > count_cycles(before)) return greatest_growth;
  const uint64_t had = ir::count_instructions(before), has = ir::count_instructions(after);
  return std::min(usual_growth + (has > had ? has - had : 0), greatest_growth);
}

}  // namespace

StepLimits::StepLimits(const Test& test, uint64_t reference_steps) {
  for (const Program& program : test.programs)
    threads_ = std::max<uint64_t>(threads_, program.module.invocations() / 8);
  suspicious_ = spare_steps + usual_growth * threads_ * reference_steps;
}

uint64_t StepLimits::certain(const StagePlace& place, const Stage& stage) const {
  const uint64_t longest = suspicious_ * (greatest_growth / usual_growth);
  if (last_.steps == 0 || last_.program != place.program || place.stage - last_.stage > 1) return longest;
  // A step of IR is for the whole workgroup, and one of machine code for a thread.
  if (!stage.module()) return spare_steps + usual_growth * last_.steps * (last_.is_ir ? threads_ : 1);
  const std::optional<ir::Module> input = input_of_stage(place);
  return input ? std::min(longest, spare_steps + growth(*input, *stage.module()) * last_.steps) : longest;
}

void StepLimits::note_run(const StagePlace& place, const Stage& stage, uint64_t steps) {
  last_ = {place.program, place.stage, steps, stage.module() != nullptr};
}

}  // namespace lockstep
