// The general path for ALU instructions, which takes whatever vector_plan.cpp does not.
//
// Public sources leave open how an instruction of two registers runs. In our allocated code it runs as two halves, so
// the second half reads what the first wrote, as Mesa says it may. Outside code reads all its sources first, which
// Intel's compiler relies on. A comment below gives one more guess, on vector immediates.
#include "interpreter/eu/alu.h"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/eu/thread.h"

namespace lockstep::simulator {
namespace {

using eu::File;
using eu::Operand;
using eu::Type;

uint64_t immediate_element(const Operand& operand, unsigned channel) {
  const uint64_t nibble = operand.bits >> 4 * (channel % 8) & 0xF;
  if (operand.type == Type::uv) return nibble;
  if (operand.type == Type::v) return sign_extend(nibble, 4) & 0xFFFF;
  if (operand.type != Type::vf) return operand.bits;
  const uint64_t byte = operand.bits >> 8 * (channel % 4) & 0xFF, magnitude = byte & 0x7F;
  constexpr uint64_t rebias = (127 - 3) << 4;
  const uint64_t sign = (byte >> 7) << 31;
  return magnitude == 0 ? sign : sign | (magnitude + rebias) << 19;
}

// Elements of the operands of one instruction.
class Operands {
 public:
  Operands(Thread& thread, uint32_t site) : thread_(thread), site_(site) {}

  void read(const Operand& operand, uint32_t channels, ChannelBits& values) const {
    const unsigned size = size_of(operand.type);
    const uint64_t mask = low_mask(8 * size);
    if (operand.file == File::immediate) {
      for (const unsigned i : SetBits{channels}) values[i] = immediate_element(operand, i * nibble_step());
    } else if (operand.file == File::accumulator) {
      for (const unsigned i : SetBits{channels}) values[i] = accumulator(operand, operand.region.element(i)) & mask;
    } else if (!operand.is_indirect()) {
      const uint32_t base = thread_.offset_of(operand);
      const eu::Region region = operand.region;
      for (const unsigned i : SetBits{channels})
        values[i] = thread_.get<uint64_t>(base + region.element(i) * size) & mask;
    } else {
      // Mesa shuffles by whatever index a channel has, and discards the result if that was out of range.
      const bool may_stray = thread_.executable.level == eu::Level::outside;
      const bool per_row = operand.region.vertical == eu::Region::address_per_row;
      for (const unsigned i : SetBits{channels}) {
        const unsigned row = per_row ? i >> std::countr_zero(operand.region.width) : 0;
        const unsigned element = operand.region.element(i - row * operand.region.width);
        values[i] = thread_.get<uint64_t>(indirect(operand, row, element, may_stray)) & mask;
      }
    }
  }

  void write(const Operand& dst, uint32_t channels, const ChannelBits& values) const {
    if (dst.file == File::null) return;
    if (dst.file == File::accumulator) {
      for (const unsigned i : SetBits{channels}) accumulator(dst, i * dst.region.horizontal) = values[i];
      return;
    }
    switch (size_of(dst.type)) {
      case 1: return write_as<uint8_t>(dst, channels, values);
      case 2: return write_as<uint16_t>(dst, channels, values);
      case 4: return write_as<uint32_t>(dst, channels, values);
      default: return write_as<uint64_t>(dst, channels, values);
    }
  }

 private:
  // Hardware spreads a vector of nibbles over words, and each channel takes the word at its own place in the
  // destination. Intel's compiler counts on it: for four dwords it writes 0x0C080400:uv, meaning 0, 4, 8 and 12.
  unsigned nibble_step() const {
    const eu::Inst& inst = thread_.executable.code[site_];
    if (thread_.executable.level != eu::Level::outside || is_float(inst.src[0].type)) return 1;
    return std::max(1U, inst.dst.region.horizontal * size_of(inst.dst.type) / 2);
  }

  template <class T>
  void write_as(const Operand& dst, uint32_t channels, const ChannelBits& values) const {
    const uint32_t base = thread_.offset_of(dst), stride = dst.region.horizontal;
    for (const unsigned i : SetBits{channels}) {
      const uint32_t at =
          dst.is_indirect() ? indirect(dst, 0, i * stride, false) : base + i * stride * uint32_t{sizeof(T)};
      thread_.set(at, static_cast<T>(values[i]));
    }
  }

