#include "interpreter/tracking/inherited.h"

#include <algorithm>

#include "compiler/ir/macros.h"
#include "compiler/ir/query.h"
#include "interpreter/tracking/float_sets.h"

namespace lockstep::interpreter {
namespace {

using ir::Op;

bool bends(const ir::Instr& instr) {
  const Op op = instr.op;
  return (op >= Op::ftan && op <= Op::fatanh) || op == Op::fsmoothstep || op == Op::flength || op == Op::fdistance ||
         op == Op::fnormalize || op == Op::frefract;
}

}  // namespace

std::optional<ir::Module> with_formulas_marked(const ir::Module& module) {
  const auto needs_marks = [](const ir::Function& fn) {
    return std::any_of(fn.instrs.items().begin(), fn.instrs.items().end(), bends);
  };
  if (std::none_of(module.functions.items().begin(), module.functions.items().end(), needs_marks)) return std::nullopt;
  ir::Module marked = module;
  for (const ir::FunctionId function : marked.functions.ids()) {
    ir::Builder b(marked, marked.functions[function]);
    ir::Replacements replacements;
    for (const ir::Value id : ir::instrs_safe(b.fn)) {
      if (!bends(b.fn[id])) continue;
      replacements.apply(b.fn, id);
      replacements.add(id, b.flagged(ir::expand_macro(b, id), ends_formula));
      ir::remove(b.fn, id);
    }
    replacements.apply(b.fn);
    ir::expand_macros(marked, b.fn);
  }
  return marked;
}

Tag with_error_on_both_sides(Tag result, Facts& facts) {
  if (!Facts::names_fact(result)) return result;
  FloatFact fact = facts[result];
  const Interval range = hull(fact.set);
  const double width = range.high - range.low;
  if (width == 0 || !is_finite(fact.set)) return result;
  fact.set = set_of(range + Interval{-width, width}, fact.bits);
  if (!is_finite(fact.set)) return Tag::undefined;
  fact.tree.low -= width;
  fact.tree.high += width;
  fact.tree.magnitude += width;
  fact.tree.ceiling += width;
  return facts.add(fact);
}

}  // namespace lockstep::interpreter
