// Decodes addresses, memory accesses and registers. An address that is known before the run takes no step.
#include <bit>

#include "compiler/ir/marks.h"
#include "compiler/ir/query.h"
#include "interpreter/ir/decoder.h"

namespace lockstep::interpreter {

using namespace ir;

namespace {

// A deref is its parent plus an index times a stride.
struct Indexing {
  uint64_t stride = 1;
  uint32_t limit = 0;
};

Indexing indexing_of(const Module& module, const Function& fn, Value id) {
  const Instr& instr = fn[id];
  if (instr.op == Op::deref_var) return {AreaPointer::stride, module.variables[instr.variable()].descriptors};
  if (instr.op == Op::deref_offset) return {instr.imm};
  const Type parent = module.types.pointee(fn.type(fn.operand(id, 0)));
  if (instr.op == Op::deref_struct) return {module.types.offset(parent, static_cast<uint32_t>(instr.imm))};
  return {module.types.stride(parent), instr.has(Flag::partial) ? module.types.length(parent) : 0};
}

bool has_wildcard(const Function& fn, Value pointer) {
  for (; fn.op(pointer) >= Op::deref_struct && fn.op(pointer) <= Op::deref_wildcard; pointer = fn.operand(pointer, 0)) {
    if (fn.op(pointer) == Op::deref_wildcard) return true;
  }
  return false;
}

}  // namespace

std::optional<uint64_t> Decoder::fixed_address(Value id) {
  const Instr& instr = fn()[id];
  code_.holds_addresses |= is_resource_query(instr.op);
  if (instr.op == Op::constants_address) return memory_.current_address(memory_.constants());
  if (instr.op == Op::resource_address || instr.op == Op::resource_size) {
    const Area& area = code_.areas[code_.first_resource_area + instr.imm];
    return instr.op == Op::resource_size ? area.window.size : area.unbound ? 0 : memory_.current_address(area.window);
  }
  if (!is_deref(instr.op) || instr.op == Op::deref_wildcard) return std::nullopt;
  if (instr.op == Op::deref_var && instr.num_srcs == 0) return variable_addresses_[instr.variable()];

  const auto known = [&](unsigned source) -> std::optional<uint64_t> {
    const Slot value = slot(fn().operand(id, source));
    const SlotData& held = code_.slots[value];
    if (held.start != SlotData::Start::constant) return std::nullopt;
    return sign_extend(held.value, held.bits);
  };
  const auto base = instr.op == Op::deref_var ? variable_addresses_[instr.variable()] : known(0);
  const auto index = instr.op == Op::deref_struct ? 1 : known(instr.num_srcs - 1U);
  if (!base || !index) return std::nullopt;
  const Indexing indexing = indexing_of(module_, fn(), id);
  if (indexing.limit != 0 && *index >= indexing.limit) return std::nullopt;  // An error only if it is executed.
  const bool is_far = *index >= (uint64_t{1} << 28) / std::max<uint64_t>(indexing.stride, 1);
  const bool is_robust = instr.op != Op::deref_var && bounds_in(instr.type.space) != Bounds::unchecked;
  if (is_far && (is_robust || instr.op == Op::deref_array)) return std::nullopt;  // The machine parks it.
  return *base + *index * indexing.stride;
}

Slot Decoder::index_into(Slot base, Slot index, uint64_t stride, uint32_t limit, Slot dst) {
  if (dst == Slot::none) dst = new_slot(64);
  emit({.action = Action::address, .dst = dst, .src = {base, index}, .offset = stride, .limit = limit});
  return dst;
}

void Decoder::decode_deref(Value id) {
  const Instr& instr = fn()[id];
  if (instr.op == Op::array_length) {
    const uint32_t stride = types_.stride(types_.pointee(fn().type(fn().operand(id, 0))));
    emit({.action = Action::array_length, .dst = slot(id), .src = {slot(fn().operand(id, 0))}, .offset = stride});
    return;
  }
  const Slot result = slot(id);
  if (code_.slots[result].start == SlotData::Start::constant || has_wildcard(fn(), id)) return;
  const Slot base =
      instr.op == Op::deref_var ? constant(64, variable_addresses_[instr.variable()]) : slot(fn().operand(id, 0));
  const Slot index = instr.op == Op::deref_struct ? constant(32, 1) : slot(fn().operand(id, instr.num_srcs - 1U));
  const Indexing indexing = indexing_of(module_, fn(), id);
  index_into(base, index, indexing.stride, indexing.limit, result);
  code_.steps.back().op = instr.op;
  if (instr.op != Op::deref_var) code_.steps.back().bounds = bounds_in(instr.type.space);
}

void Decoder::transfer(Action action, Address address, Type layout, uint32_t first_part, Flags flags) {
  const auto move = [&](Type scalar, uint32_t offset) {
    const Slot part = parts_[first_part++];
    emit({.action = action,
          .is_float = scalar.is_float(),
          .flags = flags,
          .dst = action == Action::load ? part : Slot::none,
          .src = {address.base, action == Action::load ? Slot::none : part},
          .offset = address.offset + offset});
  };
  for (unsigned c = 0; c < layout.components; ++c) move(layout, c * layout.component_bytes());
  if (!layout.is_aggregate()) return;
  leaves_.clear();
  types_.append_leaves(layout, 0, leaves_);
  for (const Leaf& leaf : leaves_) move(leaf.type, leaf.offset);
}

Decoder::Address Decoder::lowered_address(Value id) {
  const Instr& instr = fn()[id];
  const Slot base = slot(fn().operand(id, 0));
  if (instr.space == Space::global) return {base};
  if (instr.space == Space::private_) return {base, AreaPointer::to(scratch_area_)};
  if (instr.space == Space::shared) return {base, AreaPointer::to(shared_area_)};
  return {base, AreaPointer::to(code_.first_resource_area + static_cast<uint32_t>(instr.imm))};
}

Bounds Decoder::bounds_in(Space space) const {
  if (launch_.robustness.buffers == Robustness::Level::none || module_.language != Language::vulkan)
    return Bounds::unchecked;
  return space == Space::storage ? Bounds::storage : space == Space::uniform ? Bounds::uniform : Bounds::unchecked;
}

void Decoder::check_bounds(Value id, uint32_t first_step) {
  const std::span<Step> steps = std::span(code_.steps).subspan(first_step);
  std::array<uint64_t, 2> reach{};  // Of the loads, and of the rest.
  for (Step& step : steps) {
    if (!is_access(step)) continue;
    const bool loads = step.action == Action::load;
    step.bounds = bounds_in(fn().type(fn().operand(id, loads && fn().op(id) == Op::copy)).space);
    const unsigned size = bits(loads ? step.dst : step.src[1]);
    reach[!loads] = std::max(reach[!loads], step.offset + (size == 1 ? 4 : size / 8));
  }
  for (Step& step : steps) {
    if (is_access(step)) step.target = static_cast<uint32_t>(reach[step.action != Action::load]);
  }
}

void Decoder::decode_access(Value id) {
  const Op op = fn().op(id);
  const Value pointer = fn().operand(id, 0);
  const uint32_t first = next_step();
  op == Op::copy ? decode_copy(pointer, fn().operand(id, 1)) : decode_transfer(id);
  const Space space = op >= Op::load_at ? fn()[id].space : fn().type(pointer).space;
  // Only a kernel's pointers and device addresses can come from a cast or from a number.
  const bool may_be_misaligned = module_.language == Language::opencl || space == Space::global;
  if (observed_ && op < Op::load_at && may_be_misaligned) require_alignment(id, first);
  if (op < Op::load_at && launch_.robustness.buffers != Robustness::Level::none) check_bounds(id, first);
  if (module_.stage != ShaderStage::fragment || (space != Space::storage && space != Space::global)) return;
  for (uint32_t at = first; at < next_step(); ++at) {
    Step& step = code_.steps[at];
    step.skips_helpers = step.action == Action::store || step.action == Action::atomic;
  }
}

void Decoder::require_alignment(Value id, uint32_t first_step) {
  for (uint32_t at = first_step; at < next_step(); ++at) {
    Step& step = code_.steps[at];
    if (step.action < Action::load || step.action > Action::atomic) continue;
    step.limit = bits(step.action == Action::load ? step.dst : step.src[1]) / 8;
  }
  if (!fn()[id].has(Mark::aligned_vector) || first_step == next_step()) return;
  const Type vector = types_.pointee(fn().type(fn().operand(id, 0)));
  code_.steps[first_step].limit *= std::bit_ceil(uint32_t{vector.components});
}

void Decoder::decode_transfer(Value id) {
  const Instr& instr = fn()[id];
  const Op op = instr.op;
  const Value pointer = fn().operand(id, 0);
  const bool is_lowered = op >= Op::load_at;
  const Address address = is_lowered ? lowered_address(id) : Address{slot(pointer)};
  if (info(op).traits != Traits::updates) {
    const bool loads = info(op).traits == Traits::reads;
    const Value value = loads ? id : fn().operand(id, 1);
    const Type layout = is_lowered ? fn().type(value) : types_.pointee(fn().type(pointer));
    return transfer(loads ? Action::load : Action::store, address, layout, parts_of(value), instr.flags);
  }
  Step step{.action = Action::atomic, .flags = instr.flags, .op = op, .src = {address.base}, .offset = address.offset};
  if (!observed_ || is_used_[id]) step.dst = slot(id);
  for (unsigned i = 1; i < instr.num_srcs; ++i) step.src[i] = slot(fn().operand(id, i));
  step.form = alu_form(module_, instr.num_srcs == 3 ? Op::mov : instr.combine, instr.type.bits, instr.type.bits);
  emit_atomic(step);
}

void Decoder::expand_wildcards(Value pointer, std::vector<Address>& addresses) {
  if (!has_wildcard(fn(), pointer)) return addresses.push_back({slot(pointer)});
  std::vector<Address> parents;
  expand_wildcards(fn().operand(pointer, 0), parents);
  const Indexing indexing = indexing_of(module_, fn(), pointer);
  for (const Address& parent : parents) {
    if (fn().op(pointer) == Op::deref_struct) {
      addresses.push_back({parent.base, parent.offset + indexing.stride});
    } else if (fn().op(pointer) == Op::deref_array) {
      const Slot index = slot(fn().operand(pointer, 1));
      addresses.push_back({index_into(parent.base, index, indexing.stride, indexing.limit), parent.offset});
    } else {
      const uint32_t length = types_.length(types_.pointee(fn().type(fn().operand(pointer, 0))));
      for (uint32_t i = 0; i < length; ++i) addresses.push_back({parent.base, parent.offset + i * indexing.stride});
    }
  }
}

void Decoder::decode_copy(Value to, Value from) {
  std::vector<Address> targets, sources;
  expand_wildcards(to, targets);
  expand_wildcards(from, sources);
  if (targets.size() != sources.size()) throw StopRun(Status::undefined, "the wildcards of a copy do not pair up");
  const Type source_type = types_.pointee(fn().type(from));
  std::vector<uint32_t> loaded;
  for (const Address& source : sources) {
    loaded.push_back(new_parts(source_type));
    transfer(Action::load, source, source_type, loaded.back(), 0);
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    transfer(Action::store, targets[i], types_.pointee(fn().type(to)), loaded[i], 0);
  }
}

// An array of registers lives in the invocation's frame, and any other register in slots.
void Decoder::decode_register(Value id) {
  const Instr& instr = fn()[id];
  const RegData reg = fn().regs[instr.reg()];
  const bool loads = instr.op == Op::load_reg;
  const uint32_t bytes = reg.type.component_bytes(), stride = bytes * reg.type.components;
  uint32_t& home = data().regs[instr.reg()];
  if (home == 0) {
    home = reg.length ? add_area(Space::private_, reg.length * stride) : new_parts(reg.type, SlotData::Start::garbage);
  }
  Slot element = Slot::none;
  if (reg.length) {
    const Slot index = slot(fn().operand(id, loads ? 0 : 1));
    const SlotData held = code_.slots[index];
    element = held.start == SlotData::Start::constant && held.value < reg.length
                  ? constant(64, AreaPointer::to(home) + held.value * stride)
                  : index_into(constant(64, AreaPointer::to(home)), index, stride, reg.length);
  }
  uint32_t part = parts_of(loads ? id : fn().operand(id, 0));
  for (unsigned c = 0; c < reg.type.components; ++c) {
    if (!loads && (instr.write_mask >> c & 1) == 0) continue;
    if (reg.length) {
      transfer(loads ? Action::load : Action::store, {element, uint64_t{c} * bytes}, reg.type.scalar(), part, 0);
    } else {
      copy(parts_[loads ? part : home + c], parts_[loads ? home + c : part]);
    }
    ++part;
  }
}

}  // namespace lockstep::interpreter
