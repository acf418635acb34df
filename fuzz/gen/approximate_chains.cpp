// Inexact functions in the middle of a chain. What comes before one tells a compiler something about its operand, such
// as its sign or that it is whole, and what comes after asks about its result. The chain's range is followed, so that
// every function stays where its error is bounded. The end goes to an output, and nothing into the pool.
#include <algorithm>
#include <cmath>

#include "fuzz/gen/approximate.h"
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

struct Span {
  double low, high;
  bool holds(Span other) const { return low <= other.low && other.high <= high; }
};

// The operand that a function of two does not get from the chain.
enum class Partner : uint8_t { none, base, exponent, dividend, divisor };

struct InexactStep {
  Op op;
  Span takes, gives;  // Halves can hold them all.
  Partner partner = Partner::none;
};

constexpr Span modest{-4, 4}, above_zero{1.0 / 64, 64};

constexpr InexactStep inexact_steps[] = {
    {Op::fexp2, modest, {0.06, 16.1}},
    {Op::fexp2, {-2, 2}, {0.24, 4.1}},
    {Op::fexp, modest, {0.018, 55}},
    {Op::flog2, above_zero, {-6.1, 6.1}},
    {Op::flog2, {0.1, 10}, {-3.4, 3.4}},
    {Op::flog, {0.02, 50}, modest},
    {Op::fsqrt, above_zero, {0.12, 8.1}},
    {Op::fsqrt, {0.1, 15}, {0.3, 3.9}},
    {Op::frsq, above_zero, {0.12, 8.1}},
    {Op::frcp, {0.02, 50}, {0.019, 51}},
    {Op::frcp, {-50, -0.02}, {-51, -0.019}},
    {Op::fsin, {-3.1, 3.1}, {-1.01, 1.01}},
    {Op::fcos, {-3.1, 3.1}, {-1.01, 1.01}},
    {Op::ftanh, {-3, 3}, {-1.1, 1.1}},
    {Op::fpow, {0.25, 4}, {0.003, 260}, Partner::exponent},
    {Op::fpow, {-2, 2}, {0.06, 16.5}, Partner::base},
    {Op::fdiv, modest, {-8.1, 8.1}, Partner::divisor},
    {Op::fdiv, {0.25, 8}, {-16.1, 16.1}, Partner::dividend},
};

class InexactChain {
 public:
  InexactChain(Context& c, Type type) : c_(c), type_(type), flags_(c.random.percent(20) ? ir::Flag::exact : 0) {
    if (c.random.percent(20)) {
      const uint32_t low = c.random.pick({0U, 1U, 0U - 2});
      const Value integer = apply_constant(c, Op::iadd, at_most(c, input(c, type.of(ir::u32)), 3), low);
      value_ = c.b().convert(low <= 1 && c.random.percent(50) ? Op::u2f : Op::i2f, type.scalar(), integer);
      span_.low = static_cast<int32_t>(low);
      span_.high = span_.low + 3;
      return;
    }
    span_ = c.random.pick<Span>({{-3, 3}, {-2, 2}, {-2, 2}, {0.25, 4}, {0.25, 4}, {1, 4}, {-4, -0.25}});
    value_ = input(c, type, {Fill::Kind::domain, {span_.low, span_.high}});
  }

  Value value() const { return value_; }

  // One that rounds at most once.
  void add_plain_step() {
    const auto [low, high] = span_;
    const double k = c_.random.pick({0.0, 1.0, -1.0, 0.5, 2.0}), most = std::max(-low, high);
    const double least = std::max({low, -high, 0.0});
    switch (c_.random.below(11)) {
      case 0:
      case 1:
      case 2: return step(op_between(c_.random, Op::ffloor, Op::fround_even), {std::floor(low), std::ceil(high)});
      case 3: return step(Op::fabs, {least, most});
      case 4: return step(Op::fneg, {-high, -low});
      case 5: return step(Op::fsat, {std::clamp(low, 0.0, 1.0), std::clamp(high, 0.0, 1.0)});
      case 6: return step(Op::fmax, {std::max(low, k), std::max(high, k)}, number(k));
      case 7: return step(Op::fmin, {std::min(low, k), std::min(high, k)}, number(k));
      case 8: return step(Op::fadd, {low + k, high + k}, number(k));
      case 9: return step(Op::fmul, {std::min(low * k, high * k), std::max(low * k, high * k)}, number(k));
      default:
        if (most <= 8) step(Op::fmul, {least * least, most * most}, value_);
    }
  }

