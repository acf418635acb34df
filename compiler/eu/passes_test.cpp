// Each pass does its job, and declines where the job would change a result. The allocator keeps to its budget, and its
// checker rejects what is corrupted.
#include "compiler/eu/passes/passes.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "compiler/eu/alloc/allocation.h"
#include "compiler/eu/backend_testing.h"
#include "compiler/eu/isa/listing.h"
#include "compiler/eu/program/emitter.h"
#include "compiler/eu/select/select.h"

namespace lockstep::eu::testing {
namespace {

// Integers %a and %b and floats %f and %g come in; the body computes %r.
ir::Module module_with(std::string_view body, std::string_view declarations = "") {
  return parse_lowered(fmt::format(R"(workgroup_size 32
    {}
    %id = local_index
    %at = ishl %id, 4
    %in = load_at.u32x2 storage[0] %at
    %a = mov %in.x
    %b = mov %in.y
    %f = i2f.f32 %a
    %g = i2f.f32 %b
    {}
    store_at storage[1] %at, %r)",
                                   declarations, body));
}

std::vector<Inst> final_code(const ir::Module& module, const CompileOptions& options = {.simd = 8}) {
  const Checked checked = check_against_interpreter(module, options);
  EXPECT_EQ(checked.complaint, "");
  return checked.compiled.kernel.code;
}

struct Expectation {
  std::string_view name, body;
  Opcode op;
  long count;  // Of masked instructions with that opcode. %f and %g each take a move.
  std::string_view declarations = "";
};

constexpr std::string_view counter = "register $i u32\nregister $j u32";

const Expectation expectations[] = {
    {"a negation folds into a sum", "%n = ineg %a\n%r = iadd %n, %b", Opcode::mov, 0},
    {"but not into logic", "%n = iabs %a\n%r = iand %n, %b", Opcode::mov, 1},
    {"nor into a conversion", "%n = ineg %a\n%r = u2f.f32 %n", Opcode::mov, 2},
    {"fneg is a modifier in arithmetic", "%n = fneg %f\n%r = fmul %n, %g", Opcode::xor_, 0},
    {"but logic before a select", "%c = ilt %a, 0\n%r = select %c, -%f, %g", Opcode::xor_, 1},
    {"a clamp moves to its producer", "%s = fadd %f, %g\n%r = fsat %s", Opcode::mov, 2},
    {"but not past a negated use", "%s = fadd %f, %g\n%p = fsat -%s\n%q = fsat %s\n%r = fsub %p, %q", Opcode::mov, 4},
    {"nor onto an integer select", "%c = ilt %a, 0\n%s = select %c, %f, %g\n%r = fsat %s", Opcode::mov, 3},
    {"nor onto frc", "%t = fmul %f, 0x1p-20\n%s = ffract %t\n%r = fsat %s", Opcode::mov, 2},
    {"equal sums merge", "%p = iadd %a, %b\n%q = iadd %b, %a\n%r = imul %p, %q", Opcode::add, 2},
    {"opposite products merge", "%p = fmul %f, %g\n%q = fmul -%f, %g\n%r = fsub %p, %q", Opcode::mul, 1},
    {"unless saturated", "%p = fmul saturate %f, %g\n%q = fmul saturate -%f, %g\n%r = fsub %p, %q", Opcode::mul, 2},
    {"conversions that round differently do not", "%p = i2f.f32 up %a\n%r = fsub %p, %f", Opcode::mov, 2},
    {"a comparison sets the flag itself", "%c = ult %a, %b\n%r = select %c, %a, %id", Opcode::cmp, 1},
    {"for two selects", "%c = ult %a, %b\n%p = select %c, %a, %id\n%r = select %c, %id, %p", Opcode::cmp, 1},
    {"logic sets it", "%m = iand %a, 1\n%c = ieq %m, 0\n%r = select %c, %a, %b", Opcode::cmp, 0},
    {"a difference sets it for equality", "%d = isub %a, %b\n%c = ine %a, %b\n%r = select %c, %d, %a", Opcode::cmp, 0},
    {"but may overflow", "%d = isub %a, %b\n%c = ilt %a, %b\n%r = select %c, %d, %a", Opcode::cmp, 1},
    {"a float difference sets it", "%d = fsub %f, %g\n%c = flt %f, %g\n%r = select %c, %d, %f", Opcode::cmp, 0},
    {"unless saturated", "%d = fsub saturate %f, %g\n%c = flt %f, %g\n%r = select %c, %d, %f", Opcode::cmp, 1},
    {"a float does not set it for its bits",
     "%s = fmul %f, -0.0\n%n = bitcast.u32 %s\n%c = ieq %n, 0\n%r = select %c, %a, %b", Opcode::cmp, 1},
    {"in either order", "%d = fsub %g, %f\n%c = flt %f, %g\n%r = select %c, %d, %f", Opcode::cmp, 0},
    {"a result sets it for 0 < t", "%t = ixor %a, %b\n%c = ilt 0, %t\n%r = select %c, %a, %b", Opcode::cmp, 0},
    {"a copy sets it", "%s = fadd saturate %f, %g\n%c = feq %s, 0.0\n%r = select %c, 5, %b", Opcode::cmp, 0},
    {"a select compares with 0 itself", "%c = flt 0.0, -%f\n%r = select %c, %a, %b", Opcode::csel, 1},
    {"and clamps", "%c = fge -%f, 0.0\n%s = select %c, %g, %f\n%r = fsat %s", Opcode::mov, 2},
    {"unless another reads the flag", "%c = flt %f, 0.0\n%p = select %c, %a, %b\n%r = select %c, %id, %p", Opcode::csel,
     0},
    {"a counter is a scalar, though lanes leave in different rounds",
     "store_reg $i, 0\nloop {\n%i = load_reg $i\n%r = ixor %i, %a\n%c = uge %i, %id\nif %c { break }\n%n = iadd %i, "
     "1\nstore_reg $i, %n\n}",
     Opcode::add, 1, counter},
    {"but not if they read it afterwards",
     "store_reg $i, 0\nloop {\n%i = load_reg $i\n%c = uge %i, %id\nif %c { break }\n%n = iadd %i, 1\nstore_reg $i, "
     "%n\n}\n%r = load_reg $i",
     Opcode::add, 2, counter},
    {"an unused load goes", "%unused = load_at.u32 storage[0] 0\n%r = mov %a", Opcode::send, 1},
    {"a counter is updated in place",
     "store_reg $i, %id\nloop {\n%i = load_reg $i\n%r = iadd %i, 3\nstore_reg $i, %r\n%c = uge %r, 40\nif %c { break "
     "}\n}",
     Opcode::mov, 0, counter},
    {"but not while its old value is live",
     "store_reg $i, %id\nloop {\n%r = load_reg $i\n%n = iadd %r, 3\nstore_reg $i, %n\n%c = uge %n, 40\nif %c { break "
     "}\n}",
     Opcode::mov, 1, counter},
};

TEST(Passes, LeaveTheseInstructions) {
  for (const Expectation& each : expectations) {
    const std::vector<Inst> code = final_code(module_with(each.body, each.declarations));
    const auto count =
        std::count_if(code.begin(), code.end(), [&](const Inst& i) { return i.op == each.op && !i.no_mask; });
    EXPECT_EQ(count, each.count) << each.name << "\n" << listing(hardware, code);
  }
}

TEST(Passes, SchedulingStartsLoadsEarlyButKeepsThemBehindStores) {
  const auto load_precedes_product = [](std::string_view between) {
    const std::vector<Inst> code = final_code(module_with(
        fmt::format("%p = imul %a, %b\n{}\n%late = load_at.u32 storage[1] %at\n%r = iadd %p, %late", between)));
    const auto product =
        std::find_if(code.begin(), code.end(), [](const Inst& i) { return i.op == Opcode::mul && !i.no_mask; });
    return std::count_if(code.begin(), product, [](const Inst& i) { return i.op == Opcode::send; }) == 2;
  };
  EXPECT_TRUE(load_precedes_product(""));
  EXPECT_FALSE(load_precedes_product("store_at storage[1] %at, %p"));
}

// All the values are live in both arms of an if.
ir::Module module_holding(unsigned values) {
  std::string body = "%s0 = mov %a\n", sum;
  for (unsigned i = 1; i <= values; ++i) {
    body += fmt::format("%v{0} = imul %b, {0}\n", i);
    sum += fmt::format("%s{0} = ixor %s{1}, %v{0}\n", i, i - 1);
  }
  body +=
      "%c = ilt %a, 0\nif %c { store_reg $i, %a } else {\n%t = imul %a, %a\n%u = iadd %t, %b\nstore_reg $i, %u\n}\n";
  return module_with(body + sum + fmt::format("%i = load_reg $i\n%r = iadd %i, %s{}", values), counter);
}

TEST(Width, FollowsPressureAndTheLimitOnThreads) {
  EXPECT_EQ(choose_simd(module_holding(4), {}), 32U);
  EXPECT_EQ(choose_simd(module_holding(40), {}), 16U);
  EXPECT_EQ(choose_simd(module_holding(80), {}), 8U);
  EXPECT_EQ(choose_simd(parse_lowered("workgroup_size 8\nentry @main {}"), {}), 8U);
  EXPECT_EQ(choose_simd(parse_lowered("workgroup_size 1024\nentry @main {}"), {.simd = 8}), 32U);
  EXPECT_EQ(choose_simd(parse_lowered("subgroup_size 16\nentry @main {}"), {.simd = 32}), 16U);
}

TEST(Allocation, SpillsOnlyWhenTheBudgetIsShort) {
  const auto statistics = [](uint32_t registers) {
    const Checked checked = check_against_interpreter(module_holding(30), {.simd = 16, .registers = registers});
    EXPECT_EQ(checked.complaint, "");
    return checked.compiled.statistics;
  };
  EXPECT_EQ(statistics(128).spills, 0U);
  const Statistics tight = statistics(40);
  EXPECT_GT(tight.spills, 0U);
  EXPECT_GT(tight.fills, 0U);
  EXPECT_LE(tight.registers, 40U);
  EXPECT_GT(statistics(1).registers, 1U);
}

class AllocationChecker : public ::testing::Test {
 protected:
  AllocationChecker() { program_.interface.simd = 8; }

