// Which passes a run of spirv-opt gets.
#pragma once

#include <string>
#include <vector>

#include "oracle/test/test.h"

namespace lockstep {

class SpirvOptPasses {
 public:
  using Flags = std::vector<std::string>;

  // `given` is the user's fixed pipeline, or empty. `extra` are the user's own passes for random pipelines.
  SpirvOptPasses(Flags given, Flags extra, Flags standard);

  // What the test records, as far as the command line allows; else the given pipeline; else a random one for a
  // generated test and the `standard` one for a user's.
  Flags choose(const Test& test) const;

  // A file may only name passes that we or the command line know, since any other word could be an option.
  void require_known(const Flags& flags) const;

 private:
  Flags random_pipeline(uint64_t seed) const;

  Flags given_, extra_, standard_;
};

}  // namespace lockstep
