// Has the target compile each program of a test, and examines its stages up to the first that is not right.
#pragma once

#include "oracle/check.h"
#include "oracle/judge/examiner.h"

namespace lockstep {

// What came of that. Its parts point into the examiner.
struct Ruling {
  Examination examination;          // Its verdict is the test's.
  std::optional<StagePlace> place;  // Where it stopped. None if every stage passed, or if the reference run settled it.
  std::vector<uint32_t> stages_with_rules;  // Those of the program that applied any.
  bool follows_machine_code = false;        // The stage before is not IR or SPIR-V.
};

ReferenceOptions reference_options(const Test& test, const Target& target, const CheckOptions& options);

Ruling judge(const Test& test, const Target& target, const CheckOptions& options, Examiner& examiner);

}  // namespace lockstep
