// A second look at a program whose compilation went wrong.
#pragma once

#include <functional>
#include <optional>

#include "oracle/reference/compare.h"
#include "oracle/reference/tracked_run.h"
#include "oracle/target.h"

namespace lockstep {

struct Failure {
  const Test& test;
  const Target& target;
  ReferenceOptions options;
  uint32_t program = 0;
  uint32_t stage = 0;  // Counted from 0 among the program's stages.

  struct Run {  // If a run of the stage went wrong.
    const Script* script = nullptr;
    std::optional<Mismatch> mismatch;
    uint64_t actual = 0;
  } run;
};

// Compiles again, and visits each stage up to the failed one while that returns true.
using StageVisitor = std::function<bool(uint32_t index, std::string_view name, const Stage& stage)>;
void revisit(const Failure& failure, const StageVisitor& visit);

// A correct pass can expose what an earlier one allowed: undefined behaviour, or a wider set of results. If so, this
// moves the blame to the first stage that allows it.
void blame_first_cause(Failure& failure, Verdict& verdict);

// If the blamed stage applied rules, names the one whose application first makes the code wrong, or allows what went
// wrong. A rule that merely prepares the pattern for a wrong one leaves code that `is_right`, and so is not named.
void blame_rule(const Failure& failure, Verdict& verdict, const std::function<bool(const ir::Module&)>& is_right);

// The IR that the stage was given, if the one before it has any.
std::optional<ir::Module> input_of_stage(const Failure& failure);

// The SPIR-V of the stage that went wrong; empty if it has none.
spirv::Binary spirv_of_failed_stage(const Failure& failure);

// Fills in the stage names, the listings around the blamed stage, and its first wrong value.
void add_listings(const Failure& failure, Verdict& verdict);

}  // namespace lockstep
