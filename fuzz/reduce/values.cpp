// Steps that delete an instruction or replace its result by something that is already there.
#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/passes/pipeline.h"
#include "fuzz/reduce/sites.h"
#include "fuzz/reduce/size.h"

namespace lockstep::reduce {

using namespace ir;

namespace {

// Up to `wanted` values of the instruction's type among those that it is computed from, nearest first.
std::vector<Value> ancestors_of_its_type(const Function& fn, Value id, size_t wanted) {
  constexpr size_t most_visits = 32;
  std::vector<Value> queue{id}, found;
  for (size_t i = 0; i < queue.size() && i < most_visits; ++i) {
    for (const Src& src : fn.srcs(queue[i])) {
      if (std::find(queue.begin(), queue.end(), src.value) != queue.end()) continue;
      queue.push_back(src.value);
      if (fn.type(src.value) == fn.type(id) && found.size() < wanted) found.push_back(src.value);
    }
  }
  return found;
}

void offer_replacement(const Listing& listing, Value id, Value with) {
  listing.add(id, [=](const Site& site) {
    if (site.fn.op(with) == Op::none) return;
    if (is_fixed_address(site.fn, with)) site.hoist(with);
    site.replace(id, with);
  });
}

void set_operand(const Site& site, Value id, unsigned i, Value value) { site.fn.srcs(id)[i].value = value; }

// Every use sees component `i` in all positions.
void narrow(const Site& site, Value id, unsigned i) {
  Function& fn = site.fn;
  std::vector<Value> users;
  for (Value user : instrs(fn)) users.push_back(user);
  Builder builder = site.after(id);
  const Value scalar = scalar_slice(builder, id, i);
  const Value spread = builder.splat(scalar, fn.type(id).components);
  for (Value user : users) {
    for (Src& src : fn.srcs(user)) {
      if (src.value != id) continue;
      src.value = takes_swizzles(fn.op(user)) ? scalar : spread;
      if (src.value == scalar) src.swizzle = 0;
    }
  }
}

}  // namespace

Edits delete_effects(const Test& test) {
  return for_instructions(test, [](const Listing& listing, Value id) {
    if (!has_effect(listing.fn.op(id)) || is_terminator(listing.fn.op(id))) return;
    listing.add(id, [=](const Site& site) { remove(site.fn, id); });
  });
}

// The zeros come from `repair`. No pointer can stand in for one that is in use.
Edits zero_values(const Test& test) {
  return for_functions(test, [](const Listing& listing) {
    const Function& fn = listing.fn;
    Arena<Value, uint8_t> used(fn.instrs.size());
    for (const Src& src : fn.pool) used[src.value] = true;
    for (Value id : instrs(fn)) {
      if (fn.type(id).is_none() || (fn.type(id).is_pointer() && used[id])) continue;
      listing.add(id, [=](const Site& site) { remove(site.fn, id); });
    }
  });
}

Edits bypass_values(const Test& test) {
  return for_instructions(test, [](const Listing& listing, Value id) {
    for (Value ancestor : ancestors_of_its_type(listing.fn, id, 1)) {
      // Looked for again, since the same batch of edits may have bypassed the ancestor too.
      listing.add(id, [=](const Site& site) {
        const std::vector<Value> nearest = ancestors_of_its_type(site.fn, id, 1);
        site.replace(id, nearest.empty() ? ancestor : nearest[0]);
      });
    }
  });
}

Edits bypass_values_far(const Test& test) {
  return for_instructions(test, [](const Listing& listing, Value id) {
    const std::vector<Value> ancestors = ancestors_of_its_type(listing.fn, id, 4);
    for (size_t i = 1; i < ancestors.size(); ++i) offer_replacement(listing, id, ancestors[i]);
  });
}

Edits reuse_values(const Test& test) {
  return for_functions(test, [](const Listing& listing) {
    constexpr size_t offers_per_value = 3;
    const Function& fn = listing.fn;
    std::vector<Value> earlier = fn.params;
    for (Value id : instrs(fn)) {
      if (fn.type(id).is_none()) continue;
      size_t offers = 0;
      for (auto other = earlier.rbegin(); other != earlier.rend() && offers < offers_per_value; ++other) {
        if (fn.type(*other) != fn.type(id)) continue;
        offer_replacement(listing, id, *other);
        // A store can go where a later load reads, but the load cannot move without its data.
        if (is_fixed_address(fn, id) && is_fixed_address(fn, *other)) offer_replacement(listing, *other, id);
        ++offers;
      }
      earlier.push_back(id);
    }
  });
}

Edits drop_guards(const Test& test) {
  return for_instructions(test, [](const Listing& listing, Value id) {
    if (needs_guards(listing.fn[id])) listing.add(id, [=](const Site& site) { site.fn[id].flags |= Flag::partial; });
  });
}

Edits simplify_operands(const Test& test) {
  return for_instructions(test, [](const Listing& listing, Value id) {
    const Function& fn = listing.fn;
    for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
      const Type type = fn.type(fn.operand(id, i));
      if (!type.is_numeric()) continue;
      if (takes_swizzles(fn.op(id)) && fn.src(id, i).tag != 0) {
        listing.add(id, [=](const Site& site) { site.fn.srcs(id)[i].tag = 0; });
      }
      if (!type.is_float()) {
        listing.add(id, [=](const Site& site) { set_operand(site, id, i, site.at_start().constant(type, 1)); });
      }
      listing.add(id, [=](const Site& site) { set_operand(site, id, i, site.zero(type)); });
    }
  });
}

Edits narrow_vectors(const Test& test) {
  return for_instructions(test, [](const Listing& listing, Value id) {
    const Type type = listing.fn.type(id);
    if (!type.is_numeric() || type.components == 1) return;
    for (unsigned i = 0; i < type.components; ++i) listing.add(id, [=](const Site& site) { narrow(site, id, i); });
  });
}

// If one of these passes has the bug, what it makes is just another test, and is judged like any candidate.
Edits simplify_with_passes(const Test& test) {
  static const std::vector<std::vector<std::string>> recipes{
      {"lower_macros"},
      {"lower_switch"},
      {"lower_returns"},
      {"opt_algebraic"},
      {"opt_forward_stores"},
      {"opt_peephole_select"},
      {"opt_if"},
      {"opt_loop"},
      {"opt_unroll", "opt_constant_fold"},
      {"structurize", "regs_to_ssa", "opt_constant_fold", "opt_dead_cf", "opt_if"},
      {"opt_dead_cf"},
      {"opt_cse"},
      {"opt_constant_fold"},
      {"opt_copy_prop"},
      {"lower_aggregates"},
      {"split_var_copies", "lower_var_copies", "globals_to_locals", "vars_to_ssa"},
      {"regs_to_ssa"},
      {"vars_to_ssa"},
      {"inline_functions", "vars_to_ssa", "opt_constant_fold"},
      {"inline_functions"},
  };
  Edits edits;
  for (size_t program = 0; program < test.programs.size(); ++program) {
    for (const std::vector<std::string>& recipe : recipes) {
      edits.push_back([program, &recipe](Test& edited) {
        passes::Observer silent;
        passes::run_passes(edited.programs[program].module, recipe, {}, {}, silent);
      });
    }
  }
  return edits;
}

}  // namespace lockstep::reduce
