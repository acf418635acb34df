// The rules are those that Mesa and Intel's compiler assume. Where the two differ, these are the ones that ask less.
#include "compiler/eu/isa/xe/pipes.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::eu::xe {
namespace {

constexpr uint8_t bit_of(Pipe pipe) { return static_cast<uint8_t>(1U << static_cast<unsigned>(pipe)); }

}  // namespace

bool takes_token(const Device& device, const Inst& inst) {
  if (is_send(inst.op)) return true;
  if (device.generation >= Generation::xe2 || !is_alu(inst.op)) return false;
  const auto is_double = [](const Operand& operand) { return operand.type == Type::df; };
  return inst.op == Opcode::math || is_double(inst.dst) || std::ranges::any_of(sources_of(inst), is_double);
}

// Only Mesa counts halt and nop. To count one more instruction can only make a wait reach further.
std::optional<Pipe> pipe_of(const Device& device, const Inst& inst) {
  if (inst.op == Opcode::sync || takes_token(device, inst)) return std::nullopt;
  if (device.generation == Generation::gen12) return Pipe::real;
  if (inst.op == Opcode::math) return Pipe::math;
  if (inst.dst.file == File::scalar && inst.src[0].file == File::immediate) return Pipe::scalar;
  if (inst.dst.type == Type::df) return Pipe::wide;
  return is_float(inst.dst.type) ? Pipe::real : Pipe::integer;
}

// An implied pipe follows from the sources' types. For 64-bit integers each compiler assumes another.
uint8_t awaited_pipes(const Device& device, const Inst& inst) {
  constexpr auto every_pipe = static_cast<uint8_t>(low_mask(pipe_count));
  if (device.generation == Generation::gen12 || inst.waits.pipe == Pipe::all) return every_pipe;
  if (inst.waits.pipe != Pipe::implied) return bit_of(inst.waits.pipe);
  if (!is_alu(inst.op)) return every_pipe;
  uint8_t pipes = 0;
  for (const Operand& operand : sources_of(inst)) {
    if (size_of(operand.type) == 8) pipes |= bit_of(Pipe::wide);
    if (operand.type != Type::df) pipes |= bit_of(is_float(operand.type) ? Pipe::real : Pipe::integer);
  }
  return pipes;
}

unsigned depth_of(Pipe pipe) { return pipe == Pipe::scalar ? 2 : pipe == Pipe::wide ? 14 : 10; }

}  // namespace lockstep::eu::xe
