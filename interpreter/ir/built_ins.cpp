// Calls that are marked as OpenCL built-ins: each component is one step, which the host computes.
#include <cmath>

#include "compiler/ir/floats.h"
#include "compiler/spirv/opencl_calls.h"
#include "interpreter/ir/decoder.h"
#include "interpreter/ir/machine.h"
#include "support/check.h"

namespace lockstep::interpreter {

void Decoder::decode_built_in(ir::Value id) {
  const ir::Instr& instr = fn()[id];
  const spirv::OpenclCall* named = spirv::opencl_call_of(module_.functions[instr.callee()]);
  const OpenclBound* bound = named ? opencl_bound(named->name) : nullptr;
  LOCKSTEP_CHECK(bound != nullptr);
  const ir::Type first = fn().type(fn().operand(id, 0));
  const unsigned float_bits = first.is_float() ? first.bits : instr.type.bits;
  for (unsigned c = 0; c < instr.type.components; ++c) {
    BuiltInCall call{bound, {.bits = float_bits, .width = bound->is_geometric ? first.components : 1U, .component = c}};
    for (unsigned i = 0; i < instr.num_srcs; ++i) {
      const ir::Value argument = fn().operand(id, i);
      for (unsigned part = 0; part < call.arguments.width; ++part) {
        const unsigned at = bound->is_geometric ? i * OpenclArguments::second + part : i;
        call.operands[at] = slot(argument, bound->is_geometric ? part : c);
        call.is_integer[at] = fn().type(argument).is_int();
        call.count = at + 1;
        code_.slots[call.operands[at]].used = true;
      }
    }
    emit({.action = Action::built_in,
          .is_float = instr.type.is_float(),
          .flags = instr.flags,
          .op = instr.op,
          .dst = slot(id, c),
          .src = {call.operands[0], call.operands[1], call.operands[2], call.operands[OpenclArguments::second]},
          .offset = code_.built_in_calls.size()});
    code_.built_in_calls.push_back(call);
  }
}

void Machine::built_in(const Step& step) {
  const BuiltInCall& call = code_.built_in_calls[step.offset];
  OpenclArguments arguments = call.arguments;
  for (const uint32_t lane : active()) {
    for (size_t i = 0; i < call.count; ++i) {
      if (call.operands[i] == Slot::none) continue;
      const uint64_t bits = get(call.operands[i], lane);
      arguments.values[i] =
          call.is_integer[i] ? static_cast<double>(sign_extend(bits, 32)) : ir::to_double(bits, arguments.bits);
    }
    const auto real = static_cast<double>(call.bound->value(arguments));
    const auto whole = static_cast<int32_t>(std::fmax(-0x1p31, std::fmin(real, 0x1p31 - 1)));  // As clang's ilogb.
    set(step.dst, lane, step.is_float ? ir::from_double(real, arguments.bits) : static_cast<uint32_t>(whole));
  }
}

}  // namespace lockstep::interpreter
