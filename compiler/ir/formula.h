// Expressions over the IR's operations, written as text: the language of macros, lowerings and algebraic rules.
// docs/internals/algebra.md has the grammar. A formula has no width of its own, and is parsed once and built many
// times. Unlike nested calls of a `Builder`, it gives the same order of instructions whichever compiler built this
// program.
//
//   t = fdiv(a, b); fsub(a, fmul(b, ffloor(t)))
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/builder.h"
#include "compiler/ir/evaluate.h"
#include "compiler/ir/signature.h"

namespace lockstep::ir {

struct Term {
  enum class Kind : uint8_t {
    parameter,  // value: its position.
    integer,    // value: two's complement. It serves as a float too.
    real,       // value: the bits of a double.
    signed_min,
    signed_max,
    undef,
    width,    // bits(x); value: the position of the parameter x.
    swizzle,  // x.yzx; value: as in a `Src`; `components` of them.
    operation,
  };

  Kind kind = Kind::integer;
  Op op = Op::none;
  uint8_t arity = 0;
  std::array<uint8_t, 4> srcs{};  // Earlier terms.
  uint8_t bits = 0;               // From "@32"; 0 leaves the width to the context.
  uint8_t components = 0;
  Rounding rounding = Rounding::unspecified;
  bool live = false;        // The result depends on it.
  bool constant = false;    // "#b": in a pattern, it matches only a constant.
  bool single_use = false;  // "once(...)": in a pattern, it matches only what nothing else uses.
  uint64_t value = 0;

  bool is_literal() const { return kind >= Kind::integer && kind <= Kind::signed_max; }
  uint64_t literal(Type type) const;
  // Whether, in a pattern, it can have this type. Only a real number matches a float; only `true` and `false`, 0 and -1
  // match a boolean.
  bool admits(Type type) const;
};

// What a parameter stands for: `type.components` read through `src`.
struct Operand {
  Src src;
  Type type;
};

Operand operand_of(const Function& fn, Value id, unsigned i);  // Source `i` of an instruction.
inline Operand whole(const Function& fn, Value id) { return {id, fn.type(id)}; }

struct BuildOptions {
  bool fold = false;                          // Compute operations on constants instead of emitting them.
  Rounding rounding = Rounding::unspecified;  // For conversions to float that name none.
};

class Formula {
 public:
  struct Name {
    std::string text;
    uint8_t term = 0;
  };

  // Formulas are part of the program, so a mistake in one is an `InternalError`.
  Formula(std::string_view text, const std::vector<std::string>& parameters);
  explicit Formula(std::string_view text) : Formula(text, {"a", "b", "c", "d"}) {}
  // Each unknown name is a new parameter.
  static Formula pattern(std::string_view text);

  const std::vector<Term>& terms() const { return terms_; }
  uint8_t root() const { return root_; }
  const std::vector<Name>& names() const { return names_; }  // Parameters and definitions, as they first appear.

  // The scalar type of each live term. What the parameters leave open comes from `result`.
  void infer_types(std::span<const Operand> arguments, Type result, std::vector<Type>& types) const;
  AluForm form(const Module& module, std::span<const Type> types, const Term& term, Type result) const;

  // Emits it at the builder's cursor, with the builder's flags. A scalar among vectors is spread over them.
  Value build(Builder& builder, std::span<const Operand> arguments, Type result, BuildOptions options = {}) const;
  // With the sources of `id` as the arguments, and its type as the result's.
  Value build_for(Builder& builder, Value id, BuildOptions options = {}) const;

 private:
  friend class FormulaParser;
  Formula() = default;

  std::vector<Term> terms_;
  std::vector<Name> names_;
  uint8_t root_ = 0;
};

// Extends `alu_signature` to every operation that a formula may use.
AluSignature signature_in_formula(Op op);
// Whether it makes a scalar of vectors.
constexpr bool is_reduction(Op op) { return op == Op::fdot || op == Op::all || op == Op::any; }

}  // namespace lockstep::ir
