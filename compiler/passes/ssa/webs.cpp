#include "compiler/passes/ssa/webs.h"

#include <algorithm>

#include "compiler/ir/walk.h"

namespace lockstep::passes {

using namespace ir;

Webs::Webs(const Function& fn, analysis::Analyses& analyses, const Arena<Value, uint8_t>& is_copy, const Plants& plants)
    : fn_(fn),
      dominance_(analyses.dominance()),
      uses_(analyses.uses()),
      liveness_(analyses.liveness()),
      misses_branches_(plants.planted(Bug::interference_misses_if)),
      facts_(fn.instrs.size()) {
  std::vector<Block> source_order;
  if (plants.planted(Bug::coalesce_sibling_order)) {
    for (Block block : blocks(fn)) source_order.push_back(block);
  }
  uint32_t position = 0;
  for (Block block : source_order.empty() ? dominance_.preorder() : source_order) {
    for (Value id : instrs(fn, block)) {
      const Value prev = fn[id].prev;
      const bool with_prev = fn.op(id) == Op::phi ? prev != Value::none : is_copy[id] && is_copy[id] == is_copy[prev];
      const Value source = is_copy[id] ? fn.operand(id, 0) : id;
      facts_[id].position = with_prev ? position : ++position;
      facts_[id].original = facts_[source].original != Value::none ? facts_[source].original : source;
    }
  }
}

std::span<const Value> Webs::members(const Value& id) const {
  return of(id) == Web::none ? std::span<const Value>(&id, 1) : members_[of(id)];
}

void Webs::unite(Value a, Value b) {
  if (members(a).size() < members(b).size() || (of(a) == Web::none && of(b) != Web::none)) std::swap(a, b);
  if (of(a) == Web::none) facts_[a].web = members_.add({a});
  const Web web = of(a);
  if (of(b) == web) return;
  std::vector<Value>& all = members_[web];
  for (Value id : members(b)) {
    const auto is_earlier = [&](Value x, Value y) { return position(x) < position(y); };
    all.insert(std::upper_bound(all.begin(), all.end(), id, is_earlier), id);
    facts_[id].web = web;
  }
}

void Webs::try_to_unite(Value a, Value b) {
  if (of(a) != Web::none && of(a) == of(b)) return;
  // One variable of a long function makes a web with a member in every branch. Few of them can meet a newcomer.
  constexpr size_t lopsided = 64;
  std::span<const Value> of_a = members(a), of_b = members(b);
  if (of_a.size() > lopsided && of_a.size() > 4 * of_b.size()) {
    of_a = members_near(of_b, of(a));
  } else if (of_b.size() > lopsided && of_b.size() > 4 * of_a.size()) {
    of_b = members_near(of_a, of(b));
  }
  if (!interfere(of_a, of_b)) unite(a, b);
}

// Includes each member of the web that is live where one of the `few` is defined, or the reverse.
std::span<const Value> Webs::members_near(std::span<const Value> few, Web web) {
  if (!live_blocks_) {
    analysis::Lists<Value, Block>::Entries entries;
    for (Block block : dominance_.preorder()) {
      for (Value id : liveness_.live_in(block)) entries.emplace_back(id, block);
    }
    live_blocks_.emplace(fn_.instrs.size(), entries);
  }
  const std::vector<Value>& all = members_[web];
  const auto by_position = [&](Value id) { return position(id); };
  const auto add_defined_in = [&](Block block) {
    auto at = std::ranges::lower_bound(all, position(fn_[block].first), {}, by_position);
    for (; at != all.end() && fn_[*at].block == block; ++at) near_.push_back(*at);
  };
  near_.clear();
  for (Value id : few) {
    add_defined_in(fn_[id].block);
    for (Block block : (*live_blocks_)[id]) add_defined_in(block);
    for (Value live : liveness_.live_in(fn_[id].block)) {
      if (of(live) == web) near_.push_back(live);
    }
  }
  std::ranges::sort(near_, {}, [&](Value id) { return std::pair(position(id), id); });
  near_.erase(std::unique(near_.begin(), near_.end()), near_.end());
  return near_;
}

bool Webs::dominates(Value a, Value b) const { return dominance_.dominates(fn_[a].block, fn_[b].block); }

bool Webs::interfere(Value earlier, Value later) const {
  if (facts_[earlier].original == facts_[later].original) return false;
  const Block block = fn_[later].block;
  if (position(earlier) == position(later) || liveness_.is_live_out(earlier, block)) return true;
  for (analysis::Use use : uses_.of(earlier)) {
    if (misses_branches_ && fn_.op(use.user) == Op::branch) continue;
    if (fn_[use.user].block == block && position(use.user) > position(later)) return true;
  }
  return false;
}

// A value can only be live at a definition that it dominates. In dominator-tree preorder those values form a stack;
// in source order a sibling could come between and pop them too early.
bool Webs::interfere(std::span<const Value> a, std::span<const Value> b) {
  for (auto& stack : dominating_) stack.clear();
  while (!a.empty() || !b.empty()) {
    const bool from_b = a.empty() || (!b.empty() && position(b[0]) < position(a[0]));
    std::span<const Value>& list = from_b ? b : a;
    const Value id = list[0];
    list = list.subspan(1);
    for (auto& stack : dominating_) {
      while (!stack.empty() && !dominates(stack.back(), id)) stack.pop_back();
    }
    for (Value other : dominating_[!from_b]) {
      if (interfere(other, id)) return true;
    }
    dominating_[from_b].push_back(id);
  }
  return false;
}

}  // namespace lockstep::passes
