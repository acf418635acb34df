// Keeps in SSA values each scalar or vector of a local variable that is only ever accessed at a constant offset. The
// rest of the variable stays in memory: with a[1][i] and a[0][2], all of a[0] can go. Leaves control flow intact.
#include <algorithm>

#include "compiler/ir/builder.h"
#include "compiler/passes/ssa/promote.h"
#include "compiler/passes/structure.h"
#include "compiler/passes/variables/locals.h"

namespace lockstep::passes {

using namespace ir;
using analysis::Place;

namespace {

bool is_direct_leaf(const Module& module, const Function& fn, const LocalAccess& access) {
  return (fn.op(access.id) == Op::load || fn.op(access.id) == Op::store) && !access.place.type.is_aggregate() &&
         analysis::is_in_bounds(module, access.place);
}

// The same bits as `slot`, or some of its components.
bool fits(const Place& slot, const Place& part) {
  const auto is_number = [](Type type) { return type.is_int() || type.is_float(); };
  if (!analysis::covers(slot, part)) return false;
  if (slot.size == part.size && is_number(slot.type) && is_number(part.type)) return true;
  return part.type.scalar() == slot.type.scalar() && (part.offset - slot.offset) % slot.type.component_bytes() == 0;
}

void rewrite(Builder& builder, const LocalAccess& access, const Place& slot, Reg reg, Replacements& loaded) {
  Function& fn = builder.fn;
  const Type type = access.place.type;
  const bool is_whole = access.place.size == slot.size;
  const auto first = static_cast<unsigned>((access.place.offset - slot.offset) / slot.type.component_bytes());
  builder.replace_at(access.id);
  if (fn.op(access.id) == Op::load) {
    Src src = builder.load_reg(reg);
    src.swizzle >>= 4 * first;
    loaded.add(access.id, is_whole ? builder.bitcast(type, src.value) : builder.read(src, type.components));
  } else if (is_whole) {
    builder.store_reg(reg, builder.bitcast(slot.type, fn.operand(access.id, 1)));
  } else {
    const Value store = builder.store_reg(reg, fn.operand(access.id, 1));
    fn[store].write_mask = static_cast<uint16_t>(low_mask(type.components) << first);
  }
  remove(fn, access.id);
}

// A slot is the first of a run of direct accesses that overlap.
void move_to_registers(const PassContext& ctx, Builder& builder, std::vector<LocalAccess>& accesses,
                       Replacements& loaded) {
  const auto direct_end = std::stable_partition(accesses.begin(), accesses.end(), [&](const LocalAccess& access) {
    return is_direct_leaf(builder.module, builder.fn, access);
  });
  std::stable_sort(accesses.begin(), direct_end, [](const LocalAccess& a, const LocalAccess& b) {
    return a.place.offset != b.place.offset ? a.place.offset < b.place.offset : a.place.size > b.place.size;
  });
  for (auto next = accesses.begin(); next != direct_end;) {
    const auto first = next;
    const Place slot = first->place;
    bool is_promotable = std::none_of(direct_end, accesses.end(), [&](const LocalAccess& other) {
      if (ctx.planted(Bug::promote_despite_indirect) && other.place.anchor != Value::none) return false;
      return analysis::may_overlap(builder.module, slot, other.place);
    });
    for (int64_t end = slot.offset + slot.size; next != direct_end && next->place.offset < end; ++next) {
      is_promotable &= fits(slot, next->place);
      end = std::max(end, next->place.offset + next->place.size);
    }
    if (!is_promotable) continue;
    const Reg reg = builder.fn.regs.add({slot.type});
    for (auto access = first; access != next; ++access) rewrite(builder, *access, slot, reg, loaded);
  }
}

}  // namespace

bool vars_to_ssa(Function& fn, const PassContext& ctx) {
  Arena<Variable, LocalUses> uses = find_local_uses(ctx.module, fn);
  const uint32_t first_reg = fn.regs.size();
  Builder builder(ctx.module, fn);
  Replacements loaded;
  for (Variable variable : uses.ids()) {
    if (!uses[variable].escapes) move_to_registers(ctx, builder, uses[variable].accesses, loaded);
  }
  if (fn.regs.size() == first_reg) return false;
  loaded.apply(fn);
  remove_unused_derefs(fn);
  return promote_registers(ctx.module, fn, ctx.analyses, first_reg);
}

}  // namespace lockstep::passes
