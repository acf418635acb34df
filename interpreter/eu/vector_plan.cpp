// A plan is: gather the sources that are not lanes already; operate; saturate; store; test the result for the flag.
// Nothing but temporaries changes before the operation, so a float step can still hand over to the general path.
#include "interpreter/eu/vector_plan.h"

#include <algorithm>
#include <utility>

#include "interpreter/eu/conditions.h"
#include "interpreter/eu/thread.h"
#include "interpreter/eu/vector_steps.h"

namespace lockstep::simulator {
namespace {

using eu::Condition;
using eu::File;
using eu::Opcode;
using eu::Operand;
using eu::Type;

constexpr unsigned max_stride_bytes = 32, irregular = ~0U;

Type integer_lane(unsigned size, bool has_sign) {
  if (size == 8) return has_sign ? Type::q : Type::uq;
  return has_sign ? Type::d : Type::ud;
}

Type unsigned_type(unsigned size) { return size == 1 ? Type::ub : size == 2 ? Type::uw : integer_lane(size, false); }

bool is_in_storage(const Operand& operand) {
  return !operand.is_indirect() && (operand.file <= File::address || operand.file == File::flag);
}

// In elements.
unsigned stride_of(eu::Region region, unsigned channels) {
  if (channels == 1) return 0;
  if (region.width == 1) return region.vertical;
  const bool linear = region.width >= channels || region.vertical == region.width * region.horizontal;
  return linear ? region.horizontal : irregular;
}

bool counts_bits(Opcode op) { return op == Opcode::lzd || op == Opcode::cbit || op == Opcode::fbl; }

// Whether no bit of a result depends on a higher bit of a source.
bool carries_only_upward(Opcode op) {
  return op == Opcode::add || op == Opcode::add3 || op == Opcode::mul || op == Opcode::mad || is_logic(op);
}

const Step* refresh_channel_enable(Thread& thread, const Step* step) {
  thread.set(Storage::channel_enable, thread.active >> step->channels.first);
  return step + 1;
}

class Planner {
 public:
  Planner(Executable& executable, uint32_t site)
      : executable_(executable),
        inst_(executable.code[site]),
        site_(site),
        channels_(inst_),
        source_count_(source_count(inst_)),
        dst_size_(size_of(inst_.dst.type)) {}

  bool plan() {
    if (inst_.op == Opcode::math || inst_.writes_accumulator || inst_.predicate > eu::Predicate::normal ||
        !is_in_storage(inst_.dst))
      return false;
    if (inst_.swizzle != eu::identity_swizzle) return false;
    if (inst_.dst.file == File::flag && writes_flag(inst_)) return false;
    const unsigned dst_stride = channels_.count == 1 ? dst_size_ : inst_.dst.region.horizontal * dst_size_;
    if (dst_stride > max_stride_bytes) return false;
    dst_ = {executable_.storage_offset(inst_.dst), static_cast<uint8_t>(dst_stride)};

    copies_bits_ = copies_bits();
    const bool real = !copies_bits_ && is_float((inst_.op == Opcode::mov ? inst_.dst : inst_.src[0]).type);
    if (!(real ? choose_float_lane() : choose_integer_lane())) return false;
    lane_size_ = static_cast<uint8_t>(size_of(lane_));
    for (unsigned i = 0; i < source_count_; ++i) {
      if (!prepare_source(i)) return false;
    }
    return inst_.op == Opcode::cmp ? plan_comparison() : plan_operation();
  }

 private:
  std::span<const Operand> sources() const { return {inst_.src.data(), source_count_}; }
  Slot temporary(unsigned index) const { return {Storage::temporaries + index * Storage::slot_bytes, lane_size_}; }
  Slot result_slot() const { return temporary(3); }
  Channels every_channel() const { return Channels(channels_.count); }
  bool writes_lanes() const { return dst_size_ == lane_size_ && dst_.stride == lane_size_; }

