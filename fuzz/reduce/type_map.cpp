#include "fuzz/reduce/type_map.h"

#include <algorithm>
#include <numeric>

#include "compiler/ir/floats.h"

namespace lockstep::reduce {

using namespace ir;

namespace {

bool has_explicit_layout(Space space) { return space >= Space::storage; }

bool is_among(Type type, const std::vector<Type>& types) {
  return std::find(types.begin(), types.end(), type) != types.end();
}

std::vector<uint32_t> first(uint32_t count) {
  std::vector<uint32_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

}  // namespace

TypeMap::TypeMap(Module& module, const Reshape& plan) : types_(module.types), plan_(plan) {
  for (const VariableData& variable : module.variables.items()) {
    if (has_explicit_layout(variable.space)) blocks_.push_back(variable.type);
  }
}

std::vector<uint32_t> TypeMap::kept(Type type) const {
  const bool is_vector = type.components > 1 || types_.has_shape(type, Shape::strided_vector);
  if (!is_vector) {
    return type.is_aggregate() && types_.same_shape(type, plan_.aggregate) ? plan_.elements : std::vector<uint32_t>();
  }
  std::vector<uint32_t> components = plan_.components;
  for (uint32_t& component : components) component = std::min(component, types_.length(type) - 1);
  components.erase(std::unique(components.begin(), components.end()), components.end());
  return components;
}

bool TypeMap::unwraps(Type type) const {
  if (kept(type).size() != 1) return false;
  return !plan_.components.empty() || (plan_.unwrap && !is_among(type, blocks_));
}

Type TypeMap::operator()(Type type, Space space) {
  if (type.is_pointer()) return types_.pointer(type.space, (*this)(types_.pointee(type), type.space));
  if (type.is_aggregate()) return aggregate(type, space);
  if (is_among(type.scalar(), plan_.scalars)) type.bits = 32;
  const size_t components = kept(type).size();
  return components == 0 ? type : type.vector(static_cast<unsigned>(components));
}

Type TypeMap::aggregate(Type type, Space space) {
  const TypeInfo old = types_.info(type);
  if (old.shape == Shape::strided_vector) {
    const Type plain = types_.value_type(type), mapped = (*this)(plain);
    return mapped == plain ? type : mapped;
  }
  std::vector<uint32_t> positions = kept(type);
  bool changes = !positions.empty();
  if (!changes) positions = first(old.shape == Shape::structure ? old.length : 1);
  std::vector<Type> parts;
  for (const uint32_t position : positions) parts.push_back((*this)(types_.element(type, position), space));
  if (unwraps(type)) return types_.has_shape(parts[0], Shape::strided_vector) ? types_.value_type(parts[0]) : parts[0];
  const auto length = static_cast<uint32_t>(changes ? parts.size() : old.length);
  for (size_t i = 0; i < parts.size(); ++i) changes |= parts[i] != types_.element(type, positions[i]);
  if (!changes) return type;

  if (old.shape == Shape::structure) return structure(parts, space);
  const bool is_matrix = old.shape == Shape::matrix && types_.length(parts[0]) > 1 && length > 1;
  const Type element = old.shape == Shape::matrix ? types_.value_type(parts[0]) : parts[0];
  uint32_t stride = 0;
  if (has_explicit_layout(space)) {
    stride = align_up(types_.size(element), std::max(alignment(element, space), space == Space::uniform ? 16U : 1U));
  }
  return is_matrix ? types_.matrix(element, length, stride) : types_.array(element, length, stride);
}

Type TypeMap::structure(const std::vector<Type>& members, Space space) {
  if (!has_explicit_layout(space)) return types_.structure(members);
  std::vector<Member> placed;
  uint32_t end = 0;
  for (const Type member : members) {
    const uint32_t boundary = alignment(member, space);
    placed.push_back({member, align_up(end, boundary)});
    end =
        placed.back().offset + (member.is_aggregate() ? align_up(types_.size(member), boundary) : types_.size(member));
  }
  return types_.structure_at(std::move(placed));
}

// As in std140 for a uniform buffer and std430 for the rest, which every device takes.
uint32_t TypeMap::alignment(Type type, Space space) const {
  if (!type.is_aggregate()) return std::bit_ceil(types_.size(type));
  uint32_t widest = space == Space::uniform ? 16 : 1;
  if (types_.has_shape(type, Shape::strided_vector)) return std::max(widest, std::bit_ceil(types_.stride(type)));
  const uint32_t distinct = types_.has_shape(type, Shape::structure) ? types_.length(type) : 1;
  for (uint32_t i = 0; i < distinct; ++i) widest = std::max(widest, alignment(types_.element(type, i), space));
  return widest;
}

uint64_t TypeMap::convert(uint64_t bits, Type scalar) {
  if (!is_among(scalar, plan_.scalars)) return bits;
  if (scalar.is_float()) return from_double(to_double(bits, scalar.bits), 32);
  return static_cast<uint32_t>(sign_extend(bits, scalar.bits));
}

void TypeMap::convert(Buffer& buffer, uint32_t offset, Type from, Type to) {
  Conversion conversion{buffer, {buffer.name, buffer.bytes}};
  conversion.to.bytes.resize(offset);
  convert(conversion, {from, offset}, {to, offset});
  Bytes& bytes = conversion.to.bytes;
  bytes.resize(align_up(std::max({static_cast<uint32_t>(bytes.size()), offset + types_.size(to), 4U}), 4));
  buffer = std::move(conversion.to);
}

void TypeMap::convert(Conversion& conversion, Leaf from, Leaf to) {
  const Bytes& old = conversion.from.bytes;
  if (from.offset >= old.size()) return;
  if (from.type.components == 1) {
    const unsigned had = from.type.component_bytes(), has = to.type.component_bytes();
    if (from.offset + had > old.size()) return;
    Bytes& bytes = conversion.to.bytes;
    bytes.resize(std::max<size_t>(bytes.size(), to.offset + has));
    write_bytes(&bytes[to.offset], has, convert(read_bytes(&old[from.offset], had), from.type));
    for (const AddressOf& address : conversion.from.addresses) {
      if (address.offset == from.offset && has == 8)
        conversion.to.addresses.push_back({to.offset, address.buffer, address.within});
    }
    return;
  }
  std::vector<uint32_t> positions = kept(from.type);
  if (positions.empty()) {
    const uint32_t length = types_.length(from.type);
    const auto rest = static_cast<uint32_t>(old.size() - from.offset);
    positions = first(length != 0 ? length : 1 + rest / std::max(types_.stride(from.type), 1U));
  }
  const auto part = [&](Leaf whole, uint32_t i) {
    return Leaf{types_.element(whole.type, i), whole.offset + types_.offset(whole.type, i)};
  };
  const bool is_unwrapped = unwraps(from.type);
  for (uint32_t i = 0; i < positions.size(); ++i) {
    convert(conversion, part(from, positions[i]), is_unwrapped ? to : part(to, i));
  }
}

}  // namespace lockstep::reduce
