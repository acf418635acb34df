#include "compiler/passes/algebra/proof/smt_model_testing.h"

#include <fmt/format.h>

#include "compiler/ir/floats.h"
#include "compiler/ir/signature.h"
#include "compiler/passes/algebra/proof/smt_opcodes_testing.h"
#include "compiler/passes/rewrite.h"

namespace lockstep::testing {

using namespace ir;

namespace {

std::string replaced(std::string text, std::string_view from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string at_widths(std::string_view model, const AluForm& form) {
  const std::string result = std::to_string(form.result_bits);
  std::string text = replaced(std::string(model), "$", std::to_string(form.source_bits));
  return replaced(replaced(std::move(text), "# ", result + " "), "#)", result + ")");
}

std::string with_sources(const std::array<Symbol, 4>& sources, const std::string& expression) {
  std::string bindings;
  for (size_t i = 0; i < sources.size() && !sources[i].value.empty(); ++i) {
    bindings += fmt::format("({} {})", "abcd"[i], sources[i].value);
  }
  return fmt::format("(let ({}) {})", bindings, expression);
}

}  // namespace

std::string division_lemma(std::string_view less, std::string_view minus, std::string_view zero, std::string_view one) {
  return fmt::format(
      "(=> (not (= b {2})) (ite ({0} a b) (and (= q {2}) (= r a)) (=> ({0} ({1} a b) b) (and (= q {3}) (= r ({1} a "
      "b))))))",
      less, minus, zero, one);
}

bool has_model(Op op, Encoding encoding) {
  const SmtOpcode* row = smt_opcode(op);
  return row && !(encoding == Encoding::real ? row->real : row->exact).empty();
}

std::string SmtScript::sort_of(Type type) const {
  return encoding_ == Encoding::real && type.is_float() ? "Real" : fmt::format("(_ BitVec {})", type.bits);
}

std::string SmtScript::declare(std::string_view sort) {
  std::string name = fmt::format("v{}", names_++);
  text_ += fmt::format("(declare-const {} {})\n", name, sort);
  return name;
}

std::string SmtScript::define(std::string_view sort, const std::string& expression) {
  std::string name = fmt::format("t{}", names_++);
  text_ += fmt::format("(define-fun {} () {} {})\n", name, sort, expression);
  return name;
}

Symbol SmtScript::literal(Type type, uint64_t bits) const {
  const std::string vector = fmt::format("(_ bv{} {})", bits, type.bits);
  return {sort_of(type) == "Real" ? fmt::format("(fp.to_real (float{} {}))", type.bits, vector) : vector};
}

std::string SmtScript::result_value(const AluForm& form, const Conditions& conditions, Type result,
                                    const std::array<Symbol, 4>& sources) {
  const SmtOpcode& row = *smt_opcode(form.op);
  if (encoding_ == Encoding::real) return with_sources(sources, std::string(row.real));
  const bool is_abstract = encoding_ == Encoding::abstract;
  std::string model(row.exact);
  model = replaced(std::move(model), "(quotient", is_abstract ? "(some_quotient$" : "(bvudiv");
  model = replaced(std::move(model), "(remainder", is_abstract ? "(some_remainder$" : "(bvurem");
  if (is_abstract) model = replaced(std::move(model), "shift_left", "shift_as_product");
  if (is_abstract && (form.op == Op::udiv || form.op == Op::umod)) {
    const std::string lemma = "(let ((q (some_quotient$ a b)) (r (some_remainder$ a b))) " +
                              division_lemma("bvult", "bvsub", "zero$", "one$") + ")";
    require(with_sources(sources, at_widths(lemma, form)));
  }
  if (passes::is_bit_exact(form.op)) return with_sources(sources, at_widths(model, form));

  std::string floats = fmt::format("(rm {})", conditions.rounding);
  const AluSignature signature = form.op == Op::bitcast ? AluSignature("x:x") : alu_signature(form.op);
  for (size_t i = 0; i < signature.arity() && signature.source(i) == TypeClass::floating; ++i) {
    floats += fmt::format("({} (flush$ {} {}))", "xy"[i], conditions.flushes_sources, "abc"[i]);
  }
  if (result.is_float()) model = fmt::format("(flush# {} {})", conditions.flushes_result, model);
  return with_sources(sources, at_widths(fmt::format("(let ({}) {})", floats, model), form));
}

void SmtScript::add_float_law(const AluForm& form, const Conditions& conditions, const std::array<Symbol, 4>& sources,
                              Symbol& out) {
  const AluSignature signature = alu_signature(form.op);
  const bool is_float = is_floating(signature.result());
  std::string finite = is_float ? "(is_finite# " + out.value + ")" : "true";
  for (size_t i = 0; i < signature.arity(); ++i) {
    if (signature.source(i) == TypeClass::floating) finite += " (is_finite$ " + sources[i].value + ")";
  }
  out.undefined =
      at_widths(fmt::format("(or {} (not (or {} (and {}))))", out.undefined, conditions.preserves, finite), form);
  if (!is_float) return;

  const auto read = [&](int i) { return fmt::format("(flush$ {} {})", conditions.flushes_sources, sources[i].value); };
  const std::string minus_zero = fmt::format("(_ bv{} $)", sign_bit(form.source_bits));
  std::string is_free = form.op == Op::fsign ? "true" : "false";
  if (form.op == Op::fmin || form.op == Op::fmax)
    is_free = fmt::format("(= (bvxor {} {}) {})", read(0), read(1), minus_zero);
  if (form.op == Op::fsat) is_free = fmt::format("(= {} {})", read(0), minus_zero);
  out.any_nan = at_widths("(is_nan# " + out.value + ")", form);
  out.either_zero = define(
      "Bool", at_widths(fmt::format("(and (is_zero# {}) (or (not {}) {} {} {}))", out.value, conditions.preserves,
                                    sources[0].either_zero, sources[1].either_zero, is_free),
                        form));
}

Symbol SmtScript::apply(const AluForm& form, const Conditions& conditions, Type result,
                        const std::array<Symbol, 4>& sources) {
  Symbol out{define(sort_of(result), result_value(form, conditions, result, sources))};
  if (form.op == Op::select) {
    const auto chosen = [&](std::string Symbol::* part) {
      return fmt::format("(ite (= {} #b1) {} {})", sources[0].value, sources[1].*part, sources[2].*part);
    };
    return {out.value, chosen(&Symbol::any_nan), chosen(&Symbol::either_zero),
            define("Bool", fmt::format("(or {} {})", sources[0].undefined, chosen(&Symbol::undefined)))};
  }
  const std::string_view domain = smt_opcode(form.op)->undefined;
  std::string undefined = domain.empty() ? "false" : with_sources(sources, at_widths(domain, form));
  for (const Symbol& source : sources) undefined += " " + source.undefined;
  if (encoding_ == Encoding::real && (form.op == Op::fdiv || form.op == Op::frcp)) {
    undefined += fmt::format(" (= {} 0.0)", sources[form.op == Op::fdiv].value);
  }
  out.undefined = "(or " + undefined + ")";
  if (passes::is_bit_exact(form.op)) {
    out.any_nan = sources[0].any_nan;
    if (form.op != Op::fabs) out.either_zero = sources[0].either_zero;
  } else if (encoding_ != Encoding::real) {
    add_float_law(form, conditions, sources, out);
  }
  out.undefined = define("Bool", out.undefined);
  return out;
}

std::string SmtScript::refines(const Symbol& actual, const Symbol& legal, Type type) const {
  std::string is_legal = fmt::format("(= {} {})", actual.value, legal.value);
  if (type.is_float() && encoding_ != Encoding::real) {
    is_legal =
        fmt::format("(ite {0} (is_nan{1} {2}) (ite {3} (is_zero{1} {2}) (and {4} (not {5}) (not {6}))))", legal.any_nan,
                    type.bits, actual.value, legal.either_zero, is_legal, actual.any_nan, actual.either_zero);
  }
  return fmt::format("(or {} (and (not {}) {}))", legal.undefined, actual.undefined, is_legal);
}

}  // namespace lockstep::testing
