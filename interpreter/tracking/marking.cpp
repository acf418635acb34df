#include "interpreter/tracking/marking.h"

#include <algorithm>
#include <numbers>
#include <utility>

#include "compiler/ir/formula.h"
#include "compiler/ir/macros.h"
#include "compiler/ir/marks.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/opencl_calls.h"
#include "interpreter/accuracy/opencl.h"
#include "interpreter/accuracy/vulkan.h"
#include "support/check.h"

namespace lockstep::interpreter {
namespace {

using namespace ir;

// The built-ins that have no row of interpreter/accuracy/opencl.cpp, because operations of the IR say what is legal.
const Formula& formula_of(std::string_view built_in) {
  // OpenCL does not say that a signed product or sum of these wraps, and compilers take it that neither overflows.
  static const std::string sum = "s = iadd(p, c); fits = ige(iand(ixor(s, p), ixor(s, c)), 0);";
  static const std::string product24 =
      "p = imul(a, b); small = ult(ior(iadd(a, 0x800000), iadd(b, 0x800000)), 0x1000000);"
      "defined = iand(small, ieq(imul_high(a, b), ishr(p, 31)));";
  static const std::pair<std::string_view, Formula> formulas[] = {
      {"mad", Formula("ffma(a, b, c)")},      // As a step of a formula, it need not be fused.
      {"convert_signed", Formula("f2i(a)")},  // As partial operations, these two are free out of range.
      {"convert_unsigned", Formula("f2u(a)")},
      {"dimension", Formula("select(ult(a, 3), a, undef)")},
      {"s_clamp", Formula("select(ilt(c, b), undef, imin(imax(a, b), c))")},
      {"u_clamp", Formula("select(ult(c, b), undef, umin(umax(a, b), c))")},
      {"s_mul24", Formula(product24 + "select(defined, p, undef)")},
      {"s_mad24", Formula(product24 + sum + "select(iand(defined, fits), s, undef)")},
      {"s_mad_hi", Formula("p = imul_high(a, b);" + sum + "select(fits, s, undef)")},
      {"u_mul24", Formula("select(ult(ior(a, b), 0x1000000), imul(a, b), undef)")},
      {"u_mad24", Formula("select(ult(ior(a, b), 0x1000000), iadd(imul(a, b), c), undef)")},
  };
  for (const auto& [name, formula] : formulas) {
    if (name == built_in) return formula;
  }
  LOCKSTEP_UNREACHABLE("a built-in with neither a bound nor a formula");
}

Flags marks_within(const VulkanBound& bound) {
  Flags marks = bound.keeps_specials ? 0 : Mark::ignores_specials;
  if (!bound.keeps_denormals) marks |= Mark::ignores_denormals;
  if (bound.accuracy == Accuracy::unbounded) marks |= Mark::unbounded;
  // Each component of these is one correctly rounded product.
  const bool is_one_step = bound.op == Op::matrix_times_scalar || bound.op == Op::outer_product;
  return is_one_step ? marks : marks | Mark::in_formula;
}

bool stays_within_quad(Op op) {
  return op == Op::quad_broadcast || op == Op::quad_swap || op == Op::quad_all || op == Op::quad_any;
}

// A tie in `round` may go either way. The constant of `radians` and `degrees` may be rounded to either side, as a
// conversion within a formula may.
Value expand_for_vulkan(Builder& b, Value id) {
  const Op op = b.fn.op(id);
  if (op == Op::fround) return b.flagged(b.alu(Op::fround_even, b.read_src(id, 0)), Flag::partial);
  if (op != Op::fradians && op != Op::fdegrees) return expand_macro(b, id);
  b.flags = 0;
  const Value real = b.number(f64, op == Op::fradians ? std::numbers::pi / 180 : 180 / std::numbers::pi);
  const Value factor = b.convert(Op::f2f, b.fn.type(id).scalar(), real);
  return b.alu(Op::fmul, b.read_src(id, 0), factor);
}

// A kernel's SPIR-V has an instruction for these, whose bound is not that of the formula.
const spirv::OpenclCall* built_in_for(const Instr& macro) {
  if (macro.op == Op::fdot && macro.mode > 1 && macro.mode <= 4) return spirv::opencl_call_named("dot");
  return macro.op == Op::fcross ? spirv::opencl_call_named("cross") : nullptr;
}

class Marker {
 public:
  Marker(Rules rules, Module& module, bool has_built_ins)
      : rules_(rules), module_(module), has_built_ins_(has_built_ins && module.language == Language::opencl) {}

