// Replaces a pure instruction with an equal one that dominates it.
#include "compiler/ir/edit.h"
#include "compiler/ir/query.h"
#include "compiler/passes/arithmetic.h"

namespace lockstep::passes {

using namespace ir;

namespace {

// Swizzles are left to `equal`. The sum makes the order of the first two sources immaterial.
uint64_t hash_of(const Function& fn, Value id) {
  const Instr& instr = fn[id];
  uint64_t hash = index_of(instr.op) + (instr.imm << 8) + (uint64_t{instr.type.bits} << 48);
  unsigned position = 0;
  for (const Src& src : fn.srcs(id)) {
    const uint64_t one = scramble(uint64_t{index_of(src.value)} << 4 | src.component(0));
    hash = position++ < 2 ? hash + one : hash * golden_ratio + one;
  }
  return scramble(hash);
}

bool same_source(const PassContext& ctx, const Function& fn, Value a, unsigned in_a, Value b, unsigned in_b) {
  const Src first = fn.src(a, in_a), second = fn.src(b, in_b);
  if (first.value != second.value || first.tag != second.tag) return false;
  if (first.swizzle == second.swizzle) return true;
  // The components read, not the result's: dot(v.xy, w) and dot(v.xz, w) are both scalars.
  const unsigned compared =
      ctx.planted(Bug::cse_reduction_swizzle) ? fn.type(a).components : components_read(fn, a, in_a);
  return ((first.swizzle ^ second.swizzle) & low_mask(4 * compared)) == 0;
}

bool equal(const PassContext& ctx, const Function& fn, Value a, Value b) {
  const Instr &x = fn[a], &y = fn[b];
  if (x.op != y.op || x.type != y.type || x.imm != y.imm || x.mode != y.mode || x.num_srcs != y.num_srcs) return false;
  if (x.has(Flag::saturate) != y.has(Flag::saturate)) return false;
  const bool swapped = is_commutative(x.op) && same_source(ctx, fn, a, 0, b, 1) && same_source(ctx, fn, a, 1, b, 0);
  for (unsigned i = swapped ? 2 : 0; i < x.num_srcs; ++i) {
    if (!same_source(ctx, fn, a, i, b, i)) return false;
  }
  return true;
}

// The survivor serves both, so it is as restricted as either and promises only what both did.
Flags merged(Flags a, Flags b) { return static_cast<Flags>(((a | b) & ~Flag::promises) | (a & b)); }

}  // namespace

bool opt_cse(Function& fn, const PassContext& ctx) {
  const analysis::Dominance& dominance = ctx.analyses.dominance();
  std::vector<Value> table(std::bit_ceil(2 * size_t{fn.instrs.size()}));  // Open addressing.
  const size_t mask = table.size() - 1;
  Replacements replacements;

  for (Block block : dominance.preorder()) {
    for (Value id : instrs_safe(fn, block)) {
      if (!is_pure(fn.op(id))) continue;
      if (!replacements.empty()) replacements.apply(fn, id);
      size_t slot = hash_of(fn, id) & mask;
      while (table[slot] != Value::none && !equal(ctx, fn, table[slot], id)) slot = (slot + 1) & mask;

      Value& earlier = table[slot];
      // In preorder, what does not dominate this block dominates no later one.
      if (earlier == Value::none || !dominance.dominates(fn[earlier].block, block)) {
        earlier = id;
        continue;
      }
      fn[earlier].flags = merged(fn[earlier].flags, fn[id].flags);
      replacements.add(id, earlier);
      remove(fn, id);
    }
  }
  return replacements.apply(fn);
}

}  // namespace lockstep::passes
