// The legal results of an OpenCL built-in whose operands may each have several values.
#pragma once

#include <optional>
#include <span>

#include "interpreter/accuracy/opencl.h"
#include "interpreter/tracking/float_sets.h"

namespace lockstep::interpreter {

struct OpenclUse {
  const OpenclBound& bound;
  OpenclArguments arguments;  // Without the values.
  bool may_flush = false;
  bool gives_integer = false;  // The result is then a set of doubles.
};

// `operands` go with `OpenclArguments::values`, and an empty set stands for one that the function does not have. Gives
// nothing if any result is legal, or if we cannot tell which are.
std::optional<FloatSet> opencl_results(const OpenclUse& use, std::span<const FloatSet> operands);

}  // namespace lockstep::interpreter
