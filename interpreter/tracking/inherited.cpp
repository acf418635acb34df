#include "interpreter/tracking/inherited.h"

#include "interpreter/tracking/float_sets.h"

namespace lockstep::interpreter {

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
