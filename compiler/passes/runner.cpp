#include "compiler/passes/runner.h"

#include "compiler/ir/edit.h"
#include "compiler/ir/query.h"
#include "compiler/skipping.h"
#include "support/check.h"

namespace lockstep::passes {

using namespace ir;

Runner::Runner(Module& module, const CompileOptions& options, const Plants& plants, Observer& observer)
    : module_(module),
      options_(options),
      plants_(plants),
      observer_(observer),
      analyses_(module.main()),
      fruitless_(all_passes().size()),
      compacted_size_(module.main().instrs.size()) {}

void Runner::audit() { hash_ = hash(module_); }

bool Runner::run(std::string_view name) { return !skips(options_, name) && require(name); }

bool Runner::require(std::string_view name) {
  const Pass* pass = pass_named(name);
  LOCKSTEP_CHECK(pass != nullptr);
  uint32_t& fruitless = fruitless_[pass - all_passes().data()];
  if (stopped_ || fruitless == version_) return false;
  observer_.entering(pass->name, module_);
  if (!apply(*pass)) {
    if (hash_ && *hash_ != hash(module_)) LOCKSTEP_UNREACHABLE("the pass changed the IR but reported no progress");
    fruitless = version_;
    return false;
  }
  ++version_;
  stopped_ = !observer_.changed(pass->name, module_);
  if (!stopped_) collect_garbage();
  if (hash_) audit();
  return true;
}

bool Runner::run(std::initializer_list<std::string_view> names) {
  bool progress = false;
  for (std::string_view name : names) progress |= run(name);
  return progress;
}

bool Runner::apply(const Pass& pass) {
  bool progress = false;
  if (pass.on_module != nullptr) {
    progress = pass.on_module(module_, {module_, options_, plants_, observer_, analyses_});
  } else {
    for (FunctionId id : module_.functions.ids()) {
      analysis::Analyses own(module_.functions[id]);
      const PassContext ctx{module_, options_, plants_, observer_, id == module_.entry ? analyses_ : own};
      progress |= pass.on_function(module_.functions[id], ctx);
    }
  }
  if (progress && pass.kept == analysis::Kept::nothing) analyses_ = analysis::Analyses(module_.main());  // It may move.
  if (progress) analyses_.invalidate(pass.kept);
  return progress;
}

// Side tables are as large as the arenas, whatever has been removed from those.
void Runner::collect_garbage() {
  Function& fn = module_.main();
  if (fn.instrs.size() < 2 * compacted_size_ + 256) return;
  compact(fn);
  compacted_size_ = fn.instrs.size();
  analyses_.invalidate();
}

}  // namespace lockstep::passes
