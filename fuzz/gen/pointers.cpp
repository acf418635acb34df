// Pointers as values: chosen, stepped, cast and compared. All stay within eight words that belong to the invocation.
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

using ir::Space;

Value word_pointer(Context& c, const Object& words, uint32_t bound = word_count) {
  const Value array = object_pointer(c, words);
  return element_pointer(c, array, some_index(c, bound));
}

Value offset(Context& c, Value pointer, Value elements) {
  const uint32_t stride = c.module.types.size(c.module.types.pointee(c.type(pointer)));
  return c.b().emit({.op = Op::deref_offset, .type = c.type(pointer), .imm = stride}, {pointer, elements});
}

Value cast(Context& c, Value address, Space space, Type to) {
  return c.b().emit(Op::deref_cast, c.module.types.pointer(space, to), {address});
}

Value chosen_pointer(Context& c, const Object& words) {
  const Value first = word_pointer(c, words), choice = condition(c);
  if (c.random.percent(50)) return c.b().select(choice, first, word_pointer(c, words));
  const Local local = new_local(c, c.type(first));
  write(c, local, first);
  Nested arm(c);
  const ir::Node node = c.b().begin_if(choice);
  write(c, local, word_pointer(c, words));
  arm.close();
  c.b().end(node);
  return read(c, local);
}

Value stepped_pointer(Context& c, const Object& words) {
  if (c.random.percent(60)) {
    const Value start = word_pointer(c, words, word_count / 2);
    const Value ahead = some_index(c, word_count / 2);
    return offset(c, start, apply(c, Op::u2u, {ahead}, some_integer(c)));
  }
  const Value last = c.b().deref_element(object_pointer(c, words), word_count - 1);
  const Value back = apply(c, Op::ineg, {some_index(c, word_count)});
  return offset(c, last, apply(c, Op::i2i, {back}, some_integer(c)));
}

// The same bytes as integers of another size.
Value punned_pointer(Context& c, const Object& words) {
  Type type = some_integer(c);
  if (type.bits == 64) type = ir::u32;  // The words are aligned to 4 only.
  if (type == ir::u32 && c.profile.is_opencl()) type = type.vector(c.random.pick({1U, 2U, 4U}));
  const Value array = object_pointer(c, words);
  const Value start = cast(c, array, c.type(array).space, type);
  return offset(c, start, some_index(c, 4 * word_count / c.module.types.size(type)));
}

// To a member of a packed structure that lies over the words.
Value misaligned_pointer(Context& c, const Object& words) {
  const Type element = some_integer(c), type = element.vector(c.random.between(1, 2));
  const Type packed = c.module.types.structure_at({{ir::u8, 0}, {type, c.random.between(1, 15)}}, 4 * word_count);
  const Value array = object_pointer(c, words);
  return c.b().deref_struct(cast(c, array, c.type(array).space, packed), 1);
}

Value through_integer(Context& c, Value pointer) {
  const Value address = c.b().emit(Op::pointer_to_int, ir::u64, {pointer});
  const Value bytes = apply(c, Op::u2u, {apply_constant(c, Op::ishl, index_below(c, word_count / 2), 2)}, ir::u64);
  return cast(c, c.b().alu(Op::iadd, address, bytes), Space::global, ir::u32);
}

void offer_comparison(Context& c, const Object& words, Op op) {
  const Value array = object_pointer(c, words);
  const auto address = [&] {
    return c.b().emit(Op::pointer_to_int, ir::u64, {element_pointer(c, array, some_index(c, word_count))});
  };
  const Value first = address(), second = address();
  c.offer(c.b().alu(op, first, second));
}

}  // namespace

Object new_words(Context& c) {
  const Type type = c.module.types.array(ir::u32, word_count);
  for (const Object& known : c.globals) {
    if (known.variable != ir::Variable::none || !known.writable) continue;
    if (c.record(known.field.record).members[known.field.member].type == type && c.random.percent(70)) return known;
  }
  if (c.has(Feature::shared_memory) && c.random.percent(odds::memory::shared_words)) {
    c.frame->objects.push_back(new_variable(c, type, Space::shared));
    return c.frame->objects.back();
  }
  c.globals.push_back(new_buffer_object(c, type));
  return c.globals.back();
}

std::function<void()> walking_pointer(Context& c) {
  const Object words = new_words(c);
  if (words.field.record == RecordKind::banks) return [&c, words] { access(c, words); };
  const Value zero = c.b().word(0);
  const Value first = element_pointer(c, object_pointer(c, words), zero);
  const Local local = new_local(c, c.type(first));
  write(c, local, first);
  return [&c, local] {
    const Value pointer = read(c, local);
    access(c, {.pointer = pointer});
    write(c, local, offset(c, pointer, c.b().word(1)));
  };
}

bool derive_pointer(Context& c, uint32_t room) {
  if (room < 16) return false;
  const bool in_own_frame = c.profile.is_opencl() && c.random.percent(35);
  if (in_own_frame)
    c.frame->objects.push_back(new_variable(c, c.module.types.array(ir::u32, word_count), Space::function));
  const Object words = in_own_frame ? c.frame->objects.back() : new_words(c);
  if (words.field.record == RecordKind::banks) return true;
  const bool is_global =
      words.variable == ir::Variable::none && (c.profile.is_opencl() || words.field.record == RecordKind::addressed);
  const bool may_cast = is_global || c.profile.is_opencl();

  Value pointer = Value::none;
  const uint32_t roll = c.random.below(may_cast ? 7 : 3);
  if (roll == 5 && is_global && c.profile.has_integer(64)) {
    pointer = through_integer(c, word_pointer(c, words, word_count / 2));
  } else if (roll == 4 && c.profile.is_opencl() && !c.has(Feature::kernel_spirv)) {
    // It must not outlive the statement: a pointer that is passed on, or used by an atomic, has to be aligned.
    access(c, {.pointer = misaligned_pointer(c, words)});
    access(c, words);
    return true;
  } else if (roll >= 3) {
    if (roll == 6 && c.profile.has_integer(64)) offer_comparison(c, words, one_of(c, {Op::isub, Op::ieq, Op::ine}));
    pointer = punned_pointer(c, words);
  } else {
    // Comparing logical pointers needs SPIR-V 1.4.
    if (!may_cast && !c.profile.limits->abilities && c.random.percent(20))
      offer_comparison(c, words, one_of(c, {Op::ieq, Op::ine, c.profile.has_integer(64) ? Op::isub : Op::ine}));
    pointer = roll == 0 ? stepped_pointer(c, words) : chosen_pointer(c, words);
  }
  c.frame->objects.push_back({.pointer = pointer});
  access(c, {.pointer = pointer});
  access(c, words);
  return true;
}

}  // namespace lockstep::gen
