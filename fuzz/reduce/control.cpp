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

// Replaces the node by the kept arms, which then run once and in order. Jumps to the node's own targets are removed.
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

// Removes the instructions from `first` on and all that follows them in their arm, which `block` then ends.
void cut_off(Function& fn, Block block, Value first) {
  const Value last_kept = first == Value::none ? fn[block].last : fn[first].prev;
  while (fn[block].after != Node::none) {
    for (Value phi : phis(fn, next_sibling(fn, block))) remove(fn, phi);
    remove_node(fn, fn[block].after);
  }
  while (fn[block].last != last_kept) remove(fn, fn[block].last);
}

// Replaces the if, and all that follows it in the enclosing arm, by one of its arms, which ends in a jump.
void take_jump(const Site& site, Node node, Arm arm) {
  Function& fn = site.fn;
  const Block from = fn[arm].last, rest = fn[node].after, target = sole_successor(fn, from);
  const Value jump = fn[from].last;
  std::vector<std::pair<Value, Value>> carried;  // Phis of the jump's target, and what they take from it.
  for (Value phi : phis(fn, target)) carried.emplace_back(phi, phi_source(fn, phi, from));
  const Arm outer = fn[rest].arm;
  cut_off(fn, rest, fn[rest].first);
  unlink(fn, jump);
  replace_by_arms(site, node, {arm});
  insert(fn, {fn[outer].last}, jump);
  if (target == Block::none || fn[target].arm == Arm::none) return;
  retarget_phis(fn, target, fn[outer].last, Block::none);
  for (const auto& [phi, source] : carried) {
    if (fn.op(phi) == Op::phi && source != Value::none) add_src(fn, phi, {source, fn[outer].last});
  }
}

// The arm that takes over from a deleted one: the target of its final goto, or else a neighbour.
Arm heir_of(const Function& fn, Arm arm) {
  const Instr& last = fn[fn[fn[arm].last].last];
  if (last.op == Op::jump_goto && last.arm() != arm && fn[last.arm()].node == fn[arm].node) return last.arm();
  return fn[arm].next != Arm::none ? fn[arm].next : fn[arm].prev;
}

void delete_arm(Function& fn, Node node, Arm arm) {
  const Arm heir = heir_of(fn, arm);
  // Blocks that jumped to the arm will jump to its heir, so they take over the arm's sources in the heir's phis.
  std::vector<Block> successors;
  for (Block block : blocks(fn)) {
    successors.clear();
    append_successors(fn, block, successors);
    if (std::find(successors.begin(), successors.end(), fn[arm].first) == successors.end()) continue;
    for (Value phi : phis(fn, fn[heir].first)) {
      const Value source = phi_source(fn, phi, fn[arm].last);
      if (source != Value::none && phi_source(fn, phi, block) == Value::none) add_src(fn, phi, {source, block});
    }
  }
  cut_off(fn, fn[arm].first, fn[fn[arm].first].first);
  const ArmData data = fn[arm];
  for (Value id : instrs(fn)) {
    const bool names_arms = fn.op(id) == Op::jump_goto || (id == branch_of(fn, node) && fn.op(id) == Op::branch);
    if (!names_arms) continue;
    if (fn[id].arm() == arm) fn[id].imm = index_of(heir);
    for (unsigned i = 1; i < fn[id].num_srcs; ++i) {
      if (fn.src(id, i).target() == arm) fn.srcs(id)[i].tag = index_of(heir);
    }
  }
  Arm& link_from_before = data.prev == Arm::none ? fn[node].first : fn[data.prev].next;
  Arm& link_from_after = data.next == Arm::none ? fn[node].last : fn[data.next].prev;
  link_from_before = data.next;
  link_from_after = data.prev;
  fn[data.first] = {};
  fn[arm] = {};
}

// Trades the places of an if's arms.
void invert(Function& fn, Node node) {
  std::swap(fn[node].first, fn[node].last);
  fn[fn[node].first].prev = fn[fn[node].last].next = Arm::none;
  fn[fn[node].first].next = fn[node].last;
  fn[fn[node].last].prev = fn[node].first;
}

// A phi that is `truth` in the loop's first iteration and the opposite afterwards. This is the simplest condition with
// which a loop both repeats and ends.
Value first_trip(const Site& site, Node loop, bool truth) {
  Builder builder = site.at_start();
  return builder.phi(
      first_block(site.fn, loop), b1,
      {{builder.boolean(truth), site.fn[loop].before}, {builder.boolean(!truth), last_block(site.fn, loop)}});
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

Edits take_jumps(const Test& test) {
  return for_nodes(test, [](const Listing& listing, Node node) {
    if (listing.fn[node].kind != NodeKind::if_) return;
    for (Arm arm : arms(listing.fn, node)) {
      if (ends_in_jump(listing.fn, listing.fn[arm].last))
        listing.add(node, [=](const Site& site) { take_jump(site, node, arm); });
    }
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

Edits delete_arms(const Test& test) {
  return for_nodes(test, [](const Listing& listing, Node node) {
    const Function& fn = listing.fn;
    if (fn[node].kind == NodeKind::if_ || fn[node].kind == NodeKind::loop || fn[node].first == fn[node].last) return;
    for (Arm arm : arms(fn, node)) listing.add(node, [=](const Site& site) { delete_arm(site.fn, node, arm); });
  });
}

// Code that was flattened to gotos has many arms that only jump. Each would cost the later steps a trial or two.
Edits delete_empty_arms(const Test& test) {
  return for_nodes(test, [](const Listing& listing, Node node) {
    const Function& fn = listing.fn;
    if (fn[node].kind != NodeKind::region) return;
    for (Arm arm : arms(fn, node)) {
      const bool only_jumps = fn.op(fn[fn[arm].first].first) == Op::jump_goto;
      if (only_jumps && arm != fn[node].first)
        listing.add(node, [=](const Site& site) { delete_arm(site.fn, node, arm); });
    }
  });
}

Edits simplify_conditions(const Test& test) {
  return for_nodes(test, [](const Listing& listing, Node node) {
    const Function& fn = listing.fn;
    if (fn[node].kind != NodeKind::if_) return;
    const Value branch = branch_of(fn, node), old = condition(fn, node);
    if (fn.op(old) == Op::inot) {
      listing.add(node, [=](const Site& site) {
        site.fn.srcs(branch)[0].value = site.fn.operand(old, 0);
        invert(site.fn, node);
      });
    }
    const Node loop = enclosing(fn, fn[node].before, NodeKind::loop);
    if (loop == Node::none) return;
    for (const bool truth : {false, true}) {
      listing.add(node, [=](const Site& site) {
        const Value phi = first_trip(site, loop, truth);
        site.fn.srcs(branch)[0].value = phi;
      });
    }
  });
}

}  // namespace lockstep::reduce
