// Appends instructions for one range of channels. Destinations are passed in the form of sources. The `Inst&` that a
// method returns is for setting further fields, and dangles after the next instruction.
#pragma once

#include "compiler/eu/isa/message.h"
#include "compiler/eu/program/program.h"

namespace lockstep::eu {

class Emitter {
 public:
  // For all of the kernel's lanes.
  Emitter(MachineProgram& program, std::vector<Inst>& out) : program_(&program), out_(&out), width_(program.simd()) {}

  Emitter group(unsigned width, unsigned first_channel) const;
  Emitter unmasked(unsigned width) const;
  Emitter channels_of(const Inst& inst) const;
  unsigned width() const { return width_; }
  // The part of a value for all lanes that these channels use.
  Operand share_of(const Operand& operand) const { return from_channel(operand, first_channel_); }

  // A new register with an element for each channel. Bytes lie two apart, since they execute as words.
  Operand temporary(Type type) const { return temporary(type, size_of(type) == 1 ? 2 : 1); }
  Operand temporary(Type type, unsigned stride) const;
  Operand variable(Type type) const;
  Operand storage(Type type, unsigned bytes) const;  // A new register that is not laid out by lane.

  Inst& emit(Opcode op, const Operand& dst, const Operand& a = {}, const Operand& b = {}, const Operand& c = {}) const;
  Inst& mov(const Operand& dst, const Operand& from) const { return emit(Opcode::mov, dst, from); }
  Inst& copy(const Operand& dst, const Operand& from) const { return mov(as_unsigned(dst), as_unsigned(from)); }
  Inst& math(MathFunction function, const Operand& dst, const Operand& a, const Operand& b = {}) const;
  // Into a new register of the first source's type.
  Operand compute(Opcode op, const Operand& a, const Operand& b = {}) const;
  Operand converted(Type type, const Operand& from) const;

  void test(Condition condition, const Operand& a, const Operand& b) const;  // Sets `branch_flag`.
  void compare(Condition condition, const Operand& boolean, const Operand& a, const Operand& b) const;
  void select(const Operand& dst, const Operand& if_set, const Operand& if_clear) const;           // By `branch_flag`.
  void choose(Condition condition, const Operand& dst, const Operand& a, const Operand& b) const;  // Minimum, maximum.

  Inst& send(const Message& message, const Operand& reply, const Operand& first, const Operand& second = {}) const;
  Inst& control(Opcode op, Label defines, Label target = Label::none) const;

 private:
  MachineProgram* program_;
  std::vector<Inst>* out_;
  unsigned width_, first_channel_ = 0;
  bool no_mask_ = false;
};

inline Inst& predicated(Inst& inst, bool inverted = false) {
  inst.predicate = Predicate::normal;
  inst.invert_predicate = inverted;
  return inst;
}

}  // namespace lockstep::eu
