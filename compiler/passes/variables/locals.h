// How a function uses its own variables.
#pragma once

#include <vector>

#include "compiler/analysis/places.h"

namespace lockstep::passes {

struct LocalAccess {
  ir::Value id;  // A load, a store, a copy or an atomic.
  analysis::Place place;
};

struct LocalUses {
  bool escapes = false;  // Its address is stored, passed, compared or merged with others, so accesses may be missing.
  std::vector<LocalAccess> accesses;
};

Arena<ir::Variable, LocalUses> find_local_uses(const ir::Module& module, const ir::Function& fn);

// Whether source `i` is a pointer that the instruction only follows: to access memory, or to derive another.
bool follows_pointer(const ir::Function& fn, ir::Value id, unsigned i);

// For a pass that has replaced accesses, so that their variables are seen to be unused.
void remove_unused_derefs(ir::Function& fn);

}  // namespace lockstep::passes