  Slot constant(uint64_t bits) {
    executable_.immediates.push_back(bits);
    return {executable_.immediates_offset() + static_cast<uint32_t>(8 * (executable_.immediates.size() - 1))};
  }

  [[gnu::noinline]] bool emit(Handler handler, const Channels& channels, Slot dst, const std::array<Slot, 3>& from) {
    Step& step = executable_.steps.emplace_back();
    step.run = handler;
    step.site = site_;
    step.index = index_;
    step.channels = channels;
    step.dst = dst;
    step.src = from;
    return handler != nullptr;
  }

  // Whether it only moves or selects floats unchanged. They can then be handled as integers, whatever cr0 says.
  bool copies_bits() const {
    if ((inst_.op != Opcode::mov && inst_.op != Opcode::sel) || !is_float(inst_.dst.type)) return false;
    const auto is_plain = [&](const Operand& o) { return o.type == inst_.dst.type && !o.has_modifier(); };
    return inst_.condition == Condition::none && !inst_.saturate && std::ranges::all_of(sources(), is_plain);
  }

  bool choose_float_lane() {
    const Type from = inst_.src[0].type, to = inst_.dst.type;
    if (to == Type::hf && writes_flag(inst_) && inst_.op != Opcode::cmp) return false;
    if (inst_.op == Opcode::mov) {
      lane_ = to == Type::hf ? Type::f : to;
      // Through f, a df would round twice, and an hf NaN would lose its payload.
      if (to == Type::hf) return from == Type::f;
      return from == to || !inst_.src[0].has_modifier();
    }
    if (!std::ranges::all_of(sources(), [&](const Operand& o) { return o.type == from; })) return false;
    lane_ = from == Type::hf ? Type::f : from;
    if (inst_.op != Opcode::sel) index_ = keep_denormals_bit(from);
    if (inst_.op == Opcode::cmp) return dst_size_ <= size_of(lane_);
    // Rounding to f and then to hf is harmless for a sum or a product, but not for both at once.
    return to == from && (from != Type::hf || inst_.op == Opcode::add || inst_.op == Opcode::mul);
  }

  bool choose_integer_lane() {
    if (inst_.saturate || (is_float(inst_.dst.type) && !copies_bits_)) return false;
    if (inst_.op == Opcode::mov) {
      const bool clamps = is_float(inst_.src[0].type) && !copies_bits_;
      lane_ = integer_lane(dst_size_, is_signed(inst_.dst.type));
      return !clamps || (dst_size_ >= 4 && !inst_.src[0].has_modifier());
    }
    const unsigned size = std::max({dst_size_, execution_type_size(inst_), 4U});
    lane_ = integer_lane(size, is_signed(inst_.src[0].type));
    if (inst_.op == Opcode::bfn) index_ = inst_.truth_table;
    if (is_shift(inst_.op)) return size == 4 || dst_size_ == 8 || size_of(inst_.src[0].type) == 8;
    if (!orders_sources()) return true;
    // -1:d is less than 1:ud, which no 32-bit lane can tell.
    for (const bool has_sign : {true, false}) {
      lane_ = integer_lane(size, has_sign);
      if (fits_lane(inst_.src[0]) && fits_lane(inst_.src[1])) return true;
    }
    return false;
  }

  bool orders_sources() const {
    return inst_.op == Opcode::cmp || (inst_.op == Opcode::sel && inst_.condition != Condition::none);
  }

  bool fits_lane(const Operand& operand) const {
    const unsigned size = size_of(operand.type);
    if (operand.file == File::immediate && operand.bits < sign_bit(8 * size)) return true;
    return is_signed(operand.type) ? is_signed(lane_) : !is_signed(lane_) || size < size_of(lane_);
  }

