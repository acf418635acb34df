// The machine's subgroup operations, each on the active lanes of one subgroup.
#include <algorithm>

#include "interpreter/ir/machine.h"

namespace lockstep::interpreter {

using ir::Op;

void Machine::subgroup(const Step& step, std::span<const uint16_t> lanes) {
  const uint32_t size = code_.subgroup_size(), first = lanes[0] / size * size;
  const auto source = [&](uint32_t lane) { return get(step.src[0], lane); };
  uint64_t result = 0;
  switch (step.op) {
    case Op::elect:
      for (const uint32_t lane : lanes) set(step.dst, lane, lane == lanes[0]);
      return;
    case Op::shuffle:
      for (const uint32_t lane : lanes) {
        const uint64_t from = first + get(step.src[1], lane);
        const bool is_active = std::binary_search(lanes.begin(), lanes.end(), from);
        set(step.dst, lane,
            is_active ? source(static_cast<uint32_t>(from)) : garbage_.next() & low_mask(code_.slots[step.dst].bits));
      }
      return;
    case Op::vote_all: result = std::all_of(lanes.begin(), lanes.end(), source); break;
    case Op::vote_any: result = std::any_of(lanes.begin(), lanes.end(), source); break;
    case Op::broadcast_first: result = source(lanes[0]); break;
    case Op::ballot:
      for (const uint32_t lane : lanes) result |= source(lane) << (lane - first);
      result = result >> 32 * step.offset & low_mask(32);
      break;
    default:
      result = ir::identity_of(step.form.op, step.form.result_bits);
      for (const uint32_t lane : lanes) {
        const uint64_t earlier = result;
        result = lane == lanes[0] ? source(lane) : ir::evaluate(step.form, {earlier, source(lane)});
        set(step.dst, lane, step.op == Op::exclusive_scan ? earlier : result);
      }
      if (step.op != Op::reduce) return;
  }
  for (const uint32_t lane : lanes) set(step.dst, lane, result);
}

}  // namespace lockstep::interpreter
