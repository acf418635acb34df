// Replaces a bitcast of vectors, or between widths, with shifts, 64-bit packing and bitcasts of single scalars.
#include "compiler/ir/query.h"
#include "compiler/passes/numeric/lowering.h"

namespace lockstep::passes {

using namespace ir;

namespace {

// One integer from equally wide ones, lowest first.
Value joined(Builder& b, std::span<const Value> parts) {
  const unsigned part_bits = b.fn.type(parts[0]).bits;
  const Type type = int_type(part_bits * static_cast<unsigned>(parts.size()));
  if (parts.size() > 1 && type.bits == 64) {
    const Value low = joined(b, parts.first(parts.size() / 2));
    return b.alu(Op::pack64, low, joined(b, parts.last(parts.size() / 2)));
  }
  Value result = b.convert(Op::u2u, type, parts[0]);
  for (unsigned i = 1; i < parts.size(); ++i) {
    result = b.alu(Op::ior, result, b.alu_imm(Op::ishl, b.convert(Op::u2u, type, parts[i]), uint64_t{i} * part_bits));
  }
  return result;
}

// Appends the parts of `value`, lowest first; or all of it, if it is no wider than one.
void split(Builder& b, Value value, unsigned part_bits, std::vector<Value>& parts) {
  const unsigned bits = b.fn.type(value).bits;
  if (bits <= part_bits) {
    parts.push_back(value);
  } else if (bits == 64) {
    for (Op half : {Op::unpack64_lo, Op::unpack64_hi}) split(b, b.alu(half, value), part_bits, parts);
  } else {
    for (unsigned at = 0; at < bits; at += part_bits) {
      parts.push_back(b.convert(Op::u2u, int_type(part_bits), at == 0 ? value : b.alu_imm(Op::ushr, value, at)));
    }
  }
}

Value lowered_packing(Builder& b, Value id) {
  if (b.fn.op(id) != Op::bitcast) return Value::none;
  const Value source = b.fn.operand(id, 0);
  const Type from = b.fn.type(source), to = b.fn.type(id);
  if (from.components == 1 && to.components == 1) return Value::none;

  std::vector<Value> parts;
  for (unsigned i = 0; i < from.components; ++i) {
    split(b, b.bitcast(int_type(from.bits), b.read(trace_component(b.fn, source, i), 1)), to.bits, parts);
  }
  const size_t each = parts.size() / to.components;
  return by_component(b, to.components, [&](unsigned i) {
    return b.bitcast(to.scalar(), joined(b, std::span(parts).subspan(i * each, each)));
  });
}

}  // namespace

bool lower_packing(Function& fn, const PassContext& ctx) { return rewrite_instrs(ctx.module, fn, lowered_packing); }

}  // namespace lockstep::passes
