// One dispatch, as the IR interpreter and the EU simulator take it.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "compiler/ir/ir.h"

namespace lockstep {

struct Binding {
  ir::Resource resource;
  uint32_t buffer = 0;  // Its index in `Memory`.
  uint32_t offset = 0;
  uint32_t size = to_end;

  static constexpr uint32_t to_end = ~0U;
  bool operator==(const Binding&) const = default;
};

struct Launch {
  std::array<uint32_t, 3> groups{1, 1, 1};
  std::vector<Binding> bindings;
  bool operator==(const Launch&) const = default;
};

class Trace;

struct RunOptions {
  uint64_t garbage_seed = 0;          // For storage that the program has not written.
  uint64_t step_limit = 200'000'000;  // A step is one instruction for a workgroup, or for an EU thread.
  Trace* trace = nullptr;             // Is told of every executed instruction.
};

enum class Status : uint8_t {
  ok,
  undefined,  // A race, a divergent barrier, an access out of bounds, and so on.
  undecided,  // A tracked run branched or addressed by a value that has several legal results.
  out_of_steps,
  unsupported,  // The message names what is missing.
  crashed,      // A driver did, or lost its device.
};

struct Outcome {
  Status status = Status::ok;
  std::string message;  // Where and why.
  uint64_t steps = 0;
};

// Ends a run from any depth. The executor catches it and returns the outcome.
struct StopRun : std::exception {
  StopRun(Status why, std::string text) : status(why), message(std::move(text)) {}
  const char* what() const noexcept override { return message.c_str(); }
  Status status;
  std::string message;
};

}  // namespace lockstep
