// Tags on the results of OpenCL's built-ins.
#include "interpreter/tracking/opencl_results.h"
#include "interpreter/tracking/tracker.h"

namespace lockstep::interpreter {

Tag Tracker::built_in(const Machine& machine, const Step& step, uint32_t lane) {
  const BuiltInCall& call = machine.code().built_in_calls[step.offset];
  const unsigned bits = call.arguments.bits;
  const bool may_flush = opencl_may_flush(*machine.code().module, bits);
  const bool is_fast = dialect_.fast_math || step.flags & ir::Flag::partial;
  std::array<FloatSet, 8> sets;
  Tag doubt = Tag::exact;
  for (size_t i = 0; i < call.count; ++i) {
    if (call.operands[i] == Slot::none) continue;
    const Operand value = operand(machine, call.operands[i], lane);
    const bool is_set = !call.is_integer[i] && Facts::names_fact(value.tag);
    if (!is_set) doubt = std::max(doubt, facts_.doubt(value.tag));
    if (call.is_integer[i]) {
      sets[i] = set_of(ir::from_double(static_cast<double>(sign_extend(value.bits, 32)), 64), 64);
      continue;
    }
    sets[i] = is_set ? facts_[value.tag].set : set_of(value.bits, bits);
    if (is_fast && !is_finite(sets[i])) doubt = std::max(doubt, Tag::undefined);
    if ((may_flush && has_denormal(sets[i], bits)) || (is_fast && has_zero(sets[i]))) include_zeros(sets[i]);
  }
  if (doubt != Tag::exact) return doubt;
  // Fast math lets a function be derived from others, with an error that has no simple bound.
  if (is_fast && call.bound->ulps.of(bits) != 0) return Tag::ambiguous;

  std::optional<FloatSet> set =
      opencl_results({*call.bound, call.arguments, may_flush, !step.is_float}, {sets.data(), call.count});
  if (!set) return Tag::ambiguous;
  if (!step.is_float) return hull(*set).low == hull(*set).high ? Tag::exact : Tag::ambiguous;
  if (is_fast && !is_finite(*set)) return Tag::undefined;
  if (is_fast && has_zero(*set)) include_zeros(*set);
  if (is_single(*set) && set->contains(machine.get(step.dst, lane), bits)) return Tag::exact;
  return facts_.add({.set = *set, .bits = static_cast<uint8_t>(bits)});
}

}  // namespace lockstep::interpreter