  void add_function() {
    std::vector<InexactStep> fitting;
    for (const InexactStep& one : inexact_steps) {
      // OpenCL leaves the error of its native functions open.
      const bool is_bounded = c_.profile.rules != Rules::opencl || (one.op >= Op::fdiv && one.op <= Op::frsq);
      if (is_bounded && one.takes.holds(span_) && !c_.profile.avoids(one.op)) fitting.push_back(one);
    }
    if (fitting.empty()) return;
    const InexactStep& one = c_.random.pick(fitting);
    if (one.partner == Partner::none) return step(one.op, one.gives);
    const Value other = partner(one.partner);
    const bool leads = one.partner == Partner::base || one.partner == Partner::dividend;
    step(one.op, one.gives, leads ? std::exchange(value_, other) : other);
  }

  // Its answer is open only in the few invocations whose value lies at the very bound.
  void ask() {
    const uint32_t roll = c_.random.below(10);
    if (roll < 4) return add_plain_step();
    if (roll < 7) return step(one_of(c_, {Op::ffloor, Op::fceil, Op::ftrunc, Op::ffract, Op::fsign}), span_);
    const Op test = op_between(c_.random, Op::feq, Op::fge);
    const Value limit = number(c_.random.pick({0.0, 0.0, 1.0, 1.0, -1.0}));
    step(test, span_, c_.random.percent(50) ? std::exchange(value_, limit) : limit);
  }

 private:
  Value number(double value) const { return c_.b().number(type_, value); }

  Value partner(Partner role) const {
    if (c_.random.percent(25)) return operand_within(c_, type_, {0.5, 4});
    if (role == Partner::exponent) return number(c_.random.pick({0.0, 0.5, 1.0, 2.0, 3.0, 4.0, -0.5, -1.0, -2.0}));
    if (role == Partner::base) return number(c_.random.pick({0.5, 1.0, 2.0, 2.0, 3.0, 4.0}));
    return number(c_.random.pick({1.0, -1.0, 0.5, 2.0, -2.0, 3.0}));
  }

  void step(Op op, Span gives, Value other = Value::none) {
    if (c_.profile.avoids(op) && other == Value::none) return;
    const Arguments arguments{value_, other};
    value_ = c_.b().flagged(emit_operation(c_, op, arguments), flags_);
    span_ = gives;
  }

  Context& c_;
  const Type type_;
  const ir::Flags flags_;
  Value value_ = Value::none;
  Span span_{};
};

}  // namespace

bool approximate_chain(Context& c, uint32_t room) {
  if (c.profile.floats.empty()) return false;
  const Type type = some_float(c);
  if (type.bits == 64) return false;  // Doubles have few of these functions, and those are long sequences.
  for (uint32_t n = room < 20 ? 1 : odds::expressions::inexact_chains.draw(c.random); n > 0; --n) {
    InexactChain chain(c, type);
    if (c.random.percent(odds::expressions::step_before_function)) chain.add_plain_step();
    chain.add_function();
    if (c.random.percent(odds::expressions::second_function)) {
      if (c.random.percent(40)) chain.add_plain_step();
      chain.add_function();
    }
    if (c.random.percent(odds::expressions::question_after_function)) chain.ask();
    output(c, chain.value());
  }
  return true;
}

}  // namespace lockstep::gen
