// Changes to instructions and inputs that alter what a test computes. They try to keep the types right, and no more.
#include <algorithm>

#include "compiler/ir/floats.h"
#include "compiler/ir/query.h"
#include "compiler/ir/restrictions.h"
#include "compiler/ir/signature.h"
#include "fuzz/gen/numbers.h"
#include "fuzz/mutate/changes.h"

namespace lockstep::mutate {

using namespace ir;

namespace {

// Neither Vulkan nor our compiler computes these to a double's precision.
bool is_offered(Op op, Type type) { return type.bits != 64 || op < Op::fmod || op > Op::fatan2; }

// Whether two signatures are the same for operands of this type. Integers suit the logical operations too.
bool are_alike(AluSignature a, AluSignature b, Type operands) {
  const auto narrowed = [&](TypeClass of) {
    return operands.is_int() && of == TypeClass::logical ? TypeClass::integer : of;
  };
  if (a.arity() != b.arity() || narrowed(a.result()) != narrowed(b.result())) return false;
  for (size_t i = 0; i < a.arity(); ++i) {
    if (narrowed(a.source(i)) != narrowed(b.source(i))) return false;
  }
  return true;
}

Op some_opcode(Random& random, AluSignature signature, Type operands) {
  std::vector<Op> fitting;
  for (auto op = Op::mov; is_alu(op); op = static_cast<Op>(index_of(op) + 1)) {
    if (are_alike(signature, alu_signature(op), operands) && is_offered(op, operands)) fitting.push_back(op);
  }
  return random.pick(fitting);
}

// The signature of an operation whose result and first source both have this type.
AluSignature some_signature(Random& random, Type type) {
  if (type.is_bool()) return AluSignature(random.pick({"l:l", "l:ll"}));
  if (type.is_int()) return AluSignature(random.pick({"i:i", "i:ii", "i:ii", "i:iw"}));
  return AluSignature(random.pick({"f:f", "f:ff", "f:ff", "f:fff"}));
}

// Without the flag, SPIR-V gets a guard around the operation, which hides the bare pattern.
void maybe_make_partial(const Site& site, Value id) {
  if (is_guarded_unless_partial(site.fn.op(id)) && site.random.percent(70)) site.fn[id].flags |= Flag::partial;
}

bool change_opcode(const Site& site) {
  Function& fn = site.fn;
  const Value id = site.some_instruction([&](Value one) {
    return is_alu(fn.op(one)) && fn.op(one) > Op::select && is_offered(fn.op(one), fn.type(fn.operand(one, 0)));
  });
  if (id == Value::none) return false;
  const Op op = some_opcode(site.random, alu_signature(fn.op(id)), fn.type(fn.operand(id, 0)));
  if (op == fn.op(id)) return false;
  fn[id].op = op;
  fn[id].flags &= ~Flag::promises;
  maybe_make_partial(site, id);
  return true;
}

bool change_operand(const Site& site) {
  Function& fn = site.fn;
  const Operand operand = some_operand(site, [](Value) { return true; });
  if (operand.user == Value::none) return false;
  const Value old = fn.operand(operand.user, operand.index);
  const Value other =
      site.some_available(before(fn, operand.user), [&](Value id) { return id != old && fn.type(id) == fn.type(old); });
  if (other == Value::none) return false;
  fn.srcs(operand.user)[operand.index].value = other;
  return true;
}

bool change_constant(const Site& site) {
  Function& fn = site.fn;
  const Operand operand =
      some_operand(site, [&](Value id) { return fn.op(id) == Op::constant && fn.type(id).is_numeric(); });
  if (operand.user == Value::none) return false;
  const Instr old = fn[fn.operand(operand.user, operand.index)];
  Builder builder = site.at(before(fn, operand.user));
  const Value other =
      old.type.is_int() && site.random.percent(50)
          ? fn.constant(old.type, (old.imm + site.random.pick({-2, -1, 1, 2})) & low_mask(old.type.bits))
          : site.some_constant(builder, old.type);
  fn.srcs(operand.user)[operand.index].value = other;
  return true;
}

bool insert_operation(const Site& site) {
  Function& fn = site.fn;
  const Operand operand = some_operand(site, [&](Value id) { return fn.type(id).is_numeric(); });
  if (operand.user == Value::none) return false;
  const Value value = fn.operand(operand.user, operand.index);
  const Type type = fn.type(value);
  const AluSignature signature = some_signature(site.random, type);
  const Op op = some_opcode(site.random, signature, type);
  Builder builder = site.at(before(fn, operand.user));
  builder.flags = (fn[value].flags | fn[operand.user].flags) & Flag::strict;
  std::array<Value, 3> sources{value};
  for (size_t i = 1; i < signature.arity(); ++i) {
    const bool is_count = signature.source(i) == TypeClass::int32;
    sources[i] = is_count ? builder.word(site.random.below(type.bits)) : site.some_value(builder, type);
  }
  const bool may_swap = signature.arity() > 1 && signature.source(1) != TypeClass::int32;
  if (may_swap && site.random.percent(30)) std::swap(sources[0], sources[1]);
  const Value result = builder.alu(op, sources[0], sources[1], sources[2]);
  maybe_make_partial(site, result);
  fn.srcs(operand.user)[operand.index].value = result;
  return true;
}

// Deletes an instruction with a side effect, or replaces a value by one of its operands.
bool delete_instruction(const Site& site) {
  Function& fn = site.fn;
  const auto like_it = [&](Value id) {
    const auto srcs = fn.srcs(id);
    const auto found =
        std::find_if(srcs.begin(), srcs.end(), [&](Src src) { return fn.type(src.value) == fn.type(id); });
    return found == srcs.end() ? Value::none : found->value;
  };
  const Value id = site.some_instruction([&](Value one) {
    if (is_terminator(fn.op(one)) || fn.op(one) == Op::phi) return false;
    return fn.type(one).is_none() || (fn.type(one).is_numeric() && like_it(one) != Value::none);
  });
  if (id == Value::none) return false;
  if (!fn.type(id).is_none()) replace_uses(fn, id, like_it(id));
  remove(fn, id);
  return true;
}

// Moves or copies an instruction to a place where its operands are available.
bool move_effect(const Site& site) {
  Function& fn = site.fn;
  const Cursor place = site.some_place();
  const auto is_available = [&](Src src) {
    return is_blockless(fn.op(src.value)) ||
           site.some_available(place, [&](Value id) { return id == src.value; }) != Value::none;
  };
  const Value id = site.some_instruction(
      [&](Value one) { return has_effect(fn.op(one)) && !is_terminator(fn.op(one)) && fn.type(one).is_none(); });
  if (id == Value::none || !std::all_of(fn.srcs(id).begin(), fn.srcs(id).end(), is_available)) return false;
  if (site.random.percent(50)) {
    move(fn, place, id);
  } else {
    site.at(place).emit(fn[id], fn.srcs(id));
  }
  return true;
}

uint64_t another_number(Random& random, NumberFormat format, uint64_t old, uint64_t neighbour) {
  if (random.percent(30)) return neighbour;
  if (format.kind != NumberFormat::Kind::floating) {
    return random.percent(50) ? old + random.pick({-2, -1, 1, 2}) : gen::edge_integer(random, format.bits);
  }
  return random.percent(50) ? gen::edge_float(random, format.bits)
                            : from_double(random.below(33) / 2.0 - 8, format.bits);
}

bool change_inputs(const Site& site) {
  Random& random = site.random;
  if (site.test.buffers.empty()) return false;
  Buffer& buffer = site.test.buffers[random.below(site.test.buffers.size())];
  const unsigned size = std::max(buffer.format.bits / 8, 1);
  const size_t count = buffer.bytes.size() / size;
  if (count == 0) return false;
  // The front of a buffer is the part most likely to be read.
  const size_t reach = random.percent(50) ? count : std::min<size_t>(count, 16);
  for (uint32_t n = random.pick({1, 1, 2, 4, 16}); n > 0; --n) {
    uint8_t* number = &buffer.bytes[size_t{size} * random.below(reach)];
    const uint64_t neighbour = read_bytes(&buffer.bytes[size_t{size} * random.below(reach)], size);
    write_bytes(number, size, another_number(random, buffer.format, read_bytes(number, size), neighbour));
  }
  return true;
}

constexpr Change free_table[] = {
    {"change_opcode", Effect::changes_code, 14, change_opcode},
    {"change_operand", Effect::changes_code, 12, change_operand},
    {"change_constant", Effect::changes_code, 12, change_constant},
    {"insert_operation", Effect::changes_code, 16, insert_operation},
    {"delete_instruction", Effect::changes_code, 6, delete_instruction},
    {"move_effect", Effect::changes_code, 8, move_effect},
    {"change_inputs", Effect::changes_inputs, 14, change_inputs},
};

}  // namespace

std::span<const Change> free_changes() { return free_table; }

}  // namespace lockstep::mutate
