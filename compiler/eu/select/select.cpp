// The frame of a kernel, moves and system values; every other instruction goes to the file for its subject.
#include "compiler/eu/select/select.h"

#include "compiler/eu/select/selector.h"

namespace lockstep::eu {
namespace {

using ir::Op;

constexpr uint32_t max_shared_bytes = 64 * 1024;
constexpr uint32_t max_scratch_bytes = 2 * 1024 * 1024;  // For a thread.

void select_move(Selector& s, ir::Value id) {
  const ir::Instr& instr = s.fn[id];
  for (unsigned c = 0; c < instr.type.components; ++c) {
    const Operand from = instr.op == Op::vec ? s.read(id, c) : s.read(id, 0, c);
    if (size_of(from) != instr.type.component_bytes()) s.refuse(id);
    if (instr.has(ir::Flag::saturate)) {
      s.out.mov(s.result(id, c), from).saturate = true;
    } else {
      s.define(id, c, from);
    }
  }
}

void select_system_value(Selector& s, ir::Value id) {
  const ir::Instr& instr = s.fn[id];
  const auto resource = [&] { return s.module.resources[instr.imm]; };
  switch (instr.op) {
    case Op::workgroup_id:
      for (unsigned c = 0; c < 3; ++c) s.define(id, c, header_dword(std::array{1, 6, 7}[c]));
      return;
    case Op::num_workgroups: {
      const Operand counts = with_stride(s.payload(PayloadKind::num_workgroups, Type::ud), 1);
      for (unsigned c = 0; c < 3; ++c) s.define(id, c, channel_of(counts, c));
      return;
    }
    case Op::local_index: {
      const Operand thread = s.payload(PayloadKind::subgroup_id, Type::ud);
      const Operand first = s.out.unmasked(1).compute(Opcode::mul, thread, word(s.program.simd()));
      s.out.emit(Opcode::add, s.result(id), first, s.lane_numbers());
      return;
    }
    case Op::subgroup_lane: s.out.mov(s.result(id), s.lane_numbers()); return;
    case Op::subgroup_id: return s.define(id, 0, s.payload(PayloadKind::subgroup_id, Type::ud));
    case Op::subgroup_size: return s.define(id, 0, word(s.program.simd()));
    case Op::resource_address: return s.define(id, 0, s.payload(PayloadKind::resource_address, Type::uq, resource()));
    case Op::resource_size: return s.define(id, 0, s.payload(PayloadKind::resource_size, Type::ud, resource()));
    case Op::constants_address: return s.define(id, 0, s.payload(PayloadKind::constants_address, Type::uq));
    default: s.refuse(id);
  }
}

void select_alu(Selector& s, ir::Value id) {
  const ir::Instr& instr = s.fn[id];
  if (instr.type.components != 1) s.refuse(id);
  const bool on_floats = instr.type.is_float() || s.fn.type(s.fn.operand(id, 0)).is_float();
  (on_floats ? select_float : select_integer)(s, id);
}

void select_by_subject(Selector& s, ir::Value id) {
  const Op op = s.fn.op(id);
  if (op == Op::mov || op == Op::vec || op == Op::bitcast) return select_move(s, id);
  if (ir::is_alu(op)) return select_alu(s, id);
  if (op >= Op::load_at && op <= Op::atomic_cmpxchg_at) return select_memory(s, id);
  if (op == Op::load_reg || op == Op::store_reg) return select_register_access(s, id);
  if (ir::info(op).traits == ir::Traits::sync) return select_barrier(s, id);
  if (ir::is_image_access(op)) return select_image(s, id);
  if (ir::is_graphics(op)) return (s.program.interface.is_vertex ? select_vertex : select_fragment)(s, id);
  if (ir::is_convergent(op)) return select_subgroup(s, id);
  select_system_value(s, id);
}

// The lanes' private memories lie one after another, behind the spills.
void set_up_private_memory(Selector& s) {
  const uint32_t lane_bytes = align_up(place_registers(s), 4);
  if (lane_bytes == 0) {
    s.private_base = word(0);  // An access through a generic pointer still has a private arm, which no lane takes.
    return;
  }
  if (lane_bytes > max_scratch_bytes / s.program.simd()) unsupported("more than 2 MiB of private memory for a thread");
  s.program.interface.scratch_bytes = align_up(lane_bytes * s.program.simd(), register_bytes);
  const Emitter scalar = s.out.unmasked(1);
  const Operand scratch = scalar.compute(Opcode::and_, header_dword(5), word(~1023U));
  const Operand start = scalar.compute(Opcode::add, scratch, private_memory_offset);
  const Operand lane = s.out.converted(Type::ud, s.lane_numbers());
  s.private_base = s.out.compute(Opcode::add, s.out.compute(Opcode::mul, lane, word(lane_bytes)), start);
}

bool selects_as_scalar(Selector& s, ir::Value id) {
  const ir::Instr& instr = s.fn[id];
  if (instr.op == Op::store_reg) return s.homes[instr.reg()].is_scalar;
  if (instr.op == Op::load_reg) return s.homes[instr.reg()].is_scalar && s.can_be_scalar(id);
  return has_scalar_form(instr) && s.can_be_scalar(id) && s.has_scalar_sources(id);
}

}  // namespace

// The three-source instructions have no convenient form with one channel.
bool has_scalar_form(const ir::Instr& instr) {
  if (instr.op == Op::load_at) return !instr.has(ir::Flag::atomic);
  const bool ternary = instr.op == Op::ffma || (instr.op >= Op::ubfe && instr.op <= Op::bfi);
  return ir::is_alu(instr.op) && instr.op != Op::mov && !ternary;
}

void select_instruction(Selector& s, ir::Value id) {
  const Emitter all_lanes = s.out;
  if (selects_as_scalar(s, id)) s.out = all_lanes.unmasked(1);
  select_by_subject(s, id);
  s.out = all_lanes;
}

MachineProgram select_instructions(const ir::Module& module, unsigned simd, const Plants& plants) {
  if (module.resources.size() > max_bound_surfaces) unsupported("more than 240 bound buffers");
  if (module.shared_bytes > max_shared_bytes) unsupported("more than 64 KiB of shared memory");
  const bool is_fragment = module.stage == ir::ShaderStage::fragment;
  MachineProgram program;
  program.interface = {.simd = simd,
                       .workgroup_size = module.workgroup_size,
                       .shared_bytes = module.shared_bytes,
                       .constants = module.constants,
                       .binding_table = module.resources,
                       .is_fragment = is_fragment,
                       .early_fragment_tests = module.early_fragment_tests,
                       .is_vertex = module.stage == ir::ShaderStage::vertex};
  program.code.reserve(size_t{2} * module.main().instrs.size());
  Selector s(module, program, plants);
  if (is_fragment) begin_fragment(s);
  set_up_private_memory(s);
  select_control_flow(s);
  if (is_fragment) {
    write_render_targets(s);
  } else if (program.interface.is_vertex) {
    write_vertices(s);
  } else {
    s.out.unmasked(8).send({.kind = MessageKind::end_of_thread}, {}, header_dword(0));
  }
  return program;
}

}  // namespace lockstep::eu
