// Removes a store that nothing can read before it is overwritten, or before its local variable ends. Walks backwards.
// Leaves control flow intact.
#include <algorithm>

#include "compiler/analysis/places.h"
#include "compiler/ir/edit.h"
#include "compiler/ir/query.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;
using analysis::Place;

namespace {

constexpr size_t max_unread = 48;  // Keeps the pass linear.

class DeadStores {
 public:
  DeadStores(Function& fn, const PassContext& ctx) : fn_(fn), ctx_(ctx), module_(ctx.module) {}

  bool run() {
    Unread at_end;
    for (Variable id : module_.variables.ids()) {
      const VariableData& data = module_.variables[id];
      if (data.space != Space::function || &module_.functions[data.owner] != &fn_ || data.type.is_none()) continue;
      add(analysis::place_of_variable(module_, id), at_end);
    }
    visit(fn_.body, at_end);
    return progress_;
  }

 private:
  using Unread = std::vector<Place>;  // What these hold now is never read.

  static void add(const Place& place, Unread& unread) {
    if (unread.size() == max_unread) unread.erase(unread.begin());
    unread.push_back(place);
  }

  void visit(Arm arm, Unread unread) {
    for (Block block = fn_[arm].last;; block = fn_[fn_[block].before].before) {
      for (Value id : instrs_reverse_safe(fn_, block)) visit(id, unread);
      const Node node = fn_[block].before;
      if (node == Node::none) break;
      // What is left holds everywhere inside the node, however often it repeats.
      forget_reads(node, unread);
      for (Arm inner : arms(fn_, node)) visit(inner, unread);
    }
  }

  void visit(Value id, Unread& unread) {
    if (is_jump(fn_.op(id))) return unread.clear();  // It skips the stores that follow.
    if (!analysis::is_plain_store(fn_[id])) return forget_reads(id, unread);
    const Place place = *analysis::place_written(module_, fn_, id);
    if (std::any_of(unread.begin(), unread.end(), [&](const Place& outer) { return covers(outer, place); })) {
      remove(fn_, id);
      progress_ = true;
    } else if (place.type.is_numeric()) {  // An aggregate may have gaps that a store leaves alone.
      add(place, unread);
    }
  }

  void forget_reads(Value id, Unread& unread) const {
    if (is_pure(fn_.op(id))) return;
    const std::optional<Place> read = analysis::place_read(module_, fn_, id);
    std::erase_if(unread, [&](const Place& place) {
      return read ? may_overlap(module_, *read, place) : synchronizes(fn_[id], place);
    });
  }

  auto blocks_backwards(Node node) const {
    const bool takes_first = fn_[node].kind == NodeKind::loop && ctx_.planted(Bug::reverse_walk_skips_loop);
    return Walk<Block, prev_block>(fn_, takes_first ? first_block(fn_, node) : last_block(fn_, node), fn_[node].before);
  }

  void forget_reads(Node node, Unread& unread) const {
    // An address that a loop computes is another one in each round.
    std::erase_if(unread, [&](const Place& place) {
      return contains(fn_, node, fn_[place.anchor].block) || contains(fn_, node, fn_[place.pointer].block);
    });
    for (Block block : blocks_backwards(node)) {
      if (unread.empty()) return;
      const Node scope = jump_scope(fn_, block);
      if (ends_in_jump(fn_, block) && scope != node && !contains(fn_, node, fn_[scope].before)) return unread.clear();
      for (Value id : instrs_reverse(fn_, block)) forget_reads(id, unread);
    }
  }

  Function& fn_;
  const PassContext& ctx_;
  const Module& module_;
  bool progress_ = false;
};

}  // namespace

bool opt_dead_stores(Function& fn, const PassContext& ctx) { return DeadStores(fn, ctx).run(); }

}  // namespace lockstep::passes