  void mark(FunctionId function) {
    Function fn = std::exchange(module_.functions[function], {});  // Adding a function would move it.
    Builder b(module_, fn);
    Replacements replacements;
    for (const Value id : instrs_safe(fn)) {
      if (!is_macro(fn.op(id)) && fn.op(id) != Op::call) continue;
      replacements.apply(fn, id);
      const Value made = fn.op(id) == Op::call ? mark_call(b, id) : mark_macro(b, id);
      if (made == Value::none) continue;
      replacements.add(id, made);
      remove(fn, id);
    }
    replacements.apply(fn);
    module_.functions[function] = std::move(fn);
  }

 private:
  Value mark_call(Builder& b, Value id) const {
    const spirv::OpenclCall* call =
        has_built_ins_ ? spirv::opencl_call_of(module_.functions[b.fn[id].callee()]) : nullptr;
    if (!call) return Value::none;
    if (opencl_bound(call->name)) {
      b.flagged(id, Mark::opencl_built_in);
      return Value::none;
    }
    b.replace_at(id);
    b.flags = b.fn[id].has(Flag::partial) ? 0 : Flag::strict;
    const Value made = formula_of(call->name).build_for(b, id);
    return b.flagged(made, b.fn.op(made) == Op::ffma ? Mark::in_formula : Flag::partial);
  }

  Value mark_macro(Builder& b, Value id) {
    const Instr macro = b.fn[id];
    b.replace_at(id);
    if (const spirv::OpenclCall* call = has_built_ins_ ? built_in_for(macro) : nullptr) return as_call(b, id, *call);
    if (macro.op == Op::extract_dynamic || macro.op == Op::insert_dynamic) return with_checked_index(b, id);
    const VulkanBound* bound = rules_ == Rules::vulkan ? vulkan_bound(macro.op) : nullptr;
    const Value result = bound ? expand_for_vulkan(b, id) : expand_macro(b, id);
    const Flags marks = bound ? marks_within(*bound) : (stays_within_quad(macro.op) ? Mark::within_quad : 0);
    const Value first = macro.prev == Value::none ? b.fn[macro.block].first : b.fn[macro.prev].next;
    for (Value made = first; made != id; made = b.fn[made].next) b.flagged(made, marks);
    if (!bound) return result;
    if (macro.op == Op::fstep && macro.has(Flag::preserve)) return b.flagged(result, Flag::preserve);
    return bound->accuracy == Accuracy::inherited ? b.flagged(result, Mark::ends_formula) : result;
  }

  Value as_call(Builder& b, Value id, const spirv::OpenclCall& call) {
    const Instr macro = b.fn[id];
    const Value x = b.read_src(id, 0), y = b.read_src(id, 1);
    const FunctionId callee = opencl_function(module_, call, macro.type, std::array{b.fn.type(x), b.fn.type(y)}).id;
    const Value result =
        b.emit({.op = Op::call, .flags = Mark::opencl_built_in, .type = macro.type, .imm = index_of(callee)}, {x, y});
    return macro.has(Flag::saturate) ? b.alu(Op::fsat, result) : result;
  }

  // An index outside a vector is undefined behaviour in a shader. clang's kernels count on an undefined value.
  Value with_checked_index(Builder& b, Value id) const {
    const Value index = b.fn.operand(id, b.fn[id].num_srcs - 1U);
    const Value is_inside = b.alu_imm(Op::ult, index, b.fn.type(b.fn.operand(id, 0)).components);
    if (module_.language == Language::vulkan) b.flagged(is_inside, Mark::checks_index);
    const Value result = expand_macro(b, id);
    return b.select(is_inside, result, b.fn.undef(b.fn.type(id).scalar()));
  }

  Rules rules_;
  Module& module_;
  bool has_built_ins_;
};

}  // namespace

std::optional<Module> marked_for(Rules rules, const Module& module, bool has_built_ins) {
  const auto needs_marks = [&](const Function& fn) {
    const auto is_macro_instruction = [](const Instr& instr) { return is_macro(instr.op); };
    return spirv::opencl_call_of(fn) || std::ranges::any_of(fn.instrs.items(), is_macro_instruction);
  };
  if (rules == Rules::ieee || std::ranges::none_of(module.functions.items(), needs_marks)) return std::nullopt;
  Module marked = module;
  Marker marker(rules, marked, has_built_ins);
  for (const FunctionId function : module.functions.ids()) marker.mark(function);
  return marked;
}

}  // namespace lockstep::interpreter
