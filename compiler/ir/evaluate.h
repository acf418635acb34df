// The opcode table's meanings on single values, for folding and for tests.
#pragma once

#include <array>
#include <cstdint>

#include "compiler/ir/ir.h"

namespace lockstep::ir {

// What, beside its operands, decides the result of an ALU instruction.
struct AluForm {
  Op op = Op::none;
  uint8_t source_bits = 0;  // Of the first source; for a select, of the others.
  uint8_t result_bits = 0;
  Rounding rounding = Rounding::unspecified;
  bool flush_sources = false, flush_result = false;
  bool saturate = false;
};

AluForm alu_form(const Module& module, Op op, unsigned source_bits, unsigned result_bits);
AluForm alu_form(const Module& module, const Function& fn, Value id);

// Operands and result are zero-extended bits. Source modifiers are the caller's to apply.
uint64_t evaluate(const AluForm& form, std::array<uint64_t, 4> operands);

constexpr uint64_t apply_modifiers(Src src, uint64_t value, unsigned bits) {
  if (src.tag & Src::abs) value &= ~sign_bit(bits);
  return src.tag & Src::negate ? value ^ sign_bit(bits) : value;
}

// What an exclusive scan gives its first lane.
uint64_t identity_of(Op combine, unsigned bits);

}  // namespace lockstep::ir