  uint64_t& accumulator(const Operand& operand, unsigned element) const {
    const unsigned size = size_of(operand.type);
    return thread_.accumulator[32 * operand.number + accumulator_entry(thread_.device().register_bytes, size,
                                                                       operand.offset / size + element)];
  }

  uint32_t indirect(const Operand& operand, unsigned row, unsigned element, bool may_stray) const {
    const int64_t size = size_of(operand.type);
    const int64_t at = thread_.get<uint16_t>(Storage::address + 2 * (operand.address + row)) +
                       operand.byte(thread_.device().register_bytes) + element * size;
    if (may_stray) return Storage::grf + static_cast<uint32_t>(at & (thread_.executable.grf_bytes - size));
    if (at < 0 || at + size > thread_.executable.grf_bytes || (at & (size - 1)) != 0) {
      thread_.stop(Status::undefined, site_, fmt::format("indirect address {} is misaligned or outside the GRF", at));
    }
    return Storage::grf + static_cast<uint32_t>(at);
  }

  Thread& thread_;
  uint32_t site_;
};

void read_swizzled(const Operands& operands, const eu::Inst& inst, uint32_t channels, ChannelBits& values) {
  ChannelBits straight;
  operands.read(inst.src[0], static_cast<uint32_t>(low_mask(inst.exec_size)), straight);
  for (const unsigned i : SetBits{channels}) {
    const unsigned group_start = i / 4 * 4;
    const unsigned chosen = (inst.swizzle >> (2 * (i % 4))) & 3;
    values[i] = straight[group_start + chosen];
  }
}

void run_channels(Thread& thread, const Step& step, Operation& operation, uint32_t channels) {
  const eu::Inst& inst = operation.inst;
  const Operands operands(thread, step.site);
  for (unsigned i = 0; i < source_count(inst); ++i) operands.read(inst.src[i], channels, operation.sources[i]);
  if (inst.swizzle != eu::identity_swizzle) read_swizzled(operands, inst, channels, operation.sources[0]);
  operation.enabled = channels;
  operation.flags = 0;
  if (is_float(inst.src[0].type)) {
    compute_floats(operation);
  } else {
    operation.widens_first = thread.dispatch.widens_first;
    compute_integers(operation);
  }
  operands.write(inst.dst, channels, operation.results);
  if (writes_flag(inst)) thread.write_flag(step.channels, channels, operation.flags);
}

}  // namespace

uint32_t written_channels(const Thread& thread, const Step& step) {
  const eu::Inst& inst = thread.executable.code[step.site];
  const uint32_t unmasked = thread.unmasked(step.channels);
  if (inst.op == eu::Opcode::sel) return unmasked;
  const uint32_t enabled = unmasked & thread.any_predicate(step);
  return inst.op == eu::Opcode::smov ? enabled & static_cast<uint32_t>(inst.src[1].bits) : enabled;
}

ChannelBits read_destination(Thread& thread, uint32_t site, uint32_t channels) {
  Operand dst = thread.executable.code[site].dst;
  dst.region = eu::strided(dst.region.horizontal);
  ChannelBits values{};
  Operands(thread, site).read(dst, channels, values);
  return values;
}

const Step* run_alu(Thread& thread, const Step* step) {
  const eu::Inst& inst = thread.executable.code[step->site];
  const uint32_t predicate = thread.any_predicate(*step);
  const uint32_t enabled = written_channels(thread, *step);
  thread.set(Storage::channel_enable, thread.active >> inst.first_channel);

  Operation operation(inst, predicate, thread.get<uint32_t>(Storage::control), thread.accumulator.data());
  operation.register_bytes = thread.device().register_bytes;
  operation.model = thread.dispatch.model;
  const uint32_t first_part = step->channels.all >> (thread.executable.runs_in_halves(inst) ? inst.exec_size / 2 : 0);
  for (const uint32_t part : {enabled & first_part, enabled & ~first_part}) {
    if (part != 0) run_channels(thread, *step, operation, part);
  }
  if (inst.dst.file == File::control && thread.get<uint32_t>(Storage::control) % 2 != 0) {
    thread.stop(Status::unsupported, step->site, "the alternative floating-point mode");
  }
  return thread.executable.entry(step->site + 1);
}

}  // namespace lockstep::simulator
