#include "compiler/ir/builder.h"

#include "compiler/ir/floats.h"
#include "compiler/ir/query.h"
#include "compiler/ir/signature.h"
#include "support/check.h"

namespace lockstep::ir {
namespace {

// Moves and their like are exact whatever their flags say, so they go without.
bool takes_float_flags(const Function& fn, const Instr& instr, std::span<const Src> srcs) {
  if (is_alu(instr.op)) return alu_signature(instr.op).has_floats();
  if (instr.combine != Op::none) return instr.type.is_float();
  if (!is_macro(instr.op)) return false;
  const Type first = srcs.empty() ? no_type : fn.type(srcs[0].value);
  return instr.type.is_float() || first.is_float() || first.is_aggregate();
}

}  // namespace

Type alu_result_type(Op op, std::span<const Type> sources, unsigned components) {
  const AluSignature signature = alu_signature(op);
  if (const Type fixed = fixed_type(signature.result()); !fixed.is_none()) return fixed.vector(components);
  const size_t same = signature.find_source(signature.result());
  LOCKSTEP_CHECK(same < signature.arity() && same < sources.size());
  const Type type = sources[same];
  return type.is_aggregate() ? type : type.vector(components);
}

Builder::Builder(Module& in_module, Function& in_function)
    : Builder(in_module, in_function, before_terminator(in_function, last_block(in_function))) {}

void Builder::replace_at(Value id) {
  cursor = fn.op(id) == Op::phi ? after_phis(fn, fn[id].block) : before(fn, id);
  flags = fn[id].flags & Flag::strict;
  promised_fast_math = fn[id].promised_fast_math();
  line = fn[id].line;
}

void Builder::allow(uint8_t fast_math) {
  flags = FastMath::flags_for(fast_math);
  promised_fast_math = FastMath::promises_for(fast_math);
}

Value Builder::constant(Type type, uint64_t bits) {
  const Value scalar = fn.constant(type.scalar(), bits);
  return type.components == 1 ? scalar : vec(std::vector<Value>(type.components, scalar));
}

Value Builder::number(Type type, double value) {
  if (type.is_float()) return constant(type, from_double(value, type.bits));
  return constant(type, value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value)) : static_cast<uint64_t>(value));
}

Value Builder::emit(Instr instr, std::span<const Src> srcs) {
  if (flags != 0 && takes_float_flags(fn, instr, srcs)) {
    instr.flags |= flags;
    if (info(instr.op).family != Family::other) instr.imm = promised_fast_math;
  }
  if (instr.line == 0) instr.line = line;
  const Value id = create(fn, instr, srcs);
  ir::insert(fn, cursor, id);
  return id;
}

Value Builder::alu(Op op, Value a, Value b, Value c, Value d) {
  std::array<Src, 4> srcs{a, b, c, d};
  std::array<Type, 4> types;
  const auto count = static_cast<size_t>(info(op).sources);
  unsigned components = 1;
  for (size_t i = 0; i < count; ++i) {
    LOCKSTEP_CHECK(srcs[i].value != Value::none);
    types[i] = fn.type(srcs[i].value);
    components = std::max<unsigned>(components, types[i].components);
  }
  for (size_t i = 0; i < count; ++i) {
    if (components > 1 && types[i].components == 1) srcs[i] = srcs[i].channel(0);
  }
  return emit({.op = op, .type = alu_result_type(op, {types.data(), count}, components)}, {srcs.data(), count});
}

Value Builder::alu_imm(Op op, Value a, uint64_t bits) {
  const Type type = alu_signature(op).source(1) == TypeClass::int32 ? u32 : fn.type(a).scalar();
  return alu(op, a, fn.constant(type, bits));
}

Value Builder::convert(Op op, Type to, Value a) {
  return fn.type(a).scalar() == to.scalar() ? a : emit(op, fn.type(a).of(to), {a});
}

Value Builder::bitcast(Type to, Value a) { return fn.type(a) == to ? a : emit(Op::bitcast, to, {a}); }

Value Builder::reduction(Op op, Value a, Value b) {
  const Instr instr{.op = op, .type = fn.type(a).scalar(), .mode = fn.type(a).components};
  return b == Value::none ? emit(instr, {a}) : emit(instr, {a, b});
}

Value Builder::flagged(Value id, Flags more) {
  if (!is_blockless(fn.op(id))) fn[id].flags |= more;
  return id;
}

Value Builder::read(Src src, unsigned components) {
  return is_plain(fn, src, components) ? src.value : emit(Op::mov, fn.type(src.value).vector(components), {src});
}

Value Builder::read_src(Value id, unsigned i) {
  const Src src = fn.src(id, i);
  if (!takes_swizzles(fn.op(id)) || fn.type(src.value).is_aggregate()) return src.value;
  return read(src, fn.type(id).is_aggregate() ? 1 : components_read(fn, id, i));
}

Value Builder::vec(std::span<const Src> components) {
  if (components.size() == 1) return read(components[0], 1);
  const Type type = fn.type(components[0].value).vector(static_cast<unsigned>(components.size()));
  return emit({.op = Op::vec, .type = type}, components);
}

Value Builder::vec(const std::vector<Value>& components) {
  return vec(std::vector<Src>(components.begin(), components.end()));
}

