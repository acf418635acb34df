// Where a compilation went wrong, and how to get there again.
#pragma once

#include <functional>
#include <optional>

#include "oracle/reference/compare.h"
#include "oracle/reference/tracked_run.h"
#include "oracle/target.h"

namespace lockstep {

// One stage of one program's compilation.
struct StagePlace {
  const Test& test;
  const Target& target;
  ReferenceOptions options;
  uint32_t program = 0;
  uint32_t stage = 0;  // Counted from 0 among the program's stages.
};

// A run of a stage that went wrong.
struct FailedRun {
  const Script* script = nullptr;    // Null if the stage failed before it ran.
  std::optional<Mismatch> mismatch;  // The first.
  uint64_t actual = 0;
  // A word may be half of a double, or two halves. So here are the place of its first wrong byte, and the eight bytes
  // around that.
  uint32_t wrong_byte = 0;
  uint64_t around = 0;
};

struct Failure : StagePlace {
  FailedRun run;
};

// Compiles again, and visits each stage up to that of the place while the visitor returns true.
using StageVisitor = std::function<bool(uint32_t index, std::string_view name, const Stage& stage)>;
void revisit(const StagePlace& place, const StageVisitor& visit);

// The IR that the stage was given, if the one before it has any.
std::optional<ir::Module> input_of_stage(const StagePlace& place);

}  // namespace lockstep
