// Remembers what some work did to the buffers of its launch, to do the same at once when they hold the same again. A
// test's stages differ in one shader, so all else that it runs mostly sees the inputs that it saw in the stage before.
#pragma once

#include <functional>

#include "interpreter/memory.h"

namespace lockstep {

class WorkMemo {
 public:
  using Key = std::vector<uint32_t>;  // Whatever else the work depends on.

  // Several share `room`, the bytes that they may still take.
  explicit WorkMemo(size_t& room) : room_(room) {}

  const Key& key() const { return key_; }

  // If the buffers are as they were before the recorded work, leaves them as they were after it.
  bool repeat(Memory& memory) const;

  // Does the work. It reaches only the launch's buffers, and gives its key unless it failed.
  void record(const Launch& launch, Memory& memory, const std::function<std::optional<Key>()>& work);

  uint64_t steps = 0;  // For the owner.

 private:
  struct Change {
    uint32_t buffer;
    Bytes before, after;  // The second is empty if they are equal.
  };

  size_t& room_;
  size_t taken_ = 0;  // 0 while there is no record.
  Key key_;
  std::vector<Change> changes_;
};

}  // namespace lockstep
