// Steps on control flow. They keep the tree well formed and leave phis and dominance to `repair`.
#include <algorithm>

#include "compiler/ir/query.h"
#include "fuzz/reduce/sites.h"

namespace lockstep::reduce {

using namespace ir;

namespace {

using Arms = std::vector<Arm>;

// Outer nodes come last, and so are tried first.
Edits for_nodes(const Test& test, const std::function<void(const Listing&, Node)>& list) {
  return for_functions(test, [&](const Listing& listing) {
    for (Block block : blocks(listing.fn)) {
      if (listing.fn[block].before != Node::none) list(listing, listing.fn[block].before);
    }
  });
}

// Replaces each phi of `block` by what it takes from the first of `preds` that it knows, or by zero.
void resolve_phis(const Site& site, Block block, const std::vector<Block>& preds) {
  for (Value phi : phis(site.fn, block)) {
    Value source = Value::none;
    for (size_t i = 0; i < preds.size() && source == Value::none; ++i) source = phi_source(site.fn, phi, preds[i]);
    site.replace(phi, source == Value::none || source == phi ? site.zero(site.fn.type(phi)) : source);
  }
}

// Moves the contents of an arm, which must not end in a jump, to just ahead of its node, which must have no branch.
void hoist(const Site& site, Node node, Arm arm) {
  Function& fn = site.fn;
  const Block head = fn[node].before, first = fn[arm].first, last = fn[arm].last;
  resolve_phis(site, first, {head, fn[fn[arm].prev].last});
  for (Value id : instrs_safe(fn, first)) move(fn, {head}, id);
  for (Block block : blocks(fn)) retarget_phis(fn, block, first, head);
  if (first == last) return;

  for (Block block : top_blocks(fn, arm)) {
    if (block != first) fn[block].arm = fn[head].arm;
  }
  fn[head].after = std::exchange(fn[first].after, Node::none);
  fn[fn[head].after].before = head;
  fn[last].after = node;
  fn[node].before = last;
  fn[arm].last = first;
}

// The arms run once, in order, and fall through wherever they jumped to a place of the node.
void replace_by_arms(const Site& site, Node node, const Arms& kept) {
  Function& fn = site.fn;
  std::vector<Block> exits;
  for (Arm arm : kept) {
    for (Block block : blocks(fn, arm)) {
      exits.push_back(block);
      if (ends_in_jump(fn, block) && (block == fn[arm].last || jump_scope(fn, block) == node))
        remove(fn, fn[block].last);
    }
  }
  std::reverse(exits.begin(), exits.end());
  resolve_phis(site, fn[node].after, exits);
  if (fn.op(branch_of(fn, node)) == Op::branch) remove(fn, branch_of(fn, node));
  for (Arm arm : kept) hoist(site, node, arm);
  remove_node(fn, node);
}

// What went to the arm goes to a neighbour.
void unlink_arm(Function& fn, Node node, Arm arm) {
  const ArmData data = fn[arm];
  const Arm heir = data.next != Arm::none ? data.next : data.prev;
  for (Value id : instrs(fn)) {
    const bool names_arms = fn.op(id) == Op::jump_goto || (id == branch_of(fn, node) && fn.op(id) == Op::branch);
    if (!names_arms) continue;
    if (fn[id].arm() == arm) fn[id].imm = index_of(heir);
    for (unsigned i = 1; i < fn[id].num_srcs; ++i) {
      if (fn.src(id, i).target() == arm) fn.srcs(id)[i].tag = index_of(heir);
    }
  }
  for (Value id : instrs_safe(fn, data.first)) remove(fn, id);
  (data.prev == Arm::none ? fn[node].first : fn[data.prev].next) = data.next;
  (data.next == Arm::none ? fn[node].last : fn[data.next].prev) = data.prev;
  fn[data.first] = {};
  fn[arm] = {};
}

}  // namespace

Edits delete_nodes(const Test& test) {
  return for_nodes(test, [](const Listing& listing, Node node) {
    listing.add(node, [=](const Site& site) { replace_by_arms(site, node, {}); });
  });
}

Edits replace_nodes_by_arms(const Test& test) {
  return for_nodes(test, [](const Listing& listing, Node node) {
    const auto keep = [&](const Arms& kept) {
      listing.add(node, [=](const Site& site) { replace_by_arms(site, node, kept); });
    };
    Arms all;
    for (Arm arm : arms(listing.fn, node)) all.push_back(arm);
    const NodeKind kind = listing.fn[node].kind;
    if (kind != NodeKind::if_) keep(all);
    if (kind == NodeKind::loop) return;
    for (Arm arm : all) keep({arm});
  });
}

Edits delete_jumps(const Test& test) {
  return for_instructions(test, [](const Listing& listing, Value id) {
    if (is_jump(listing.fn.op(id))) listing.add(id, [=](const Site& site) { remove(site.fn, id); });
  });
}

Edits delete_cases(const Test& test) {
  return for_instructions(test, [](const Listing& listing, Value id) {
    if (listing.fn.op(id) != Op::branch) return;
    for (unsigned i = 1; i < listing.fn[id].num_srcs; ++i) {
      listing.add(id, [=](const Site& site) { remove_src(site.fn, id, i); });
    }
  });
}

Edits delete_empty_arms(const Test& test) {
  return for_nodes(test, [](const Listing& listing, Node node) {
    const Function& fn = listing.fn;
    if (fn[node].kind == NodeKind::if_ || fn[node].kind == NodeKind::loop || fn[node].first == fn[node].last) return;
    for (Arm arm : arms(fn, node)) {
      const Block block = fn[arm].first;
      if (block != fn[arm].last || fn[block].first != terminator(fn, block)) continue;
      listing.add(node, [=](const Site& site) { unlink_arm(site.fn, node, arm); });
    }
  });
}

}  // namespace lockstep::reduce