  // An integer modifier wraps at the source's width, but a step applies it at the lane's width. The two results agree
  // only in the bits below both widths.
  bool choose_modifier(const Operand& operand, Modifier& modifier) const {
    if (is_float(lane_)) {
      modifier = Modifier::negate_float;
      if (operand.abs) modifier = operand.negate ? Modifier::negate_abs_float : Modifier::abs_float;
      return true;
    }
    if (counts_bits(inst_.op)) return false;
    if (operand.abs) {
      return inst_.op == Opcode::mov && !operand.negate && is_signed(operand.type) &&
             size_of(operand.type) == dst_size_;
    }
    modifier = is_logic(inst_.op) ? Modifier::complement : Modifier::negate_integer;
    return is_logic(inst_.op) || (!is_shift(inst_.op) && !orders_sources() && size_of(operand.type) >= dst_size_);
  }

  // Whether one channel's result may land on another's source.
  bool is_clobbered(Slot slot, unsigned size) const {
    const unsigned last = channels_.count - 1U;
    if (last == 0 || slot.offset >= dst_.offset + last * dst_.stride + dst_size_ ||
        dst_.offset >= slot.offset + last * slot.stride + size) {
      return false;
    }
    const uint32_t extent = std::max(slot.offset + size, dst_.offset + dst_size_) - std::min(slot.offset, dst_.offset);
    return slot.stride != dst_.stride || extent > slot.stride;
  }

  bool prepare_source(unsigned index) {
    const Operand& operand = inst_.src[index];
    if (operand.file == File::channel_enable) {
      emit(refresh_channel_enable, channels_, {}, {});
    } else if (!(operand.is_indirect() || is_in_storage(operand)) || is_packed_vector(operand.type)) {
      return false;
    }
    if (operand.file == File::flag && writes_flag(inst_) && executable_.runs_in_halves(inst_)) return false;
    const unsigned size = size_of(operand.type);
    const Type type = copies_bits_ ? unsigned_type(size) : operand.type;
    const bool both_integers = !is_float(type) && !is_float(lane_);
    bool is_lanes = type == lane_ || (both_integers && size == lane_size_);

    Slot& slot = sources_[index];
    if (operand.file == File::immediate) {
      slot = constant(is_signed(type) ? sign_extend(operand.bits, 8 * size) : operand.bits);
      is_lanes |= both_integers;
    } else if (operand.is_indirect()) {
      // A conversion needs another temporary, and a move has two to spare.
      if ((!is_lanes && inst_.op != Opcode::mov) || !follow_addresses(operand, slot, is_lanes ? index : 1))
        return false;
    } else {
      const unsigned stride = stride_of(operand.region, channels_.count);
      if (stride == irregular || stride * size > max_stride_bytes) return false;
      slot = {executable_.storage_offset(operand), static_cast<uint8_t>(stride * size)};
      const bool clobbered = is_clobbered(slot, size);
      if (clobbered && executable_.runs_in_halves(inst_)) return false;
      is_lanes &= stride <= 1 || only_scatters();
      // What lies between narrow elements then does no harm, since it reaches only bits that are not stored.
      is_lanes |= both_integers && slot.stride == lane_size_ && size >= dst_size_ && carries_only_upward(inst_.op);
      is_lanes &= !clobbered;
    }
    if (!is_lanes && !gather(type, slot, temporary(index))) return false;
    return !operand.has_modifier() || choose_modifier(operand, slot.modifier);
  }

  // Our own code must have its addresses checked, which only the general path does.
  bool follow_addresses(const Operand& operand, Slot& slot, unsigned temporary_index) {
    const bool is_for_each = operand.region.vertical == eu::Region::address_per_row;
    if (executable_.level != eu::Level::outside ||
        !(is_for_each ? operand.region.width == 1 : stride_of(operand.region, channels_.count) == 0))
      return false;
    const unsigned size = size_of(operand.type);
    slot = {temporary(temporary_index).offset, static_cast<uint8_t>(is_for_each ? size : 0)};
    emit(vector_.follow_addresses(size), is_for_each ? every_channel() : Channels(1), slot,
         {Slot{Storage::address + 2U * operand.address}});
    executable_.steps.back().index = static_cast<uint32_t>(operand.byte(executable_.device.register_bytes));
    return true;
  }