  // Each register has a place of its own, but for the two that are named.
  bool accepts_sharing(const Operand& a, const Operand& b) {
    Assignment assignment;
    for (uint32_t number = 0; number < program_.register_count(); ++number)
      assignment.homes.push_back({false, 2 * number});
    assignment.homes[b.number] = assignment.homes[a.number];
    return !check_allocation(program_, apply_assignment(program_, assignment, context_));
  }

  Operand define() { return out_.converted(Type::ud, word(1)); }
  void use(const Operand& value) { out_.test(Condition::ne, value, word(0)); }

  CompileOptions options_;
  Plants plants_;
  PassContext context_{options_, plants_};
  MachineProgram program_;
  Emitter out_ = Emitter(program_, program_.code);
};

TEST_F(AllocationChecker, RejectsOverlapInABlock) {
  const Operand first = define(), second = define();
  use(first);
  const Operand third = define();
  use(second);
  use(third);
  EXPECT_FALSE(accepts_sharing(first, second));
  EXPECT_TRUE(accepts_sharing(first, third));
}

TEST_F(AllocationChecker, KnowsThatBothArmsOfAnIfRun) {
  const Label otherwise = program_.new_label(), end = program_.new_label();
  const Operand early = define(), result = out_.variable(Type::ud);
  use(early);
  predicated(out_.control(Opcode::if_, Label::none, otherwise));
  out_.mov(result, word(1));
  out_.control(Opcode::else_, Label::none, end);
  out_.control(Opcode::nop, otherwise);
  const Operand in_else = define();
  use(in_else);
  out_.mov(result, word(2));
  out_.control(Opcode::endif, end);
  use(result);
  EXPECT_FALSE(accepts_sharing(result, in_else));
  EXPECT_TRUE(accepts_sharing(result, early));
}

TEST_F(AllocationChecker, KnowsThatALoopGoesOnAfterALaneHasLeft) {
  const Label top = program_.new_label(), after = program_.new_label();
  out_.control(Opcode::nop, top);
  const Operand at_top = define();
  use(at_top);
  const Operand result = define();
  predicated(out_.control(Opcode::break_, Label::none, after));
  out_.control(Opcode::while_, Label::none, top);
  out_.control(Opcode::nop, after);
  use(result);
  const Operand later = define();
  use(later);
  EXPECT_FALSE(accepts_sharing(result, at_top));
  EXPECT_TRUE(accepts_sharing(result, later));
}

TEST_F(AllocationChecker, RejectsEveryMisplacedSpillOrFill) {
  program_ = select_instructions(module_holding(30), 8);
  options_.registers = 20;
  const Allocated right = apply_assignment(program_, colour_registers(program_, context_), context_);
  ASSERT_FALSE(check_allocation(program_, right));
  ASSERT_GT(right.fills, 10U);
  for (const Transfer& transfer : right.transfers) {
    Allocated wrong = right;
    wrong.program.code[transfer.position].descriptor.message ^= 1;  // The next slot.
    EXPECT_TRUE(check_allocation(program_, wrong)) << transfer.position;
  }
}

}  // namespace
}  // namespace lockstep::eu::testing
