// One draw: vertices, primitives, quads and attachments, around shaders that someone else runs.
#pragma once

#include "interpreter/graphics/raster.h"
#include "interpreter/memory.h"

namespace lockstep::graphics {

// All vertices are shaded before the first fragment.
struct Shaders {
  std::function<void(const Batch&, Outputs&)> vertex;
  std::function<void(const FragmentBatch&, Outputs&)> fragment;
  bool early_fragment_tests = false;
  bool writes_memory = false;  // The fragment shader, so it matters for which pixels it runs.
};

// Throws `StopRun`.
void draw(const Launch& launch, Memory& memory, const Shaders& shaders, Ledger* ledger = nullptr);

}  // namespace lockstep::graphics
