#include "compiler/spirv/write/merging.h"

#include <algorithm>

#include "compiler/ir/query.h"

namespace lockstep::spirv::writing {
namespace {

using ir::Op;
using ir::Value;

bool is_step(Op op) { return op == Op::deref_struct || op == Op::deref_array; }

}  // namespace

ir::Type subtracted_pointer(const ir::Function& fn, Value id) {
  if (fn.op(id) != Op::isub || fn.type(id) != ir::u64) return {};
  const Value left = fn.operand(id, 0), right = fn.operand(id, 1);
  if (fn.op(left) != Op::pointer_to_int || fn.op(right) != Op::pointer_to_int) return {};
  const ir::Type pointer = fn.type(fn.operand(left, 0));
  return pointer.space != ir::Space::global && pointer == fn.type(fn.operand(right, 0)) ? pointer : ir::Type();
}

Merging::Merging(const ir::Function& fn, Style style, bool has_logical_pointers)
    : fn_(fn),
      merges_paths_(style.uses(Spelling::merged_chains)),
      merges_comparisons_(style.uses(Spelling::unordered_comparison)),
      merges_built_ins_(style.uses(Spelling::built_in_chains)),
      has_logical_pointers_(has_logical_pointers),
      wanted_(fn.instrs.size(), 1) {
  // Dead code is part of the test, so only what has users can be absorbed.
  for (Value id : ir::instrs(fn)) {
    for (ir::Src src : fn.srcs(id)) {
      if (ir::is_pure(fn.op(src.value))) wanted_[src.value] = 0;
    }
  }
  // Only a phi can precede what it uses.
  for (ir::Block block : ir::blocks(fn)) {
    for (Value phi : ir::phis(fn, block)) want_operands(phi);
  }
  for (ir::Block block : ir::blocks_reverse(fn)) {
    for (Value id : ir::instrs_reverse(fn, block)) {
      if (wanted_[id] != 0) want_operands(id);
    }
  }
}

void Merging::want_operands(Value id) {
  const Op op = fn_.op(id);
  if (is_step(op) || op == Op::extract || op == Op::insert) {
    const Path& merged = path(id);
    wanted_[merged.base] = wanted_[merged.object] = 1;
    for (Value step : merged.steps) {
      if (fn_.op(step) == Op::deref_array) wanted_[fn_.operand(step, 1)] = 1;
    }
  } else if (const std::optional<Comparison> merged = comparison(id)) {
    wanted_[merged->left.value] = wanted_[merged->right.value] = 1;
  } else if (op == Op::array_length && fn_.op(fn_.operand(id, 0)) == Op::deref_struct) {
    wanted_[fn_.operand(fn_.operand(id, 0), 0)] = 1;  // OpArrayLength takes the structure.
  } else if (!is_built_in_component(id)) {
    for (ir::Src src : fn_.srcs(id)) wanted_[src.value] = 1;
  }
}

bool Merging::is_built_in_component(Value id) const {
  if (!merges_built_ins_ || fn_.op(id) != Op::mov || fn_.type(id).components != 1) return false;
  const Value whole = fn_.operand(id, 0);
  return ir::is_system_value(fn_.op(whole)) && fn_.type(whole).components > 1;
}

const Path& Merging::path(Value id) {
  path_.steps.assign(1, id);
  path_.base = fn_.operand(id, 0);
  path_.object = fn_.op(id) == Op::insert ? fn_.operand(id, 1) : Value::none;
  if (!merges_paths_) return path_;

  if (fn_.op(id) == Op::insert) {
    // insert(a, insert(extract(a, i), x, j), i) puts x at a[i][j].
    while (fn_.op(path_.object) == Op::insert) {
      const Value outer = path_.steps.back(), part = fn_.operand(path_.object, 0);
      if (fn_.op(part) != Op::extract || fn_.operand(part, 0) != fn_.operand(outer, 0)) break;
      if (fn_[part].imm != fn_[outer].imm) break;
      path_.steps.push_back(path_.object);
      path_.object = fn_.operand(path_.object, 1);
    }
    return path_;
  }
  while (is_step(fn_.op(path_.base)) || (fn_.op(id) == Op::extract && fn_.op(path_.base) == Op::extract)) {
    path_.steps.push_back(path_.base);
    path_.base = fn_.operand(path_.base, 0);
  }
  std::reverse(path_.steps.begin(), path_.steps.end());
  return path_;
}

Value Merging::plain_operand(Value id, unsigned i) const {
  return ir::is_plain(fn_, fn_.src(id, i), fn_.type(id).components) ? fn_.operand(id, i) : Value::none;
}

// a < b || b < a
std::optional<Comparison> Merging::ordered_inequality(Value id) const {
  if (fn_.op(id) != Op::ior) return std::nullopt;
  const Value less = plain_operand(id, 0), greater = plain_operand(id, 1);
  if (fn_.op(less) != Op::flt || fn_.op(greater) != Op::flt) return std::nullopt;
  if (fn_.src(less, 0) != fn_.src(greater, 1) || fn_.src(less, 1) != fn_.src(greater, 0)) return std::nullopt;
  return Comparison{spv::Op::OpFOrdNotEqual, fn_.src(less, 0), fn_.src(less, 1),
                    static_cast<ir::Flags>(fn_[less].flags | fn_[greater].flags)};
}

std::optional<Comparison> Merging::comparison(Value id) const {
  if (has_logical_pointers_ && subtracted_pointer(fn_, id).is_pointer())
    return Comparison{spv::Op::OpPtrDiff, fn_.src(fn_.operand(id, 0), 0), fn_.src(fn_.operand(id, 1), 0)};
  if (!fn_.type(id).is_bool()) return std::nullopt;
  const Op op = fn_.op(id);
  if (op == Op::ieq || op == Op::ine) {
    const Value left = plain_operand(id, 0), right = plain_operand(id, 1);
    if (fn_.op(left) != Op::pointer_to_int || fn_.op(right) != Op::pointer_to_int) return std::nullopt;
    const ir::Type pointer = fn_.type(fn_.operand(left, 0));
    if (pointer.space == ir::Space::global || pointer != fn_.type(fn_.operand(right, 0))) return std::nullopt;
    return Comparison{op == Op::ieq ? spv::Op::OpPtrEqual : spv::Op::OpPtrNotEqual, fn_.src(left, 0),
                      fn_.src(right, 0)};
  }
  if (!merges_comparisons_) return std::nullopt;
  if (op != Op::inot) return ordered_inequality(id);

  const Value inner = plain_operand(id, 0);
  if (std::optional<Comparison> unequal = ordered_inequality(inner)) {
    return Comparison{spv::Op::OpFUnordEqual, unequal->left, unequal->right, unequal->flags};
  }
  if (fn_.op(inner) != Op::flt && fn_.op(inner) != Op::fge) return std::nullopt;
  const bool less = fn_.op(inner) == Op::flt;
  const ir::Src left = fn_.src(inner, 0), right = fn_.src(inner, 1);
  // People write the constant on the right.
  if (fn_.op(left.value) == Op::constant) {
    return Comparison{less ? spv::Op::OpFUnordLessThanEqual : spv::Op::OpFUnordGreaterThan, right, left,
                      fn_[inner].flags};
  }
  return Comparison{less ? spv::Op::OpFUnordGreaterThanEqual : spv::Op::OpFUnordLessThan, left, right,
                    fn_[inner].flags};
}

}  // namespace lockstep::spirv::writing
