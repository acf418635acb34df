// Moves the clamp of a saturating move onto the instruction that computes its source, which leaves a plain copy.
#include "compiler/eu/passes/passes.h"
#include "compiler/eu/program/effects.h"

namespace lockstep::eu {
namespace {

// Such a reader cannot tell whether its source was clamped before. One that negates can: sat(-t) is not sat(-sat(t)).
bool only_saturates(const PassContext& context, const Inst& inst) {
  return is_clamp(inst) && !inst.src[0].abs && (!inst.src[0].negate || context.planted(Bug::sat_past_negated_use));
}

// A select of floats is typed as an integer, to keep their bits, and saturating that clamps nothing.
bool can_saturate(const PassContext& context, const Inst& producer, Type type) {
  const bool fits = producer.dst.type == type ||
                    (context.planted(Bug::sat_onto_integer_sel) && producer.dst.type == unsigned_type(size_of(type)));
  return info(producer.op).takes_saturation && fits && producer.condition == Condition::none &&
         !writes_some_channels(producer);
}

}  // namespace

bool propagate_saturates(MachineProgram& program, const PassContext& context) {
  std::vector<uint32_t> moves;
  for (uint32_t at = 0; at < program.size(); ++at) {
    if (only_saturates(context, program.code[at])) moves.push_back(at);
  }
  if (moves.empty()) return false;

  AccessCounts others(program);
  for (uint32_t at : moves) others.forget_reads(program.code[at]);
  std::vector<Inst*> producers(program.register_count());
  for (Inst& inst : program.code) {
    if (is_register(inst.dst)) producers[inst.dst.number] = &inst;
  }

  bool progress = false;
  for (uint32_t at : moves) {
    Inst& move = program.code[at];
    const uint32_t number = move.src[0].number;
    if (others.reads[number] != 0 || others.writes[number] != 1) continue;
    if (move.src[0].has_modifier() || !can_saturate(context, *producers[number], move.dst.type)) continue;
    move.saturate = false;
    // The producer may be one of these moves, and have passed its own clamp on already; a second does no harm.
    producers[number]->saturate = true;
    progress = true;
  }
  return progress;
}

}  // namespace lockstep::eu
