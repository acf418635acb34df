#include "compiler/eu/select/selector.h"

#include <fmt/format.h>

#include "compiler/ir/graphics.h"

namespace lockstep::eu {
namespace {

uint32_t rounding_bits(ir::Rounding rounding) {
  switch (rounding) {
    case ir::Rounding::toward_zero: return FloatControl::round_toward_zero;
    case ir::Rounding::up: return FloatControl::round_up;
    case ir::Rounding::down: return FloatControl::round_down;
    default: return 0;
  }
}

uint32_t initial_float_control(const ir::Module& module) {
  const auto kept = [&](unsigned bits, uint32_t keep) {
    return module.controls(bits).denormals == ir::Denormals::flush ? 0 : keep;
  };
  return rounding_bits(module.controls(32).rounding) | kept(16, FloatControl::keep_hf_denormals) |
         kept(32, FloatControl::keep_f_denormals) | kept(64, FloatControl::keep_df_denormals);
}

Operand with_modifiers(Operand operand, uint32_t modifiers) {
  if (modifiers & ir::Src::abs) operand = absolute(operand);
  return modifiers & ir::Src::negate ? negated(operand) : operand;
}

}  // namespace

Type type_of(ir::Type type) {
  return type.is_float() ? real_type(type.component_bytes()) : unsigned_type(type.component_bytes());
}

Selector::Selector(const ir::Module& in_module, MachineProgram& in_program, const Plants& in_plants)
    : module(in_module),
      plants(in_plants),
      fn(in_module.main()),
      program(in_program),
      out(in_program, in_program.code),
      homes(fn.regs.size()),
      divergence_(fn, plants),
      first_slot_(fn.instrs.size()),
      slots_(1) {
  slots_.reserve(fn.instrs.size());
  if (module.stage != ir::ShaderStage::compute) outputs.resize(ir::Slots::count);
  if (program.interface.is_fragment) {
    payload_bytes_ = 2 * register_bytes;
    program.registers[payload_register].size = 2;
  }
  program.float_control = initial_float_control(module);
  restore_rounding();
}

Operand& Selector::slot(ir::Value id, unsigned component) {
  if (first_slot_[id] == 0) {
    first_slot_[id] = static_cast<uint32_t>(slots_.size());
    slots_.resize(slots_.size() + fn.type(id).components);
  }
  return slots_[first_slot_[id] + component];
}

// In a goto graph a use may come before its definition in the code, so whichever is first makes the register.
Operand Selector::result(ir::Value id, unsigned component) {
  Operand& operand = slot(id, component);
  if (operand.file == File::null) operand = out.temporary(type_of(fn.type(id)));
  return operand;
}

bool Selector::outlives(ir::Value id, const Operand& operand) const {
  const bool computed_scalar = is_register(operand) && stride_of(operand) == 0 && operand.number != payload_register;
  return computed_scalar && divergence_.divergent(id);
}

void Selector::define(ir::Value id, unsigned component, const Operand& operand) {
  Operand& known = slot(id, component);
  if (known.file == File::null && !outlives(id, operand)) {
    known = retyped(operand, type_of(fn.type(id)));
  } else {
    out.copy(result(id, component), operand);
  }
}

bool Selector::has_scalar_sources(ir::Value id) {
  for (const ir::Src& src : fn.srcs(id)) {
    if (stride_of(operand_of(src.value, src.component(0))) != 0) return false;
  }
  return true;
}

Operand Selector::operand_of(ir::Value id, unsigned component) {
  const ir::Instr& instr = fn[id];
  if (!instr.type.is_numeric()) refuse(id);
  if (!ir::is_blockless(instr.op)) return result(id, component);
  const uint64_t bits = instr.op == ir::Op::constant ? instr.imm : 0;
  return immediate(type_of(instr.type), instr.type.is_bool() && bits != 0 ? low_mask(32) : bits);
}

Operand Selector::read(ir::Value id, unsigned i, unsigned component) {
  const ir::Src src = fn.src(id, i);
  const Operand operand = operand_of(src.value, src.component(component));
  if (src.tag == 0 || is_immediate(operand)) return with_modifiers(operand, src.tag);
  const Operand changed = out.temporary(operand.type);
  copy_with_sign(out, changed, operand, src.tag);
  return changed;
}

Operand Selector::read_number(ir::Value id, unsigned i) {
  const ir::Src src = fn.src(id, i);
  const ir::Instr& origin = fn[src.value];
  if ((origin.op != ir::Op::fneg && origin.op != ir::Op::fabs) || origin.has(ir::Flag::saturate)) {
    return with_modifiers(operand_of(src.value, src.component(0)), src.tag);
  }
  const ir::Src inner = fn.src(src.value, 0);
  const Operand number = with_modifiers(operand_of(inner.value, inner.component(0)), inner.tag);
  if (outlives(src.value, number)) return with_modifiers(result(src.value), src.tag);
  return with_modifiers(origin.op == ir::Op::fneg ? negated(number) : absolute(number), src.tag);
}

Operand Selector::payload(PayloadKind kind, Type type, ir::Resource resource) {
  const auto at = [&](uint32_t offset) {
    return source(File::grf, payload_register, type, static_cast<int32_t>(offset));
  };
  for (const PayloadItem& item : program.interface.payload) {
    if (item.kind == kind && item.resource == resource) return at(item.offset);
  }
  uint32_t bytes = size_of(type) * (kind == PayloadKind::num_workgroups ? 3 : 1), alignment = size_of(type);
  if (kind >= PayloadKind::plane) {
    bytes = alignment = plane_bytes;
  } else if (kind >= PayloadKind::barycentrics) {
    bytes = kind == PayloadKind::barycentrics ? barycentric_bytes(program.simd()) : 4 * program.simd();
    alignment = register_bytes;
  }
  const uint32_t offset = align_up(payload_bytes_, alignment);
  payload_bytes_ = offset + bytes;
  program.interface.payload.push_back({offset, kind, resource});
  program.registers[payload_register].size = static_cast<uint16_t>((payload_bytes_ - 1) / register_bytes + 1);
  return at(offset);
}

Operand Selector::lane_numbers() {
  const Operand lanes = out.unmasked(program.simd()).temporary(Type::uw);
  out.unmasked(8).mov(as_signed(lanes), immediate(Type::v, 0x76543210));
  for (unsigned known = 8; known < program.simd(); known *= 2) {
    out.unmasked(known).emit(Opcode::add, from_channel(lanes, known), lanes, immediate(Type::uw, known));
  }
  return lanes;
}

void Selector::round_for(unsigned bits, ir::Rounding rounding) {
  if (rounding == ir::Rounding::unspecified) rounding = module.controls(bits).rounding;
  set_float_control((program.float_control & ~FloatControl::rounding) | rounding_bits(rounding));
}

void Selector::round_as_fixed_function() {
  set_float_control((program.float_control & ~FloatControl::rounding) | FloatControl::keep_f_denormals);
}

void Selector::set_float_control(uint32_t value) {
  if (std::exchange(float_control_, value) == value) return;
  out.unmasked(1).mov(source(File::control, 0, Type::ud), word(value)).thread_control = ThreadControl::switch_;
}

void hold_output(Selector& s, ir::Value id) {
  for (uint32_t c = 0; c < s.fn.type(s.fn.operand(id, 0)).components; ++c) {
    Operand& output = s.outputs[s.fn[id].imm + c];
    if (output.file == File::null) output = s.out.variable(Type::ud);
    s.out.copy(output, s.read(id, 0, c));
  }
}

void Selector::refuse(ir::Value id) const {
  const ir::Instr& instr = fn[id];
  std::string what(ir::name_of(instr.op));
  if (instr.combine != ir::Op::none) what += fmt::format(" {}", ir::name_of(instr.combine));
  const ir::Type type = instr.num_srcs != 0 && ir::is_alu(instr.op) ? fn.type(fn.operand(id, 0)) : instr.type;
  if (type.is_numeric()) what += fmt::format(" on {} {}-bit component(s)", type.components, type.bits);
  unsupported("the Gen9 back end cannot select " + what);
}

}  // namespace lockstep::eu
