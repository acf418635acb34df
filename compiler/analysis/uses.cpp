#include "compiler/analysis/uses.h"

#include "compiler/ir/walk.h"

namespace lockstep::analysis {

using namespace ir;

Uses::Uses(const Function& fn) {
  Lists<Value, Use>::Entries entries;
  entries.reserve(fn.pool.size());
  for (Value id : instrs(fn)) {
    uint32_t index = 0;
    for (const Src& src : fn.srcs(id)) entries.emplace_back(src.value, Use{id, index++});
  }
  uses_ = {fn.instrs.size(), entries};
}

}  // namespace lockstep::analysis
