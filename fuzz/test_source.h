// Where a campaign's tests come from, if not from the generator's seeded choices.
#pragma once

#include <cstdint>
#include <string>

#include "oracle/test/test.h"
#include "support/worker.h"

namespace lockstep {

class TestSource {
 public:
  virtual ~TestSource() = default;

  // The same for the same arguments and fingerprint, with the target's choices settled. It runs in a worker.
  virtual Test test(uint64_t seed, uint64_t number, Activity& activity) const = 0;
  virtual const std::string& file_of(uint64_t number) const = 0;  // That the test is made from.
  virtual std::string fingerprint() const = 0;                    // Of the files' contents and order.
  virtual uint64_t count() const { return UINT64_MAX; }           // Of tests.
};

}  // namespace lockstep
