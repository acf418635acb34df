// The types that an ALU operation takes and gives, read from its row of the opcode table.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "compiler/ir/opcodes.h"
#include "compiler/ir/type.h"

namespace lockstep::ir {

// The types that a result or a source may have. Each value is the letter that the opcode table uses.
enum class TypeClass : char {
  // Generic classes: all places of a signature that have the same one have the same scalar type.
  integer = 'i',
  floating = 'f',
  logical = 'l',  // An integer or a boolean.
  any = 'x',
  // The result of a conversion, whose width does not depend on the source's.
  converted_integer = 'I',
  converted_float = 'F',
  // Classes of one type.
  boolean = 'b',
  int32 = 'w',
  int64 = 'q',
};

constexpr bool is_generic(TypeClass of) {
  return of == TypeClass::integer || of == TypeClass::floating || of == TypeClass::logical || of == TypeClass::any;
}

constexpr bool is_floating(TypeClass of) { return of == TypeClass::floating || of == TypeClass::converted_float; }

// The one scalar type of a class, or none if the class has several.
constexpr Type fixed_type(TypeClass of) {
  switch (of) {
    case TypeClass::boolean: return b1;
    case TypeClass::int32: return u32;
    case TypeClass::int64: return u64;
    default: return no_type;
  }
}

// For each class, a bit for each `Kind` in it. This is a table because the validator asks about every source.
inline constexpr auto kinds_of_class = [] {
  const auto bit = [](Kind kind) { return 1U << static_cast<unsigned>(kind); };
  std::array<uint8_t, 128> kinds{};
  const auto set = [&](TypeClass of, unsigned bits) { kinds[static_cast<size_t>(of)] = static_cast<uint8_t>(bits); };
  for (TypeClass of : {TypeClass::integer, TypeClass::converted_integer, TypeClass::int32, TypeClass::int64}) {
    set(of, bit(Kind::integer));
  }
  set(TypeClass::floating, bit(Kind::floating));
  set(TypeClass::converted_float, bit(Kind::floating));
  set(TypeClass::logical, bit(Kind::integer) | bit(Kind::boolean));
  set(TypeClass::boolean, bit(Kind::boolean));
  set(TypeClass::any, ~bit(Kind::none));
  return kinds;
}();

// Whether the class has types of this kind, of whatever width.
constexpr bool admits_kind(TypeClass of, Kind kind) {
  return (kinds_of_class[static_cast<size_t>(of)] >> static_cast<unsigned>(kind) & 1) != 0;
}

// Whether the type, or that of its components, is in the class.
constexpr bool admits(TypeClass of, Type type) {
  if (of == TypeClass::int32 && type.bits != 32) return false;
  if (of == TypeClass::int64 && type.bits != 64) return false;
  return admits_kind(of, type.kind);
}

class AluSignature {
 public:
  // As the opcode table spells it: the result's letter, a colon, and a letter for each source.
  constexpr explicit AluSignature(std::string_view text) : text_(text) {}

  constexpr TypeClass result() const { return static_cast<TypeClass>(text_[0]); }
  constexpr TypeClass source(size_t i) const { return static_cast<TypeClass>(text_[first_source + i]); }
  constexpr size_t arity() const { return text_.size() - first_source; }

  // Whether the result or a source is of that class.
  constexpr bool has(TypeClass of) const { return text_.find(static_cast<char>(of)) != std::string_view::npos; }
  constexpr bool has_floats() const { return has(TypeClass::floating) || has(TypeClass::converted_float); }

  // The first source of that class, or `arity()` if there is none.
  constexpr size_t find_source(TypeClass of) const {
    size_t i = 0;
    while (i < arity() && source(i) != of) ++i;
    return i;
  }

  constexpr bool operator==(const AluSignature&) const = default;

 private:
  static constexpr size_t first_source = 2;

  std::string_view text_;
};

// Only an ALU operation has one.
inline AluSignature alu_signature(Op op) { return AluSignature(info(op).signature); }

}  // namespace lockstep::ir
