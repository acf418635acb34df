// Changes that compute the same value in another way. A float is only ever moved, since no identity of its arithmetic
// holds under every set of rules.
#include <algorithm>
#include <map>

#include "compiler/ir/formula.h"
#include "compiler/ir/query.h"
#include "fuzz/mutate/changes.h"

namespace lockstep::mutate {

using namespace ir;

namespace {

using Synonym = Value (*)(const Site& site, Builder& builder, Value value);

// Each of these formulas equals `a`, whatever `b` is.
constexpr std::string_view logic_identities[] = {
    "ior(a, zero)",       "ixor(a, zero)",           "iand(a, inot(zero))",
    "iand(a, a)",         "inot(inot(a))",           "ixor(ixor(a, b), b)",
    "iand(a, ior(a, b))", "select(ieq(a, b), b, a)", "ior(iand(a, b), iand(a, inot(b)))",
};
constexpr std::string_view integer_identities[] = {
    "iadd(a, zero)",
    "isub(a, zero)",
    "imul(a, one)",
    "udiv(a, one)",
    "ineg(ineg(a))",
    "inot(isub(ineg(a), one))",
    "isub(iadd(a, b), b)",
    "isub(b, isub(b, a))",
    "iadd(a, imul(b, zero))",
    "ishr(a, u2u@32(zero))",
    "umin(a, umax(a, b))",
    "imax(a, imin(a, b))",
    "ior(ishl(ushr(a, 3), 3), iand(a, 7))",
    "iadd(imul(udiv(a, 5), 5), umod(a, 5))",
    "select(ult(a, b), umin(a, b), umax(a, b))",
};

// Unlike an available value, it is never undefined.
Value defined_value(const Site& site, Builder& builder, Type scalar) {
  if (scalar == u32 && site.random.percent(30)) return builder.system_value(Op::local_index);
  const Value constant = site.some_constant(builder, scalar);
  return site.opaque_or_literal(builder, scalar, site.fn[constant].imm);
}

Value by_identity(const Site& site, Builder& builder, Value value) {
  const Type type = site.fn.type(value);
  const bool is_logic = type.is_bool() || site.random.percent(35);
  const std::string_view text = is_logic ? site.random.pick(logic_identities) : site.random.pick(integer_identities);
  const Formula formula(text, {"a", "b", "zero", "one"});
  const auto named = [&](std::string_view name, uint64_t bits) {
    const bool is_needed = text.find(name) != std::string_view::npos;
    return whole(site.fn, is_needed ? site.opaque_or_literal(builder, type.scalar(), bits) : value);
  };
  const ir::Operand arguments[] = {whole(site.fn, value), whole(site.fn, defined_value(site, builder, type.scalar())),
                                   named("zero", 0), named("one", 1)};
  return formula.build(builder, arguments, type);
}

Value by_choice(const Site& site, Builder& builder, Value value) {
  const Value other = site.some_value(builder, site.fn.type(value));
  const bool truth = site.random.percent(50);
  const Value condition = site.opaque_truth(builder, truth);
  const Value first = truth ? value : other, second = truth ? other : value;
  if (site.random.percent(50)) return builder.select(condition, first, second);
  const Node node = builder.begin_if(condition);
  builder.end(node);
  return builder.if_phi(node, first, second);
}

Value by_variable(const Site& site, Builder& builder, Value value) {
  const Type type = site.fn.type(value);
  const uint32_t length = site.random.pick({0U, 0U, 2U, 3U, 9U});
  VariableData data{.name = "copy",
                    .type = length == 0 ? type : site.module.types.array(type, length),
                    .space = site.random.pick({Space::function, Space::function, Space::private_})};
  if (data.space == Space::function) {
    data.owner = static_cast<FunctionId>(&site.fn - site.module.functions.items().data());
  }
  const Variable variable = site.module.variables.add(std::move(data));
  const auto element = [&](uint32_t index) {
    const Value whole = builder.deref_var(variable);
    return length == 0 ? whole : builder.deref_array(whole, site.opaque_or_literal(builder, u32, index));
  };
  const uint32_t index = site.random.below(length);
  builder.store(element(index), value);
  if (length != 0) {  // A neighbour, which the compiler must tell apart from it.
    const Value neighbour = element((index + 1) % length);
    builder.store(neighbour, site.some_constant(builder, type));
  }
  return builder.load(element(index));
}

Value by_composite(const Site& site, Builder& builder, Value value) {
  const Type type = site.fn.type(value);
  const uint32_t length = site.random.between(2, 4), index = site.random.below(length);
  const bool inserts = site.random.percent(40);
  std::vector<Value> elements;
  for (uint32_t i = 0; i < length; ++i) {
    elements.push_back(i == index && !inserts ? value : site.some_constant(builder, type));
  }
  TypeTable& types = site.module.types;
  const Type composite = type.components == 1 && site.random.percent(60) ? type.vector(length)
                         : site.random.percent(50)                       ? types.array(type, length)
                                                                         : types.structure(std::vector(length, type));
  Value whole = builder.construct(composite, elements);
  if (inserts) whole = builder.insert(whole, value, index);
  if (composite.is_aggregate() || site.random.percent(60)) return builder.extract(whole, index);
  return builder.emit(Op::extract_dynamic, type, {whole, site.opaque(builder, u32, index)});
}

Value by_hidden_word(const Site& site, Builder& builder, Value constant) {
  return site.opaque(builder, site.fn.type(constant), site.fn[constant].imm);
}

// start + step + ... + step
Value by_loop(const Site& site, Builder& builder, Value constant) {
  Function& fn = site.fn;
  const Type type = fn.type(constant);
  const uint64_t trips = site.random.between(1, 6), step = site.random.between(1, 9);
  const Value start = fn.constant(type, (fn[constant].imm - trips * step) & low_mask(type.bits));
  const Value limit = site.opaque_or_literal(builder, u32, trips);
  const Node loop = builder.begin_loop();
  const Block header = builder.cursor.block;
  const Value count = builder.phi(header, u32, {{builder.word(0), fn[loop].before}});
  const Value sum = builder.phi(header, type, {{start, fn[loop].before}});
  builder.jump_if(builder.alu(Op::uge, count, limit), Op::jump_break);
  builder.begin_continue(loop);
  add_src(fn, count, {builder.alu_imm(Op::iadd, count, 1), builder.cursor.block});
  add_src(fn, sum, {builder.alu_imm(Op::iadd, sum, step), builder.cursor.block});
  return sum;
}

bool is_number(const Function& fn, Value id) { return fn.type(id).is_numeric() && fn.op(id) != Op::undef; }
bool is_discrete(const Function& fn, Value id) { return is_number(fn, id) && !fn.type(id).is_float(); }
bool is_constant(const Function& fn, Value id) { return is_number(fn, id) && fn.op(id) == Op::constant; }
bool is_integer_constant(const Function& fn, Value id) { return is_constant(fn, id) && fn.type(id).is_int(); }

template <Synonym synonym, bool (*fits)(const Function&, Value)>
bool replace_operand(const Site& site) {
  const Operand operand = some_operand(site, [&](Value id) { return fits(site.fn, id); });
  if (operand.user == Value::none) return false;
  Builder builder = site.at(before(site.fn, operand.user));
  const Value same = synonym(site, builder, site.fn.operand(operand.user, operand.index));
  site.fn.srcs(operand.user)[operand.index].value = same;
  return true;
}

bool commute(const Site& site) {
  const Value id = site.some_instruction([&](Value one) { return is_commutative(site.fn.op(one)); });
  if (id == Value::none) return false;
  std::swap(site.fn.srcs(id)[0], site.fn.srcs(id)[1]);
  return true;
}

// An integer or boolean that is computed again where it is used. Two copies of a float may be rounded differently.
Value by_recomputing(const Site& site, Builder& builder, Value value) {
  return builder.emit(site.fn[value], site.fn.srcs(value));
}
bool is_recomputable(const Function& fn, Value id) {
  const auto is_float = [&](Src src) { return fn.type(src.value).is_float(); };
  return is_arithmetic(fn, id) && is_discrete(fn, id) && std::none_of(fn.srcs(id).begin(), fn.srcs(id).end(), is_float);
}

bool add_overwritten_store(const Site& site) {
  const Function& fn = site.fn;
  const Value store = site.some_instruction([&](Value id) {
    return fn.op(id) == Op::store && !fn[id].has(Flag::atomic) && fn.type(fn.operand(id, 1)).is_numeric();
  });
  if (store == Value::none) return false;
  Builder builder = site.at(before(fn, store));
  const Value other = site.some_constant(builder, fn.type(fn.operand(store, 1)));
  builder.store(fn.operand(store, 0), other);
  return true;
}

// Copies a tree of arithmetic into a function of its own, whose parameters are the tree's leaves.
class Outliner {
 public:
  explicit Outliner(const Site& site) : caller_(site.fn), builder_(site.module, callee) {}

