// Text to `Formula`, by recursive descent. A term's sources always precede it.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "compiler/ir/formula.h"
#include "support/check.h"

namespace lockstep::ir {

class FormulaParser {
 public:
  FormulaParser(Formula& formula, std::string_view text, bool open) : formula_(formula), text_(text), open_(open) {}

  uint8_t add_parameter(std::string_view name) {
    const uint8_t term = add({.kind = Term::Kind::parameter, .value = parameters_++});
    formula_.names_.push_back({std::string(name), term});
    return term;
  }

  void parse() {
    while (definition()) expect(';');
    formula_.root_ = expression();
    if (peek() != '\0') fail("expected the end");
    mark_live();
  }

 private:
  [[noreturn]] void fail(std::string_view why) const {
    LOCKSTEP_UNREACHABLE(fmt::format("{} at column {} of the formula \"{}\"", why, at_ + 1, text_));
  }

  char peek() {
    while (at_ < text_.size() && std::isspace(text_[at_])) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }
  bool accept(char wanted) { return peek() == wanted && (++at_, true); }
  void expect(char wanted) {
    if (!accept(wanted)) fail(fmt::format("expected '{}'", wanted));
  }
  std::string_view word() {
    peek();
    const size_t start = at_;
    while (at_ < text_.size() && (std::isalnum(text_[at_]) || text_[at_] == '_')) ++at_;
    return std::string_view(text_).substr(start, at_ - start);
  }

  uint8_t add(const Term& term) {
    if (formula_.terms_.size() > UINT8_MAX) fail("too many terms");
    formula_.terms_.push_back(term);
    return static_cast<uint8_t>(formula_.terms_.size() - 1);
  }

  const Formula::Name* find(std::string_view name) const {
    for (const Formula::Name& known : formula_.names_) {
      if (known.text == name) return &known;
    }
    return nullptr;
  }

  bool definition() {
    const size_t start = at_;
    const std::string_view name = word();
    if (!accept('=')) {
      at_ = start;
      return false;
    }
    if (find(name)) fail("a second definition");
    const uint8_t term = expression();
    formula_.names_.push_back({std::string(name), term});
    return true;
  }

  uint8_t width() { return accept('@') ? static_cast<uint8_t>(std::atoi(std::string(word()).c_str())) : 0; }

  uint8_t expression() {
    const uint8_t term = primary();
    if (!accept('.')) return term;
    Term swizzle{.kind = Term::Kind::swizzle, .arity = 1, .srcs = {term}};
    for (char letter : word()) {
      const size_t component = std::string_view("xyzw").find(letter);
      if (component == std::string_view::npos) fail("expected a swizzle");
      swizzle.value |= component << (4 * swizzle.components++);
    }
    return add(swizzle);
  }

  uint8_t primary() {
    if (peek() == '-' || std::isdigit(peek()) || text_.compare(at_, 3, "inf") == 0 ||
        text_.compare(at_, 3, "nan") == 0) {
      return number();
    }
    const bool constant = accept('#');
    const std::string_view name = word();
    if (name == "true" || name == "false") return add({.bits = 1, .value = name == "true"});
    if (name == "smin") return add({.kind = Term::Kind::signed_min});
    if (name == "smax") return add({.kind = Term::Kind::signed_max});
    if (name == "undef") return add({.kind = Term::Kind::undef});
    if (name == "once" || name == "bits") return annotation(name);
    if (const std::optional<Op> op = op_named(name); op && !find(name)) return operation(*op);
    return reference(name, constant);
  }

  uint8_t number() {
    const char* start = text_.c_str() + at_;
    char *integer_end = nullptr, *real_end = nullptr;
    const uint64_t integer = std::strtoull(start, &integer_end, 0);
    const double real = std::strtod(start, &real_end);
    if (real_end == start) fail("expected a number");
    at_ += real_end - start;
    if (integer_end == real_end) return add({.bits = width(), .value = integer});
    return add({.kind = Term::Kind::real, .bits = width(), .value = std::bit_cast<uint64_t>(real)});
  }

  uint8_t annotation(std::string_view name) {
    expect('(');
    const uint8_t inner = expression();
    expect(')');
    Term& term = formula_.terms_[inner];
    if (name == "once") {
      term.single_use = true;
      return inner;
    }
    if (term.kind != Term::Kind::parameter) fail("bits takes a parameter");
    return add({.kind = Term::Kind::width, .value = term.value});
  }

  uint8_t reference(std::string_view name, bool constant) {
    const Formula::Name* known = find(name);
    if (!known && (!open_ || name.size() != 1)) fail(fmt::format("unknown name '{}'", name));
    const uint8_t index = known ? known->term : add_parameter(name);
    Term& term = formula_.terms_[index];
    if (term.is_literal()) return add(Term(term));  // Each use takes its type from its own context.
    term.constant |= constant;
    if (const uint8_t bits = width()) term.bits = bits;
    return index;
  }

  uint8_t operation(Op op) {
    Term term{.kind = Term::Kind::operation, .op = op};
    if (accept('.')) {
      const std::string_view mode = word();
      if (mode != "rte" && mode != "rtz") fail("expected rte or rtz");
      term.rounding = mode == "rte" ? Rounding::nearest_even : Rounding::toward_zero;
    }
    term.bits = width();
    expect('(');
    while (!accept(')')) {
      if (term.arity == term.srcs.size()) fail("too many sources");
      if (term.arity != 0) expect(',');
      term.srcs[term.arity++] = expression();
    }
    if (info(op).sources >= 0 && info(op).sources != term.arity) fail("the wrong number of sources");
    return add(term);
  }

  void mark_live() {
    std::vector<Term>& terms = formula_.terms_;
    terms[formula_.root_].live = true;
    for (size_t i = terms.size(); i-- > 0;) {
      for (unsigned s = 0; terms[i].live && s < terms[i].arity; ++s) terms[terms[i].srcs[s]].live = true;
    }
  }

  Formula& formula_;
  const std::string text_;
  const bool open_;
  size_t at_ = 0;
  uint64_t parameters_ = 0;
};

Formula::Formula(std::string_view text, const std::vector<std::string>& parameters) {
  FormulaParser parser(*this, text, false);
  for (const std::string& name : parameters) parser.add_parameter(name);
  parser.parse();
}

Formula Formula::pattern(std::string_view text) {
  Formula formula;
  FormulaParser(formula, text, true).parse();
  return formula;
}

}  // namespace lockstep::ir
