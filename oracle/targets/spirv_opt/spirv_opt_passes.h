// Which passes a run of spirv-opt gets.
#pragma once

#include <string>
#include <vector>

#include "oracle/targets/spirv_opt/arguments.h"
#include "oracle/targets/spirv_opt/optimizer.h"
#include "oracle/test/test.h"

namespace lockstep {

class SpirvOptPasses {
 public:
  using Flags = std::vector<std::string>;

  SpirvOptPasses(const SpirvOptArguments& arguments, const Optimizer& optimizer);

  const Flags& given() const { return given_; }  // The user's fixed pipeline, or empty.

  // What the test records, as far as the command line allows; else the given pipeline; else a random one for a
  // generated test and -O for a user's.
  Flags choose(const Test& test) const;

  // A file may only name passes that we or the command line know, since any other word could be an option.
  void require_known(const Flags& flags) const;

 private:
  Flags random_pipeline(const Test& test) const;

  Flags given_, extra_;
  // Without a given pipeline: those of -O, -Os and legalization, and a ticket for each unit of a pass's weight.
  std::vector<Flags> standard_;
  std::vector<uint32_t> tickets_;
};

}  // namespace lockstep
