// Runs another program on a simulated GPU. The program, and any that it starts, gets the mock render node by
// LD_PRELOAD; its submissions come back to this process, which simulates them in the memory that both share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "interpreter/launch.h"
#include "oracle/targets/intel/platform.h"
#include "support/result.h"

namespace lockstep::intel {

struct Hosted {
  int exit_status = 0;  // As a shell has it: 128 more than the signal, if one ended the program.
  uint64_t dispatches = 0;
};

// `driver` is ANV's ICD file or library. `submitted` hears of each batch; after one that fails the device is lost.
Result<Hosted> host_program(const std::vector<std::string>& arguments, const std::string& driver,
                            const Platform& platform, const RunOptions& options,
                            const std::function<void(const Outcome&)>& submitted);

}  // namespace lockstep::intel
