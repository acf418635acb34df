// Subgroup operations. Inactive lanes, and those missing from a partial thread, hold garbage; whatever reads across
// lanes without the mask first learns from a masked comparison which ones count.
#include <algorithm>

#include "compiler/eu/select/selector.h"
#include "compiler/ir/evaluate.h"

namespace lockstep::eu {
namespace {

using ir::Op;

// Leaves a bit in the flag for each active lane where `value condition 0` holds.
void flag_lanes(Selector& s, Condition condition, const Operand& value) {
  s.out.unmasked(1).mov(flag_register(branch_flag), word(0));
  s.out.test(condition, value, constant_like(value, 0));
}

void flag_active_lanes(Selector& s) { flag_lanes(s, Condition::ge, header_dword(0)); }

Operand flagged_lanes(Selector& s) { return s.out.unmasked(1).converted(Type::ud, flag_register(branch_flag)); }

Operand lanes_where(Selector& s, Condition condition, const Operand& boolean) {
  flag_lanes(s, condition, as_signed(boolean));
  return flagged_lanes(s);
}

Operand first_active_lane(Selector& s) {
  flag_active_lanes(s);
  return s.out.unmasked(1).compute(Opcode::fbl, flagged_lanes(s));
}

void shuffle(Selector& s, ir::Value id, const Operand& lane) {
  const Operand dst = as_unsigned(s.result(id)), value = as_unsigned(s.read(id, 0));
  const unsigned simd = s.program.simd();
  if (stride_of(value) == 0) {
    s.out.copy(dst, value);
    return;
  }
  const Operand in_range = s.out.compute(Opcode::and_, part_of(lane, Type::uw, 0), immediate(Type::uw, simd - 1));
  const Operand offsets = s.out.compute(Opcode::shl, in_range, immediate(Type::uw, 2));
  Operand table = value;
  table.address = 0;
  table.bits = uint64_t{4} * simd;
  const unsigned width = std::min(simd, 16U);  // a0 holds 16 addresses.
  for (unsigned first = 0; first < simd; first += width) {
    const Emitter lanes = s.out.group(width, first);
    lanes.emit(Opcode::mov, lanes.share_of(dst), table, lanes.share_of(offsets));
  }
}

// Reductions and scans, on a copy of the value that has a neutral element in each inactive lane.
class Scan {
 public:
  Scan(Selector& s, ir::Value id) : s_(s), id_(id), combine_(s.fn[id].combine), simd_(s.program.simd()) {
    Operand value = s.read(id, 0);
    if (combine_ == Op::imin || combine_ == Op::imax) value = as_signed(value);
    value = flushed(s, s.out, value);
    // An exclusive scan reads one lane lower, so it keeps a register in front for the first lane to read.
    const unsigned margin = s.fn.op(id) == Op::exclusive_scan ? register_bytes : 0;
    lanes_ = s.out.storage(value.type, margin + simd_ * size_of(value));
    lanes_.offset = static_cast<int32_t>(margin);
    flag_active_lanes(s);
    s.out.unmasked(simd_).select(lanes_, value, constant_like(value, neutral_element()));
    if (is_float(value.type)) s.round_for(bits_of(value));
  }

  void reduce() {
    const uint64_t requested = s_.fn[id_].imm;
    const unsigned cluster = requested == 0 || requested > simd_ ? simd_ : static_cast<unsigned>(requested);
    accumulate(cluster);
    if (cluster == simd_) return finish(channel_of(lanes_, simd_ - 1));
    const Operand totals = s_.out.unmasked(simd_).temporary(lanes_.type);
    for (unsigned first = 0; first < simd_; first += cluster) {
      s_.out.unmasked(cluster).copy(from_channel(totals, first), channel_of(lanes_, first + cluster - 1));
    }
    finish(totals);
  }

  void inclusive() {
    accumulate(simd_);
    finish(lanes_);
  }

  void exclusive() {
    accumulate(simd_);
    Operand lower = lanes_;
    lower.offset -= static_cast<int32_t>(size_of(lanes_));
    s_.out.unmasked(1).copy(lower, identity());
    finish(lower);
    if (neutral_element() == identity().bits) return;
    const Operand first = first_active_lane(s_);
    s_.out.test(Condition::eq, first, s_.lane_numbers());
    predicated(s_.out.copy(s_.result(id_), identity()));
  }

 private:
  Operand identity() const { return immediate(lanes_.type, ir::identity_of(combine_, bits_of(lanes_))); }

  // The identities of the float operations would turn -0 into 0, and a NaN that is alone into an infinity.
  uint64_t neutral_element() const {
    const unsigned bits = bits_of(lanes_);
    if (combine_ == Op::fmin || combine_ == Op::fmax) return low_mask(bits - 1);
    if (combine_ == Op::fadd && s_.module.controls(bits).rounding != ir::Rounding::down) return sign_bit(bits);
    return identity().bits;
  }

  void finish(const Operand& from) const { s_.out.copy(s_.result(id_), from); }

