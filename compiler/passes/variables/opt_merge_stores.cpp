// Makes one store of two in a block that write neighbouring words, by sinking the first into the second. It works on
// what I/O lowering leaves, where each store is a message. Leaves control flow intact.
#include <algorithm>

#include "compiler/analysis/places.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;
using analysis::Place;

namespace {

constexpr uint32_t max_message_bytes = 16;
constexpr size_t max_sinkable = 16;  // Keeps the pass linear.

struct Store {
  Value id;
  Place place;
};

bool continues(const Place& low, const Place& high) {
  return low.space == high.space && low.resource == high.resource && low.pointer == high.pointer &&
         low.offset + low.size == high.offset && low.size + high.size <= max_message_bytes &&
         low.type.scalar() == high.type.scalar();
}

class StoreMerging {
 public:
  StoreMerging(Function& fn, const PassContext& ctx) : fn_(fn), ctx_(ctx), builder_(ctx.module, fn) {}

  bool run() {
    for (Block block : blocks(fn_)) {
      sinkable_.clear();
      for (Value id : instrs_safe(fn_, block)) visit(id);
    }
    return progress_;
  }

 private:
  void visit(Value id) {
    const Op op = fn_.op(id);
    if (op == Op::store_at && analysis::is_plain_store(fn_[id])) return visit_store(id);
    if (sinkable_.empty() || is_pure(op) || op == Op::store_reg) return;
    if (has_effect(op) || op == Op::image_load || fn_[id].has(Flag::atomic)) return sinkable_.clear();
    // In `a[0] = x; y = a[i]; a[1] = z` the first store has to stay ahead of the load.
    const std::optional<Place> read = analysis::place_read(ctx_.module, fn_, id);
    if (read && !ctx_.planted(Bug::merge_stores_over_load)) forget(*read);
  }

  void forget(const Place& accessed) {
    std::erase_if(sinkable_, [&](const Store& store) { return may_overlap(ctx_.module, store.place, accessed); });
  }

  Store store_of(Value id) const { return {id, *analysis::place_written(ctx_.module, fn_, id)}; }

  void visit_store(Value id) {
    Store store = store_of(id);
    forget(store.place);
    if (store.place.type.bits < 32) return;  // A message holds only one narrower scalar.
    const auto neighbour = std::find_if(sinkable_.begin(), sinkable_.end(), [&](const Store& earlier) {
      return continues(earlier.place, store.place) || continues(store.place, earlier.place);
    });
    if (neighbour != sinkable_.end()) {
      sink(*neighbour, store);
      sinkable_.erase(neighbour);
      store = store_of(id);
    }
    if (sinkable_.size() == max_sinkable) sinkable_.erase(sinkable_.begin());
    sinkable_.push_back(store);
  }

  void sink(const Store& earlier, const Store& later) {
    const bool ascends = earlier.place.offset < later.place.offset;
    const Value low = ascends ? earlier.id : later.id, high = ascends ? later.id : earlier.id;
    std::vector<Src> components;
    for (Value store : {low, high}) {
      const Src stored = fn_.src(store, 1);
      for (unsigned i = 0; i < fn_.type(stored.value).components; ++i) components.push_back(stored.channel(i));
    }
    builder_.replace_at(later.id);
    Src address = fn_.src(low, 0);
    if (!ascends && later.place.space == Space::shared && ctx_.planted(Bug::merge_offset_twice)) {
      address = builder_.alu_imm(Op::isub, address.value, later.place.size);
    }
    const Src operands[] = {address, builder_.vec(components)};
    set_srcs(fn_, later.id, operands);
    remove(fn_, earlier.id);
    progress_ = true;
  }

  Function& fn_;
  const PassContext& ctx_;
  Builder builder_;
  std::vector<Store> sinkable_;  // Nothing since has touched what these write.
  bool progress_ = false;
};

}  // namespace

bool opt_merge_stores(Function& fn, const PassContext& ctx) { return StoreMerging(fn, ctx).run(); }

}  // namespace lockstep::passes
