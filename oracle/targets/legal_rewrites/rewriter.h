// Applies one liberty to some instructions of a module, chosen at random.
#pragma once

#include <initializer_list>

#include "compiler/ir/formula.h"
#include "support/random.h"

namespace lockstep::liberty {

// The instruction that a liberty looks at, with a builder ahead of it.
struct Site {
  ir::Builder& b;
  ir::Function& fn;
  Random& random;
  ir::Value id;
  ir::Instr instr;

  bool is_kernel() const { return b.module.language == ir::Language::opencl; }
  ir::Value source(unsigned i) const { return b.read_src(id, i); }
  ir::Value again() const { return b.emit(instr, fn.srcs(id)); }
  ir::Value build(const ir::Formula& formula) const { return formula.build_for(b, id); }
  ir::Value bits_of(ir::Value value) const;
  ir::Value magnitude_below(ir::Value value, uint64_t bound) const;  // Compares the bits.
  // Moves a normal float by that many steps away from zero, unless it is near the end of the range or a power of two.
  ir::Value nudged(ir::Value value, int steps) const;
  bool allows(uint8_t fast_math) const { return (instr.fast_math() & fast_math) != 0; }
  // The first operand, if it is one of these and the two instructions may merge by that flag of `ir::FastMath`. What is
  // built next is allowed only what both of them are.
  ir::Value loose_operand(uint8_t fast_math, std::initializer_list<ir::Op> ops) const;
};

using Rewrite = ir::Value (*)(const Site&);  // Gives what it built in the instruction's place, or none.

bool rewrite_some(ir::Module& module, Random& random, Rewrite rewrite);

template <Rewrite rewrite>
bool everywhere(ir::Module& module, Random& random) {
  return rewrite_some(module, random, rewrite);
}

}  // namespace lockstep::liberty
