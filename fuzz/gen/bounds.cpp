// Buffer accesses that go out of bounds, under robust buffer access. Each has a buffer of its own.
#include <fmt/format.h>

#include "fuzz/gen/graphics.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

constexpr size_t most_short_buffers = 3;
constexpr uint32_t spare_bytes = 64;  // Beyond the binding, where a write that is not dropped shows.
// Without robustBufferAccess2, a load spoils others within 16 bytes. Indices keep that far from the end.
constexpr uint32_t stray_gap = 4;

// To the array, of which `length` elements are bound. A uniform buffer declares more.
Value new_short_array(Context& c, ir::Space space, Type element, uint32_t length) {
  ir::TypeTable& types = c.module.types;
  const Type array = types.array(element, space == ir::Space::uniform ? 3 * length : 0);
  const uint32_t binding = c.bindings++;
  const ir::Variable variable = c.module.variables.add({.name = fmt::format("short{}", binding),
                                                        .type = types.structure_at({{array, 0}}),
                                                        .space = space,
                                                        .resource = {.binding = binding}});
  c.short_buffers.push_back({variable, length * types.size(element)});
  return c.b().deref_struct(c.b().deref_var(variable), 0);
}

}  // namespace

bool stray_load(Context& c, uint32_t) {
  if (c.short_buffers.size() == most_short_buffers) return false;
  ir::Builder& b = c.b();
  const bool is_uniform = c.random.percent(25);
  const Type element = ir::u32.vector(is_uniform ? 4 : c.random.pick({1, 1, 2, 4}));
  const uint32_t length = is_uniform ? 16 : c.random.between(1, 12);  // A device may round the first up to 256 bytes.
  const Value array = new_short_array(c, is_uniform ? ir::Space::uniform : ir::Space::storage, element, length);
  const bool is_exact = c.profile.robustness.buffers == Robustness::Level::exact;
  const uint32_t gap = !is_exact ? stray_gap : is_uniform ? 0 : c.random.pick({0U, 0U, 0U, 1000U, 1U << 20});
  const Value index = some_index(c, 2 * length), is_inside = b.alu_imm(Op::ult, index, length);
  const Value loaded =
      b.load(b.deref_array(array, gap == 0 ? index : b.select(is_inside, index, b.alu_imm(Op::iadd, index, gap))));
  c.offer(is_exact ? loaded : b.select(is_inside, loaded, b.constant(element, 0)));
  return true;
}

bool stray_store(Context& c, uint32_t) {
  if (c.short_buffers.size() == most_short_buffers) return false;
  ir::Builder& b = c.b();
  const bool is_atomic = !c.profile.draws() && c.random.percent(25);
  const Type element = ir::u32.vector(is_atomic ? 1 : c.random.pick({1, 1, 2, 4}));
  const uint32_t count = c.profile.invocations() * c.profile.group_count();
  const Value array = new_short_array(c, ir::Space::storage, element, c.random.between(count / 2, count));
  const Value index = b.alu_imm(Op::iadd, global_index(c), c.random.below(4));
  const Value pointer = b.deref_array(array, index), value = varying(c, element, 1);
  if (is_atomic) {
    b.emit({.op = Op::atomic, .type = element, .combine = one_of(c, {Op::iadd, Op::ixor, Op::umax})}, {pointer, value});
  } else {
    b.store(pointer, value);
  }
  return true;
}

void bind_short_buffers(Context& c, Test& test, Launch& launch, const std::string& suffix) {
  for (const auto& [variable, bound_bytes] : c.short_buffers) {
    const ir::VariableData& data = c.module.variables[variable];
    launch.bindings.push_back(
        {.resource = data.resource, .buffer = static_cast<uint32_t>(test.buffers.size()), .size = bound_bytes});
    Bytes& bytes = test.buffers.emplace_back(Buffer{data.name + suffix, Bytes(bound_bytes + spare_bytes)}).bytes;
    for (size_t at = 0; at < bytes.size(); at += 4) write_bytes(&bytes[at], 4, input_integer(c.bulk, 32));
  }
}

}  // namespace lockstep::gen
