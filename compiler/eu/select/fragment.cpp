// Fragment programs: the payload, interpolation, derivatives, helpers and the render target writes.
#include <algorithm>
#include <set>

#include "compiler/eu/select/selector.h"
#include "compiler/ir/graphics.h"
#include "compiler/ir/walk.h"

namespace lockstep::eu {
namespace {

using ir::Op;

constexpr int32_t first_quad_dword = 10, pixel_mask_dword = 15;

bool is_flat(const ir::Instr& input) { return input.mode == static_cast<uint8_t>(ir::Interpolation::flat); }

// In the hardware's order, which is not that of their first uses.
void reserve_payload(Selector& s) {
  std::set<std::pair<PayloadKind, uint32_t>> fixed, planes;
  for (const ir::Value id : ir::instrs(s.fn)) {
    const ir::Instr& instr = s.fn[id];
    if (instr.op == Op::frag_coord) fixed.insert({{PayloadKind::depth, 0}, {PayloadKind::inverse_w, 0}});
    if (instr.op == Op::sample_mask) fixed.emplace(PayloadKind::coverage, 0);
    if (instr.op == Op::primitive_id) fixed.emplace(PayloadKind::primitive_id, 0);
    if (instr.op == Op::load_input && !is_flat(instr)) fixed.emplace(PayloadKind::barycentrics, instr.mode);
    if (instr.op < Op::load_input || instr.op > Op::input_at_offset) continue;
    for (uint32_t c = 0; c < instr.type.components; ++c) {
      planes.emplace(is_flat(instr) ? PayloadKind::flat_plane : PayloadKind::plane, instr.imm + c);
    }
  }
  for (const auto& [kind, number] : fixed) s.payload(kind, Type::f, {.element = number});
  for (const ir::Value id : ir::instrs(s.fn)) {
    const Op op = s.fn.op(id);
    if (op == Op::constants_address) s.payload(PayloadKind::constants_address, Type::uq);
    if (op == Op::resource_address)
      s.payload(PayloadKind::resource_address, Type::uq, s.module.resources[s.fn[id].imm]);
    if (op == Op::resource_size) s.payload(PayloadKind::resource_size, Type::ud, s.module.resources[s.fn[id].imm]);
  }
  for (const auto& [kind, slot] : planes) s.payload(kind, Type::f, {.element = slot});
}

Operand per_lane(Selector& s, PayloadKind kind, Type type) { return with_stride(s.payload(kind, type), 1); }

void select_position(Selector& s, ir::Value id) {
  const Operand lanes = s.lane_numbers();
  for (unsigned axis = 0; axis < 2; ++axis) {
    const Operand corners = s.out.unmasked(s.program.simd()).temporary(Type::uw);
    for (unsigned quad = 0; 4 * quad < s.program.simd(); ++quad) {
      const Operand corner = part_of(header_dword(first_quad_dword + static_cast<int32_t>(quad)), Type::uw, axis);
      s.out.unmasked(4).mov(from_channel(corners, 4 * quad), corner);
    }
    const Operand one = immediate(Type::uw, 1);
    const Operand step = s.out.compute(Opcode::and_, axis == 0 ? lanes : s.out.compute(Opcode::shr, lanes, one), one);
    const Operand whole = s.out.converted(Type::f, s.out.compute(Opcode::add, corners, step));
    s.out.emit(Opcode::add, s.result(id, axis), whole, immediate(0.5F));
  }
  s.out.copy(s.result(id, 2), per_lane(s, PayloadKind::depth, Type::f));
  s.out.copy(s.result(id, 3), per_lane(s, PayloadKind::inverse_w, Type::f));
}

// The offset in sixteenths of a pixel, from -8 to 7.
void write_offset(Selector& s, const Operand& dst, const Operand& pixels) {
  const Operand sixteenths = s.out.compute(Opcode::rndd, s.out.compute(Opcode::mul, pixels, immediate(16.0F)));
  const Operand whole = s.out.converted(Type::d, sixteenths), capped = s.out.temporary(Type::d);
  s.out.choose(Condition::lt, capped, whole, immediate(Type::d, 7));
  s.out.choose(Condition::ge, dst, capped, negated(immediate(Type::d, 8)));
}

Operand barycentrics(Selector& s, ir::Value id) {
  const ir::Instr& instr = s.fn[id];
  if (instr.op == Op::load_input) return s.payload(PayloadKind::barycentrics, Type::f, {.element = instr.mode});
  const unsigned simd = s.program.simd();
  Message message{.kind = MessageKind::interpolate_at_sample,
                  .simd = static_cast<uint8_t>(simd),
                  .is_linear = ir::is_linear(static_cast<ir::Interpolation>(instr.mode))};
  Operand request = header_dword(0);
  if (instr.op == Op::input_at_offset) {
    message.kind = MessageKind::interpolate_at_offset;
    request = s.out.storage(Type::d, 2 * 4 * simd);
    for (unsigned axis = 0; axis < 2; ++axis) write_offset(s, from_channel(request, axis * simd), s.read(id, 0, axis));
  }
  const Operand reply = s.out.storage(Type::f, barycentric_bytes(simd));
  s.out.send(message, reply, request);
  return reply;
}

void select_input(Selector& s, ir::Value id) {
  const ir::Instr& instr = s.fn[id];
  const auto plane = [&](PayloadKind kind, uint32_t c) {
    return s.payload(kind, Type::f, {.element = static_cast<uint32_t>(instr.imm) + c});
  };
  if (is_flat(instr)) {
    for (uint32_t c = 0; c < instr.type.components; ++c) {
      s.define(id, c, channel_of(with_stride(plane(PayloadKind::flat_plane, c), 1), 3));
    }
    return;
  }
  s.round_as_fixed_function();
  Operand weights = barycentrics(s, id);
  weights.region = {8, 8, 1};
  for (uint32_t c = 0; c < instr.type.components; ++c) {
    s.out.emit(Opcode::pln, s.result(id, c), plane(PayloadKind::plane, c), weights);
  }
  s.restore_rounding();
}

// One instruction serves the same pixel of every quad.
void select_derivative(Selector& s, ir::Value id) {
  const Op op = s.fn.op(id);
  const unsigned step = op == Op::ddx_fine || op == Op::ddx_coarse ? 1 : 2;
  const bool is_fine = op == Op::ddx_fine || (op == Op::ddy_fine && !s.plants.planted(Bug::coarse_for_fine));
  s.round_for(32);
  for (unsigned c = 0; c < s.fn.type(id).components; ++c) {
    const Operand value = s.out.temporary(Type::f), differences = s.out.unmasked(s.program.simd()).temporary(Type::f);
    s.out.copy(value, s.read(id, 0, c));
    const auto at = [](const Operand& lanes, unsigned pixel) { return with_stride(from_channel(lanes, pixel), 4); };
    for (unsigned pixel = 0; pixel < 4; ++pixel) {
      const unsigned from = is_fine ? pixel & ~step : 0;
      s.out.unmasked(s.program.simd() / 4)
          .emit(Opcode::add, at(differences, pixel), at(value, from + step), negated(at(value, from)));
    }
    s.out.copy(s.result(id, c), differences);
  }
}

void kill(Selector& s, const Operand& lanes) {
  s.out.unmasked(1).emit(Opcode::and_, s.fragment.live, s.fragment.live, negated(lanes));
}

void store_output(Selector& s, ir::Value id) {
  const auto first = static_cast<uint32_t>(s.fn[id].imm);
  if (first == ir::Slots::sample_mask) {
    const Operand covered = s.out.compute(Opcode::and_, as_unsigned(s.read(id, 0)), word(1));
    s.out.unmasked(1).mov(flag_register(branch_flag), word(0));
    s.out.test(Condition::eq, covered, word(0));
    return kill(s, s.out.unmasked(1).converted(Type::ud, flag_register(branch_flag)));
  }
  hold_output(s, id);
}

void write_render_target(Selector& s, uint32_t location, bool is_last) {
  const unsigned simd = s.program.simd();
  const Operand& depth = s.outputs[ir::Slots::depth];
  const Message message{.kind = MessageKind::render_target_write,
                        .surface = static_cast<uint8_t>(s.program.interface.binding_table.size()),
                        .simd = static_cast<uint8_t>(simd),
                        .count = static_cast<uint8_t>(depth.file == File::null ? 4 : 5),
                        .header = s.fragment.kills,
                        .is_last = is_last};
  s.program.interface.binding_table.push_back(ir::color_attachment(location));
  const MessageLayout parts = layout(message);
  const Operand payload = s.out.storage(Type::ud, (parts.header + parts.data) * register_bytes);
  if (message.header) {
    s.out.unmasked(16).mov(payload, with_stride(header_dword(0), 1));
    s.out.unmasked(1).mov(from_channel(payload, pixel_mask_dword), s.fragment.live);
  }
  for (unsigned c = 0; c < message.count; ++c) {
    const Operand& output = c < 4 ? s.outputs[4 * location + c] : depth;
    s.out.unmasked(simd).mov(from_channel(payload, 8 * parts.header + c * simd),
                             output.file == File::null ? word(0) : output);
  }
  s.out.send(message, {}, payload).op = Opcode::sendc;
}

}  // namespace

void begin_fragment(Selector& s) {
  reserve_payload(s);
  Selector::Fragment& fragment = s.fragment;
  fragment.may_halt = true;
  for (const ir::Value id : ir::instrs(s.fn)) {
    const ir::Instr& instr = s.fn[id];
    fragment.kills |= instr.op == Op::demote || (instr.op == Op::store_output && instr.imm == ir::Slots::sample_mask);
    fragment.may_halt &= !ir::is_subgroup_operation(instr.op);
  }
  fragment.live = s.out.unmasked(1).variable(Type::ud);
  s.out.unmasked(1).mov(fragment.live, part_of(header_dword(pixel_mask_dword), Type::uw, 0));
}

void halt_dead_quads(Selector& s) {
  if (!std::exchange(s.fragment.has_demoted, false) || !s.fragment.may_halt) return;
  if (s.fragment.end == Label::none) s.fragment.end = s.program.new_label();
  s.out.unmasked(1).mov(flag_register(branch_flag), s.fragment.live);
  Inst& halt = predicated(s.out.control(Opcode::halt, Label::none, s.fragment.end), true);
  if (!s.plants.planted(Bug::demote_halts_helpers)) halt.predicate = Predicate::any4h;
}

void write_render_targets(Selector& s) {
  if (s.fragment.end != Label::none) {
    // Once any channel has halted to a label, the hardware requires that all the others halt to it too.
    s.out.control(Opcode::halt, Label::none, s.fragment.end);
    s.out.control(Opcode::nop, s.fragment.end);
  }
  std::vector<uint32_t> locations;
  for (uint32_t slot = 0; slot < 4 * ir::max_color_attachments; ++slot) {
    const bool is_new = locations.empty() || locations.back() != slot / 4;
    if (is_new && s.outputs[slot].file != File::null) locations.push_back(slot / 4);
  }
  if (locations.empty()) locations.push_back(ir::max_color_attachments);  // Nothing is bound there.
  for (const uint32_t location : locations) write_render_target(s, location, location == locations.back());
}

void select_fragment(Selector& s, ir::Value id) {
  const Op op = s.fn.op(id);
  if (ir::is_derivative(op)) return select_derivative(s, id);
  switch (op) {
    case Op::frag_coord: return select_position(s, id);
    case Op::front_facing:
      return s.out.compare(Condition::eq, s.result(id), s.out.compute(Opcode::and_, header_dword(0), word(1 << 15)),
                           word(0));
    case Op::sample_id: return s.define(id, 0, word(0));
    case Op::sample_position:
      for (unsigned c = 0; c < 2; ++c) s.define(id, c, immediate(0.5F));
      return;
    case Op::sample_mask: s.out.copy(s.result(id), per_lane(s, PayloadKind::coverage, Type::ud)); return;
    case Op::primitive_id: s.out.copy(s.result(id), per_lane(s, PayloadKind::primitive_id, Type::ud)); return;
    case Op::is_helper: {
      const Operand bits = s.out.compute(Opcode::shr, s.fragment.live, s.lane_numbers());
      return s.out.compare(Condition::eq, s.result(id), s.out.compute(Opcode::and_, bits, word(1)), word(0));
    }
    case Op::demote: s.fragment.has_demoted = true; return kill(s, active_lanes(s));
    case Op::load_input:
    case Op::input_at_sample:
    case Op::input_at_offset: return select_input(s, id);
    case Op::store_output: return store_output(s, id);
    default: s.refuse(id);
  }
}

}  // namespace lockstep::eu