  Value copy(Value id, unsigned depth) {
    if (caller_.op(id) == Op::constant) return callee.constant(caller_.type(id), caller_[id].imm);
    if (const auto known = copies_.find(id); known != copies_.end()) return known->second;
    if (depth == 0 || !is_arithmetic(caller_, id)) {
      arguments.emplace_back(id);
      return copies_[id] = callee.add_param(caller_.type(id));
    }
    std::vector<Src> srcs(caller_.srcs(id).begin(), caller_.srcs(id).end());
    for (Src& src : srcs) src.value = copy(src.value, depth - 1);
    return copies_[id] = builder_.emit(caller_[id], srcs);
  }
  void give(Value result) {
    callee.result = callee.type(result);
    builder_.emit(Op::jump_return, no_type, {result});
  }

  Function callee;
  std::vector<Src> arguments;

 private:
  const Function& caller_;
  Builder builder_;
  std::map<Value, Value> copies_;
};

bool outline(const Site& site) {
  Function& fn = site.fn;
  const Value root = site.some_instruction([&](Value id) { return is_arithmetic(fn, id); });
  if (root == Value::none) return false;
  Outliner outliner(site);
  outliner.give(outliner.copy(root, site.random.between(1, 4)));
  outliner.callee.name = "outlined" + std::to_string(site.module.functions.size());
  const Instr call{.op = Op::call, .type = fn.type(root), .imm = site.module.functions.size()};
  replace_uses(fn, root, site.at(before(fn, root)).emit(call, outliner.arguments));
  remove(fn, root);
  site.module.functions.add(std::move(outliner.callee));
  return true;
}

constexpr Change synonym_table[] = {
    {"apply_identity", Effect::keeps_meaning, 12, replace_operand<by_identity, is_discrete>},
    {"choose_opaquely", Effect::keeps_meaning, 6, replace_operand<by_choice, is_number>},
    {"pass_through_variable", Effect::keeps_meaning, 7, replace_operand<by_variable, is_number>},
    {"pass_through_composite", Effect::keeps_meaning, 6, replace_operand<by_composite, is_number>},
    {"hide_constant", Effect::keeps_meaning, 8, replace_operand<by_hidden_word, is_constant>},
    {"count_up_to_constant", Effect::keeps_meaning, 3, replace_operand<by_loop, is_integer_constant>},
    {"recompute", Effect::keeps_meaning, 2, replace_operand<by_recomputing, is_recomputable>},
    {"commute", Effect::keeps_meaning, 2, commute},
    {"add_overwritten_store", Effect::keeps_meaning, 3, add_overwritten_store},
    {"outline", Effect::keeps_meaning, 6, outline},
};

}  // namespace

std::span<const Change> synonym_changes() { return synonym_table; }

}  // namespace lockstep::mutate
