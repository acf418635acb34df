// Loads, stores, atomics and barriers. Bound buffers go through the binding table, shared memory is SLM, global memory
// takes 64-bit addresses, and private memory is the thread's scratch space. A message has 8 or 16 lanes, of which a
// scalar load uses the first.
#include <algorithm>

#include "compiler/eu/select/selector.h"

namespace lockstep::eu {
namespace {

using ir::Op;

struct Place {
  Operand address;
  uint8_t surface = stateless_surface;
  bool is_global() const { return size_of(address) == 8; }
};

unsigned message_lanes(const Emitter& lanes) { return std::max(lanes.width(), 8U); }

// The blocks of a payload or a reply, each with an element for every lane of the kernel.
struct Blocks {
  void add(const Operand& operand) {
    if (count == items.size()) unsupported("a memory access of more than 16 bytes");
    items[count++] = as_unsigned(operand);
  }
  unsigned element_bytes() const { return std::max(size_of(items[0]), 4U); }
  bool is_direct(const Emitter& lanes) const {
    return count == 1 && size_of(items[0]) >= 4 && is_whole_registers(lanes.share_of(items[0]));
  }
  // Where these lanes' share of the blocks lies in a message: in place if it can, else in a new register.
  Operand message_part(const Emitter& lanes) const {
    if (count == 0) return {};
    if (is_direct(lanes)) return lanes.share_of(items[0]);
    return lanes.storage(unsigned_type(element_bytes()), count * message_lanes(lanes) * element_bytes());
  }

