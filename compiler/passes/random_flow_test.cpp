// Seeded control flow of every shape that the IR allows, unreachable code and jumps out of regions included, through
// seeded sequences of passes. Each lane hashes its path and the lanes that it meets, so a pass may change neither.
#include <gtest/gtest.h>

#include <cstdlib>

#include "compiler/ir/builder.h"
#include "compiler/ir/query.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/passes/pipeline.h"
#include "interpreter/ir/interpreter.h"

namespace lockstep::passes {
namespace {

using namespace ir;

constexpr uint32_t lanes = 8;

class RandomFlow {
 public:
  RandomFlow(Module& module, Random& random)
      : random_(random), fn_(module.main()), b_(module, fn_), sees_lanes_(random.percent(60)) {
    out_ = module.variables.add({.name = "out", .type = module.types.array(u32, lanes), .space = Space::storage});
    b_.store_reg(hash_, b_.alu_imm(Op::imul, b_.system_value(Op::local_index), 0x9e3779b1));
    b_.store_reg(other_, b_.word(1));
    b_.store_reg(fuel_, b_.word(12));
    fill({}, 0);
  }

 private:
  struct Scope {
    bool can_break = false, can_continue = false, can_leave = false;
    std::vector<Arm> arms;  // That a goto can reach.
  };

  void step() {
    const Value salt = sees_lanes_ && random_.percent(50)
                           ? b_.component(b_.emit(Op::ballot, u32.vector(4), {b_.boolean(true)}), 0)
                           : b_.word(random_.below(1000));
    const Value old = b_.load_reg(hash_);
    const Value mixed = b_.alu(Op::iadd, b_.alu_imm(Op::imul, old, 0x85ebca6b), salt);
    b_.store_reg(hash_, b_.alu(Op::ixor, b_.load_reg(other_), mixed));
    if (random_.percent(40)) b_.store_reg(other_, old);
    if (random_.percent(50)) b_.store(b_.deref_array(b_.deref_var(out_), b_.system_value(Op::local_index)), mixed);
  }

  Value choice(unsigned bits) { return b_.alu_imm(Op::ushr, b_.load_reg(hash_), 32 - bits); }
  Value test() { return random_.percent(12) ? b_.boolean(random_.percent(50)) : b_.alu_imm(Op::ieq, choice(1), 0); }

  Value out_of_fuel() {
    const Value left = b_.alu_imm(Op::isub, b_.load_reg(fuel_), 1);
    b_.store_reg(fuel_, left);
    return b_.alu_imm(Op::ilt, left, 0);
  }

  void fill(const Scope& scope, unsigned depth) {
    for (uint32_t count = random_.between(depth == 0 ? 3 : 0, 3); count > 0; --count) {
      const uint32_t kind = depth < 3 ? random_.below(8) : 0;
      if (kind < 4 || random_.percent(50)) step();
      if (kind >= 2 && kind < 5) add_if(scope, depth + 1);
      if (kind == 5) add_loop(depth + 1);
      if (kind >= 6) add_arms(scope, depth + 1, kind == 6 || random_.percent(50));
    }
    depth == 0 ? step() : end_arm(scope);
  }

  void end_arm(const Scope& scope) {
    const uint32_t kind = random_.below(24);
    if (kind == 0) b_.jump(Op::jump_return);
    if (kind >= 1 && kind < 4 && scope.can_break) b_.jump(Op::jump_break);
    if (kind >= 4 && kind < 7 && scope.can_continue) b_.jump(Op::jump_continue);
    if (kind >= 7 && kind < 10 && scope.can_leave) b_.jump(Op::jump_leave);
    if (kind >= 10 && kind < 20 && !scope.arms.empty()) b_.jump(Op::jump_goto, random_.pick(scope.arms));
  }

  void add_if(const Scope& scope, unsigned depth) {
    const Node node = b_.begin_if(test());
    fill(scope, depth);
    b_.begin_else(node);
    if (random_.percent(60)) fill(scope, depth);
    b_.end(node);
  }

