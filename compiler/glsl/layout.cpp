#include "compiler/glsl/layout.h"

#include <algorithm>
#include <bit>

#include "support/bits.h"

namespace lockstep::glsl {
namespace {

constexpr uint32_t row_bytes = 16;

class Packer {
 public:
  Packer(const ir::TypeTable& types, Packing packing, bool is_row_major)
      : types_(types), packing_(packing), is_row_major_(is_row_major) {}

  std::optional<Layout> pack(ir::Type type, uint32_t least_size = 0) const {
    if (!type.is_aggregate()) return Layout{type, types_.size(type), vector_alignment(type)};
    switch (types_.info(type).shape) {
      case ir::Shape::matrix: return matrix(type);
      case ir::Shape::array: return array(type);
      case ir::Shape::structure: return structure(type, least_size);
      default: return std::nullopt;
    }
  }

 private:
  uint32_t vector_alignment(ir::Type vector) const {
    return vector.component_bytes() * (packing_ == Packing::scalar ? 1 : std::bit_ceil<uint32_t>(vector.components));
  }
  uint32_t of_aggregate(uint32_t alignment) const {
    return packing_ == Packing::std140 ? std::max(alignment, row_bytes) : alignment;
  }

  // Its members are no wider than `alignment`, so they do not move what holds them.
  std::vector<Padding> fill(uint32_t from, uint32_t to, uint32_t alignment) const {
    std::vector<Padding> members;
    const uint32_t unit = 1U << std::countr_zero(from | to | alignment | 4);
    while (from < to) {
      // std140 gives each element of an array a row.
      const bool takes_rows = packing_ == Packing::std140 && from % row_bytes == 0 && to - from >= row_bytes;
      const ir::Type type = takes_rows ? ir::u32.vector(4) : ir::int_type(8 * unit);
      const uint32_t count = takes_rows || packing_ != Packing::std140 ? (to - from) / types_.size(type) : 1;
      members.push_back({type, count == 1 ? 0 : count, from});
      from += count * types_.size(type);
    }
    return members;
  }

  std::optional<Layout> matrix(ir::Type type) const {
    const ir::Type column = types_.info(type).element;
    const bool lies_by_rows = column.is_aggregate();
    const ir::Type line = lies_by_rows ? types_.element(column, 0).vector(types_.length(type)) : column;
    const uint32_t alignment = of_aggregate(vector_alignment(line)), stride = align_up(types_.size(line), alignment);
    if (stride != types_.stride(lies_by_rows ? column : type)) return std::nullopt;
    const bool is_transposed = lies_by_rows != is_row_major_;
    return Layout{type, stride * types_.length(lies_by_rows ? column : type), alignment, !is_transposed, is_transposed};
  }

  std::optional<Layout> array(ir::Type type) const {
    const ir::TypeInfo& info = types_.info(type);
    std::optional<Layout> element = pack(info.element, info.stride);
    if (!element) return std::nullopt;
    Layout layout{type, info.stride * info.length, of_aggregate(element->alignment), element->is_plain};
    if (info.stride < element->size || info.stride % layout.alignment != 0) return std::nullopt;
    if (info.stride != align_up(element->size, layout.alignment)) {
      layout.padding.push_back(fill(element->size, info.stride, layout.alignment));
      layout.is_plain = false;
    }
    layout.parts.push_back(*std::move(element));
    return layout;
  }

  std::optional<Layout> structure(ir::Type type, uint32_t least_size) const {
    const std::vector<ir::Member>& members = types_.info(type).members;
    Layout layout{.type = type, .alignment = of_aggregate(1)};
    for (const ir::Member& member : members) {
      std::optional<Layout> part = pack(member.type);
      if (!part || member.offset % part->alignment != 0) return std::nullopt;
      layout.alignment = std::max(layout.alignment, part->alignment);
      layout.is_plain &= part->is_plain;
      layout.parts.push_back(*std::move(part));
    }
    uint32_t end = 0;
    const auto advance = [&](uint32_t to, uint32_t natural) {
      layout.padding.push_back(to == natural ? std::vector<Padding>() : fill(end, to, layout.alignment));
      layout.is_plain &= to == natural;
    };
    for (size_t i = 0; i < members.size(); ++i) {
      if (members[i].offset < end) return std::nullopt;
      advance(members[i].offset, align_up(end, layout.parts[i].alignment));
      end = members[i].offset + layout.parts[i].size;
    }
    layout.size = align_up(std::max(end, least_size), layout.alignment);
    // Front ends disagree on whether the scalar rules round a structure's size up, so that is never left to them.
    advance(layout.size, packing_ == Packing::scalar ? end : align_up(end, layout.alignment));
    return layout;
  }

  const ir::TypeTable& types_;
  Packing packing_;
  bool is_row_major_;
};

}  // namespace

std::optional<Layout> lay_out(const ir::TypeTable& types, ir::Type type, Packing packing, bool is_row_major) {
  return Packer(types, packing, is_row_major).pack(type);
}

std::optional<bool> starts_row_major(const ir::TypeTable& types, ir::Type type) {
  if (!type.is_aggregate()) return std::nullopt;
  const ir::TypeInfo& info = types.info(type);
  if (info.shape == ir::Shape::matrix) return info.element.is_aggregate();
  for (const ir::Member& member : info.members) {
    if (const std::optional<bool> found = starts_row_major(types, member.type)) return found;
  }
  return starts_row_major(types, info.element);
}

}  // namespace lockstep::glsl
