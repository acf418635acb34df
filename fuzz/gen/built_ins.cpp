// OpenCL's built-ins. The reference run executes each one's formula, and a kernel's SPIR-V calls the built-in.
#include "compiler/spirv/kernel_built_ins.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {

bool kernel_built_in(Context& c, uint32_t room) {
  const spirv::KernelBuiltIn& built_in = c.random.pick(spirv::kernel_built_ins());
  const bool on_floats = built_in.admits(ir::f32);
  if (room < 8 || (on_floats && (!c.profile.is_strict() || c.profile.floats.empty()))) return false;
  Type type = on_floats ? some_float(c) : some_integer(c);
  if (built_in.takes == spirv::KernelBuiltIn::Takes::words) type = ir::u32;
  type = maybe_vector(c, type);
  if (!built_in.admits(type)) return false;
  const Type gives = built_in.result(type);
  if (gives.is_int() && !c.profile.has_integer(gives.bits)) return false;
  std::vector<ir::Operand> arguments;
  for (unsigned i = 0; i < built_in.arity; ++i) {
    const bool needs_bits = built_in.takes == spirv::KernelBuiltIn::Takes::float_bits;
    Value argument = Value::none;
    if (needs_bits) {
      argument = input(c, type);
    } else {
      argument = i == 0 ? varying(c, type, 1) : operand(c, type, 0);
    }
    arguments.push_back(ir::whole(c.fn(), argument));
  }
  const ir::Flags flags = std::exchange(c.b().flags, ir::Flag::strict);
  const Value result = built_in.formula.build(c.b(), arguments, gives);
  c.b().flags = flags;
  c.offer(c.know(result, c.stored_facts(gives)));
  return true;
}

}  // namespace lockstep::gen
