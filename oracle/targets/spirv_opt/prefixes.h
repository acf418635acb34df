// What the prefixes of the last failing pipeline gave. Diagnosing a finding goes through them several times.
#pragma once

#include <map>
#include <vector>

#include "oracle/targets/spirv_opt/optimizer.h"

namespace lockstep {

class Prefixes {
 public:
  // Forgets the outputs so far, unless the same pipeline has just failed in the same way on the same module.
  void start(const std::vector<uint32_t>& input, const Optimizer::Flags& flags, const ToolOutput& whole) {
    if (input == input_ && flags == flags_ && whole.words == whole_words_ && whole.fault == whole_fault_) return;
    input_ = input;
    flags_ = flags;
    whole_words_ = whole.words;
    whole_fault_ = whole.fault;
    outputs_.clear();
  }

  // Of the first `count` passes. A run that gave no module is made anew each time.
  ToolOutput output_of(const Optimizer& optimizer, ptrdiff_t count) {
    ToolOutput& output = outputs_[count];
    if (output.words.empty()) output = optimizer.run(input_, {flags_.begin(), flags_.begin() + count});
    return output;
  }

 private:
  std::vector<uint32_t> input_, whole_words_;
  Optimizer::Flags flags_;
  FindingKind whole_fault_ = FindingKind::none;
  std::map<ptrdiff_t, ToolOutput> outputs_;
};

}  // namespace lockstep