  // Sklansky's scan within each cluster: the upper half of ever larger blocks takes in the last lane of the lower.
  void accumulate(unsigned cluster) const {
    for (unsigned half = 1; half < cluster; half *= 2) {
      const unsigned block = 2 * half;
      if (block <= 4) {
        const Operand totals = with_stride(from_channel(lanes_, half - 1), block);
        for (unsigned lane = half; lane < block; ++lane) {
          take_in(s_.out.unmasked(simd_ / block), with_stride(from_channel(lanes_, lane), block), totals);
        }
        continue;
      }
      for (unsigned first = half; first < simd_; first += block) {
        take_in(s_.out.unmasked(half), from_channel(lanes_, first), channel_of(lanes_, first - 1));
      }
    }
  }

  void take_in(const Emitter& out, const Operand& sum, const Operand& earlier) const {
    switch (combine_) {
      case Op::iadd:
      case Op::fadd: out.emit(Opcode::add, sum, earlier, sum); break;
      case Op::imul:
        if (size_of(sum) == 8) return multiply_qwords(out, sum, earlier);
        [[fallthrough]];
      case Op::fmul: out.emit(Opcode::mul, sum, earlier, sum); break;
      case Op::iand: out.emit(Opcode::and_, sum, earlier, sum); break;
      case Op::ior: out.emit(Opcode::or_, sum, earlier, sum); break;
      case Op::ixor: out.emit(Opcode::xor_, sum, earlier, sum); break;
      case Op::imin:
      case Op::umin:
      case Op::fmin: out.choose(Condition::lt, sum, earlier, sum); break;
      case Op::imax:
      case Op::umax:
      case Op::fmax: out.choose(Condition::ge, sum, earlier, sum); break;
      default: s_.refuse(id_);
    }
  }

  void multiply_qwords(const Emitter& out, const Operand& a, const Operand& b) const {
    const auto half = [](const Operand& whole, unsigned index) { return part_of(whole, Type::ud, index); };
    const Operand product = out.temporary(Type::uq);
    out.emit(Opcode::mul, product, half(a, 0), half(b, 0));
    if (s_.plants.planted(Bug::product_overwrites_factor)) out.copy(a, product);
    for (unsigned i = 0; i < 2; ++i) {
      const Operand cross = out.compute(Opcode::mul, half(a, i), half(b, 1 - i));
      out.emit(Opcode::add, half(product, 1), half(product, 1), cross);
    }
    out.copy(a, product);
  }

  Selector& s_;
  ir::Value id_;
  Op combine_;
  unsigned simd_;
  Operand lanes_;
};

Operand voters(Selector& s, Condition condition, ir::Value vote) {
  const Operand lanes = lanes_where(s, condition, s.read(vote, 0));
  if (s.program.simd() < 32 || !s.plants.planted(Bug::vote_16_lanes)) return lanes;
  return s.out.unmasked(1).compute(Opcode::and_, lanes, word(0xFFFF));
}

bool select_vote(Selector& s, ir::Value id) {
  switch (s.fn.op(id)) {
    case Op::elect: {
      const Operand first = first_active_lane(s);
      s.out.compare(Condition::eq, s.result(id), first, s.lane_numbers());
      break;
    }
    case Op::vote_all: s.out.compare(Condition::eq, s.result(id), voters(s, Condition::eq, id), word(0)); break;
    case Op::vote_any: s.out.compare(Condition::ne, s.result(id), voters(s, Condition::ne, id), word(0)); break;
    case Op::ballot: {
      s.define(id, 0, lanes_where(s, Condition::ne, s.read(id, 0)));
      for (unsigned c = 1; c < 4; ++c) s.define(id, c, word(0));
      break;
    }
    default: return false;
  }
  return true;
}

}  // namespace

Operand active_lanes(Selector& s) {
  flag_active_lanes(s);
  return flagged_lanes(s);
}

Operand in_first_lane(Selector& s, const Operand& dwords) {
  const Emitter scalar = s.out.unmasked(1);
  const Operand offset =
      scalar.compute(Opcode::shl, part_of(first_active_lane(s), Type::uw, 0), immediate(Type::uw, 2));
  const Operand value = scalar.temporary(dwords.type);
  Operand table = dwords;
  table.address = 0;
  table.bits = uint64_t{4} * s.program.simd();
  scalar.emit(Opcode::mov, value, table, offset);
  return value;
}

void select_subgroup(Selector& s, ir::Value id) {
  if (select_vote(s, id)) return;
  const ir::Instr& instr = s.fn[id];
  const bool moves = instr.op == Op::shuffle || instr.op == Op::broadcast_first;
  if (instr.type.components != 1 || instr.type.bits < 32 || (moves && instr.type.bits != 32)) s.refuse(id);
  switch (instr.op) {
    case Op::shuffle: return shuffle(s, id, s.read(id, 1));
    case Op::broadcast_first: return shuffle(s, id, first_active_lane(s));
    case Op::reduce: return Scan(s, id).reduce();
    case Op::inclusive_scan: return Scan(s, id).inclusive();
    case Op::exclusive_scan: return Scan(s, id).exclusive();
    default: s.refuse(id);
  }
}

}  // namespace lockstep::eu
