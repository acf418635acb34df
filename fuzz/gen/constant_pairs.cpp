// Two operations that each take a constant. A rewrite of them asks how the two constants compare with each other and
// with 0, 1 and -1, so one expression comes several times, with another such relation each time.
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

// Operations whose constants a compiler may try to merge.
const std::vector<Op>& some_family(Context& c, Type type) {
  using enum Op;
  static const std::vector<Op> of_floats[] = {{fmin, fmax}, {fmin, fmax}, {fadd, fsub, fmul}, {fmin, fmax, fadd, fmul}};
  static const std::vector<Op> of_integers[] = {{imin, imax, umin, umax},
                                                {iadd, isub, imul},
                                                {iand, ior, ixor, iadd},
                                                {ishl, ushr, ishr, iand},
                                                {udiv, umod, imul, ushr},
                                                {idiv, irem, imod, imul},
                                                {imin, imax, umin, umax, iadd, iand},
                                                {ishl, iadd, imul, ior, iand}};
  return type.is_float() ? c.random.pick(of_floats) : c.random.pick(of_integers);
}

class PairedConstants {
 public:
  PairedConstants(Context& c, Type type) : c_(c), type_(type), form_(static_cast<Form>(c.random.below(8))) {
    const std::vector<Op>& family = some_family(c, type);
    for (Op& op : operations_) op = c.random.pick(family);
    for (Op& op : tests_)
      op = type.is_float() ? op_between(c.random, Op::feq, Op::fge) : op_between(c.random, Op::ieq, Op::uge);
  }

  bool is_allowed() {
    for (const Op op : {operations_[0], operations_[1], operations_[2], tests_[0], tests_[1]}) {
      if (c_.profile.avoids(op)) return false;
    }
    return suits(c_, operations_[0], type_) && suits(c_, operations_[1], type_);
  }

  Value build(Value x) {
    const auto [a, b] = related_pair(c_, type_);
    const auto [inner, outer, join] = operations_;
    switch (form_) {
      case Form::tested: return with(tests_[0], with(inner, x, a), b);
      case Form::two_tests: {
        const Op logic = one_of(c_, {Op::iand, Op::ior});
        return apply(c_, logic, {with(tests_[0], x, a), with(tests_[1], x, b)});
      }
      case Form::side_by_side:
        return apply(c_, is_shift(join) || ir::is_integer_division(join) ? Op::ior : join,
                     {with(inner, x, a), with(outer, x, b)});
      case Form::guarded: {
        Arguments parts{with(tests_[0], x, a), fixed(b), c_.random.percent(50) ? x : with(inner, x, a)};
        if (c_.random.percent(50)) std::swap(parts[1], parts[2]);
        return apply(c_, Op::select, parts);
      }
      case Form::chosen: {
        const Value choice = apply(c_, Op::select, {with(tests_[1], x, b), fixed(a), fixed(b)});
        return with(c_.random.percent(50) ? tests_[0] : outer, choice, a);
      }
      default: return with(outer, with(inner, x, a), b);
    }
  }

 private:
  // In all further forms, the one operation takes the result of the other.
  enum class Form : uint8_t { tested, two_tests, side_by_side, guarded, chosen };

  static bool is_shift(Op op) { return op >= Op::ishl && op <= Op::ushr; }
  Value fixed(uint64_t bits) const { return c_.b().constant(type_, bits); }

  Value with(Op op, Value x, uint64_t bits) {
    if (is_shift(op)) return apply_constant(c_, op, x, bits % type_.bits);
    const bool leads = !ir::is_integer_division(op) && c_.random.percent(30);
    return leads ? apply(c_, op, {fixed(bits), x}) : apply(c_, op, {x, fixed(bits)});
  }

  Context& c_;
  const Type type_;
  const Form form_;
  std::array<Op, 3> operations_{};
  std::array<Op, 2> tests_{};
};

}  // namespace

bool constant_pairs(Context& c, uint32_t room) {
  const Type type = prefers_floats(c) ? some_float(c) : some_integer(c);
  PairedConstants expression(c, type);
  if (!expression.is_allowed()) return false;
  // An input of its own takes the values beside the constants.
  const bool is_small = type.is_float() && c.has(Feature::relaxed_floats) && c.random.percent(50);
  const Value x =
      c.random.percent(75) ? input(c, type, {is_small ? Fill::Kind::small : Fill::Kind::stored}) : varying(c, type, 0);
  for (uint32_t n = room < 20 ? 1 : odds::expressions::constant_pairs.draw(c.random); n > 0; --n)
    c.offer(expression.build(x));
  return true;
}

}  // namespace lockstep::gen
