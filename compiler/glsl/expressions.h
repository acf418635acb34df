// GLSL expressions as text, with enough known of each to nest it in another: its type, its precedence, and what it
// depends on. Nothing here knows of instructions or statements.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/glsl/declarations.h"
#include "compiler/spirv/reader.h"
#include "support/random.h"

namespace lockstep::glsl {

enum class Precedence : uint8_t {
  conditional,
  logical_or,
  logical_xor,
  logical_and,
  bit_or,
  bit_xor,
  bit_and,
  equality,
  relation,
  shift,
  sum,
  product,
  prefix,
  postfix,
};

using Traits = uint8_t;

// An expression has those of all its parts.
struct Trait {
  static constexpr Traits local = 1;           // It cannot be the value of a global constant.
  static constexpr Traits varies = 2;          // It is surely no constant expression.
  static constexpr Traits reads = 4;           // Memory that can change.
  static constexpr Traits acts = 8;            // It has an effect.
  static constexpr Traits convergent = 16;     // It matters which invocations evaluate it.
  static constexpr Traits needs_precise = 32;  // Its result must go into a precise variable.

  static constexpr Traits run_time = local | varies;
};

struct Expression {
  std::string text;
  ir::Type type;
  bool is_signed = false;
  Traits traits = 0;
  bool is_atom = false;  // A literal, or a name whose value stays. It can be repeated and moved.
  Precedence precedence = Precedence::postfix;

  // What other spellings need to know. Each is empty unless it applies.
  std::vector<uint64_t> bits;                     // Of a literal's components.
  std::shared_ptr<const Expression> unconverted;  // GLSL would convert that to this by itself.
  std::shared_ptr<const Expression> opposite;     // Of a condition.
  std::shared_ptr<const Expression> whole;        // Of equal() and notEqual(): the operator on the whole vectors.
  std::string left, symbol, right;                // Of an operator that has an assignment form.
  std::string list;                               // Of an aggregate's constructor: its arguments.

  bool has(Traits wanted) const { return (traits & wanted) != 0; }
};

using Arguments = std::vector<Expression>;

Expression variable(std::string name, ir::Type type, bool is_signed);  // An atom.

class Expressions {
 public:
  Expressions(Declarations& declarations, std::span<const spirv::Specialization> specializations)
      : declarations_(declarations), style_(declarations.style), specializations_(specializations) {}

  // literals.cpp. A constant is a literal, a name for one, or an expression of those.
  Expression literal(ir::Type type, uint64_t bits, bool is_signed);
  Expression literal(ir::Type type, const std::vector<uint64_t>& bits, bool is_signed);
  Expression constant(ir::Type type, const std::vector<uint64_t>& bits, bool is_signed);
  Expression zero(ir::Type type);                       // Of any type.
  Expression global_constant(const Expression& value);  // It lacks `Trait::local`.

  Expression call(std::string_view function, ir::Type type, bool is_signed, const Arguments& arguments) const;
  Expression construct(ir::Type type, bool is_signed, const Arguments& parts);
  // Both have one scalar type, except in a shift.
  Expression binary(const Expression& a, std::string_view symbol, const Expression& b) const;
  Expression prefix(std::string_view symbol, const Expression& a) const;
  Expression opposite(const Expression& condition) const;
  Expression conditional(const Expression& condition, const Expression& a, const Expression& b) const;

  Expression convert(const Expression& a, ir::Type scalar, bool is_signed);
  Expression with_sign(const Expression& a, bool is_signed);  // Only an integer changes.
  Expression as_stored(const Expression& a) { return with_sign(a, declarations_.is_signed(a.type)); }
  Expression reinterpret(const Expression& a, ir::Type scalar);  // Of the same width.

  Expression swizzle(const Expression& vector, const std::vector<unsigned>& components);
  Expression spread(const Expression& scalar, unsigned components);
  Expression part(const Expression& whole, uint32_t index);                            // Of an aggregate or a vector.
  Expression element(const Expression& whole, const Expression& index) const;          // Of anything but a structure.
  std::string selector(unsigned from, const std::vector<unsigned>& components) const;  // ".zx" or "[2]"

  // The text for a place where GLSL converts to the expression's type by itself.
  const std::string& assigned(const Expression& a) const;

 private:
  std::string operand(const Expression& a, Precedence of_operator, bool is_left) const;
  Expression postfix(const Expression& whole, const std::string& suffix, ir::Type type) const;
  Expression integer_literal(ir::Type type, uint64_t bits, bool is_signed);
  Expression float_literal(ir::Type type, uint64_t bits);
  Expression named_scalar(ir::Type type, uint64_t bits, bool is_signed);
  Expression computed_scalar(ir::Type type, uint64_t bits, bool is_signed);  // constant_expressions.cpp
  Expression computed_integer(Random& random, ir::Type type, uint64_t bits, bool is_signed, unsigned depth);
  Expression computed_condition(Random& random, bool truth, unsigned depth);
  Expression specialization_constant(const Expression& value);
  Expression declare_constant(const std::string& qualifiers, const Expression& value);

  Declarations& declarations_;
  const Style style_;
  std::span<const spirv::Specialization> specializations_;
  std::map<std::string, Expression> named_;  // By the text of the unsigned literal.
  std::vector<uint32_t> used_ids_;
  uint32_t constants_ = 0;
};

}  // namespace lockstep::glsl
