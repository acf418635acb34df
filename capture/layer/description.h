// A snapshot as a recording, at the moment when its dispatch is submitted and its descriptors are final.
#pragma once

#include <list>

#include "capture/layer/snapshot.h"

namespace lockstep::capture::layer {

// The recording points into the snapshot's staging buffer, and into `constants`.
struct Description {
  Omission obstacle = Omission::none;
  Recording recording;
  std::list<std::vector<uint8_t>> constants;
};

Description describe(const Device& device, const Snapshot& snapshot);

// Once the copies are there: drops the results that changed nothing, and the regions that nothing leads to.
void trim(Recording& recording);

}  // namespace lockstep::capture::layer
