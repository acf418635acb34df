#include "compiler/ir/type.h"

#include <algorithm>
#include <span>

#include "support/bits.h"
#include "support/random.h"
#include "support/result.h"

namespace lockstep::ir {
namespace {

uint32_t checked_size(uint64_t bytes) {
  if (bytes > (uint64_t{1} << 30)) unsupported("a type of more than 1 GiB");
  return static_cast<uint32_t>(bytes);
}

uint64_t hash_of(const TypeInfo& entry) {
  uint64_t hash = mix(mix(entry.element.key(), entry.length), entry.stride);
  for (const Member& member : entry.members) hash = mix(mix(hash, member.type.key()), member.offset);
  return hash;
}

}  // namespace

uint32_t TypeTable::intern(TypeInfo entry) {
  constexpr uint32_t few = 128;
  const auto first = std::span(entries_).first(std::min(count(), few));
  if (const auto found = std::ranges::find(first, entry); found != first.end())
    return static_cast<uint32_t>(found - first.begin());
  if (count() >= few) {
    const uint64_t hash = hash_of(entry);
    for (auto [at, end] = by_hash_.equal_range(hash); at != end; ++at) {
      if (entries_[at->second] == entry) return at->second;
    }
    by_hash_.emplace(hash, count());
  }
  entries_.push_back(std::move(entry));
  return count() - 1;
}

Type TypeTable::aggregate(TypeInfo entry) { return {Kind::aggregate, 0, 0, Space::none, intern(std::move(entry))}; }

Type TypeTable::pointer(Space space, Type pointee) {
  return {Kind::pointer, 64, 1, space, intern({.shape = Shape::pointer, .element = pointee})};
}

Type TypeTable::array(Type element, uint32_t length, uint32_t stride) {
  if (stride == 0) stride = align_up(size(element), alignment(element));
  return aggregate({Shape::array, element, length, stride, checked_size(uint64_t{length} * stride)});
}

Type TypeTable::matrix(Type column, uint32_t columns, uint32_t stride, bool row_major) {
  const uint32_t bytes = column.component_bytes();
  if (stride == 0) stride = (row_major ? columns : column.components) * bytes;
  const uint32_t total = checked_size(uint64_t{row_major ? column.components : columns} * stride);
  if (!row_major) return aggregate({Shape::matrix, column, columns, stride, total});
  return aggregate({Shape::matrix, strided_vector(column.scalar(), column.components, stride), columns, bytes, total});
}

Type TypeTable::strided_vector(Type component, uint32_t length, uint32_t stride) {
  const uint32_t total = checked_size(uint64_t{length - 1} * stride + component.component_bytes());
  return aggregate({Shape::strided_vector, component, length, stride, total});
}

Type TypeTable::structure(const std::vector<Type>& members) {
  std::vector<Member> placed;
  uint32_t end = 0;
  for (const Type member : members) {
    placed.push_back({member, align_up(end, alignment(member))});
    end = checked_size(uint64_t{placed.back().offset} + size(member));
  }
  return structure_at(std::move(placed));
}

Type TypeTable::structure_at(std::vector<Member> members, uint32_t total) {
  if (total == 0) {
    uint32_t widest = 1;
    for (const Member& member : members) {
      total = std::max(total, checked_size(uint64_t{member.offset} + size(member.type)));
      widest = std::max(widest, alignment(member.type));
    }
    total = align_up(total, widest);
  }
  const auto member_count = static_cast<uint32_t>(members.size());
  return aggregate({Shape::structure, no_type, member_count, 0, total, std::move(members)});
}

Type TypeTable::value_type(Type type) {
  if (!type.is_aggregate()) return type;
  const TypeInfo entry = info(type);
  switch (entry.shape) {
    case Shape::strided_vector: return entry.element.vector(entry.length);
    case Shape::matrix: return matrix(value_type(entry.element), entry.length);
    case Shape::array: return array(value_type(entry.element), entry.length);
    default: break;
  }
  std::vector<Type> members;
  for (const Member& member : entry.members) members.push_back(value_type(member.type));
  return structure(members);
}

bool TypeTable::same_shape(Type a, Type b) const {
  const auto plain = [&](Type type) {
    return has_shape(type, Shape::strided_vector) ? info(type).element.vector(length(type)) : type;
  };
  a = plain(a);
  b = plain(b);
  if (a == b) return true;
  if (!a.is_aggregate() || !b.is_aggregate() || info(a).shape != info(b).shape || length(a) != length(b)) return false;
  const uint32_t distinct = has_shape(a, Shape::structure) ? length(a) : 1;
  for (uint32_t i = 0; i < distinct; ++i) {
    if (!same_shape(element(a, i), element(b, i))) return false;
  }
  return true;
}

Type TypeTable::element(Type type, uint32_t index) const {
  if (!type.is_aggregate()) return type.scalar();
  return has_shape(type, Shape::structure) ? info(type).members[index].type : info(type).element;
}

uint32_t TypeTable::offset(Type type, uint32_t index) const {
  return has_shape(type, Shape::structure) ? info(type).members[index].offset : index * stride(type);
}

uint32_t TypeTable::size(Type type) const {
  return type.is_aggregate() ? info(type).size : type.components * type.component_bytes();
}

uint32_t TypeTable::alignment(Type type) const {
  if (!type.is_aggregate()) return std::max(1U, type.component_bytes());
  uint32_t widest = alignment(info(type).element);
  for (const Member& member : info(type).members) widest = std::max(widest, alignment(member.type));
  return widest;
}

uint32_t TypeTable::scalar_count(Type type) const {
  if (!type.is_aggregate()) return type.components;
  uint32_t total = length(type) * scalar_count(info(type).element);
  for (const Member& member : info(type).members) total += scalar_count(member.type);
  return total;
}

void TypeTable::append_leaves(Type type, uint32_t base, std::vector<Leaf>& leaves) const {
  if (type.components == 1) return leaves.push_back({type, base});
  for (uint32_t i = 0; i < length(type); ++i) append_leaves(element(type, i), base + offset(type, i), leaves);
}

}  // namespace lockstep::ir
