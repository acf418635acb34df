// Computes ALU instructions, reductions and bitcasts whose operands are constants, under the module's float controls.
// A constant vector is a vec of constants.
#include "compiler/ir/formula.h"
#include "compiler/ir/macros.h"
#include "compiler/ir/query.h"
#include "compiler/passes/arithmetic.h"
#include "compiler/passes/rewrite.h"

namespace lockstep::passes {

using namespace ir;

namespace {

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

uint64_t alu_component(const Function& fn, Value id, const AluForm& form, unsigned component) {
  std::array<uint64_t, 4> operands{};
  for (unsigned i = 0; i < fn[id].num_srcs; ++i) operands[i] = *constant_component(fn, fn.src(id, i), component);
  return evaluate(form, operands);
}

uint64_t bitcast_component(const Function& fn, Value id, unsigned component) {
  const Value source = fn.operand(id, 0);
  const unsigned from = fn.type(source).bits, to = fn.type(id).bits;
  uint64_t bits = 0;
  for (unsigned done = 0; done < to; done += from) {
    const unsigned at = component * to + done;
    bits |= *constant_component(fn, source, at / from) >> (at % from) << done;
  }
  return bits & low_mask(to);
}

Value folded(Builder& b, Value id) {
  Function& fn = b.fn;
  const Op op = fn.op(id);
  const bool foldable = is_alu(op) || is_reduction(op) || op == Op::bitcast;
  if (!foldable || !fn.type(id).is_numeric() || !reads_only_constants(fn, id)) return Value::none;
  if (is_reduction(op)) return expand_macro(b, id);  // Its pieces are folded next.

  const Type type = fn.type(id);
  const AluForm form = is_alu(op) ? alu_form(b.module, fn, id) : AluForm();
  std::array<Src, max_components> parts;
  for (unsigned c = 0; c < type.components; ++c) {
    parts[c] = fn.constant(type.scalar(), is_alu(op) ? alu_component(fn, id, form, c) : bitcast_component(fn, id, c));
  }
  return type.components == 1 ? parts[0].value : b.vec({parts.data(), type.components});
}

}  // namespace

bool opt_constant_fold(Function& fn, const PassContext& ctx) { return rewrite_instrs(ctx.module, fn, folded); }

}  // namespace lockstep::passes
