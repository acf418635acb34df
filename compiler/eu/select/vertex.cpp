// Vertex programs: system values from the payload, and attributes and outputs through the URB, eight lanes at a time.
#include "compiler/eu/select/selector.h"
#include "compiler/ir/graphics.h"

namespace lockstep::eu {
namespace {

constexpr unsigned urb_lanes = 8;

// The handles, and room for `blocks` more.
Operand urb_payload(Selector& s, const Emitter& lanes, unsigned blocks) {
  const Operand payload = lanes.storage(Type::ud, (1 + blocks) * register_bytes);
  lanes.mov(payload, lanes.share_of(with_stride(s.payload(PayloadKind::urb_handles, Type::ud), 1)));
  return payload;
}

void read_attribute(Selector& s, ir::Value id) {
  const ir::Instr& instr = s.fn[id];
  const auto skipped = static_cast<unsigned>(instr.imm % 4);
  const Message message{.kind = MessageKind::urb_read,
                        .count = static_cast<uint8_t>(skipped + instr.type.components),
                        .urb_offset = static_cast<uint8_t>(instr.imm / 4)};
  for (unsigned first = 0; first < s.program.simd(); first += urb_lanes) {
    const Emitter lanes = s.out.group(urb_lanes, first);
    const Operand request = urb_payload(s, lanes, 0), reply = lanes.storage(Type::ud, message.count * register_bytes);
    lanes.send(message, reply, request);
    for (unsigned c = 0; c < instr.type.components; ++c)
      lanes.copy(lanes.share_of(s.result(id, c)), from_channel(reply, (skipped + c) * urb_lanes));
  }
}

void write_location(Selector& s, uint32_t location, bool is_last) {
  for (unsigned first = 0; first < s.program.simd(); first += urb_lanes) {
    const Emitter lanes = s.out.group(urb_lanes, first);
    const Operand payload = urb_payload(s, lanes, 4);
    for (unsigned c = 0; c < 4; ++c) {
      const Operand& output = s.outputs[4 * location + c];
      lanes.mov(from_channel(payload, (1 + c) * urb_lanes),
                output.file == File::null ? word(0) : lanes.share_of(output));
    }
    lanes.send({.kind = MessageKind::urb_write,
                .count = 4,
                .is_last = is_last && first + urb_lanes == s.program.simd(),
                .urb_offset = static_cast<uint8_t>(location)},
               {}, payload);
  }
}

}  // namespace

void select_vertex(Selector& s, ir::Value id) {
  const ir::Op op = s.fn.op(id);
  if (op == ir::Op::load_input) return read_attribute(s, id);
  if (op == ir::Op::store_output) return hold_output(s, id);
  if (!ir::is_vertex_value(op)) s.refuse(id);
  const uint32_t which = static_cast<uint32_t>(op) - static_cast<uint32_t>(ir::Op::vertex_index);
  s.out.copy(s.result(id), with_stride(s.payload(PayloadKind::vertex_value, Type::ud, {.element = which}), 1));
}

// The position comes last, since every vertex has one.
void write_vertices(Selector& s) {
  constexpr uint32_t position = ir::Slots::position / 4;
  for (uint32_t location = 0; location < ir::Slots::count / 4; ++location) {
    bool is_written = false;
    for (uint32_t c = 0; c < 4; ++c) is_written |= s.outputs[4 * location + c].file != File::null;
    if (is_written && location != position) write_location(s, location, false);
  }
  write_location(s, position, true);
}

}  // namespace lockstep::eu
