// Types of values and of memory. A scalar or vector type is complete in itself; a pointer or an aggregate refers to
// its module's `TypeTable`, which interns, so types of one module are equal exactly when they compare equal.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <vector>

namespace lockstep::ir {

inline constexpr unsigned max_components = 16;

enum class Kind : uint8_t { none, boolean, integer, floating, pointer, aggregate };

enum class Space : uint8_t {
  none,
  function,  // One invocation, one call.
  private_,  // One invocation. After I/O lowering, its scratch memory.
  shared,    // One workgroup.
  storage,   // A bound buffer.
  uniform,   // A bound buffer that the shader only reads.
  push,      // Push constants.
  global,    // Reached by a 64-bit address: device addresses, and OpenCL's global and constant memory.
  input,     // One invocation's, which it only reads: a vertex attribute or an interpolated value.
  output,    // One invocation's. What it holds at the end goes to the next stage of a draw.
  opaque,    // Images and samplers. The pointer is the handle, and nothing can be loaded through it.
};

// Integers have no sign; operations do.
struct Type {
  Kind kind = Kind::none;
  uint8_t bits = 0;        // Of one component: 1, 8, 16, 32 or 64. A pointer's size. 0 for an aggregate.
  uint8_t components = 0;  // 1 for a scalar or a pointer. 0 for an aggregate.
  Space space = Space::none;
  uint32_t index = 0;  // Into the type table, for a pointer or an aggregate.

  constexpr uint64_t key() const { return std::bit_cast<uint64_t>(*this); }
  constexpr bool operator==(const Type& other) const { return key() == other.key(); }
  constexpr bool is_none() const { return kind == Kind::none; }
  constexpr bool is_bool() const { return kind == Kind::boolean; }
  constexpr bool is_int() const { return kind == Kind::integer; }
  constexpr bool is_float() const { return kind == Kind::floating; }
  constexpr bool is_pointer() const { return kind == Kind::pointer; }
  constexpr bool is_aggregate() const { return kind == Kind::aggregate; }
  constexpr bool is_numeric() const { return is_bool() || is_int() || is_float(); }  // A scalar or a vector.

  constexpr Type vector(unsigned count) const { return {kind, bits, static_cast<uint8_t>(count), space, index}; }
  constexpr Type scalar() const { return vector(1); }
  // The same number of components of another scalar type.
  constexpr Type of(Type element) const { return element.vector(components); }
  // One component in memory, where a boolean is a 32-bit 0 or 1.
  constexpr unsigned component_bytes() const { return is_bool() ? 4 : bits / 8U; }
};

constexpr Type int_type(unsigned bits, unsigned components = 1) {
  return {Kind::integer, static_cast<uint8_t>(bits), static_cast<uint8_t>(components)};
}
constexpr Type float_type(unsigned bits, unsigned components = 1) {
  return {Kind::floating, static_cast<uint8_t>(bits), static_cast<uint8_t>(components)};
}

inline constexpr Type no_type{};
inline constexpr Type b1{Kind::boolean, 1, 1};
inline constexpr Type u8 = int_type(8), u16 = int_type(16), u32 = int_type(32), u64 = int_type(64);
inline constexpr Type f16 = float_type(16), f32 = float_type(32), f64 = float_type(64);

enum class Shape : uint8_t {
  pointer,
  array,
  matrix,          // Columns. In a row-major matrix each column is a strided vector.
  strided_vector,  // Only in memory: components that are not adjacent. It loads as a plain vector.
  structure,
};

struct Member {
  Type type;
  uint32_t offset = 0;
  bool operator==(const Member&) const = default;
};

// Every aggregate has a layout in bytes: the declared one, or the natural one (no padding but for alignment).
struct TypeInfo {
  Shape shape = Shape::pointer;
  Type element;         // What a pointer points to, or the element of anything but a structure.
  uint32_t length = 0;  // Elements or members. 0 is an array whose length is known only at run time.
  uint32_t stride = 0;
  uint32_t size = 0;
  std::vector<Member> members;
  bool operator==(const TypeInfo&) const = default;
};

// One scalar of a value, and where it lies in memory.
struct Leaf {
  Type type;
  uint32_t offset = 0;
};

class TypeTable {
 public:
  // A stride or size of 0 asks for the natural one.
  Type pointer(Space space, Type pointee);
  Type array(Type element, uint32_t length, uint32_t stride = 0);
  // `stride` is SPIR-V's MatrixStride: between columns, or between rows if `row_major`.
  Type matrix(Type column, uint32_t columns, uint32_t stride = 0, bool row_major = false);
  Type strided_vector(Type component, uint32_t length, uint32_t stride);
  Type structure(const std::vector<Type>& members);
  Type structure_at(std::vector<Member> members, uint32_t size = 0);

  // The type of an SSA value loaded from `type`: the same shape in the natural layout.
  Type value_type(Type type);
  // Whether the two differ in layout at most.
  bool same_shape(Type a, Type b) const;

  const TypeInfo& info(Type type) const { return entries_[type.index]; }  // Dangles when a type is added.
  bool has_shape(Type type, Shape shape) const { return type.is_aggregate() && info(type).shape == shape; }
  Type pointee(Type pointer) const { return info(pointer).element; }

  // The parts of an aggregate or a vector.
  uint32_t length(Type type) const { return type.is_aggregate() ? info(type).length : type.components; }
  Type element(Type type, uint32_t index) const;
  uint32_t offset(Type type, uint32_t index) const;
  uint32_t stride(Type type) const { return type.is_aggregate() ? info(type).stride : type.component_bytes(); }

  uint32_t size(Type type) const;
  uint32_t alignment(Type type) const;  // Of its widest scalar.
  uint32_t scalar_count(Type type) const;
  void append_leaves(Type type, uint32_t base, std::vector<Leaf>& leaves) const;

  uint32_t count() const { return static_cast<uint32_t>(entries_.size()); }
  bool operator==(const TypeTable&) const = default;

 private:
  uint32_t intern(TypeInfo info);
  Type aggregate(TypeInfo info);

  std::vector<TypeInfo> entries_;
  std::multimap<uint64_t, uint32_t> by_hash_;  // All but the first few, which are quicker to search and to copy.
};

}  // namespace lockstep::ir
