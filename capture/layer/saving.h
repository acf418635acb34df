// From a submitted snapshot to its file. The layer has no thread: it looks for finished dispatches whenever the program
// submits or waits, and a last time when the process ends, by `exit` or by a signal that the program does not handle.
#pragma once

#include "capture/layer/description.h"

namespace lockstep::capture::layer {

struct Submission {
  Shared<Snapshot> snapshot;
  VkQueue queue = VK_NULL_HANDLE;
  // It was submitted again before it had finished. Its progress then says nothing of the last run, and its copies can
  // be read only once the program shows that the device is done with it.
  bool is_repeated = false;
  bool is_mixed = false;  // By another queue, so its copies may be of different runs.

  // These are of one that is to be saved.
  std::optional<Description> description;
  std::string header, path, partial_path;
  std::atomic<Submission*>* claim = nullptr;  // Whoever takes it from there writes the file.
};

// These need `lock_objects`.
void note_submission(Device& device, VkQueue queue, const CommandBuffer& commands);
// Saves the dispatches that have finished, and what there is of those that `is_over` says will get no further.
void collect(Device& device, const std::function<bool(const Submission&)>& is_over = {});

}  // namespace lockstep::capture::layer