  std::array<Operand, 4> items;
  unsigned count = 0;
};

Blocks as_dwords(std::span<const Operand> values) {
  Blocks blocks;
  for (const Operand& value : values) {
    if (size_of(value) < 4 && values.size() > 1) unsupported("a memory access to a vector of 8- or 16-bit components");
    blocks.add(size_of(value) == 8 ? part_of(value, Type::ud, 0) : value);
    if (size_of(value) == 8) blocks.add(part_of(value, Type::ud, 1));
  }
  return blocks;
}

Operand gather_payload(const Emitter& lanes, const Blocks& blocks) {
  const Operand payload = blocks.message_part(lanes);
  if (blocks.is_direct(lanes)) return payload;
  // A scalar address fills its whole block: a part that nothing wrote would seem live around every loop.
  const Emitter block = lanes.width() == 1 ? lanes.unmasked(8) : lanes;
  for (unsigned i = 0; i < blocks.count; ++i) {
    block.mov(from_channel(payload, i * block.width()), lanes.share_of(blocks.items[i]));
  }
  return payload;
}

void exchange(Selector& s, Message message, const Place& place, const Blocks& data, const Blocks& results) {
  const unsigned width = message.kind == MessageKind::a64_atomic ? 8 : std::min(s.out.width(), 16U);
  message.surface = place.surface;
  for (unsigned first = 0; first < s.out.width(); first += width) {
    const Emitter lanes = s.out.group(width, first);
    message.simd = static_cast<uint8_t>(message_lanes(lanes));
    const Operand addresses = gather_payload(lanes, {{place.address}, 1});
    const Operand payload = gather_payload(lanes, data);
    const Operand reply = results.message_part(lanes);
    lanes.send(message, reply, addresses, payload);
    if (results.is_direct(lanes)) continue;
    for (unsigned i = 0; i < results.count; ++i) {
      const Operand& result = results.items[i];
      lanes.copy(lanes.share_of(result), part_of(from_channel(reply, i * message.simd), result.type, 0));
    }
  }
}

Message access_message(const Place& place, const Blocks& blocks, bool write) {
  using enum MessageKind;
  const auto bytes = static_cast<uint8_t>(size_of(blocks.items[0]));
  const auto components = static_cast<uint8_t>(low_mask(blocks.count));
  if (!place.is_global()) {
    if (bytes < 4) return {.kind = write ? byte_write : byte_read, .element_bytes = bytes};
    return {.kind = write ? untyped_write : untyped_read, .components = components};
  }
  if (bytes < 4) return {.kind = write ? a64_scattered_write : a64_scattered_read, .element_bytes = 1, .count = bytes};
  return {.kind = write ? a64_untyped_write : a64_untyped_read, .components = components};
}

void emit_load(Selector& s, const Place& place, std::span<const Operand> results) {
  const Blocks blocks = as_dwords(results);
  exchange(s, access_message(place, blocks, false), place, {}, blocks);
}

void emit_store(Selector& s, const Place& place, std::span<const Operand> values) {
  const Blocks blocks = as_dwords(values);
  exchange(s, access_message(place, blocks, true), place, blocks, {});
}

Place private_place(Selector& s, const Operand& offset) { return {s.out.compute(Opcode::add, s.private_base, offset)}; }

Place place_of(Selector& s, ir::Value id) {
  const Operand address = s.read(id, 0);
  switch (s.fn[id].space) {
    case ir::Space::global: return {address};
    case ir::Space::shared: return {address, shared_surface};
    case ir::Space::function:
    case ir::Space::private_: return private_place(s, address);
    default: return {address, static_cast<uint8_t>(s.fn[id].imm)};
  }
}

// An atomic load is an OR with 0, and an atomic store an exchange.
void select_atomic(Selector& s, ir::Value id, const Place& place, ir::Type type) {
  const ir::Instr& instr = s.fn[id];
  const AtomicOp op = atomic_op(instr);
  const bool has_message = type.bits == 32 || (type.bits == 64 && place.is_global());
  if (op == AtomicOp::none || !has_message || type.components != 1) s.refuse(id);
  Blocks operands, results;
  if (instr.op == Op::load_at) operands.add(immediate(type_of(type), 0));
  for (unsigned i = 1; i < instr.num_srcs; ++i) operands.add(s.read(id, i));
  if (instr.op != Op::store_at) results.add(s.result(id));
  const Message message{.kind = place.is_global() ? MessageKind::a64_atomic : MessageKind::atomic,
                        .element_bytes = static_cast<uint8_t>(type.component_bytes()),
                        .atomic = op,
                        .reply = results.count != 0};
  exchange(s, message, place, operands, results);
}

}  // namespace

AtomicOp atomic_op(const ir::Instr& instr) {
  if (instr.op == Op::load_at) return AtomicOp::or_;
  if (instr.op == Op::store_at) return AtomicOp::exchange;
  if (instr.op == Op::atomic_cmpxchg_at || instr.num_srcs == 4) return AtomicOp::compare_exchange;
  switch (instr.combine) {
    case Op::mov: return AtomicOp::exchange;
    case Op::iadd: return AtomicOp::add;
    case Op::isub: return AtomicOp::subtract;
    case Op::iand: return AtomicOp::and_;
    case Op::ior: return AtomicOp::or_;
    case Op::ixor: return AtomicOp::xor_;
    case Op::imin: return AtomicOp::imin;
    case Op::imax: return AtomicOp::imax;
    case Op::umin: return AtomicOp::umin;
    case Op::umax: return AtomicOp::umax;
    case Op::fmin: return instr.type.bits == 32 ? AtomicOp::fmin : AtomicOp::none;
    case Op::fmax: return instr.type.bits == 32 ? AtomicOp::fmax : AtomicOp::none;
    default: return AtomicOp::none;
  }
}

void load_private(Selector& s, const Operand& offset, std::span<const Operand> results) {
  emit_load(s, private_place(s, offset), results);
}

void store_private(Selector& s, const Operand& offset, std::span<const Operand> values) {
  emit_store(s, private_place(s, offset), values);
}

void select_memory(Selector& s, ir::Value id) {
  const ir::Instr& instr = s.fn[id];
  const bool stores = instr.op == Op::store_at;
  const ir::Type type = stores ? s.fn.type(s.fn.operand(id, 1)) : instr.type;
  const Place place = place_of(s, id);
  if (instr.op >= Op::atomic_at || instr.has(ir::Flag::atomic)) return select_atomic(s, id, place, type);
  std::array<Operand, ir::max_components> components;
  for (unsigned c = 0; c < type.components; ++c) components[c] = stores ? s.read(id, 1, c) : s.result(id, c);
  (stores ? emit_store : emit_load)(s, place, {components.data(), type.components});
}

// A subgroup is one thread, whose accesses stay in order, and SLM needs no fence.
void select_barrier(Selector& s, ir::Value id) {
  const ir::Instr& instr = s.fn[id];
  const Emitter thread = s.out.unmasked(8);
  if (instr.op != Op::subgroup_barrier && (instr.mode & ir::MemoryKinds::buffers) != 0) {
    // Reading the reply is what waits for the fence.
    const Operand done = thread.temporary(Type::ud);
    thread.send({.kind = MessageKind::fence, .reply = true}, done, header_dword(0));
    thread.mov({}, done);
  }
  if (instr.op != Op::barrier) return;
  constexpr uint32_t barrier_id_bits = 0x8F000000;
  thread.send({.kind = MessageKind::barrier}, {}, thread.compute(Opcode::and_, header_dword(2), word(barrier_id_bits)));
  s.out.unmasked(1).emit(Opcode::wait, {});
}

}  // namespace lockstep::eu
