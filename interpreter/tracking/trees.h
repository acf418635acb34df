// Float code without `exact`, which a compiler may commute, reassociate, distribute, factor and fuse.
//
// Every such form sums the same products of leaves. If each leaf is a multiple of a power of two, and the sum of the
// products' magnitudes fits the significand above that power, no form rounds and all agree. Otherwise each of the n
// roundings errs by at most an ulp of that sum, or by a flushed denormal times the factors still to come.
#pragma once

#include <optional>

#include "interpreter/tracking/float_sets.h"
#include "interpreter/tracking/tags.h"

namespace lockstep::interpreter {

Tree leaf(Interval range);  // Finite.
Tree negated(Tree tree);
Tree absolute(Tree tree);
Tree sum(const Tree& a, const Tree& b, Precision precision);
Tree product(const Tree& a, const Tree& b, Precision precision);

// What any form can give; nothing if some form may overflow.
std::optional<FloatSet> results_of(const Tree& tree, Precision precision);

}  // namespace lockstep::interpreter
