// Makes instructions read values where they come from, past moves, vectors, bitcasts, packing and aggregates.
#include "compiler/ir/query.h"
#include "compiler/passes/arithmetic.h"
#include "compiler/passes/rewrite.h"

namespace lockstep::passes {

using namespace ir;

namespace {

// One source for `count` components, if `channel(i)` gives the same value with the same modifiers for each.
template <class Channel>
std::optional<Src> gather(unsigned count, Channel channel) {
  Src gathered = channel(0);
  for (unsigned i = 1; i < count; ++i) {
    const Src part = channel(i);
    // vec(v.x, -v.y) is no copy of v.
    if (part.value != gathered.value || part.tag != gathered.tag) return std::nullopt;
    gathered.set_component(i, part.component(0));
  }
  return gathered;
}

bool is_copy(const Instr& instr) {
  return (instr.op == Op::mov || instr.op == Op::vec) && instr.type.is_numeric() && !instr.has(Flag::saturate);
}

bool propagate_into_sources(Function& fn, Value id) {
  bool progress = false;
  for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
    const Src src = fn.src(id, i);
    if (!is_copy(fn[src.value])) continue;
    const std::optional<Src> origin =
        gather(components_read(fn, id, i), [&](unsigned c) { return trace_component(fn, src, c); });
    if (!origin && fn.op(src.value) == Op::vec) continue;
    fn.srcs(id)[i] = origin ? *origin : compose(src, fn.src(src.value, 0));
    progress = true;
  }
  return progress;
}

Value copied_by_mov(Builder& b, Value id) {
  const Src src = b.fn.src(id, 0);
  const unsigned components = b.fn.type(id).components;
  if (!b.fn.type(id).is_numeric() || is_plain(b.fn, src, components)) return src.value;
  if (b.fn.op(src.value) != Op::vec) return Value::none;
  std::array<Src, max_components> parts;
  for (unsigned i = 0; i < components; ++i) parts[i] = trace_component(b.fn, src, i);
  return b.vec({parts.data(), components});
}

Value copied_by_vec(const PassContext& ctx, const Function& fn, Value id) {
  const unsigned components = fn.type(id).components;
  const std::optional<Src> origin = gather(components, [&](unsigned i) {
    Src part = fn.src(id, i).channel(0);
    if (ctx.planted(Bug::copyprop_vec_modifier)) part.tag = 0;
    return part;
  });
  return origin && is_plain(fn, *origin, components) ? origin->value : Value::none;
}

Value copied_by_bitcast(Builder& b, Value id) {
  const Value source = b.fn.operand(id, 0);
  if (b.fn.op(source) == Op::bitcast) return b.bitcast(b.fn.type(id), b.fn.operand(source, 0));
  return b.fn.type(source) == b.fn.type(id) ? source : Value::none;
}

Value unpacked(Builder& b, Value id) {
  const Src src = b.fn.src(id, 0);
  if (b.fn.op(src.value) != Op::pack64) return Value::none;
  const Src half = b.fn.src(src.value, b.fn.op(id) == Op::unpack64_hi ? 1 : 0);
  return b.read(compose(src, half), b.fn.type(id).components);
}

Value repacked(Builder& b, Value id) {
  const Src low = b.fn.src(id, 0), high = b.fn.src(id, 1);
  if (b.fn.op(low.value) != Op::unpack64_lo || b.fn.op(high.value) != Op::unpack64_hi) return Value::none;
  const Src first = compose(low, b.fn.src(low.value, 0)), second = compose(high, b.fn.src(high.value, 0));
  const unsigned components = b.fn.type(id).components;
  const bool same = first.value == second.value && ((first.swizzle ^ second.swizzle) & low_mask(4 * components)) == 0;
  return same ? b.read(first, components) : Value::none;
}

Value extracted(Builder& b, Value id) {
  Function& fn = b.fn;
  const auto index = static_cast<uint32_t>(fn[id].imm);
  Value whole = fn.operand(id, 0);
  while (fn.op(whole) == Op::insert && fn[whole].imm != index) whole = fn.operand(whole, 0);
  switch (fn.op(whole)) {
    case Op::insert: return fn.operand(whole, 1);
    case Op::construct: return fn.operand(whole, index);
    case Op::undef: return fn.undef(fn.type(id));
    default: return whole != fn.operand(id, 0) ? b.extract(whole, index) : Value::none;
  }
}

Value reconstructed(const Function& fn, Value id) {
  Value whole = Value::none;
  for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
    const Value element = fn.operand(id, i);
    if (fn.op(element) != Op::extract || fn[element].imm != i) return Value::none;
    if (i != 0 && fn.operand(element, 0) != whole) return Value::none;
    whole = fn.operand(element, 0);
  }
  return fn.type(whole) == fn.type(id) ? whole : Value::none;
}

Value copied(const PassContext& ctx, Builder& b, Value id) {
  if (b.fn[id].has(Flag::saturate)) return Value::none;
  switch (b.fn.op(id)) {
    case Op::mov: return copied_by_mov(b, id);
    case Op::vec: return copied_by_vec(ctx, b.fn, id);
    case Op::bitcast: return copied_by_bitcast(b, id);
    case Op::unpack64_lo:
    case Op::unpack64_hi: return unpacked(b, id);
    case Op::pack64: return repacked(b, id);
    case Op::extract: return extracted(b, id);
    case Op::construct: return reconstructed(b.fn, id);
    default: return Value::none;
  }
}

}  // namespace

bool opt_copy_prop(Function& fn, const PassContext& ctx) {
  bool progress = false;
  const bool replaced = rewrite_instrs(ctx.module, fn, [&](Builder& builder, Value id) {
    if (takes_swizzles(fn.op(id))) progress |= propagate_into_sources(fn, id);
    return copied(ctx, builder, id);
  });
  return progress || replaced;
}

}  // namespace lockstep::passes
