// A few operations of one kind, applied to two or three values, to constants and to each other's results. This is the
// shape of every peephole pattern, those that no table of idioms has included.
#include <algorithm>

#include "compiler/ir/signature.h"
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

using ir::TypeClass;

class Tangle {
 public:
  Tangle(Context& c, Type type)
      : c_(c), type_(type), small_(type.is_float() && c.has(Feature::relaxed_floats) && c.random.percent(50)) {}

  void build() {
    draw_vocabulary();
    add_variable(type_);
    uint32_t steps = odds::expressions::tangle_steps.draw(c_.random);
    for (uint32_t tries = 4 * steps; tries > 0 && steps > 0; --tries) {
      if (step(c_.random.pick(vocabulary_))) --steps;
    }
    for (const Node& node : nodes_) {
      if (!node.used) c_.offer(node.value);
    }
  }

 private:
  struct Node {
    Value value;
    bool is_variable, used = false;
  };

  // Picks operations that are close in the opcode table, where related ones stand together.
  void draw_vocabulary() {
    const std::vector<Op>& menu = type_.is_float() ? c_.profile.float_menu : c_.profile.integer_menu;
    const size_t centre = c_.random.below(menu.size());
    for (uint32_t n = c_.random.between(1, 3); n > 0; --n) {
      const size_t near = std::clamp<size_t>(centre + c_.random.below(17), 8, menu.size() + 7) - 8;
      vocabulary_.push_back(c_.random.percent(30) ? c_.random.pick(menu) : menu[near]);
    }
    if (c_.random.percent(35)) vocabulary_.push_back(type_.is_float() ? Op::fneg : one_of(c_, {Op::ineg, Op::inot}));
    if (type_.is_float() && c_.random.percent(30)) vocabulary_.push_back(Op::fsat);
    if (c_.random.percent(15)) vocabulary_.push_back(Op::bitcast);
    if (!c_.random.percent(50)) return;
    vocabulary_.push_back(type_.is_float() ? op_between(c_.random, Op::feq, Op::fge)
                                           : op_between(c_.random, Op::ieq, Op::uge));
    if (c_.random.percent(65)) vocabulary_.push_back(one_of(c_, {Op::select, Op::select, Op::iand, Op::ior, Op::inot}));
  }

  Value add_variable(Type type) {
    const Value value = type == ir::b1              ? condition(c_)
                        : small_ && type.is_float() ? small_operand(c_, type)
                                                    : varying(c_, type, 0);
    nodes_.push_back({value, true});
    return value;
  }

  // Bit-casts the latest value between integer and float, and may compare the result with zero.
  bool reinterpret_latest() {
    const std::optional<Value> bits = as_other_kind(c_, nodes_.back().value);
    if (!bits) return false;
    nodes_.back().used = true;
    nodes_.push_back(
        {c_.random.percent(50) ? compared(c_, *bits, c_.b().constant(c_.type(*bits).scalar(), 0)) : *bits, false});
    return true;
  }

  // Most patterns want their inner results to have one user, so a result with none comes first.
  template <class Fits>
  Value take(const Fits& fits, uint32_t unused_percent) {
    std::vector<Node*> unused, others;
    for (Node& node : nodes_) {
      if (!fits(c_.type(node.value))) continue;
      if (!node.used) unused.push_back(&node);
      if (node.is_variable || c_.random.percent(25)) others.push_back(&node);
    }
    const bool is_new = !unused.empty() && (others.empty() || c_.random.percent(unused_percent));
    if (!is_new && others.empty()) return Value::none;
    Node* node = is_new ? unused.back() : c_.random.pick(others);
    node->used = true;
    return node->value;
  }

  Value partner(Type type, Value lead) {
    const auto is_result = [&](const Node& node) { return !node.used && c_.type(node.value) == type; };
    const bool joins = std::any_of(nodes_.begin(), nodes_.end(), is_result);
    if (!joins && !type.is_bool() && c_.random.percent(45)) {
      return constant(c_, c_.random.percent(50) ? type : type.scalar());
    }
    const Value known = take([&](Type other) { return other == type; }, 85);
    if (known != Value::none && (known != lead || c_.random.percent(12))) return known;
    const Value value = add_variable(type);
    nodes_.back().used = true;
    return value;
  }

  bool step(Op op) {
    if (op == Op::bitcast) return reinterpret_latest();
    const ir::AluSignature signature = ir::alu_signature(op);
    const size_t first = op == Op::select ? 1 : 0;
    const auto fits = [&](Type type) {
      if (op == Op::select && type.is_bool()) return false;
      return ir::admits(signature.source(first), type) &&
             (signature.result() != TypeClass::integer || suits(c_, op, type));
    };
    const Value lead = c_.profile.avoids(op) ? Value::none : take(fits, 70);
    if (lead == Value::none) return false;
    const Type type = c_.type(lead);
    Arguments arguments{};
    for (size_t i = 0; i < signature.arity(); ++i) {
      if (i == first) {
        arguments[i] = lead;
      } else if (signature.result() == TypeClass::boolean && c_.random.percent(30)) {
        arguments[i] = c_.b().constant(type.scalar(), 0);
      } else if (signature.source(i) == signature.source(first)) {
        arguments[i] = partner(type, lead);
      } else if (signature.source(i) == TypeClass::boolean) {
        arguments[i] = partner(type.of(ir::b1), lead);
      } else {
        arguments[i] = c_.random.percent(80) ? shift_count(c_, type.bits) : varying(c_, ir::u32, 0);
      }
    }
    const bool has_pair = signature.arity() > first + 1 && signature.source(first) == signature.source(first + 1);
    if (has_pair && c_.random.percent(35)) std::swap(arguments[first], arguments[first + 1]);
    Type to;
    if (signature.result() == TypeClass::converted_float) to = some_float(c_);
    if (signature.result() == TypeClass::converted_integer) to = some_integer(c_);
    nodes_.push_back({apply(c_, op, arguments, to), false});
    return true;
  }

  Context& c_;
  const Type type_;
  const bool small_;
  std::vector<Op> vocabulary_;
  std::vector<Node> nodes_;
};

}  // namespace

bool tangle(Context& c, uint32_t) {
  const Type scalar = prefers_floats(c) ? some_float(c) : some_integer(c);
  Tangle(c, scalar.bits < 64 && c.random.percent(c.profile.vector_percent / 2) ? scalar.vector(2) : scalar).build();
  return true;
}

}  // namespace lockstep::gen
