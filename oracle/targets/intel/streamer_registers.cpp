#include "oracle/targets/intel/streamer_registers.h"

#include <fmt/format.h>

#include "oracle/targets/intel/gpu_state.h"

namespace lockstep::intel {
namespace {

enum class Calculation : uint16_t {
  nothing = 0x000,
  load = 0x080,
  load_zero = 0x081,
  add = 0x100,
  subtract = 0x101,
  and_ = 0x102,
  or_ = 0x103,
  xor_ = 0x104,
  store = 0x180,
};

constexpr uint32_t general_registers = 16, first_general_register = 0x2600;  // Each has 64 bits.
constexpr uint32_t source_a = 0x20, accumulator = 0x31, zero_flag = 0x32, carry_flag = 0x33;

}  // namespace

uint64_t StreamerRegisters::read(uint32_t operand) {
  if (operand == accumulator) return result_;
  if (operand == zero_flag || operand == carry_flag)
    return (operand == zero_flag ? result_ == 0 : carry_) ? ~uint64_t{0} : 0;
  if (operand >= general_registers) unsupported(fmt::format("the operand 0x{:X} of MI_MATH", operand));
  const uint32_t address = first_general_register + 8 * operand;
  return uint64_t{values_[address + 4]} << 32 | values_[address];
}

void StreamerRegisters::calculate(uint32_t instruction) {
  const uint32_t to = field(instruction, 19, 10), from = field(instruction, 9, 0);
  const uint64_t inverted = field(instruction, 30, 30) != 0 ? ~uint64_t{0} : 0;
  switch (static_cast<Calculation>(field(instruction, 29, 20))) {
    case Calculation::nothing: return;
    case Calculation::load: (to == source_a ? a_ : b_) = read(from) ^ inverted; return;
    case Calculation::load_zero: (to == source_a ? a_ : b_) = inverted; return;
    case Calculation::add: carry_ = __builtin_add_overflow(a_, b_, &result_); return;
    case Calculation::subtract: carry_ = __builtin_sub_overflow(a_, b_, &result_); return;
    case Calculation::and_: result_ = a_ & b_; return;
    case Calculation::or_: result_ = a_ | b_; return;
    case Calculation::xor_: result_ = a_ ^ b_; return;
    case Calculation::store:
      if (to >= general_registers) break;
      const uint64_t value = read(from) ^ inverted;
      for (uint32_t half = 0; half < 2; ++half)
        values_[first_general_register + 8 * to + 4 * half] = static_cast<uint32_t>(value >> 32 * half);
      return;
  }
  unsupported(fmt::format("the instruction 0x{:08X} of MI_MATH", instruction));
}

}  // namespace lockstep::intel
