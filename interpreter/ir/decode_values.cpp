// Gives values their slots, and decodes arithmetic.
//
// An instruction that only rearranges scalars has no step: its result shares its sources' slots. That is safe in SSA,
// since a lane that computes a source again passes the instruction again before any use.
#include "compiler/ir/marks.h"
#include "compiler/ir/query.h"
#include "interpreter/ir/decoder.h"
#include "support/check.h"

namespace lockstep::interpreter {

using namespace ir;

Slot Decoder::new_slot(unsigned width, SlotData::Start start) {
  if (code_.slots.size() > (1U << 22)) throw StopRun(Status::unsupported, "more than 4 million scalar values");
  return code_.slots.add({.bits = static_cast<uint8_t>(width), .start = start});
}

Slot Decoder::constant(unsigned width, uint64_t value) {
  return code_.slots.add({.bits = static_cast<uint8_t>(width), .start = SlotData::Start::constant, .value = value});
}

uint32_t Decoder::new_parts(Type type, SlotData::Start start) {
  const auto first = static_cast<uint32_t>(parts_.size());
  if (type.is_aggregate()) {
    std::vector<Leaf> leaves;
    types_.append_leaves(type, 0, leaves);
    for (const Leaf& leaf : leaves) parts_.push_back(new_slot(leaf.type.bits, start));
  }
  for (unsigned i = 0; i < type.components; ++i) parts_.push_back(new_slot(type.bits, start));
  return first;
}

bool Decoder::is_alias(Value id) const {
  const Instr& instr = fn()[id];
  switch (instr.op) {
    case Op::mov:
    case Op::vec:
      for (const Src& src : fn().srcs(id)) {
        if (src.tag != 0) return false;
      }
      return !instr.has(Flag::saturate) && instr.promised_fast_math() == 0;
    case Op::bitcast: {
      const Type from = fn().type(fn().operand(id, 0));
      return from.bits == instr.type.bits && !(observed_ && from.is_float());
    }
    case Op::construct:
    case Op::extract:
    case Op::insert:
    case Op::deref_cast:
    case Op::pointer_to_int: return true;
    default: return false;
  }
}

uint32_t Decoder::alias_parts(Value id) {
  const Instr& instr = fn()[id];
  const auto srcs = fn().srcs(id);
  for (const Src& src : srcs) parts_of(src.value);
  const auto first = static_cast<uint32_t>(parts_.size());
  const auto append = [&](Value value, uint32_t from, uint32_t to) {
    for (uint32_t i = from; i < to; ++i) parts_.push_back(slot(value, i));
  };
  const auto count = [&](Value value) { return types_.scalar_count(fn().type(value)); };
  if (instr.op == Op::extract || instr.op == Op::insert) {
    const Value whole = srcs[0].value;
    uint32_t skipped = 0;
    for (uint32_t i = 0; i < instr.imm; ++i) skipped += types_.scalar_count(types_.element(fn().type(whole), i));
    if (instr.op == Op::extract) return parts_of(whole) + skipped;
    append(whole, 0, skipped);
    append(srcs[1].value, 0, count(srcs[1].value));
    append(whole, skipped + count(srcs[1].value), count(whole));
  } else if (instr.op == Op::construct) {
    for (const Src& src : srcs) append(src.value, 0, count(src.value));
  } else if (instr.op == Op::vec) {
    for (const Src& src : srcs) parts_.push_back(slot(src.value, src.component(0)));
  } else if (instr.op == Op::mov && !instr.type.is_aggregate()) {
    for (unsigned i = 0; i < instr.type.components; ++i) parts_.push_back(slot(srcs[0].value, srcs[0].component(i)));
  } else {
    return parts_of(srcs[0].value);
  }
  return first;
}

uint32_t Decoder::give_parts(Value id) {
  const Instr& instr = fn()[id];
  const auto fixed = [&](uint64_t value) {
    parts_.push_back(constant(instr.type.bits, value));
    return data().first_part[id] = static_cast<uint32_t>(parts_.size() - 1);
  };
  if (instr.op == Op::constant) return fixed(instr.imm);
  data().first_part[id] = 1;  // Code that cannot be reached may define a value by itself.
  if (is_alias(id)) return data().first_part[id] = alias_parts(id);
  if (is_deref(instr.op) || is_resource_query(instr.op)) {
    if (const std::optional<uint64_t> address = fixed_address(id)) return fixed(*address);
  }
  const auto start = instr.op == Op::undef ? SlotData::Start::garbage : SlotData::Start::unset;
  return data().first_part[id] = new_parts(instr.type, start);
}

void Decoder::copy_parts(uint32_t to, uint32_t from, Type type) {
  for (uint32_t i = 0; i < types_.scalar_count(type); ++i) copy(parts_[to + i], parts_[from + i]);
}

Slot Decoder::alu(Op op, unsigned result_bits, Slot a, Slot b, Flags flags, Slot dst) {
  if (dst == Slot::none) dst = new_slot(result_bits);
  const AluForm form = alu_form(module_, op, bits(a), result_bits);
  emit({.flags = flags, .op = op, .form = form, .dst = dst, .src = {a, b}, .kernel = kernel_for(form)});
  return dst;
}

inline Slot Decoder::read(Src src, unsigned component) {
  Slot result = slot(src.value, fn().type(src.value).is_aggregate() ? component : src.component(component));
  if (src.tag & Src::abs) result = alu(Op::fabs, bits(result), result, Slot::none, Flag::strict);
  if (src.tag & Src::negate) result = alu(Op::fneg, bits(result), result, Slot::none, Flag::strict);
  return result;
}

void Decoder::decode_alu(Value id) {
  const Instr& instr = fn()[id];
  const auto srcs = fn().srcs(id);
  Step step{
      .flags = instr.flags, .op = instr.op, .form = alu_form(module_, fn(), id), .offset = instr.promised_fast_math()};
  step.form.saturate = false;
  const uint32_t count = instr.type.is_aggregate() ? types_.scalar_count(instr.type) : instr.type.components;
  for (uint32_t c = 0; c < count; ++c) {
    const Slot result = slot(id, c);
    for (size_t i = 0; i < srcs.size(); ++i) {
      const bool one_condition = instr.type.is_aggregate() && i == 0;
      step.src[i] = read(srcs[i], one_condition ? 0 : c);
    }
    if (instr.type.is_aggregate()) step.form.source_bits = step.form.result_bits = code_.slots[result].bits;
    if (instr.type.is_aggregate() || c == 0) step.kernel = kernel_for(step.form);
    step.dst = instr.has(Flag::saturate) ? new_slot(bits(result)) : result;
    emit(step);
    if (step.dst != result) alu(Op::fsat, bits(result), step.dst, Slot::none, instr.flags, result);
  }
}

void Decoder::decode_bitcast(Value id) {
  const Value source = fn().operand(id, 0);
  const Type to = fn().type(id), from = fn().type(source);
  const auto bits_of = [&](unsigned component, Slot dst) {
    if (dst == Slot::none) dst = new_slot(from.bits);
    emit({.action = Action::copy, .is_float = from.is_float(), .dst = dst, .src = {slot(source, component)}});
    return dst;
  };
  for (unsigned c = 0; c < to.components; ++c) {
    if (to.bits == from.bits) {
      bits_of(c, slot(id, c));
    } else if (to.bits < from.bits) {
      const Slot whole = bits_of(c * to.bits / from.bits, Slot::none);
      const Slot lowered = alu(Op::ushr, from.bits, whole, constant(32, c * to.bits % from.bits));
      alu(Op::u2u, to.bits, lowered, Slot::none, 0, slot(id, c));
    } else {
      const unsigned pieces = to.bits / from.bits;
      Slot sum = alu(Op::u2u, to.bits, bits_of(c * pieces, Slot::none));
      for (unsigned i = 1; i < pieces; ++i) {
        const Slot piece = alu(Op::u2u, to.bits, bits_of(c * pieces + i, Slot::none));
        const Slot raised = alu(Op::ishl, to.bits, piece, constant(32, uint64_t{i} * from.bits));
        sum = alu(Op::ior, to.bits, sum, raised, 0, i + 1 == pieces ? slot(id, c) : Slot::none);
      }
    }
  }
}

void Decoder::decode_subgroup(Value id) {
  const Instr& instr = fn()[id];
  Step step{.action = Action::subgroup, .is_float = instr.type.is_float(), .flags = instr.flags, .op = instr.op};
  if (instr.combine != Op::none) step.form = alu_form(module_, instr.combine, instr.type.bits, instr.type.bits);
  step.offset = instr.imm;
  if (instr.op == Op::shuffle) step.src[1] = slot(fn().operand(id, 1));
  for (unsigned c = 0; c < instr.type.components; ++c) {
    step.dst = slot(id, c);
    if (instr.op == Op::ballot) step.offset = c;
    if (instr.op == Op::ballot && 32 * c >= code_.subgroup_size()) {
      copy(step.dst, constant(32, 0));
      continue;
    }
    if (instr.num_srcs != 0) step.src[0] = slot(fn().operand(id, 0), instr.op == Op::ballot ? 0 : c);
    emit(step);
  }
}

void Decoder::decode_instruction(Value id) {
  const Instr& instr = fn()[id];
  const Op op = instr.op;
  if (op == Op::phi || is_alias(id)) {
    parts_of(id);
  } else if (is_alu(op)) {
    decode_alu(id);
  } else if (op == Op::vec) {
    for (unsigned i = 0; i < instr.num_srcs; ++i) copy(slot(id, i), read(fn().src(id, i), 0));
  } else if (op == Op::bitcast) {
    decode_bitcast(id);
  } else if (op == Op::call) {
    instr.has(Mark::opencl_built_in) ? decode_built_in(id) : decode_call(id);
  } else if (op >= Op::deref_var && op <= Op::array_length) {
    decode_deref(id);
  } else if (op >= Op::load && op <= Op::atomic_cmpxchg_at) {
    decode_access(id);
  } else if (is_resource_query(op)) {
    parts_of(id);
  } else if (op == Op::load_reg || op == Op::store_reg) {
    decode_register(id);
  } else if (info(op).traits == Traits::sync) {
    emit({.action = Action::barrier, .op = op, .offset = instr.mode});
  } else if (is_graphics(op)) {
    decode_graphics(id);
  } else if (is_system_value(op)) {
    for (unsigned c = 0; c < instr.type.components; ++c) {
      emit({.action = Action::system_value, .flags = instr.flags, .op = op, .dst = slot(id, c), .offset = c});
    }
  } else {
    LOCKSTEP_CHECK(is_convergent(op) && !is_macro(op));
    decode_subgroup(id);
  }
}

}  // namespace lockstep::interpreter
