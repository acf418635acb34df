// Holds buffers to their expectations.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "oracle/reference/reference.h"
#include "oracle/test/script.h"
#include "oracle/verdict.h"

namespace lockstep {

struct Mismatch {
  uint32_t buffer = 0, offset = 0, size = 0;
  const interpreter::FloatSet* range = nullptr;  // Null if the bits are fixed.
};

std::vector<Mismatch> find_mismatches(const Reference& reference, const std::vector<Bytes>& buffers);

// Drops the mismatches of a run on the simulator that another of its models does not have. `run` gives the buffers
// under a model, or nothing if that run did not end well.
void drop_artefacts_of_model(const Reference& reference, std::vector<Mismatch>& mismatches,
                             const std::function<std::optional<std::vector<Bytes>>(Model)>& run);

// Fills in the verdict's words and message.
void describe_mismatches(const Test& test, const Reference& reference, const std::vector<Bytes>& buffers,
                         const std::vector<Mismatch>& mismatches, Verdict& verdict);

// Makes the verdict the finding that the stage fails the file's own expectation.
void describe_failed_expectation(const Test& test, const FailedExpect& unmet, std::string_view stage, Verdict& verdict);

// Whether the reference run fixes nothing of the bytes that are expected, or leaves a choice in those that they are
// compared with.
bool expects_free_value(const Reference& reference, const FailedExpect& unmet);

const interpreter::Expectation::Range* range_at(const interpreter::Expectation& expectation, uint32_t offset);

}  // namespace lockstep