  bool gather(Type type, Slot& slot, Slot to) {
    const bool scalar = slot.stride == 0;
    const Slot from = slot;
    slot = {to.offset, scalar ? uint8_t{0} : to.stride};
    return emit(vector_.gather(type, lane_), scalar ? Channels(1) : every_channel(), to, {from});
  }

  bool is_plain_copy() const { return inst_.op == Opcode::mov && !is_float(lane_) && !inst_.src[0].has_modifier(); }
  bool only_scatters() const { return is_plain_copy() && !writes_lanes() && !writes_flag(inst_); }

  bool emit_comparison(Type lane, Slot dst, Slot left, Slot right) {
    // There are no steps for gt and ge: a > b is b < a.
    Condition condition = inst_.condition;
    if (condition == Condition::gt || condition == Condition::ge) {
      condition = condition == Condition::gt ? Condition::lt : Condition::le;
      std::swap(left, right);
    }
    return emit(vector_.compare(condition, lane), channels_, dst, {left, right});
  }

  bool plan_comparison() {
    if (inst_.saturate) return false;
    if (inst_.dst.file == File::null || writes_lanes()) return emit_comparison(lane_, dst_, sources_[0], sources_[1]);
    // The scatter would read a predicate that the comparison has just changed.
    return inst_.predicate == eu::Predicate::none && emit_comparison(lane_, result_slot(), sources_[0], sources_[1]) &&
           store(result_slot());
  }

  Handler operation_step() const {
    if (orders_sources()) return vector_.extremum(inst_.condition, lane_);
    if (inst_.op == Opcode::bfn) return vector_.truth_table(lane_);
    return inst_.src[0].abs && !is_float(lane_) ? vector_.integer_abs(lane_) : vector_.lanewise(inst_.op, lane_);
  }

  bool plan_operation() {
    if (writes_lanes() && !inst_.saturate && !writes_flag(inst_))
      return emit(operation_step(), channels_, dst_, sources_);

    const Slot result = is_plain_copy() ? sources_[0] : result_slot();
    if (!is_plain_copy() && !emit(operation_step(), channels_, result, sources_)) return false;
    if (inst_.saturate) emit(vector_.saturate(lane_), every_channel(), result, {result});
    if (inst_.dst.type == Type::hf && !copies_bits_) emit(vector_.narrow_to_half, every_channel(), result, {result});
    if (inst_.dst.file != File::null) store(result);
    return !writes_flag(inst_) || test_result(result);
  }

  bool store(Slot result) {
    Channels channels = channels_;
    if (inst_.op == Opcode::sel) channels.unpredicated = -1;
    const Handler handler =
        writes_lanes() ? vector_.lanewise(Opcode::mov, unsigned_type(lane_size_)) : vector_.scatter(dst_size_);
    return emit(handler, channels, dst_, {result});
  }

  bool test_result(Slot result) {
    if (!is_float(lane_)) lane_ = integer_lane(lane_size_, is_signed(inst_.dst.type));
    if (dst_size_ < lane_size_) gather(inst_.dst.type, result, temporary(1));
    return emit_comparison(lane_, {Storage::null}, result, constant(0));
  }

  const VectorSteps& vector_ = *vector_steps();
  Executable& executable_;
  const eu::Inst& inst_;
  uint32_t site_;
  Channels channels_;
  unsigned source_count_, dst_size_;
  bool copies_bits_ = false;
  Type lane_ = Type::ud;
  uint8_t lane_size_ = 4;
  uint32_t index_ = 0;  // See `Step`.
  Slot dst_;
  std::array<Slot, 3> sources_;
};

}  // namespace

bool plan_vector_steps(Executable& executable, uint32_t site) {
  const size_t steps = executable.steps.size(), immediates = executable.immediates.size();
  if (Planner(executable, site).plan()) return true;
  executable.steps.resize(steps);
  executable.immediates.resize(immediates);
  return false;
}

}  // namespace lockstep::simulator
