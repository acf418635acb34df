#include "fuzz/gen/layout.h"

#include <algorithm>

namespace lockstep::gen {
namespace {

bool draws_padding(Context& c) { return c.random.percent(odds::types::padding) && c.profile.limits->takes_padding; }

// Even a single scalar may be wrapped, so that types have any depth.
Type some_part(Context& c, uint32_t scalars) {
  const uint32_t nested_percent = scalars > 8 ? 85 : odds::types::nested_aggregate / (scalars < 3 ? 4 : 1);
  if (c.random.percent(nested_percent)) return some_aggregate(c, scalars);
  const Type type = some_numeric(c);
  return type.components <= scalars ? type : type.scalar();
}

Type favoured_or_any(Context& c, const std::vector<Type>& types) {
  for (Facet facet = Facet::int8; c.frame->favoured != 0 && facet < Facet::booleans;
       facet = static_cast<Facet>(index_of(facet) + 1)) {
    if (c.favours(facet) && std::ranges::count(types, type_of(facet)) != 0 && c.random.percent(70))
      return type_of(facet);
  }
  return c.random.pick(types);
}

uint32_t alignment_of_vector(const Context& c, Type vector) {
  return vector.component_bytes() * (c.has(Feature::scalar_layout) ? 1 : std::bit_ceil<uint32_t>(vector.components));
}

bool draws_odd_layout(Context& c) { return c.has(Feature::odd_layouts) && c.random.percent(odds::types::odd_layout); }

Layout lay_out_matrix(Context& c, const ir::TypeInfo& info, uint32_t least) {
  const bool row_major = c.random.percent(odds::types::row_major);
  const Type line = row_major ? info.element.vector(info.length) : info.element;
  const uint32_t alignment = std::max(alignment_of_vector(c, line), least);
  const uint32_t stride = align_up(c.module.types.size(line), alignment) + (draws_odd_layout(c) ? alignment : 0);
  return {c.module.types.matrix(info.element, info.length, stride, row_major), alignment};
}

// In an odd layout the members lie in any order, and a vector need only stay within a row of 16 bytes.
Layout lay_out_structure(Context& c, std::vector<ir::Member> members, bool extended, uint32_t least) {
  constexpr uint32_t row = 16;
  const bool is_odd = draws_odd_layout(c);
  std::vector<ir::Member*> order;
  for (ir::Member& member : members) order.push_back(&member);
  if (is_odd) c.random.shuffle(order);
  uint32_t end = 0, alignment = is_odd ? row : least;
  for (ir::Member* member : order) {
    const Layout part = lay_out(c, member->type, extended);
    const uint32_t size = c.module.types.size(part.type);
    if (draws_padding(c)) end += part.alignment;
    *member = {part.type, align_up(end, part.alignment)};
    if (is_odd && !part.type.is_aggregate()) {
      const uint32_t earliest = align_up(end, part.type.component_bytes());
      if (earliest % row + size <= row) member->offset = earliest;
    }
    end = member->offset + size;
    alignment = std::max(alignment, part.alignment);
  }
  return {c.module.types.structure_at(std::move(members), align_up(end, alignment)), alignment};
}

}  // namespace

Type type_of(Facet facet) {
  constexpr std::array types{ir::u8, ir::u16, ir::u64, ir::f16, ir::f32, ir::f64, ir::b1};
  return types.at(index_of(facet));
}

Type some_integer(Context& c) { return favoured_or_any(c, c.profile.integers); }
Type some_float(Context& c) { return favoured_or_any(c, c.profile.floats); }

bool prefers_floats(Context& c) {
  if (c.profile.floats.empty()) return false;
  constexpr Facets floats = bit_of(Facet::float16) | bit_of(Facet::float32) | bit_of(Facet::float64);
  if ((c.frame->favoured & floats) != 0) return c.random.percent(odds::types::floats_in_float_theme);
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
  if (c.has(Feature::matrices) && !c.profile.floats.empty() && scalars >= 4 &&
      c.random.percent(c.favours(Facet::matrices) ? 85 : odds::types::matrix)) {
    const uint32_t rows = c.random.between(2, std::min(scalars / 2, 4U));
    const uint32_t columns = c.random.between(2, std::min(scalars / rows, 4U));
    return types.matrix(some_float(c).vector(rows), columns);
  }
  const bool is_single = scalars < 2 || c.random.percent(odds::types::single_element);
  const uint32_t parts = is_single ? 1 : c.random.between(2, std::clamp(scalars / 2, 2U, scalars > 12 ? 3U : 5U));
  if (c.has(Feature::structs) && (!c.has(Feature::arrays) || c.random.percent(odds::types::structure))) {
    // Each member may take what the earlier ones have left.
    std::vector<Type> members;
    for (uint32_t later = std::min(parts, 4U); later-- > 0;) {
      members.push_back(some_part(c, c.random.between(1, scalars - later)));
      scalars -= std::min(types.scalar_count(members.back()), scalars - later);
    }
    c.random.shuffle(members);
    return types.structure(members);
  }
  if (!c.has(Feature::arrays)) return some_numeric(c);
  return types.array(some_part(c, scalars / parts), parts);
}

Layout lay_out(Context& c, Type type, bool extended) {
  if (!type.is_aggregate()) return {type, alignment_of_vector(c, type)};
  ir::TypeTable& types = c.module.types;
  const ir::TypeInfo info = types.info(type);
  const uint32_t least = extended && !c.has(Feature::scalar_layout) ? 16 : 1;
  if (info.shape == ir::Shape::matrix) return lay_out_matrix(c, info, least);
  if (info.shape == ir::Shape::structure) return lay_out_structure(c, info.members, extended, least);
  const Layout element = lay_out(c, info.element, extended);
  const uint32_t alignment = std::max(element.alignment, least);
  // Arrays of words stay dense, for pointer arithmetic.
  const uint32_t padding = info.element != ir::u32 && draws_padding(c) ? alignment : 0;
  return {types.array(element.type, info.length, align_up(types.size(element.type), alignment) + padding), alignment};
}

}  // namespace lockstep::gen
