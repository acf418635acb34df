#include "compiler/passes/control/speculation.h"

#include "compiler/analysis/places.h"
#include "compiler/ir/query.h"

namespace lockstep::passes {

using namespace ir;

namespace {

bool has_safe_divisor(const Function& fn, Value id) {
  for (unsigned i = 0; i < fn.type(id).components; ++i) {
    const uint64_t divisor = constant_component(fn, fn.src(id, 1), i).value_or(0);
    if (divisor == 0 || divisor == low_mask(fn.type(id).bits)) return false;
  }
  return true;
}

}  // namespace

bool can_speculate(const Module& module, const Function& fn, Value id) {
  const Instr& instr = fn[id];
  if (is_integer_division(instr.op)) return has_safe_divisor(fn, id);
  if (instr.op == Op::load) {  // Any other memory may be out of bounds, or another invocation may be writing it.
    const analysis::Place place = analysis::place_of_pointer(module, fn, fn.operand(id, 0));
    return analysis::is_per_invocation(place.space) && analysis::is_in_bounds(module, place);
  }
  if (instr.op == Op::deref_var) return instr.num_srcs == 0;
  // These may meet an index out of range, or a buffer that is not bound.
  if (instr.op == Op::array_length || instr.op == Op::resource_size || is_image_access(instr.op)) return false;
  return is_macro(instr.op) ? takes_swizzles(instr.op) : is_pure(instr.op);
}

}  // namespace lockstep::passes
