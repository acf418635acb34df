// A pointer that cannot be traced to its variable is 64 bits. In a buffer it is a global address. In shared and scratch
// memory it is the offset plus 2^32, so that it is never null. A dynamic descriptor index selects among the buffers'
// addresses.
#include "compiler/passes/variables/addresses.h"

#include <algorithm>

#include "compiler/analysis/places.h"
#include "compiler/ir/query.h"
#include "support/result.h"

namespace lockstep::passes {

using namespace ir;

namespace {

bool is_bound(Space space) { return space >= Space::storage && space <= Space::push; }

uint32_t allocate(uint32_t& used, uint32_t size) {
  const uint32_t start = align_up(used, size >= 16 ? 16 : size >= 8 ? 8 : 4);
  if (uint64_t{start} + size > INT32_MAX) unsupported("more than 2 GiB of variables");
  used = start + align_up(size, 4);
  return start;
}

// A binding may end before the offset.
Value bytes_from(Builder& builder, Value offset, Value size) {
  return builder.alu(Op::isub, size, builder.alu(Op::umin, offset, size));
}

// For `Bug::component_stride_4`: the step, or that between dwords if it is within a vector.
analysis::Step between_dwords(const Module& module, const Function& fn, Value deref, analysis::Step step) {
  const Type vector = module.types.pointee(fn.type(fn.operand(deref, 0)));
  if (fn.op(deref) != Op::deref_array || !vector.is_numeric()) return step;
  const uint32_t stride = module.types.stride(vector);
  if (stride != vector.component_bytes()) return step;
  step.offset = step.offset / stride * 4;
  if (step.index != Value::none) step.stride = 4;
  return step;
}

}  // namespace

Addresses::Addresses(Builder& builder, const Plants& plants)
    : builder_(builder),
      module_(builder.module),
      fn_(builder.fn),
      plants_(plants),
      addresses_(fn_.instrs.size()),
      positions_(module_.variables.size()) {}

uint32_t Addresses::position(Variable variable) {
  if (positions_[variable]) return *positions_[variable];
  const VariableData& data = module_.variables[variable];
  uint32_t size = module_.types.size(data.type);
  if (data.space == Space::global) {
    auto used = static_cast<uint32_t>(module_.constants.size());
    const uint32_t start = allocate(used, std::max(size, static_cast<uint32_t>(data.contents.size())));
    module_.constants.resize(used);
    std::copy(data.contents.begin(), data.contents.end(), module_.constants.begin() + start);
    return positions_[variable].emplace(start);
  }
  if (data.space != Space::shared) return positions_[variable].emplace(allocate(module_.scratch_bytes, size));
  if (!data.aliased) return positions_[variable].emplace(allocate(module_.shared_bytes, size));
  if (aliased_shared_) return *aliased_shared_;
  for (const VariableData& other : module_.variables.items()) {
    if (other.space == Space::shared && other.aliased) size = std::max(size, module_.types.size(other.type));
  }
  return aliased_shared_.emplace(allocate(module_.shared_bytes, size));
}

uint32_t Addresses::resource(Variable variable, uint32_t descriptor) {
  Resource wanted = module_.variables[variable].resource;
  wanted.element += descriptor;
  std::vector<Resource>& all = module_.resources;
  const auto index = static_cast<uint32_t>(std::find(all.begin(), all.end(), wanted) - all.begin());
  if (index == all.size()) all.push_back(wanted);
  return index;
}

Value Addresses::query(Op op, uint32_t resource) {
  return builder_.emit({.op = op, .type = op == Op::resource_size ? u32 : u64, .imm = resource});
}

// The address or size of whichever descriptor the index chooses.
Value Addresses::query_descriptor(Op op, Value deref) {
  const Variable variable = fn_[deref].variable();
  Value chosen = query(op, resource(variable, 0));
  for (uint32_t i = 1; i < module_.variables[variable].descriptors; ++i) {
    const Value is_this = builder_.alu_imm(Op::ieq, fn_.operand(deref, 0), i);
    chosen = builder_.select(is_this, query(op, resource(variable, i)), chosen);
  }
  return chosen;
}

Address Addresses::of_variable(Value deref) {
  const Variable variable = fn_[deref].variable();
  const Space space = module_.variables[variable].space;
  Address address{.space = space == Space::function ? Space::private_ : space, .root = deref};
  if (!is_bound(space)) {
    address.offset = position(variable);
    if (space == Space::global) address.base = builder_.emit(Op::constants_address, u64);
  } else if (const auto index = fn_[deref].num_srcs == 0 ? 0 : constant_component(fn_, fn_.src(deref, 0));
             index && *index < std::max(1U, module_.variables[variable].descriptors)) {
    address.resource = resource(variable, static_cast<uint32_t>(*index));
  } else {
    address.space = Space::global;
    address.base = query_descriptor(Op::resource_address, deref);
  }
  return address;
}

Address Addresses::of_bits(Space space, Value bits) {
  if (space >= Space::storage) return {.space = Space::global, .base = bits};
  return {.space = space == Space::shared ? space : Space::private_, .base = bits};
}

Address Addresses::of(Value pointer) {
  const bool is_known = addresses_.contains(pointer) && addresses_[pointer].space != Space::none;
  return is_known ? addresses_[pointer] : of_bits(fn_.type(pointer).space, builder_.emit(Op::mov, u64, {pointer}));
}

void Addresses::compute(Value deref) {
  if (fn_.op(deref) == Op::deref_var) {
    addresses_[deref] = of_variable(deref);
    return;
  }
  const Value parent = fn_.operand(deref, 0);
  if (fn_.op(deref) == Op::deref_cast) {
    const Space from = fn_.type(parent).space, to = fn_.type(deref).space;
    addresses_[deref] = from == to ? of(parent) : of_bits(to, from == Space::none ? parent : bits(of(parent)));
    addresses_[deref].strides = 0;  // A cast promises the alignment of its type.
    return;
  }
  Address address = of(parent);
  analysis::Step step = analysis::step_of(module_, fn_, deref);
  if (plants_.planted(Bug::component_stride_4) && is_bound(fn_.type(parent).space)) {
    step = between_dwords(module_, fn_, deref, step);
  }
  const bool is_scratch_member = fn_.op(deref) == Op::deref_struct && address.space == Space::private_;
  if (!is_scratch_member || !plants_.planted(Bug::scratch_member_offset)) address.offset += step.offset;
  if (step.index != Value::none) {
    const bool is_wide = address.base != Value::none && fn_.type(address.base).bits == 64;
    const bool loses_sign = plants_.planted(Bug::index_zero_extended) && fn_.type(step.index).bits < 32;
    Value term = builder_.convert(loses_sign ? Op::u2u : Op::i2i, is_wide ? u64 : u32, step.index);
    if (!std::has_single_bit(step.stride)) {
      term = builder_.alu_imm(Op::imul, term, step.stride);
    } else if (step.stride != 1) {
      term = builder_.alu_imm(Op::ishl, term, static_cast<unsigned>(std::countr_zero(step.stride)));
    }
    address.base = address.base == Value::none ? term : builder_.alu(Op::iadd, address.base, term);
    address.strides |= step.stride;
  }
  addresses_[deref] = address;
}

Value Addresses::operand(const Address& address, uint32_t more) {
  const auto offset = static_cast<uint64_t>(address.offset + more);
  if (address.base == Value::none) return builder_.word(static_cast<uint32_t>(offset));
  const Value base = address.space == Space::global ? address.base : builder_.convert(Op::u2u, u32, address.base);
  return offset == 0 ? base : builder_.alu_imm(Op::iadd, base, offset & low_mask(fn_.type(base).bits));
}

Value Addresses::bits(const Address& address) {
  if (address.base != Value::none && fn_.type(address.base).bits == 64) {
    const auto offset = static_cast<uint64_t>(address.offset);
    return offset == 0 ? address.base : builder_.alu_imm(Op::iadd, address.base, offset);
  }
  // Signed, since a loop that runs backwards may step to just before the first variable.
  const Value offset = address.base == Value::none ? fn_.constant(u64, static_cast<uint64_t>(address.offset))
                                                   : builder_.convert(Op::i2i, u64, operand(address));
  if (!is_bound(address.space)) return builder_.alu_imm(Op::iadd, offset, uint64_t{1} << 32);
  return builder_.alu(Op::iadd, query(Op::resource_address, address.resource), offset);
}

Value Addresses::bytes_to_end(Value pointer) {
  const Address address = of(pointer);
  if (is_bound(address.space)) {
    const Value size = query(Op::resource_size, address.resource);
    return bytes_from(builder_, operand(address), size);
  }
  if (address.root != Value::none && fn_[address.root].num_srcs != 0) {
    const Value offset = builder_.alu(Op::isub, bits(address), addresses_[address.root].base);
    const Value size = query_descriptor(Op::resource_size, address.root);
    return bytes_from(builder_, builder_.convert(Op::u2u, u32, offset), size);
  }
  // It is in the buffer that starts closest below it.
  const Value at = bits(address);
  Value least = fn_.constant(u64, ~uint64_t{0}), size = builder_.word(0);
  for (Variable variable : module_.variables.ids()) {
    const VariableData& data = module_.variables[variable];
    if (data.space != fn_.type(pointer).space || data.type.is_none()) continue;
    for (uint32_t i = 0; i < std::max(1U, data.descriptors); ++i) {
      const Value distance = builder_.alu(Op::isub, at, query(Op::resource_address, resource(variable, i)));
      const Value is_closer = builder_.alu(Op::ult, distance, least);
      least = builder_.select(is_closer, distance, least);
      size = builder_.select(is_closer, query(Op::resource_size, resource(variable, i)), size);
    }
  }
  return bytes_from(builder_, builder_.convert(Op::u2u, u32, least), size);
}

}  // namespace lockstep::passes
