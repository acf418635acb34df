#include "fuzz/gen/layout.h"

#include <algorithm>

namespace lockstep::gen {
namespace {

uint32_t vector_alignment(Type vector) { return vector.component_bytes() * std::bit_ceil<uint32_t>(vector.components); }

bool draws_padding(Context& c) { return c.random.percent(odds::types::padding) && c.profile.limits->takes_padding; }

Type some_part(Context& c, uint32_t scalars) {
  if (scalars >= 3 && c.random.percent(odds::types::nested_aggregate)) return some_aggregate(c, scalars);
  const Type type = some_numeric(c);
  return type.components <= scalars ? type : type.scalar();
}

}  // namespace

Type some_integer(Context& c) { return c.random.pick(c.profile.integers); }
Type some_float(Context& c) { return c.random.pick(c.profile.floats); }

bool prefers_floats(Context& c) {
  if (c.profile.floats.empty()) return false;
  switch (c.profile.theme) {
    case Theme::floats: return c.random.percent(odds::types::floats_in_float_theme);
    case Theme::integers: return c.random.percent(odds::types::floats_in_integer_theme);
    default: return c.random.percent(odds::types::floats);
  }
}

unsigned some_width(Context& c) {
  if (c.profile.is_opencl() && c.random.percent(odds::types::long_vector)) return c.random.pick({8U, 8U, 16U});
  return c.random.pick({2U, 2U, 3U, 4U});
}

Type maybe_vector(Context& c, Type scalar) {
  return c.random.percent(c.profile.vector_percent) ? scalar.vector(some_width(c)) : scalar;
}

Type some_numeric(Context& c) {
  if (c.random.percent(odds::types::boolean)) return c.profile.is_opencl() ? ir::u32 : maybe_vector(c, ir::b1);
  return maybe_vector(c, prefers_floats(c) ? some_float(c) : some_integer(c));
}

Type some_aggregate(Context& c, uint32_t scalars) {
  ir::TypeTable& types = c.module.types;
  if (c.has(Feature::matrices) && !c.profile.floats.empty() && scalars >= 4 && c.random.percent(odds::types::matrix)) {
    const uint32_t rows = c.random.between(2, std::min(scalars / 2, 4U));
    const uint32_t columns = c.random.between(2, std::min(scalars / rows, 4U));
    return types.matrix(some_float(c).vector(rows), columns);
  }
  const uint32_t parts =
      c.random.percent(odds::types::single_element) ? 1 : c.random.between(2, std::clamp(scalars / 2, 2U, 5U));
  if (c.has(Feature::structs) && (!c.has(Feature::arrays) || c.random.percent(odds::types::structure))) {
    std::vector<Type> members;
    for (uint32_t i = 0; i < std::min(parts, 3U); ++i) members.push_back(some_part(c, scalars / std::min(parts, 3U)));
    return types.structure(members);
  }
  if (!c.has(Feature::arrays)) return some_numeric(c);
  return types.array(some_part(c, scalars / parts), parts);
}

Layout lay_out(Context& c, Type type, bool extended) {
  if (!type.is_aggregate()) return {type, vector_alignment(type)};
  ir::TypeTable& types = c.module.types;
  const ir::TypeInfo info = types.info(type);
  const uint32_t least = extended ? 16 : 1;
  if (info.shape == ir::Shape::matrix) {
    const bool row_major = c.random.percent(odds::types::row_major);
    const uint32_t stride =
        std::max(vector_alignment(row_major ? info.element.vector(info.length) : info.element), least);
    return {types.matrix(info.element, info.length, stride, row_major), stride};
  }
  if (info.shape == ir::Shape::array) {
    const Layout element = lay_out(c, info.element, extended);
    const uint32_t alignment = std::max(element.alignment, least);
    // Arrays of words stay dense, for pointer arithmetic.
    const uint32_t padding = info.element != ir::u32 && draws_padding(c) ? alignment : 0;
    return {types.array(element.type, info.length, align_up(types.size(element.type), alignment) + padding), alignment};
  }
  std::vector<ir::Member> members;
  uint32_t end = 0, alignment = least;
  for (const ir::Member& member : info.members) {
    const Layout part = lay_out(c, member.type, extended);
    if (draws_padding(c)) end += part.alignment;
    members.push_back({part.type, align_up(end, part.alignment)});
    end = members.back().offset + types.size(part.type);
    alignment = std::max(alignment, part.alignment);
  }
  return {types.structure_at(std::move(members), align_up(end, alignment)), alignment};
}

}  // namespace lockstep::gen
