// Sampler and typed messages. A handle that is not constant goes into the descriptor at run time, and if lanes may
// differ in it, a loop serves them one value at a time.
#include "compiler/eu/select/selector.h"
#include "compiler/ir/graphics.h"
#include "support/result.h"

namespace lockstep::eu {
namespace {

using ir::ImageOperands;
using ir::Op;
using enum MessageKind;

constexpr unsigned absent = ImageOperands::absent;
constexpr size_t most_simd16_blocks = 5;
constexpr unsigned descriptor_handle_bits = 12;

MessageKind kind_for(Op op, bool compares) {
  switch (op) {
    case Op::sample: return compares ? sample_compare : sample;
    case Op::sample_bias: return compares ? sample_bias_compare : sample_bias;
    case Op::sample_lod: return compares ? sample_lod_compare : sample_lod;
    case Op::sample_grad: return compares ? sample_grad_compare : sample_grad;
    case Op::gather: return compares ? gather_compare : gather;
    case Op::fetch: return sampler_load;
    case Op::image_load: return typed_read;
    case Op::image_store: return typed_write;
    case Op::image_atomic: return typed_atomic;
    default: return sampler_size;
  }
}

class ImageAccess {
 public:
  ImageAccess(Selector& s, ir::Value id) : s_(s), id_(id), instr_(s.fn[id]), at_(instr_.op, instr_.num_srcs) {
    const bool is_typed = instr_.op >= Op::image_load;
    const unsigned results = instr_.op == Op::image_levels ? 4 : instr_.type.components;
    message_ = {
        .kind = kind_for(instr_.op, at_.reference != absent),
        .simd = static_cast<uint8_t>(is_typed || instr_.op == Op::sample_grad ? 8 : std::min(s.program.simd(), 16U)),
        .components = static_cast<uint8_t>(low_mask(instr_.op == Op::image_store ? 4 : results)),
        .header = !is_typed && (instr_.imm != 0 || instr_.mode != 0 || has_far_sampler())};
    if (instr_.op == Op::image_atomic) {
      message_.atomic = atomic_op(instr_);
      message_.reply = true;
    }
    list_parameters();
    if (blocks_.size() > most_simd16_blocks) message_.simd = 8;
    message_.count = static_cast<uint8_t>(blocks_.size());
    for (unsigned i = at_.data; i < at_.count; ++i) add(i);
  }

  void select() {
    for (unsigned first = 0; first < s_.program.simd(); first += message_.simd) {
      payloads_.push_back(payload_for(s_.out.group(message_.simd, first)));
    }
    const Operand handles = combined_handles();
    if (stride_of(handles) == 0) return exchange(handles);
    if (s_.plants.planted(Bug::texture_index_uniform)) return exchange(in_first_lane(s_, handles));
    s_.restore_rounding();
    const Label top = s_.program.new_label(), others = s_.program.new_label(), done = s_.program.new_label();
    s_.out.control(Opcode::nop, top);
    const Operand chosen = in_first_lane(s_, handles);
    s_.out.test(Condition::eq, handles, chosen);
    predicated(s_.out.control(Opcode::if_, Label::none, others));
    exchange(chosen);
    s_.out.control(Opcode::break_, Label::none, done);
    s_.out.control(Opcode::endif, others);
    s_.out.control(Opcode::while_, Label::none, top);
    s_.out.control(Opcode::nop, done);
  }

 private:
  unsigned components(unsigned i) const { return i == absent ? 0 : s_.fn.type(s_.fn.operand(id_, i)).components; }
  void add(unsigned i, unsigned c) { blocks_.push_back(c < components(i) ? as_unsigned(s_.read(id_, i, c)) : word(0)); }

  void add(unsigned i) {
    for (unsigned c = 0; c < components(i); ++c) add(i, c);
  }

  // Whether the descriptor's four bits may not reach the sampler.
  bool has_far_sampler() const {
    if (at_.sampler == absent) return false;
    const ir::Instr& sampler = s_.fn[s_.fn.operand(id_, at_.sampler)];
    return sampler.op == Op::constant ? sampler.imm >= max_samplers : s_.module.resources.size() > max_samplers;
  }

  void list_parameters() {
    if (message_.kind == sampler_size) return add(at_.level, 0);
    if (message_.kind == sampler_load) {
      add(at_.coordinate, 0);
      add(at_.coordinate, 1);
      add(at_.level, 0);
      if (components(at_.coordinate) == 3) add(at_.coordinate, 2);
      return;
    }
    add(at_.reference);
    add(at_.level);
    for (unsigned axis = 0; axis < components(at_.coordinate); ++axis) {
      add(at_.coordinate, axis);
      if (axis >= components(at_.gradient)) continue;
      add(at_.gradient, axis);
      add(at_.gradient + 1, axis);
    }
  }

