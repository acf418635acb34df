// Runs lowered modules through the back end and the simulator, for tests. Every module has two bound buffers:
// storage[0] is the input and storage[1] the output.
#pragma once

#include <functional>
#include <string>

#include "compiler/eu/backend.h"

namespace lockstep::eu::testing {

inline constexpr uint32_t buffer_bytes = 1 << 15;

ir::Module parse_lowered(const std::string& text);
Bytes random_bytes(uint64_t seed);

struct Dispatch {
  Bytes input = random_bytes(1);
  uint32_t groups = 1;
};

// What is wrong with an output buffer; empty if nothing is.
using OutputCheck = std::function<std::string(const Bytes& output)>;

struct Checked {
  std::string complaint;  // About the first stage at fault, with its listing; empty if there is none.
  Compiled compiled;
};

Checked check_stages(const ir::Module& module, const CompileOptions& options, const Dispatch& dispatch,
                     const OutputCheck& check);
// Every stage must give the output that the IR interpreter gives.
Checked check_against_interpreter(const ir::Module& module, const CompileOptions& options,
                                  const Dispatch& dispatch = {});

}  // namespace lockstep::eu::testing
