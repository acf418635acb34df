// Computes ALU instructions, reductions and bitcasts whose operands are constants, under the module's float controls.
// A constant vector is a vec of constants. Each opcode's folding is a rule, such as `fold_iadd`, so that a finding can
// name it and a campaign can go round it.
#include "compiler/ir/formula.h"
#include "compiler/ir/macros.h"
#include "compiler/ir/query.h"
#include "compiler/passes/arithmetic.h"
#include "compiler/passes/rewrite.h"
#include "compiler/skipping.h"

namespace lockstep::passes {

using namespace ir;

namespace {

bool is_foldable(Op op) { return is_alu(op) || is_reduction(op) || op == Op::bitcast; }

std::string_view rule_for(Op op) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const auto& row : op_table) all.push_back("fold_" + std::string(row.name));
    return all;
  }();
  return names[index_of(op)];
}

bool reads_only_constants(const Function& fn, Value id) {
  for (const Src& src : fn.srcs(id)) {
    const Op op = fn.op(src.value);
    if (op != Op::constant && op != Op::vec && op != Op::mov) return false;
  }
  for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
    for (unsigned c = 0; c < components_read(fn, id, i); ++c) {
      if (!constant_component(fn, fn.src(id, i), c)) return false;
    }
  }
  return true;
}

// What the opcode table gives, but for the planted mistakes in single rows.
uint64_t result_of(const PassContext& ctx, AluForm form, std::array<uint64_t, 4> operands) {
  if (form.op == Op::usub_borrow && ctx.planted(Bug::fold_borrow_swapped)) std::swap(operands[0], operands[1]);
  if (form.op == Op::ufind_msb && ctx.planted(Bug::fold_msb_of_one)) operands[0] &= ~uint64_t{1};
  if (form.op == Op::bfi && ctx.planted(Bug::fold_bitfield_insert)) {
    const uint64_t offset = operands[2] % form.result_bits, count = operands[3];
    operands[1] = operands[1] << count % form.result_bits >> offset;
    if (count == 0) return 0;
  }
  if (form.op == Op::f2f && form.source_bits == 64 && form.result_bits == 16 && ctx.planted(Bug::fold_f64_f16_twice)) {
    operands[0] = evaluate({Op::f2f, 64, 32, form.rounding}, operands);
    form.source_bits = 32;
  }
  if (form.op == Op::ibfe && ctx.planted(Bug::fold_ibfe_shift)) {
    const unsigned bits = form.result_bits;
    const uint64_t offset = operands[1], count = operands[2];
    if (count != 0 && offset + count <= bits) {
      const int64_t at_top = sign_extend(operands[0] << (bits - offset - count) & low_mask(bits), bits);
      return static_cast<uint64_t>(at_top >> offset) & low_mask(bits);
    }
  }
  if (form.op == Op::ifind_msb && form.source_bits == 64 && ctx.planted(Bug::fold_ifind_msb_32_bit)) {
    operands[0] = operands[0] & sign_bit(64) ? operands[0] | ~low_mask(32) : operands[0] & low_mask(32);
  }
  if ((form.op == Op::fmin || form.op == Op::fmax) && form.result_bits == 64 &&
      ctx.planted(Bug::fold_minmax_as_float)) {
    return evaluate({Op::f2f, 32, 64}, {evaluate({Op::f2f, 64, 32}, {evaluate(form, operands)})});
  }
  if (form.op == Op::bfi && operands[2] < form.result_bits && ctx.planted(Bug::fold_bfi_masks_first)) {
    const uint64_t mask = evaluate(form, {0, low_mask(form.result_bits), operands[2], operands[3]});
    return ((operands[0] & ~mask) | (operands[1] & mask) << operands[2]) & low_mask(form.result_bits);
  }
  if (ctx.planted(Bug::fold_ignores_controls)) {
    form.flush_sources = form.flush_result = false;
    if (form.op < Op::i2f) form.rounding = Rounding::unspecified;
  }
  return evaluate(form, operands);
}

uint64_t alu_component(const PassContext& ctx, const Function& fn, Value id, const AluForm& form, unsigned component) {
  std::array<uint64_t, 4> operands{};
  for (unsigned i = 0; i < fn[id].num_srcs; ++i) operands[i] = *constant_component(fn, fn.src(id, i), component);
  return result_of(ctx, form, operands);
}

uint64_t bitcast_component(const PassContext& ctx, const Function& fn, Value id, unsigned component) {
  const Value source = fn.operand(id, 0);
  const unsigned from = fn.type(source).bits, to = fn.type(id).bits;
  if (from == 64 && to == 16 && component % 4 == 3 && ctx.planted(Bug::fold_unpack_top_word)) return 0;
  uint64_t bits = 0;
  for (unsigned done = 0; done < to; done += from) {
    const unsigned at = component * to + done;
    bits |= *constant_component(fn, source, at / from) >> (at % from) << done;
    if (from < 32 && to >= 32 && fn.type(source).is_int() && ctx.planted(Bug::fold_bitcast_sign_bits)) {
      if (bits & sign_bit(done + from)) bits |= low_mask(done / 32 * 32 + 32) & ~low_mask(done + from);
    }
  }
  return bits & low_mask(to);
}

// For `Bug::fold_reduction_first_only`.
void keep_first_components(Builder& b, Value id) {
  Function& fn = b.fn;
  for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
    const Type type = fn.type(fn.operand(id, i)).scalar();
    std::vector<Value> parts(components_read(fn, id, i), fn.constant(type, 0));
    if (parts.size() < 2) continue;
    parts[0] = fn.constant(type, *constant_component(fn, fn.src(id, i)));
    const Value fetched = b.vec(parts);
    fn.srcs(id)[i] = fetched;
  }
}

Value folded(const PassContext& ctx, Builder& b, Value id) {
  Function& fn = b.fn;
  const Op op = fn.op(id);
  if (!is_foldable(op) || !fn.type(id).is_numeric() || !reads_only_constants(fn, id)) return Value::none;
  if (skips(ctx.options, rule_for(op))) return Value::none;
  ctx.observer.rule_fired(rule_for(op));
  if (is_reduction(op) && ctx.planted(Bug::fold_reduction_first_only)) keep_first_components(b, id);
  if (is_reduction(op)) return expand_macro(b, id);  // Its pieces are folded next.

  const Type type = fn.type(id);
  const AluForm form = is_alu(op) ? alu_form(b.module, fn, id) : AluForm();
  std::array<Src, max_components> parts;
  for (unsigned c = 0; c < type.components; ++c) {
    parts[c] = fn.constant(type.scalar(),
                           is_alu(op) ? alu_component(ctx, fn, id, form, c) : bitcast_component(ctx, fn, id, c));
  }
  return type.components == 1 ? parts[0].value : b.vec({parts.data(), type.components});
}

}  // namespace

std::vector<std::string_view> fold_names() {
  std::vector<std::string_view> names;
  for (unsigned number = 1; number < op_count; ++number) {
    if (is_foldable(static_cast<Op>(number))) names.push_back(rule_for(static_cast<Op>(number)));
  }
  return names;
}

bool opt_constant_fold(Function& fn, const PassContext& ctx) {
  return rewrite_instrs(ctx.module, fn, [&](Builder& builder, Value id) { return folded(ctx, builder, id); });
}

}  // namespace lockstep::passes