  Operand payload_for(const Emitter& lanes) const {
    const unsigned header = message_.header ? 8 : 0;
    const Operand payload =
        lanes.storage(Type::ud, 4 * (header + static_cast<unsigned>(blocks_.size()) * lanes.width()));
    if (message_.header) {
      const ir::TexelOffsets offsets = ir::unpack_offsets(instr_.imm);
      const uint64_t controls = ir::pack_offsets({offsets[2], offsets[1], offsets[0]}) | uint64_t{instr_.mode}
                                                                                             << gather_component_bit;
      lanes.unmasked(8).mov(payload, with_stride(header_dword(0), 1));
      lanes.unmasked(1).mov(from_channel(payload, 2), word(static_cast<uint32_t>(controls)));
    }
    // A register is written either always under the mask or never.
    const Emitter writer = message_.header ? lanes.unmasked(lanes.width()) : lanes;
    for (unsigned i = 0; i < blocks_.size(); ++i) {
      writer.mov(from_channel(payload, header + i * lanes.width()), lanes.share_of(blocks_[i]));
    }
    return payload;
  }

  // The surface and the sampler, as the low bits of a descriptor have them, and above those the rest of the sampler.
  Operand combined_handles() const {
    const Operand image = s_.read(id_, 0), sampler = at_.sampler == absent ? word(0) : s_.read(id_, at_.sampler);
    if (is_immediate(image) && is_immediate(sampler))
      return word(static_cast<uint32_t>(image.bits % 256 | sampler.bits % 256 << 8));
    const Emitter out = stride_of(image) == 0 && stride_of(sampler) == 0 ? s_.out.unmasked(1) : s_.out;
    const Operand shifted = out.compute(Opcode::shl, out.converted(Type::ud, sampler), word(8));
    return out.compute(Opcode::and_, out.compute(Opcode::or_, shifted, image),
                       word(has_far_sampler() ? 0xFFFF : 0xFFF));
  }

  // Moves the headers' addresses on to the sampler's group of 16, and gives what is left for the descriptor.
  Operand reach_far_sampler(const Operand& handles) const {
    const Emitter scalar = s_.out.unmasked(1);
    const Operand all = scalar.converted(Type::ud, handles);
    const Operand group = scalar.compute(Opcode::shr, all, word(descriptor_handle_bits));
    const Operand offset = scalar.compute(Opcode::mul, group, word(max_samplers * sampler_state_bytes));
    const Operand address = scalar.compute(Opcode::add, header_dword(sampler_address_dword), offset);
    for (const Operand& payload : payloads_) scalar.mov(from_channel(payload, sampler_address_dword), address);
    return scalar.compute(Opcode::and_, all, word((1U << descriptor_handle_bits) - 1));
  }

  void exchange(const Operand& chosen) const {
    const Operand handles = has_far_sampler() ? reach_far_sampler(chosen) : chosen;
    for (unsigned part = 0; part < payloads_.size(); ++part) {
      const Emitter lanes = s_.out.group(message_.simd, part * message_.simd);
      Message message = message_;
      message.upper_half = message.kind >= typed_read && part % 2 != 0;
      const unsigned length = layout(message).reply;
      const Operand reply = length == 0 ? Operand() : lanes.storage(Type::ud, length * register_bytes);
      const uint32_t fixed = pack(message, Opcode::send).message;
      const Operand descriptor =
          is_immediate(handles) ? Operand() : lanes.unmasked(1).compute(Opcode::or_, handles, word(fixed));
      Inst& send = lanes.send(message, reply, payloads_[part]);
      send.descriptor_in_a0 = !is_immediate(handles);
      send.src[2] = descriptor;
      if (is_immediate(handles)) send.descriptor.message |= static_cast<uint32_t>(handles.bits);
      for (unsigned c = 0; c < instr_.type.components; ++c) {
        const unsigned block = instr_.op == Op::image_levels ? 3 : c;
        lanes.copy(lanes.share_of(s_.result(id_, c)), from_channel(reply, block * message.simd));
      }
    }
  }

  Selector& s_;
  ir::Value id_;
  const ir::Instr& instr_;
  ImageOperands at_;
  Message message_;
  std::vector<Operand> blocks_, payloads_;
};

}  // namespace

void select_image(Selector& s, ir::Value id) { ImageAccess(s, id).select(); }

}  // namespace lockstep::eu
