// What the changes share: one function of the test that is being mutated, places and values in it, and values that a
// compiler cannot know. Every choice comes from `random`, so draw at most once in an argument list.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compiler/ir/builder.h"
#include "oracle/test/test.h"
#include "support/random.h"

namespace lockstep::mutate {

// A read-only buffer that a mutant's program gets when it first hides a value.
struct HiddenWords {
  ir::Variable variable = ir::Variable::none;
  uint32_t buffer = 0, used = 0;
};

using Filter = std::function<bool(ir::Value)>;

struct Site {
  Test& test;
  uint32_t program;
  ir::Module& module;
  ir::Function& fn;  // Dangles once a function is added.
  Random& random;
  HiddenWords& hidden;

  ir::Builder at(ir::Cursor cursor) const { return {module, fn, cursor}; }

  // Places are reachable, and lie after a block's phis and ahead of its terminator.
  ir::Cursor some_place() const;
  ir::Cursor some_place_from(ir::Cursor first) const;  // In the same block.
  // These three give none if there is no such value.
  ir::Value one_of(std::span<const ir::Value> values) const;
  ir::Value some_instruction(const Filter& wanted) const;  // A reachable one.
  ir::Value some_available(ir::Cursor place, const Filter& wanted) const;

  // The types given to these must be numeric.
  ir::Value some_constant(ir::Builder& builder, ir::Type type) const;
  ir::Value some_value(ir::Builder& builder, ir::Type type) const;  // Available, or else constant. It may be undefined.
  ir::Value opaque(ir::Builder& builder, ir::Type scalar, uint64_t bits) const;
  ir::Value opaque_or_literal(ir::Builder& builder, ir::Type scalar, uint64_t bits) const;
  // A condition that is `value` in every invocation, though it may look divergent.
  ir::Value opaque_truth(ir::Builder& builder, bool value) const;
};

// One source of an instruction.
struct Operand {
  ir::Value user = ir::Value::none;
  unsigned index = 0;
};

// Picks an operand that can be replaced by any value of its type that is built just before the user. If there is no
// such operand, `user` is none.
Operand some_operand(const Site& site, const Filter& wanted);

// Whether it is a number that is computed from numbers alone.
bool is_arithmetic(const ir::Function& fn, ir::Value id);
bool is_used(const ir::Function& fn, ir::Value id);
void replace_uses(ir::Function& fn, ir::Value old, ir::Value with);

}  // namespace lockstep::mutate
