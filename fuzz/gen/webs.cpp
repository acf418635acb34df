// Nested loops and ifs that do nothing but assign a few locals: each other's values, older ones, constants. This gives
// the webs of phis on which SSA construction, constant propagation and coalescing go wrong.
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/inductions.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

class Web {
 public:
  Web(Context& c, uint32_t steps) : c_(c), type_(c.random.percent(70) ? ir::u32 : some_integer(c)), steps_(steps) {}

  void build() {
    for (uint32_t n = c_.random.between(2, 3); n > 0; --n) {
      locals_.push_back(new_local(c_, type_));
      write(c_, locals_.back(), c_.random.percent(50) ? small_constant() : varying(c_, type_, 0));
    }
    lane_bits_ = varying(c_, ir::u32, 0);
    while (steps_ > 0) sequence(0, false);
    for (const Local& local : locals_) c_.offer(read(c_, local));
  }

 private:
  Value small_constant() { return c_.b().constant(type_, c_.random.below(3)); }

  Value some_value() {
    if (!earlier_.empty() && c_.random.percent(40)) return c_.random.pick(earlier_);
    earlier_.push_back(read(c_, c_.random.pick(locals_)));
    return earlier_.back();
  }

  void assign_one() {
    const Local& local = c_.random.pick(locals_);
    const uint32_t roll = c_.random.below(10);
    if (roll < 4) return write(c_, local, roll == 0 ? small_constant() : some_value());
    const Op op = one_of(c_, {Op::iadd, Op::iadd, Op::isub, Op::ixor, Op::ior});
    const Value old = read(c_, local);
    earlier_.push_back(apply(c_, op, {old, roll < 7 ? some_value() : c_.b().constant(type_, c_.random.between(1, 9))}));
    write(c_, local, earlier_.back());
    earlier_.push_back(old);
  }

  Value test() {
    const uint32_t roll = c_.random.below(10);
    if (roll == 0) return disguised(c_, c_.b().boolean(c_.random.percent(50)));
    const Value word = roll < 4 ? some_value() : lane_bits_;
    return apply_constant(c_, Op::ine, apply_constant(c_, Op::iand, word, 1U << c_.random.below(roll < 4 ? 2 : 5)), 0);
  }

  void choice(uint32_t depth, bool in_loop) {
    const ir::Node node = c_.b().begin_if(test());
    nested_sequence(depth, in_loop);
    if (in_loop && c_.random.percent(50)) c_.b().jump(c_.random.percent(70) ? Op::jump_break : Op::jump_continue);
    c_.b().begin_else(node);
    if (c_.random.percent(40)) nested_sequence(depth, in_loop);
    c_.b().end(node);
  }

  void nested_sequence(uint32_t depth, bool in_loop) {
    const size_t visible = earlier_.size();
    sequence(depth + 1, in_loop);
    earlier_.resize(visible);
  }

  void way_out() {
    const size_t visible = earlier_.size();
    for (uint32_t n = c_.random.between(0, 2); n > 0; --n) assign_one();
    earlier_.resize(visible);
  }

  // A limit is drawn only at the top, since it adds to the pool and these ifs have no scope.
  void sequence(uint32_t depth, bool in_loop) {
    if (depth == 0) limit_ = some_limit(c_, 2);
    for (uint32_t n = c_.random.between(1, 3); n > 0; --n) {
      const uint32_t roll = steps_ == 0 || depth >= 3 ? 9 : c_.random.below(depth == 0 ? 6 : 10);
      if (steps_ > 0) --steps_;
      if (roll < 3 && c_.scope().weight < max_weight / 2) {
        count_up_to(c_, limit_, [&] { nested_sequence(depth, true); }, [&] { way_out(); });
      } else if (roll < 5) {
        choice(depth, in_loop);
      } else {
        assign_one();
      }
    }
  }

  Context& c_;
  const Type type_;
  uint32_t steps_;
  std::vector<Local> locals_;
  std::vector<Value> earlier_;  // That dominate the cursor.
  Value lane_bits_ = Value::none, limit_ = Value::none;
};

}  // namespace

bool phi_web(Context& c, uint32_t room) {
  if (room < 50 || !c.has(Feature::ifs)) return false;
  Web(c, odds::loops::web_steps.draw(c.random)).build();
  return true;
}

}  // namespace lockstep::gen
