#include "interpreter/eu/footprints.h"

#include <algorithm>

#include "compiler/eu/isa/xe/fields.h"
#include "compiler/eu/isa/xe/pipes.h"
#include "interpreter/eu/alu.h"
#include "interpreter/eu/messages.h"
#include "interpreter/eu/thread.h"

namespace lockstep::simulator {
namespace {

using eu::File;
using eu::Operand;

constexpr unsigned pattern_bits = 128;

// Whether all 16 channels of a half of the thread that the instruction may work for are off. A read of the first active
// channel's value then has the address of channel -1, and nothing uses its result. Intel's compiler gives a scalar
// instruction the first channel whichever half it works for.
bool is_idle(const Thread& thread, const eu::Inst& inst) {
  if (inst.exec_size == 1 && thread.dispatch.simd == 32 && thread.active >> 16 == 0) return true;
  return inst.exec_size <= 16 && (thread.active >> inst.first_channel / 16 * 16 & 0xFFFF) == 0;
}

class Collector {
 public:
  Collector(const eu::Device& device, const eu::Inst& inst, std::vector<Footprint>& footprints)
      : device_(device), inst_(inst), footprints_(footprints) {}

  void add_fixed() {
    if (inst_.predicate != eu::Predicate::none) add_flag(false);
    if (is_send(inst_.op) && inst_.descriptor.unit() == eu::xe::code::gateway) {
      // It reads a header of eight dwords. Mesa keeps other values in the rest of a wider register.
      if (inst_.src[0].file == File::grf) add_range(File::grf, start_of(inst_.src[0]), 32, false);
      return;
    }
    if (is_send(inst_.op)) {
      add_registers(inst_.src[0], inst_.descriptor.first_length(), false);
      add_registers(inst_.src[1], inst_.descriptor.second_length(), false);
      return add_registers(inst_.dst, inst_.descriptor.reply_length(), true);
    }
    if (inst_.op == eu::Opcode::call) add_range(File::grf, start_of(inst_.dst), 8, true);
    if (inst_.op == eu::Opcode::ret) add_range(File::grf, start_of(inst_.src[0]), 8, false);
    if (!is_alu(inst_.op)) return;
    if (!compares_with_itself()) {
      for (const Operand& operand : sources_of(inst_)) add_operand(operand, false);
    }
    const unsigned accumulated = inst_.exec_size * size_of(inst_.dst.type);
    if (reads_accumulator_implicitly(inst_)) add_range(File::accumulator, 0, accumulated, false);
    if (reads_float_mode()) add_range(File::control, 0, 4, false);
    add_operand(as_source(inst_.dst), true);
    if (writes_flag(inst_)) add_flag(true);
    if (inst_.writes_accumulator) add_range(File::accumulator, 0, accumulated, true);
  }

  void add_moving(const Thread& thread, uint32_t channels) {
    if (inst_.src[0].file == File::scalar && is_send(inst_.op)) {
      for (unsigned i = 0; i < inst_.descriptor.first_length(); ++i) {
        const uint32_t number = thread.get<uint8_t>(thread.offset_of(inst_.src[0]) + i);
        add_range(File::grf, number * device_.register_bytes, device_.register_bytes, false);
      }
    }
    if (!is_alu(inst_.op)) return;
    for (const Operand& operand : sources_of(inst_)) add_indirect(thread, operand, channels, false);
    add_indirect(thread, as_source(inst_.dst), channels, true);
  }

 private:
  static Operand as_source(Operand dst) {
    dst.region = eu::strided(dst.region.horizontal);
    return dst;
  }

  // Intel's compiler gets the execution mask so, from any register.
  bool compares_with_itself() const {
    return inst_.op == eu::Opcode::cmp && inst_.src[0] == inst_.src[1] && !is_float(inst_.src[0].type);
  }

  // Neither compiler waits for a token before it changes the mode.
  bool reads_float_mode() const {
    const bool has_floats = is_float(inst_.dst.type) || is_float(inst_.src[0].type);
    return has_floats && !is_raw_move(inst_) && !eu::xe::takes_token(device_, inst_);
  }

  uint32_t start_of(const Operand& operand) const {
    return static_cast<uint32_t>(operand.byte(operand.file == File::flag ? 4 : device_.register_bytes));
  }

  Footprint& add_range(File file, uint32_t begin, uint32_t size, bool is_written) {
    return footprints_.emplace_back(Footprint{file, is_written, false, begin, begin + size});
  }

  void add_registers(const Operand& operand, unsigned count, bool is_written) {
    if (count == 0 || operand.file == File::null) return;
    add_range(operand.file, start_of(operand), operand.file == File::scalar ? count : count * device_.register_bytes,
              is_written);
  }