  void add_loop(unsigned depth) {
    const Reg counter = fn_.regs.add({u32});
    b_.store_reg(counter, b_.word(0));
    const Node node = b_.begin_loop();
    const Value count = b_.alu_imm(Op::iadd, b_.load_reg(counter), 1);
    b_.store_reg(counter, count);
    b_.jump_if(random_.percent(50) ? out_of_fuel() : b_.alu_imm(Op::uge, count, random_.between(1, 4)), Op::jump_break);
    fill({.can_break = true, .can_continue = true}, depth);
    b_.begin_continue(node);
    if (random_.percent(50)) fill({.can_break = true}, depth + 1);
    b_.end(node);
  }

  void add_arms(Scope scope, unsigned depth, bool is_region) {
    const Node node = is_region ? b_.begin_region() : b_.begin_switch(choice(2));
    std::vector<Arm> all;
    const uint32_t count = random_.between(1, 5), default_arm = random_.below(6);
    for (uint32_t i = 0; i < count; ++i) {
      all.push_back(is_region ? add_arm(fn_, node) : b_.begin_case(node, {i}, i == default_arm));
    }
    scope.can_leave = true;
    // Any cycle passes an arm that a jump can lead back to, and each of those spends fuel.
    std::vector<Arm> headers;
    for (uint32_t i = 0; i < count; ++i) {
      b_.enter(all[i]);
      if (is_region && random_.percent(30)) {
        headers.push_back(all[i]);
        b_.jump_if(out_of_fuel(), Op::jump_leave);
      }
      scope.arms = headers;
      if (is_region) scope.arms.insert(scope.arms.end(), all.begin() + i + 1, all.end());
      fill(scope, depth);
    }
    b_.end(node);
  }

  Random& random_;
  Function& fn_;
  Builder b_;
  bool sees_lanes_;
  Variable out_ = Variable::none;
  Reg hash_ = fn_.regs.add({u32}), other_ = fn_.regs.add({u32}), fuel_ = fn_.regs.add({u32});
};

Bytes execute(const Module& module) {
  Memory memory({Bytes(4 * lanes)});
  const Outcome outcome = interpreter::run(module, {.bindings = {{}}}, memory, {.step_limit = 1'000'000});
  EXPECT_EQ(outcome.status, Status::ok) << outcome.message;
  return memory.buffer(0);
}

class Checker : public Observer {
 public:
  explicit Checker(const Module& module) : previous_(module), expected_(execute(module)) {}

  bool changed(std::string_view pass, const Module& module) override {
    const std::optional<Violation> violation = validate(module);
    if (violation || execute(module) != expected_) {
      ADD_FAILURE() << pass << ": " << (violation ? violation->message : "another result") << '\n' << print(previous_);
      return false;
    }
    previous_ = module;
    return true;
  }

 private:
  Module previous_;
  Bytes expected_;
};

TEST(ControlFlow, KeepsPathsAndCompanyUnderAnyOrderOfPasses) {
  const std::vector<std::string> menu{"lower_returns",
                                      "lower_switch",
                                      "lower_continue",
                                      "structurize",
                                      "regs_to_ssa",
                                      "regs_to_ssa",
                                      "out_of_ssa",
                                      "opt_trivial_phis",
                                      "opt_dce",
                                      "opt_dead_cf",
                                      "opt_if",
                                      "opt_loop",
                                      "opt_unroll",
                                      "opt_hoist",
                                      "opt_sink",
                                      "opt_peephole_select",
                                      "opt_dead_stores",
                                      "opt_cse",
                                      "opt_constant_fold",
                                      "opt_uniform_subgroups"};
  const char* more = std::getenv("LOCKSTEP_RANDOM_FLOWS");
  for (uint64_t seed = 0; seed < (more != nullptr ? std::strtoull(more, nullptr, 10) : 200); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Module module{.workgroup_size = {lanes, 1, 1}, .subgroup_size = lanes};
    module.entry = module.functions.add({});
    const RandomFlow flow(module, random);
    ASSERT_FALSE(validate(module));
    std::vector<std::string> names(12);
    for (std::string& name : names) name = random.pick(menu);
    Checker checker(module);
    ASSERT_TRUE(run_passes(module, names, {}, {}, checker) && run_pipeline(module, {}, {}, checker));
  }
}

}  // namespace
}  // namespace lockstep::passes
