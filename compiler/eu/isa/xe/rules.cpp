// Only other compilers write this code, and the rules are known at second hand. So these are the rules that Mesa's
// validator has and that Intel's compiler keeps too. Each function returns the first of its rules that is broken.
#include "compiler/eu/isa/xe/rules.h"

#include <algorithm>

#include "compiler/eu/isa/regions.h"

namespace lockstep::eu::xe {
namespace {

using Broken = const char*;  // The rule that is broken, or null.

constexpr unsigned uneven = ~0U;

class Rules {
 public:
  Rules(const Device& device, const Inst& inst)
      : device_(device), inst_(inst), is_ternary_(info(inst.op).format == Format::ternary) {}

  Broken of_alu() const {
    for (const auto rules : {&Rules::types, &Rules::opcode, &Rules::regions, &Rules::lanes}) {
      if (const Broken broken = (this->*rules)()) return broken;
    }
    return nullptr;
  }

  Broken of_send() const {
    constexpr uint32_t first_end_of_thread_register = 112;
    const bool is_low = inst_.src[0].number < first_end_of_thread_register;
    if (inst_.descriptor.ends_thread() && device_.generation < Generation::xe2 && is_low)
      return "the end-of-thread payload lies below r112";
    return nullptr;
  }

 private:
  unsigned offset_of(const Operand& operand) const { return operand.offset & (device_.register_bytes - 1); }
  unsigned dst_stride() const { return inst_.dst.region.horizontal * size_of(inst_.dst.type); }

  // In bytes.
  unsigned stride_of(const Operand& operand) const {
    const auto [vertical, width, horizontal] = operand.region;
    if (width == 1) return vertical * size_of(operand.type);
    return width >= inst_.exec_size || vertical == width * horizontal ? horizontal * size_of(operand.type) : uneven;
  }

  Broken missing(Type type) const {
    if (type == Type::df) return device_.has_doubles ? nullptr : "this device has no doubles";
    return size_of(type) < 8 || device_.has_int64 ? nullptr : "this device has no 64-bit integers";
  }

  Broken types() const {
    const Type to = inst_.dst.type;
    if (const Broken broken = missing(to)) return broken;
    for (const Operand& operand : sources_of(inst_)) {
      const Type from = operand.type;
      if (const Broken broken = missing(from)) return broken;
      if (size_of(from) == 1 && &operand != inst_.src.data()) return "only src0 may be bytes";
      if (is_ternary_ && is_float(from) != is_float(to)) return "three-source operands are all floats or all integers";
      const auto is_small = [](Type type) { return type == Type::hf || size_of(type) == 1; };
      if (inst_.op == Opcode::mov && ((size_of(from) == 8 && is_small(to)) || (size_of(to) == 8 && is_small(from))))
        return "64-bit types do not convert directly to or from bytes and hf";
    }
    return nullptr;
  }

  Broken opcode() const {
    const bool is_gone =
        is_integer_division(inst_) || inst_.function == MathFunction::pow || inst_.function == MathFunction::fdiv;
    if (is_gone && device_.generation >= Generation::xe_hpg) return "math has no pow or division from Xe-HPG on";
    if (is_float(inst_.src[0].type)) return nullptr;
    if (inst_.op == Opcode::mul && size_of(inst_.src[0].type) < 4 && size_of(inst_.src[1].type) == 4)
      return "the dword of a mixed mul is src0";
    if (inst_.op == Opcode::mad && size_of(inst_.src[2].type) > 2) return "src2 of an integer mad is a word";
    return nullptr;
  }

  Broken regions() const {
    if (!is_ternary_) {
      for (const Operand& operand : sources_of(inst_)) {
        if (operand.file == File::immediate) continue;
        if (const Broken broken = broken_region_rule(operand, inst_.exec_size, device_.register_bytes)) return broken;
      }
    }
    const Operand& dst = inst_.dst;
    const bool overruns = offset_of(dst) + destination_span(dst, inst_.exec_size) > 2 * device_.register_bytes;
    return dst.file == File::grf && !dst.is_indirect() && overruns ? "the destination spans more than two registers"
                                                                   : nullptr;
  }

  // From Xe-HPG only the integer pipe can move an element to another place in its register, and from Xe2 it cannot
  // pack every stride of bytes and words.
  Broken lanes() const {
    if (device_.generation < Generation::xe_hpg || inst_.exec_size == 1) return nullptr;
    const Operand& dst = inst_.dst;
    const bool is_fixed = is_float(dst.type) || size_of(dst.type) == 8 || execution_type_size(inst_) == 8;
    for (const Operand& operand : sources_of(inst_)) {
      if (operand.file != File::grf) continue;
      if (operand.region.vertical == Region::address_per_row && (is_float(operand.type) || size_of(operand.type) == 8))
        return "a float or 64-bit source cannot have an address for each row";
      if (operand.is_indirect() || operand.region.is_scalar() || dst.file != File::grf || dst.is_indirect()) continue;
      const bool mixes_floats =
          is_float(operand.type) && is_float(dst.type) && size_of(operand.type) + size_of(dst.type) == 6;
      if (is_fixed && !is_ternary_ && !mixes_floats &&
          (stride_of(operand) != dst_stride() || offset_of(operand) != offset_of(dst)))
        return "a source of a float or 64-bit operation is scalar, or has the stride and offset of the destination";
      if (device_.generation >= Generation::xe2 && &operand != &inst_.src[2] && !can_pack(operand))
        return "bytes or words at a stride of a dword or more are packed only from the matching offset";
    }
    return nullptr;
  }

  bool can_pack(const Operand& operand) const {
    const unsigned from = stride_of(operand), to = dst_stride();
    if (is_float(inst_.dst.type) || size_of(operand.type) >= 4 || to >= 4 || from < 4 || from == uneven) return true;
    const unsigned period = device_.register_bytes * to / from;
    return offset_of(inst_.dst) % period / to == offset_of(operand) / from;
  }

  const Device& device_;
  const Inst& inst_;
  bool is_ternary_;
};

}  // namespace

const char* broken_restriction(const Device& device, const Inst& inst) {
  if (inst.first_channel % inst.exec_size != 0) return "the first channel is not a multiple of the execution size";
  const Rules rules(device, inst);
  return is_alu(inst.op) ? rules.of_alu() : is_send(inst.op) ? rules.of_send() : nullptr;
}

}  // namespace lockstep::eu::xe