  void add_flag(bool is_written) {
    add_range(File::flag, 2 * inst_.flag + inst_.first_channel / 8, (inst_.exec_size + 7) / 8, is_written);
  }

  void add_region(const Operand& operand, uint32_t begin, bool is_written) {
    const unsigned size = size_of(operand.type), span = source_span(operand, inst_.exec_size);
    Footprint& footprint = add_range(operand.file, begin, span, is_written);
    const bool is_solid = span == size || (span == size * inst_.exec_size && operand.region.element(1) == 1);
    if (is_solid || span > pattern_bits) return;
    footprint.bytes = 0;
    for (unsigned i = 0; i < inst_.exec_size; ++i)
      footprint.bytes |= UnsignedWide{low_mask(size)} << operand.region.element(i) * size;
  }

  void add_operand(const Operand& operand, bool is_written) {
    if (operand.is_indirect()) {
      const bool per_row = operand.region.vertical == eu::Region::address_per_row;
      add_range(File::address, 2 * operand.address, per_row ? 2 * inst_.exec_size / operand.region.width : 2, false);
    } else if (operand.file != File::null && operand.file != File::immediate) {
      add_region(operand, start_of(operand), is_written);
    }
  }

  void add_indirect(const Thread& thread, const Operand& operand, uint32_t channels, bool is_written) {
    if (!operand.is_indirect() || (!is_written && is_idle(thread, inst_))) return;
    const auto address = [&](unsigned row) {
      return static_cast<uint16_t>(thread.get<uint16_t>(Storage::address + 2 * (operand.address + row)) +
                                   operand.offset);
    };
    if (operand.region.vertical != eu::Region::address_per_row) return add_region(operand, address(0), is_written);
    // Under NoMask, the channels that are not active have garbage for addresses.
    const uint32_t live = channels & thread.active >> inst_.first_channel;
    if (live == 0) return;
    uint16_t least = UINT16_MAX, most = 0;
    for (const unsigned i : SetBits{live}) {
      least = std::min(least, address(i / operand.region.width));
      most = std::max(most, address(i / operand.region.width));
    }
    // Whole registers, so that an instruction has few different footprints.
    const uint32_t begin = least / device_.register_bytes * device_.register_bytes;
    add_range(File::grf, begin, align_up(most + 1U, device_.register_bytes) - begin, is_written).is_scattered = true;
  }

  const eu::Device& device_;
  const eu::Inst& inst_;
  std::vector<Footprint>& footprints_;
};

}  // namespace

bool Footprint::overlaps(const Footprint& other) const {
  if (file != other.file || begin >= other.end || other.begin >= end) return false;
  if (is_scattered || other.is_scattered) {
    const Footprint &scattered = is_scattered ? *this : other, &whole = is_scattered ? other : *this;
    return whole.begin <= scattered.begin && scattered.end <= whole.end && whole.bytes == Footprint().bytes;
  }
  const uint32_t first = std::max(begin, other.begin), common = std::min(end, other.end) - first;
  const auto from_first = [first](const Footprint& one) {
    return one.end - one.begin > pattern_bits ? one.bytes : one.bytes >> (first - one.begin);
  };
  const UnsignedWide both = from_first(*this) & from_first(other);
  return (common >= pattern_bits ? both : both & ((UnsignedWide{1} << common) - 1)) != 0;
}

bool has_moving_footprint(const eu::Inst& inst) {
  if (is_send(inst.op)) return has_late_descriptor(inst) || inst.src[0].file == File::scalar;
  return is_alu(inst.op) && (inst.dst.is_indirect() || std::ranges::any_of(sources_of(inst), &Operand::is_indirect));
}

std::optional<uint32_t> footprint_key(const Thread& thread, const Step& step) {
  const eu::Inst& inst = thread.executable.code[step.site];
  const Operand& from = inst.src[0];
  if (inst.op != eu::Opcode::mov || inst.dst.is_indirect() || from.region.vertical == eu::Region::address_per_row)
    return std::nullopt;
  if (is_idle(thread, inst) || written_channels(thread, step) == 0) return UINT32_MAX;
  return thread.get<uint16_t>(Storage::address + 2 * from.address);
}

void add_footprints(const eu::Device& device, const eu::Inst& inst, std::vector<Footprint>& footprints) {
  Collector(device, inst, footprints).add_fixed();
}

// With no channel enabled, a0 may hold anything.
void add_footprints(const Thread& thread, const Step& step, std::vector<Footprint>& footprints) {
  const uint32_t channels = written_channels(thread, step);
  const eu::Inst& given = thread.executable.code[step.site];
  const eu::Inst inst = channels != 0 ? with_descriptor(thread, given) : given;
  Collector collector(thread.device(), inst, footprints);
  collector.add_fixed();
  if (channels != 0) collector.add_moving(thread, channels);
}

}  // namespace lockstep::simulator
