#include "fuzz/gen/sinks.h"

#include <algorithm>

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

constexpr uint32_t ample_output_bytes = 160;  // For each invocation. Every stage's run compares them all.

// Multiplying one side by a constant keeps equal errors in both sides from cancelling.
Value mix_into(Context& c, Value a, Value b) {
  if (c.random.percent(35)) a = apply_constant(c, Op::imul, a, c.random.pick({3, 5, 31, 33, 0x01000193}));
  return apply(c, one_of(c, {Op::iadd, Op::iadd, Op::ixor, Op::isub}), {a, b});
}

Value component_digests(Context& c, Value value) {
  const Type type = c.type(value);
  if (type.is_float()) return float_digest(c, value);
  if (type.is_bool()) return apply(c, Op::b2i, {value}, ir::u32);
  if (type.bits <= 32) return apply(c, one_of(c, {Op::u2u, Op::i2i}), {value}, ir::u32);
  return apply(c, Op::isub, {apply(c, Op::unpack64_lo, {value}), apply(c, Op::unpack64_hi, {value})});
}

// Whether different values of one operand can give the same result.
bool hides_faults(Op op) {
  constexpr std::array faithful{Op::iadd,   Op::isub, Op::ineg, Op::ixor, Op::inot, Op::bit_reverse,
                                Op::pack64, Op::fneg, Op::fadd, Op::fsub, Op::b2i,  Op::b2f};
  return std::ranges::find(faithful, op) == faithful.end();
}

bool prefers_output(Context& c, Type type) {
  const Scope& scope = c.scope();
  if (scope.quiet) return false;
  const bool digest_is_dear = type.components != 1 || (type.is_float() && c.profile.is_strict());
  if (c.record(RecordKind::output).end > ample_output_bytes * (digest_is_dear ? 2 : 1)) return false;
  // A later iteration would overwrite it.
  if (scope.repeats && scope.iteration == Value::none) return digest_is_dear && c.random.percent(50);
  return digest_is_dear || c.random.percent(scope.repeats ? 25 : 60);
}

}  // namespace

void output(Context& c, Value value) {
  if (c.type(value).is_bool()) value = apply(c, Op::b2i, {value}, ir::u32);
  const Value iteration = c.scope().iteration;
  const Type type = c.type(value);
  const auto count = iteration == Value::none ? 0 : static_cast<uint32_t>(c.facts(iteration).max + 1);
  const bool each_time = count != 0 && count * c.module.types.size(type) <= 64;
  const Field field =
      add_field(c, RecordKind::output, each_time ? c.module.types.array(type, count) : type, {Fill::Kind::filler});
  const Value pointer = field_pointer(c, field);
  c.b().store(each_time ? element_pointer(c, pointer, iteration) : pointer, value);
}

Value digest(Context& c, Value value) {
  const Type type = c.type(value);
  const Value words = type.is_aggregate() ? value : component_digests(c, value);
  if (type.components == 1) return words;
  Value result = Value::none;
  for (uint32_t i = 0; i < c.module.types.length(type); ++i) {
    const Value part = type.is_aggregate() ? digest(c, extract(c, value, i)) : component(c, words, i);
    result = i == 0 ? part : mix_into(c, result, part);
  }
  return result;
}

void observe(Context& c, Value value) {
  if (prefers_output(c, c.type(value))) return output(c, value);
  const Value word = digest(c, value);
  write(c, c.frame->checksum, mix_into(c, read(c, c.frame->checksum), word));
}

void watch_operand(Context& c, Op op, Value value) {
  Use& use = c.frame->uses.grown_to(value);
  if (use != Use::unseen) return;
  use = Use::seen;
  if (hides_faults(op) && c.random.percent(c.profile.watched_percent)) observe(c, value);
}

Nested::Nested(Context& c)
    : c_(c),
      outer_(c.scope()),
      pool_(c.frame->pool.size()),
      locals_(c.frame->locals.size()),
      objects_(c.frame->objects.size()) {}

void Nested::close() {
  Frame& frame = *c_.frame;
  for (size_t i = objects_; i < frame.objects.size(); ++i) offer_contents(c_, frame.objects[i]);
  for (size_t i = locals_; i < frame.locals.size(); ++i) c_.offer(read(c_, frame.locals[i]));
  for (size_t i = pool_; i < frame.pool.size(); ++i) {
    const Value value = frame.pool[i];
    if (frame.uses[value] != Use::none) continue;
    frame.uses[value] = Use::seen;
    observe(c_, value);
  }
  forget();
}

void Nested::forget() {
  Frame& frame = *c_.frame;
  frame.pool.resize(pool_);
  frame.locals.resize(locals_);
  frame.objects.resize(objects_);
  frame.scope = outer_;
}

void nested_statements(Context& c, uint32_t size, bool uniform) {
  Nested nested(c);
  c.scope().uniform &= uniform;
  ++c.scope().depth;
  statements(c, size);
  nested.close();
}

void forbid_jumps(Scope& scope) { scope.may_break = scope.may_continue = scope.may_leave = scope.may_return = false; }

}  // namespace lockstep::gen