Value Builder::construct(Type type, const std::vector<Value>& elements) {
  if (!type.is_aggregate()) return vec(elements);
  return emit({.op = Op::construct, .type = type}, std::vector<Src>(elements.begin(), elements.end()));
}

Value Builder::extract(Value whole, uint32_t index) {
  if (!fn.type(whole).is_aggregate()) return component(whole, index);
  return emit({.op = Op::extract, .type = module.types.element(fn.type(whole), index), .imm = index}, {whole});
}

Value Builder::insert(Value whole, Value element, uint32_t index) {
  const Type type = fn.type(whole);
  if (type.is_aggregate()) return emit({.op = Op::insert, .type = type, .imm = index}, {whole, element});
  std::array<Src, max_components> parts;
  for (unsigned i = 0; i < type.components; ++i) parts[i] = i == index ? Src(element) : Src(whole).channel(i);
  return vec({parts.data(), type.components});
}

Value Builder::deref_var(Variable variable, Value descriptor) {
  const VariableData& data = module.variables[variable];
  const Instr instr{
      .op = Op::deref_var, .type = module.types.pointer(data.space, data.type), .imm = index_of(variable)};
  return descriptor == Value::none ? emit(instr) : emit(instr, {descriptor});
}

namespace {

Type pointer_to_element(TypeTable& types, Type pointer, uint32_t index) {
  LOCKSTEP_CHECK(pointer.is_pointer());
  return types.pointer(pointer.space, types.element(types.pointee(pointer), index));
}

}  // namespace

Value Builder::deref_struct(Value pointer, uint32_t member) {
  const Type type = pointer_to_element(module.types, fn.type(pointer), member);
  return emit({.op = Op::deref_struct, .type = type, .imm = member}, {pointer});
}

Value Builder::deref_array(Value pointer, Value index) {
  return emit(Op::deref_array, pointer_to_element(module.types, fn.type(pointer), 0), {pointer, index});
}

Value Builder::deref_element(Value pointer, uint32_t index) {
  const bool is_struct = module.types.has_shape(module.types.pointee(fn.type(pointer)), Shape::structure);
  return is_struct ? deref_struct(pointer, index) : deref_array(pointer, word(index));
}

Value Builder::deref_wildcard(Value pointer) {
  return emit(Op::deref_wildcard, pointer_to_element(module.types, fn.type(pointer), 0), {pointer});
}

Value Builder::load(Value pointer) {
  LOCKSTEP_CHECK(fn.type(pointer).is_pointer());
  return emit(Op::load, module.types.value_type(module.types.pointee(fn.type(pointer))), {pointer});
}

Value Builder::load_reg(Reg reg, Value index) {
  const Instr instr{.op = Op::load_reg, .type = fn.regs[reg].type, .imm = index_of(reg)};
  return index == Value::none ? emit(instr) : emit(instr, {index});
}

Value Builder::store_reg(Reg reg, Value value, Value index) {
  const auto mask = static_cast<uint16_t>(low_mask(fn.regs[reg].type.components));
  const Instr instr{.op = Op::store_reg, .write_mask = mask, .imm = index_of(reg)};
  return index == Value::none ? emit(instr, {value}) : emit(instr, {value, index});
}

Value Builder::system_value(Op op) { return emit(op, u32.vector(op <= Op::global_id ? 3 : 1)); }

Value Builder::phi(Block block, Type type, std::initializer_list<Src> srcs) {
  const Value id = create(fn, {.op = Op::phi, .type = type, .line = line}, {srcs.begin(), srcs.size()});
  ir::insert(fn, after_phis(fn, block), id);
  return id;
}

namespace {

Node begin_node(Builder& builder, NodeKind kind, Value selector) {
  const Node node = insert_node(builder.fn, builder.cursor, kind);
  builder.cursor.ahead_of = Value::none;
  if (selector != Value::none) builder.emit(Op::branch, no_type, {selector});
  if (builder.fn[node].first != Arm::none) builder.enter(builder.fn[node].first);
  return node;
}

}  // namespace

Node Builder::begin_if(Value condition) { return begin_node(*this, NodeKind::if_, condition); }
Node Builder::begin_loop() { return begin_node(*this, NodeKind::loop, Value::none); }
Node Builder::begin_switch(Value selector) { return begin_node(*this, NodeKind::switch_, selector); }
Node Builder::begin_region() { return begin_node(*this, NodeKind::region, Value::none); }

Arm Builder::begin_case(Node node, const std::vector<uint64_t>& labels, bool is_default) {
  const Arm arm = add_arm(fn, node);
  const Value branch = branch_of(fn, node);
  for (const uint64_t label : labels) add_src(fn, branch, {fn.constant(fn.type(condition(fn, node)), label), arm});
  if (is_default) fn[branch].imm = index_of(arm);
  enter(arm);
  return arm;
}

void Builder::enter(Arm arm) { cursor = before_terminator(fn, fn[arm].last); }
void Builder::end(Node node) { cursor = after_phis(fn, fn[node].after); }

Value Builder::if_phi(Node node, Value then_value, Value else_value) {
  const Block then_end = fn[fn[node].first].last, else_end = fn[fn[node].last].last;
  return phi(fn[node].after, fn.type(then_value), {{then_value, then_end}, {else_value, else_end}});
}

void Builder::jump_if(Value condition, Op op) {
  const Node node = begin_if(condition);
  jump(op);
  end(node);
}

}  // namespace lockstep::ir
