#include "fuzz/mutate/site.h"

#include <algorithm>

#include "compiler/analysis/dominance.h"
#include "compiler/ir/query.h"
#include "fuzz/gen/numbers.h"
#include "fuzz/reduce/sites.h"

namespace lockstep::mutate {

using namespace ir;

namespace {

constexpr uint32_t hidden_capacity = 64;  // In words.

Resource unused_resource(const Site& site) {
  Resource unused;
  const auto avoid = [&](Resource taken) {
    if (taken.set == unused.set) unused.binding = std::max(unused.binding, taken.binding + 1);
  };
  for (Resource resource : site.module.resources) avoid(resource);
  for (const VariableData& variable : site.module.variables.items()) avoid(variable.resource);
  for (const Launch* launch : reduce::launches_of(site.test, site.program)) {
    for (const Binding& binding : launch->bindings) avoid(binding.resource);
  }
  return unused;
}

void add_hidden_words(const Site& site) {
  const bool is_uniform = site.module.language == Language::vulkan && site.random.percent(50);
  const uint32_t stride = is_uniform ? 16 : 4;
  std::vector<Buffer>& buffers = site.test.buffers;
  std::string name = "hidden";
  while (std::any_of(buffers.begin(), buffers.end(), [&](const Buffer& other) { return other.name == name; })) {
    name += '_';
  }
  const Resource resource = unused_resource(site);
  TypeTable& types = site.module.types;
  site.hidden.variable =
      site.module.variables.add({.name = name,
                                 .type = types.structure({types.array(u32, hidden_capacity, stride)}),
                                 .space = is_uniform ? Space::uniform : Space::storage,
                                 .resource = resource});
  site.hidden.buffer = static_cast<uint32_t>(buffers.size());
  buffers.push_back({.name = name, .bytes = Bytes(size_t{hidden_capacity} * stride)});
  for (Launch* launch : reduce::launches_of(site.test, site.program))
    launch->bindings.push_back({resource, site.hidden.buffer});
}

Value hidden_word(const Site& site, Builder& builder, uint32_t word) {
  if (site.hidden.used == hidden_capacity) return builder.word(word);
  if (site.hidden.variable == Variable::none) add_hidden_words(site);
  const uint32_t index = site.hidden.used++;
  Bytes& bytes = site.test.buffers[site.hidden.buffer].bytes;
  write_bytes(&bytes[bytes.size() / hidden_capacity * index], 4, word);
  return builder.load(builder.deref_element(builder.deref_struct(builder.deref_var(site.hidden.variable), 0), index));
}

// A case label must be a constant, and so must some operands of subgroup operations and a descriptor's index.
bool takes_any_value(const Function& fn, Operand operand) {
  const Op op = fn.op(operand.user);
  if (op == Op::branch || is_convergent(op)) return operand.index == 0;
  return op != Op::phi && op != Op::deref_var;
}

}  // namespace

Cursor Site::some_place() const {
  const analysis::Cfg cfg(fn);
  std::vector<Cursor> places;
  for (Block block : cfg.order()) {
    places.push_back(after_phis(fn, block));
    while (places.back().ahead_of != terminator(fn, block)) places.push_back(after(fn, places.back().ahead_of));
  }
  return random.pick(places);
}

Cursor Site::some_place_from(Cursor first) const {
  std::vector<Cursor> places{first};
  while (places.back().ahead_of != terminator(fn, first.block)) places.push_back(after(fn, places.back().ahead_of));
  return random.pick(places);
}

Value Site::one_of(std::span<const Value> values) const { return values.empty() ? Value::none : random.pick(values); }

Value Site::some_instruction(const Filter& wanted) const {
  const analysis::Cfg cfg(fn);
  std::vector<Value> found;
  for (Block block : cfg.order()) {
    for (Value id : instrs(fn, block)) {
      if (wanted(id)) found.push_back(id);
    }
  }
  return one_of(found);
}

Value Site::some_available(Cursor place, const Filter& wanted) const {
  const analysis::Cfg cfg(fn);
  const analysis::Dominance dominance(fn, cfg);
  std::vector<Value> found;
  std::copy_if(fn.params.begin(), fn.params.end(), std::back_inserter(found), wanted);
  for (Block block = place.block; block != Block::none; block = dominance.parent(block)) {
    for (Value id : instrs(fn, block)) {
      if (id == place.ahead_of) break;
      if (!fn.type(id).is_none() && wanted(id)) found.push_back(id);
    }
  }
  return one_of(found);
}

Value Site::some_constant(Builder& builder, Type type) const {
  if (type.is_bool()) return builder.constant(type, random.below(2));
  if (type.is_int()) {
    const uint64_t bits = random.percent(40) ? random.below(9) : gen::edge_integer(random, type.bits);
    return builder.constant(type, bits & low_mask(type.bits));
  }
  if (random.percent(30)) return builder.constant(type, gen::edge_float(random, type.bits));
  return builder.number(type, (random.below(17) - 8.0) / 2);
}

Value Site::some_value(Builder& builder, Type type) const {
  const auto has_type = [&](Value id) { return fn.type(id) == type; };
  const Value available = random.percent(75) ? some_available(builder.cursor, has_type) : Value::none;
  return available != Value::none ? available : some_constant(builder, type);
}

Value Site::opaque(Builder& builder, Type scalar, uint64_t bits) const {
  const Value low = hidden_word(*this, builder, static_cast<uint32_t>(bits));
  if (scalar.is_bool()) return builder.alu_imm(Op::ine, low, 0);
  if (scalar.bits == 64) {
    const Value high = hidden_word(*this, builder, static_cast<uint32_t>(bits >> 32));
    return builder.bitcast(scalar, builder.vec(std::vector{low, high}));
  }
  if (scalar == f16) return builder.component(builder.bitcast(f16.vector(2), low), 0);
  return scalar.is_float() ? builder.bitcast(scalar, low) : builder.convert(Op::u2u, scalar, low);
}

Value Site::opaque_or_literal(Builder& builder, Type scalar, uint64_t bits) const {
  return random.percent(60) ? opaque(builder, scalar, bits) : builder.constant(scalar, bits);
}

Value Site::opaque_truth(Builder& builder, bool value) const {
  if (random.percent(30)) return opaque(builder, b1, value);
  const Value smaller =
      random.percent(50) ? builder.system_value(Op::local_index) : opaque_or_literal(builder, u32, random.below(9));
  const Value larger = opaque(builder, u32, max_invocations + random.below(9));
  const Op op = value ? random.pick({Op::ult, Op::ilt, Op::ine}) : random.pick({Op::uge, Op::ige, Op::ieq});
  return builder.alu(op, smaller, larger);
}

Operand some_operand(const Site& site, const Filter& wanted) {
  const Function& fn = site.fn;
  const auto fitting = [&](Value user) {
    std::vector<Operand> operands;
    for (unsigned i = 0; i < fn[user].num_srcs; ++i) {
      if (wanted(fn.operand(user, i)) && takes_any_value(fn, {user, i})) operands.push_back({user, i});
    }
    return operands;
  };
  const Value user = site.some_instruction([&](Value id) { return !fitting(id).empty(); });
  if (user == Value::none) return {};
  const std::vector<Operand> operands = fitting(user);
  return site.random.pick(operands);
}

bool is_arithmetic(const Function& fn, Value id) {
  const auto is_number = [&](Src src) { return fn.type(src.value).is_numeric(); };
  return is_pure(fn.op(id)) && !is_blockless(fn.op(id)) && fn.type(id).is_numeric() &&
         std::all_of(fn.srcs(id).begin(), fn.srcs(id).end(), is_number);
}

bool is_used(const Function& fn, Value id) {
  for (Value user : instrs(fn)) {
    for (Src src : fn.srcs(user)) {
      if (src.value == id) return true;
    }
  }
  return false;
}

void replace_uses(Function& fn, Value old, Value with) {
  Replacements replacements;
  replacements.add(old, with);
  replacements.apply(fn);
}

}  // namespace lockstep::mutate
