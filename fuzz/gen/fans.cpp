// One operation, and around it what hardware can do in the same instruction: negation, saturation, a test of the
// result. A back end merges these, and must then get each of the other users right.
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

class Fan {
 public:
  Fan(Context& c, Type type)
      : c_(c), type_(type), small_(type.is_float() && c.has(Feature::relaxed_floats) && c.random.percent(50)) {}

  void build() {
    op_ = type_.is_float() ? one_of(c_, {Op::fadd, Op::fsub, Op::fsub, Op::fmul, Op::fmul, Op::fmax})
                           : one_of(c_, {Op::iadd, Op::isub, Op::isub, Op::isub, Op::imul, Op::iand, Op::ixor});
    a_ = fresh();
    b_ = c_.random.percent(15) ? constant(c_, type_) : fresh();
    modifier_ = draw_modifier(type_.is_float() ? 55 : 35);
    result_ = with(modifier_, apply(c_, op_, {a_, b_}));
    bool is_used = false;
    for (uint32_t n = c_.random.between(1, 3); n > 0; --n) {
      const uint32_t roll = c_.random.below(10);
      if (roll < 5) {
        c_.offer(choice());
      } else if (roll < 7) {
        c_.offer(modified(result_, 100));
        is_used = true;
      } else {
        c_.offer(twin());
      }
    }
    if (!is_used) c_.offer(result_);
  }

 private:
  Value fresh() { return small_ ? small_operand(c_, type_) : c_.share(input(c_, type_)); }
  Value negated(Value value) { return apply(c_, type_.is_float() ? Op::fneg : Op::ineg, {value}); }

  std::vector<Op> draw_modifier(uint32_t percent) {
    if (!c_.random.percent(percent)) return {};
    if (!type_.is_float()) return {one_of(c_, {Op::ineg, Op::iabs, Op::inot})};
    const uint32_t roll = c_.random.below(8);
    std::vector<Op> steps;
    if (roll < 4) steps.push_back(roll < 3 ? Op::fneg : Op::fabs);
    if (roll != 0 && (roll != 3 || c_.random.percent(50))) steps.push_back(Op::fsat);
    return steps;
  }

  Value with(const std::vector<Op>& modifier, Value value) {
    for (const Op step : modifier) value = apply(c_, step, {value});
    return value;
  }

  Value modified(Value value, uint32_t percent) { return with(draw_modifier(percent), value); }

  // The operation again, with a sign or the order changed, and mostly with nothing else.
  Value twin() {
    const Value again = c_.random.percent(30) ? apply(c_, op_, {b_, a_}) : apply(c_, op_, {negated(a_), b_});
    return c_.random.percent(60) ? with(modifier_, again) : modified(again, 70);
  }

  Value test() {
    // A difference also tells the order of its operands.
    if ((op_ == Op::fsub || op_ == Op::isub) && c_.random.percent(35)) {
      const Op less = type_.is_float() ? Op::flt : one_of(c_, {Op::ilt, Op::ult});
      return c_.random.percent(65) ? apply(c_, less, {a_, b_}) : apply(c_, less, {b_, a_});
    }
    const uint32_t roll = c_.random.below(10);
    Value asked = roll < 5 ? a_ : result_;
    if (roll == 9) asked = b_;
    if (roll >= 7) asked = as_other_kind(c_, asked).value_or(asked);
    const Value outcome = compared(c_, asked, roll < 4 ? b_ : c_.b().constant(c_.type(asked), 0));
    if (c_.random.percent(80)) return outcome;
    const Op again = one_of(c_, {Op::ieq, Op::ine});
    return apply_constant(c_, again, c_.random.percent(50) ? outcome : apply(c_, Op::b2i, {outcome}, ir::u32), 0);
  }

  Value choice() {
    const Value condition = test(), first = c_.random.pick({result_, a_, b_});
    const Value other_operand = first == a_ ? b_ : a_;
    const Value second = c_.random.percent(25) ? constant(c_, type_) : other_operand;
    return modified(apply(c_, Op::select, {condition, first, second}), 35);
  }

  Context& c_;
  const Type type_;
  const bool small_;
  Op op_ = Op::none;
  std::vector<Op> modifier_;  // Of the result.
  Value a_ = Value::none, b_ = Value::none, result_ = Value::none;
};

}  // namespace

bool fan(Context& c, uint32_t room) {
  if (room < 12) return false;
  Fan(c, prefers_floats(c) ? some_float(c) : some_integer(c)).build();
  return true;
}

}  // namespace lockstep::gen
