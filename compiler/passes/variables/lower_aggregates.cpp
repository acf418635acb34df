// Replaces each value of a structure, array or matrix type with its leaves: the scalars, vectors and pointers in it.
// Waits until no call or macro operation takes or gives one. Leaves control flow intact.
#include "compiler/ir/builder.h"
#include "compiler/ir/query.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

using Leaves = std::vector<Value>;

bool touches_aggregate(const Function& fn, Value id) {
  for (const Src& src : fn.srcs(id)) {
    if (fn.type(src.value).is_aggregate()) return true;
  }
  return fn.type(id).is_aggregate();
}

bool can_split(Op op) {
  return op == Op::mov || op == Op::select || op == Op::phi || op == Op::load || op == Op::store ||
         (op >= Op::construct && op <= Op::insert);
}

class AggregateLowering {
 public:
  AggregateLowering(Module& module, Function& fn)
      : fn_(fn), types_(module.types), builder_(module, fn), leaves_(fn.instrs.size()) {}

  void run(const analysis::Cfg& cfg, const std::vector<Value>& all) {
    for (Block block : cfg.order()) {
      for (Value id : instrs_safe(fn_, block)) {
        if (leaves_.contains(id) && touches_aggregate(fn_, id)) split(id);
      }
    }
    for (Value id : all) {
      if (fn_.op(id) == Op::phi) fill_phis(id);
      if (fn_.op(id) == Op::extract && !cfg.reachable(fn_[id].block)) replacements_.add(id, fn_.undef(fn_.type(id)));
    }
    for (Value id : all) remove(fn_, id);
    replacements_.apply(fn_);
  }

 private:
  bool is_leaf(Type type) const { return !type.is_aggregate() || types_.has_shape(type, Shape::strided_vector); }

  // Of the first `count` elements.
  size_t count_leaves(Type type, uint32_t count) const {
    const auto in = [&](Type part) { return is_leaf(part) ? 1 : count_leaves(part, types_.length(part)); };
    if (!types_.has_shape(type, Shape::structure)) return count * in(types_.element(type, 0));
    size_t total = 0;
    for (uint32_t i = 0; i < count; ++i) total += in(types_.element(type, i));
    return total;
  }

  void append_undefs(Type type, Leaves& leaves) {
    if (is_leaf(type)) return leaves.push_back(fn_.undef(types_.value_type(type)));
    for (uint32_t i = 0; i < types_.length(type); ++i) append_undefs(types_.element(type, i), leaves);
  }

  void append_pointers(Value pointer, Leaves& pointers) {
    const Type type = types_.pointee(fn_.type(pointer));
    if (is_leaf(type)) return pointers.push_back(pointer);
    for (uint32_t i = 0; i < types_.length(type); ++i) append_pointers(builder_.deref_element(pointer, i), pointers);
  }

  // An aggregate that has not been split is an undef, or is unreachable.
  const Leaves& leaves_of(Value id) {
    Leaves& leaves = leaves_[id];
    if (!leaves.empty()) return leaves;
    fn_.type(id).is_aggregate() ? append_undefs(fn_.type(id), leaves) : leaves.push_back(id);
    return leaves;
  }
  const Leaves& operand(Value id, unsigned i) { return leaves_of(fn_.operand(id, i)); }

  void split(Value id) {
    builder_.replace_at(id);
    Leaves leaves = make_leaves(id);
    if (fn_.op(id) == Op::extract && !fn_.type(id).is_aggregate()) replacements_.add(id, leaves[0]);
    leaves_[id] = std::move(leaves);
  }

  Leaves make_leaves(Value id) {
    const Instr instr = fn_[id];
    Leaves leaves;
    switch (instr.op) {
      case Op::extract: {
        const Type whole = fn_.type(fn_.operand(id, 0));
        const auto index = static_cast<uint32_t>(instr.imm);
        const Value* all = operand(id, 0).data();
        return {all + count_leaves(whole, index), all + count_leaves(whole, index + 1)};
      }
      case Op::insert: {
        leaves = operand(id, 0);
        size_t at = count_leaves(instr.type, static_cast<uint32_t>(instr.imm));
        for (Value leaf : operand(id, 1)) leaves[at++] = leaf;
        return leaves;
      }
      case Op::select: {
        const Value condition = builder_.read(fn_.src(id, 0), 1);
        leaves = operand(id, 1);
        for (size_t i = 0; i < leaves.size(); ++i) leaves[i] = builder_.select(condition, leaves[i], operand(id, 2)[i]);
        return leaves;
      }
      case Op::phi:
        append_undefs(instr.type, leaves);
        for (Value& leaf : leaves) leaf = builder_.phi(instr.block, fn_.type(leaf));
        return leaves;
      case Op::load:
        append_pointers(fn_.operand(id, 0), leaves);
        for (Value& leaf : leaves) leaf = builder_.flagged(builder_.load(leaf), instr.flags);
        return leaves;
      case Op::store:
        append_pointers(fn_.operand(id, 0), leaves);
        for (size_t i = 0; i < leaves.size(); ++i) builder_.emit(instr, {leaves[i], operand(id, 1)[i]});
        return {};
      default:  // A mov or a construct.
        for (unsigned i = 0; i < instr.num_srcs; ++i) {
          for (Value leaf : operand(id, i)) leaves.push_back(leaf);
        }
        return leaves;
    }
  }

  void fill_phis(Value phi) {
    const Leaves& parts = leaves_[phi];
    for (size_t leaf = 0; leaf < parts.size() && fn_.op(parts[leaf]) == Op::phi; ++leaf) {
      for (unsigned i = 0; i < fn_[phi].num_srcs; ++i) {
        const Value value = operand(phi, i)[leaf];
        add_src(fn_, parts[leaf], {value, fn_.src(phi, i).pred()});
      }
    }
  }

  Function& fn_;
  TypeTable& types_;
  Builder builder_;
  Arena<Value, Leaves> leaves_;
  Replacements replacements_;
};

}  // namespace

bool lower_aggregates(Function& fn, const PassContext& ctx) {
  for (Value param : fn.params) {
    if (fn.type(param).is_aggregate()) return false;
  }
  std::vector<Value> all;
  for (Value id : instrs(fn)) {
    if (!touches_aggregate(fn, id)) continue;
    if (!can_split(fn.op(id))) return false;
    all.push_back(id);
  }
  if (!all.empty()) AggregateLowering(ctx.module, fn).run(ctx.analyses.cfg(), all);
  return !all.empty();
}

}  // namespace lockstep::passes
