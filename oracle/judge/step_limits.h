// How long a stage may run before it is said to hang.
#pragma once

#include <cstdint>

#include "oracle/judge/failure.h"

namespace lockstep {

// For one script.
class StepLimits {
 public:
  StepLimits() = default;
  StepLimits(const Test& test, uint64_t reference_steps);

  uint64_t suspicious() const { return suspicious_; }  // Nearly every correct stage ends within this.
  // No correct one takes longer. It is far less if the stage before was run, since one pass can only add so much.
  uint64_t certain(const StagePlace& place, const Stage& stage) const;
  void note_run(const StagePlace& place, const Stage& stage, uint64_t steps);

 private:
  struct Run {
    uint32_t program = 0, stage = 0;
    uint64_t steps = 0;
    bool is_ir = false;
  };

  uint64_t threads_ = 1, suspicious_ = 0;
  Run last_;
};

}  // namespace lockstep
