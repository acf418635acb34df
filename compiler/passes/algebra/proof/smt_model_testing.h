// The opcodes and the float law in SMT-LIB: `legal_result` on symbols. A test holds the two to each other.
#pragma once

#include <array>
#include <string>

#include "compiler/ir/evaluate.h"

namespace lockstep::testing {

enum class Encoding : uint8_t {
  exact,  // Every value is a bit vector.
  // The same, but unsigned division is any function that obeys `division_lemma`, and a left shift is a product. What
  // holds here holds exactly; a counterexample need not be one.
  abstract,
  real,  // Floats are real numbers, and nothing rounds.
};

// A `Legal`, as expressions.
struct Symbol {
  std::string value, any_nan = "false", either_zero = "false", undefined = "false";
};

// The parts of an `AluForm` that a proof leaves open, and `Flag::preserve`, as expressions.
struct Conditions {
  std::string preserves = "true", flushes_sources = "false", flushes_result = "false", rounding = "RNE";
};

// About the quotient q and the remainder r of a and b, given a theory's `less` and `minus` and its 0 and 1.
std::string division_lemma(std::string_view less, std::string_view minus, std::string_view zero, std::string_view one);

bool has_model(ir::Op op, Encoding encoding);

// The functions that models use. A solver must have run it.
const std::string& smt_prelude();

// Collects definitions.
class SmtScript {
 public:
  explicit SmtScript(Encoding encoding) : encoding_(encoding) {}

  std::string declare(std::string_view sort);
  Symbol variable(ir::Type type) { return {declare(sort_of(type))}; }
  Symbol literal(ir::Type type, uint64_t bits) const;
  Symbol apply(const ir::AluForm& form, const Conditions& conditions, ir::Type result,
               const std::array<Symbol, 4>& sources);
  void require(const std::string& condition) { text_ += "(assert " + condition + ")\n"; }

  // Whether every value of `actual` is one of `legal`.
  std::string refines(const Symbol& actual, const Symbol& legal, ir::Type type) const;

  const std::string& text() const { return text_; }

 private:
  std::string sort_of(ir::Type type) const;
  std::string define(std::string_view sort, const std::string& expression);
  std::string result_value(const ir::AluForm& form, const Conditions& conditions, ir::Type result,
                           const std::array<Symbol, 4>& sources);
  void add_float_law(const ir::AluForm& form, const Conditions& conditions, const std::array<Symbol, 4>& sources,
                     Symbol& out);

  Encoding encoding_;
  std::string text_;
  unsigned names_ = 0;
};

}  // namespace lockstep::testing
