// Replaces a load with the value that was last stored to its place or loaded from it, if nothing can have written
// there since. Leaves control flow intact.
#include <algorithm>

#include "compiler/analysis/places.h"
#include "compiler/ir/edit.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;
using analysis::Place;

namespace {

constexpr size_t max_known = 32;  // Keeps the pass linear.

class Forwarding {
 public:
  Forwarding(Function& fn, const PassContext& ctx) : ctx_(ctx), module_(ctx.module), fn_(fn) {}

  bool run() {
    visit(fn_.body, {});
    return replacements_.apply(fn_);
  }

 private:
  struct Entry {
    Place place;
    Value value;
  };
  using Known = std::vector<Entry>;

  // What an arm learns is not known after it, so each known value dominates its uses.
  void visit(Arm arm, Known known) {
    for (Block block : top_blocks(fn_, arm)) {
      for (Value id : instrs_safe(fn_, block)) visit(id, known);
      const Node node = fn_[block].after;
      if (node == Node::none) break;
      // Any other node may come to an arm by way of its other arms.
      const bool is_if = fn_[node].kind == NodeKind::if_;
      if (!is_if) forget_writes(node, known);
      for (Arm inner : arms(fn_, node)) visit(inner, known);
      if (is_if) forget_writes(node, known);
    }
  }

  void visit(Value id, Known& known) {
    replacements_.apply(fn_, id);
    forget_writes(id, known);
    const bool is_load = analysis::is_plain_load(fn_[id]);
    if (!is_load && !analysis::is_plain_store(fn_[id])) return;
    const Place place = *(is_load ? analysis::place_read : analysis::place_written)(module_, fn_, id);
    const auto match = std::find_if(known.begin(), known.end(), [&](const Entry& entry) {
      return entry.place.type == place.type && fn_.type(entry.value) == fn_.type(id) && covers(entry.place, place);
    });
    if (match != known.end()) {
      replacements_.add(id, match->value);
      return remove(fn_, id);
    }
    if (known.size() == max_known) known.erase(known.begin());
    known.push_back({place, is_load ? id : fn_.operand(id, 1)});
  }

  // The overlaps that planted bugs miss.
  bool overlooks(Value write, const Place& written, const Place& held) const {
    const bool mixes_spaces = (written.space == Space::global && held.space == Space::storage) ||
                              (written.space == Space::storage && held.space == Space::global);
    if (mixes_spaces && ctx_.planted(Bug::forward_across_address)) return true;
    if (written.variable != held.variable) {
      const bool are_named = written.variable != Variable::none && held.variable != Variable::none;
      return ctx_.planted(Bug::forward_across_alias) && are_named && written.space == Space::storage;
    }
    if (!ctx_.planted(Bug::forward_across_component) || fn_.op(write) != Op::store) return false;
    const Value pointer = fn_.operand(write, 0);
    return fn_.op(pointer) == Op::deref_array && held.type.is_numeric() &&
           module_.types.pointee(fn_.type(fn_.operand(pointer, 0))) == held.type;
  }

  void forget_writes(Value id, Known& known) const {
    if (!has_effect(fn_.op(id))) return;
    const bool is_atomic = info(fn_.op(id)).traits == Traits::updates && fn_.op(id) != Op::copy;
    if (is_atomic && ctx_.planted(Bug::forward_across_atomic)) return;
    if (fn_.op(id) == Op::store && fn_[id].has(Flag::atomic) && ctx_.planted(Bug::forward_across_atomic_store)) return;
    const std::optional<Place> written = analysis::place_written(module_, fn_, id);
    std::erase_if(known, [&](const Entry& entry) {
      if (written && overlooks(id, *written, entry.place)) return false;
      return written ? may_overlap(module_, *written, entry.place) : synchronizes(fn_[id], entry.place);
    });
  }

  void forget_writes(Node node, Known& known) const {
    for (Block block : blocks(fn_, node)) {
      if (known.empty()) return;
      for (Value id : instrs(fn_, block)) forget_writes(id, known);
    }
  }

  const PassContext& ctx_;
  const Module& module_;
  Function& fn_;
  Replacements replacements_;
};

}  // namespace

bool opt_forward_stores(Function& fn, const PassContext& ctx) { return Forwarding(fn, ctx).run(); }

}  // namespace lockstep::passes
