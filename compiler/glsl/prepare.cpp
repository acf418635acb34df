#include "compiler/glsl/prepare.h"

#include <algorithm>

#include "compiler/ir/builder.h"
#include "compiler/ir/macros.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/write/legalize.h"
#include "support/result.h"

namespace lockstep::glsl {
namespace {

using ir::Op;
using ir::Value;

constexpr uint32_t most_functions = 2000;  // Copies for their callers could otherwise double at every level.

// GLSL lets two declarations of one buffer overlap, but a front end has no agreed way to pass that on to SPIR-V.
void merge_aliases(ir::Module& module) {
  for (const ir::FunctionId function : module.functions.ids()) {
    ir::Function& fn = module.functions[function];
    for (const Value id : ir::instrs(fn)) {
      if (fn.op(id) != Op::deref_var) continue;
      const ir::VariableData& data = module.variables[fn[id].variable()];
      if (data.space == ir::Space::shared && data.aliased) unsupported("shared variables that overlap, in GLSL");
      if (data.space != ir::Space::storage) continue;
      const auto& all = module.variables.items();
      const auto first = std::ranges::find_if(all, [&](const ir::VariableData& other) {
        return other.space == data.space && other.resource == data.resource && !other.type.is_none();
      });
      if (first->type != data.type || first->descriptors != data.descriptors)
        unsupported("one buffer that is declared with two types, in GLSL");
      fn[id].imm = static_cast<uint64_t>(first - all.begin());
    }
  }
}

Value root_of(const ir::Function& fn, Value pointer) {
  while (fn.op(pointer) == Op::deref_struct || fn.op(pointer) == Op::deref_array) pointer = fn.operand(pointer, 0);
  return pointer;
}

bool is_same_object(const ir::Function& fn, Value a, Value b) {
  return a == b || (fn.op(a) == Op::deref_var && fn.op(b) == Op::deref_var && fn[a].imm == fn[b].imm);
}

// A copy of the callee that does not use the parameters which would alias a global variable or each other. None if
// there are no such parameters.
std::optional<ir::Function> fitted_callee(ir::Module& module, const ir::Function& caller, Value call) {
  std::optional<ir::Function> callee;
  ir::Replacements replacements;
  const auto copy = [&]() -> ir::Function& {
    return callee ? *callee : callee.emplace(module.functions[caller[call].callee()]);
  };
  for (unsigned i = 0; i < caller[call].num_srcs; ++i) {
    const Value argument = caller.operand(call, i), root = root_of(caller, argument);
    const ir::Space space = caller.type(argument).space;
    if (space == ir::Space::none || space == ir::Space::global) continue;
    if (space != ir::Space::function) {
      if (caller.op(argument) != Op::deref_var || caller[argument].num_srcs != 0)
        unsupported("a pointer into a buffer or another global variable as an argument, in GLSL");
      ir::Function& fn = copy();
      ir::Builder builder(module, fn, ir::after_phis(fn, ir::first_block(fn)));
      replacements.add(fn.params[i], builder.deref_var(caller[argument].variable()));
      continue;
    }
    for (unsigned earlier = 0; earlier < i; ++earlier) {
      const Value other = caller.operand(call, earlier);
      if (!is_same_object(caller, root, root_of(caller, other))) continue;
      if (!is_same_object(caller, argument, other)) unsupported("two pointers into one variable as arguments, in GLSL");
      replacements.add(copy().params[i], copy().params[earlier]);
      break;
    }
  }
  if (callee) replacements.apply(*callee);
  return callee;
}

// Callers come first, so the parameters that a function passes on are known to be apart.
void separate_pointer_arguments(ir::Module& module) {
  std::vector<ir::FunctionId> reached{module.entry};
  for (size_t i = 0; i < reached.size(); ++i) {
    const ir::FunctionId caller = reached[i];
    for (const Value id : module.functions[caller].instrs.ids()) {
      if (module.functions[caller].op(id) != Op::call) continue;
      if (std::optional<ir::Function> fitted = fitted_callee(module, module.functions[caller], id)) {
        const ir::FunctionId added = module.functions.add(*std::move(fitted));
        module.functions[caller][id].imm = index_of(added);
      }
      const ir::FunctionId callee = module.functions[caller][id].callee();
      if (std::ranges::count(reached, callee) == 0) reached.push_back(callee);
      if (reached.size() > most_functions) unsupported("so many calls with pointers that alias, in GLSL");
    }
  }
}

Value partial(ir::Builder& b, Value id) { return b.flagged(id, ir::Flag::partial); }

Value high_product(ir::Builder& b, bool is_signed, Value x, Value y) {
  const ir::Type type = b.fn.type(x).scalar();
  const auto shifted = [&](Op op, Value a, unsigned count) { return partial(b, b.alu_imm(op, a, count)); };
  if (type.bits < 32) {
    const Value wide = b.convert(is_signed ? Op::i2i : Op::u2u, ir::u32, x);
    const Value product = b.alu(Op::imul, wide, b.convert(is_signed ? Op::i2i : Op::u2u, ir::u32, y));
    return b.convert(Op::u2u, type, shifted(Op::ushr, product, type.bits));
  }
  const auto low = [&](Value a) { return b.alu_imm(Op::iand, a, UINT32_MAX); };
  const auto high = [&](Value a) { return shifted(Op::ushr, a, 32); };
  const auto add_product = [&](Value to, Value a, Value c) { return b.alu(Op::iadd, to, b.alu(Op::imul, a, c)); };
  const Value x0 = low(x), x1 = high(x), y0 = low(y), y1 = high(y);
  const Value first = add_product(high(b.alu(Op::imul, x0, y0)), x1, y0);
  const Value second = high(add_product(low(first), x0, y1));
  Value result = add_product(b.alu(Op::iadd, second, high(first)), x1, y1);
  if (!is_signed) return result;
  result = b.alu(Op::isub, result, b.alu(Op::iand, shifted(Op::ishr, x, 63), y));
  return b.alu(Op::isub, result, b.alu(Op::iand, shifted(Op::ishr, y, 63), x));
}

Value quantized(ir::Builder& b, Value x) {
  const Value zero = b.number(ir::f32, 0), least_normal = b.number(ir::f32, 0x1p-14);
  std::vector<Value> parts;
  for (unsigned i = 0; i < b.fn.type(x).components; ++i) {
    const Value packed = b.emit(Op::pack_half2x16, ir::u32, {b.vec(std::vector{b.component(x, i), zero})});
    const Value half = b.component(b.emit(Op::unpack_half2x16, ir::f32.vector(2), {packed}), 0);
    parts.push_back(b.select(b.alu(Op::flt, b.alu(Op::fabs, half), least_normal), zero, half));
  }
  return parts.size() == 1 ? parts[0] : b.vec(parts);
}

// For what SPIR-V has and GLSL has not.
Value lower_operation(ir::Builder& b, Value id) {
  const ir::Instr instr = b.fn[id];
  const Op op = instr.op;
  const bool has_two_results = op >= Op::umul_high && op <= Op::usub_borrow;
  const bool is_lacking = has_two_results ? instr.type.bits != 32
                                          : op == Op::frem || op == Op::fquantize16 || ir::is_integer_dot(op) ||
                                                (op == Op::irem && instr.has(ir::Flag::partial));
  if (!is_lacking) return Value::none;
  b.replace_at(id);
  if (ir::is_integer_dot(op)) return ir::expand_macro(b, id);
  const Value x = b.read_src(id, 0);
  if (op == Op::fquantize16) return quantized(b, x);
  const Value y = b.read_src(id, 1);
  switch (op) {
    case Op::irem: return b.alu(Op::isub, x, b.alu(Op::imul, partial(b, b.alu(Op::idiv, x, y)), y));
    case Op::frem: return b.alu(Op::fsub, x, b.alu(Op::fmul, y, b.alu(Op::ftrunc, b.alu(Op::fdiv, x, y))));
    case Op::uadd_carry: return b.convert(Op::b2i, instr.type.scalar(), b.alu(Op::ult, b.alu(Op::iadd, x, y), x));
    case Op::usub_borrow: return b.convert(Op::b2i, instr.type.scalar(), b.alu(Op::ult, x, y));
    default: return high_product(b, op == Op::imul_high, x, y);
  }
}

// SPIR-V takes aggregates apart and copies values for reasons of its own, which would only clutter the text.
Value forwarded(ir::Builder& b, Value id) {
  const ir::Function& fn = b.fn;
  if (fn.op(id) == Op::extract && fn.op(fn.operand(id, 0)) == Op::construct && fn[fn.operand(id, 0)].num_srcs == 2)
    return fn.operand(fn.operand(id, 0), static_cast<unsigned>(fn[id].imm));
  if (fn.op(id) == Op::phi && fn[id].num_srcs == 1 && fn.op(fn.operand(id, 0)) != Op::phi) return fn.operand(id, 0);
  if (fn.op(id) != Op::construct || fn[id].num_srcs == 0) return Value::none;
  const Value first = fn.operand(id, 0), whole = fn.op(first) == Op::extract ? fn.operand(first, 0) : Value::none;
  for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
    const Value part = fn.operand(id, i);
    if (fn.op(part) != Op::extract || fn[part].imm != i || fn.operand(part, 0) != whole) return Value::none;
  }
  return fn.type(whole) == fn.type(id) ? whole : Value::none;
}

void remove_dead_values(ir::Function& fn) {
  Arena<Value, uint8_t> is_live(fn.instrs.size());
  std::vector<Value> work;
  for (const Value id : ir::instrs(fn)) {
    if (ir::has_effect(fn.op(id))) work.push_back(id);
  }
  while (!work.empty()) {
    const Value id = work.back();
    work.pop_back();
    if (std::exchange(is_live[id], 1) != 0) continue;
    for (const ir::Src& src : fn.srcs(id)) work.push_back(src.value);
  }
  for (const Value id : ir::instrs_safe(fn)) {
    if (is_live[id] == 0) ir::remove(fn, id);
  }
}

void add_with_callees(const ir::Module& module, ir::FunctionId function, std::vector<ir::FunctionId>& order) {
  if (std::ranges::count(order, function) != 0) return;
  const ir::Function& fn = module.functions[function];
  for (const Value id : ir::instrs(fn)) {
    if (fn.op(id) == Op::call) add_with_callees(module, fn[id].callee(), order);
  }
  order.push_back(function);
}

}  // namespace

void require_plain_floats(const ir::Module& module) {
  if (module.has(ir::Mode::fast_math_flags)) unsupported("fast-math flags in GLSL");
  for (const ir::FloatControls& controls : module.float_controls) {
    if (controls != ir::FloatControls()) unsupported("a rounding or denormal mode in GLSL");
  }
  for (const ir::Function& fn : module.functions.items()) {
    for (const Value id : ir::instrs(fn)) {
      if (fn[id].has(ir::Flag::preserve) && !ir::is_convergent(fn.op(id)))
        unsupported("floats that keep NaNs, infinities and the sign of zero, in GLSL");
      if (fn.op(id) >= Op::i2f && fn.op(id) <= Op::f2f && fn[id].mode != 0)
        unsupported("a rounding mode on a conversion in GLSL");
    }
  }
}

ir::Module prepared(ir::Module module) {
  using spirv::writing::replace_each;
  if (module.language != ir::Language::vulkan) unsupported("an OpenCL kernel has no form in GLSL");
  require_plain_floats(module);
  spirv::writing::legalize_memory(module);
  merge_aliases(module);
  separate_pointer_arguments(module);
  for (const ir::FunctionId function : callees_first(module)) {
    ir::Function& fn = module.functions[function];
    while (replace_each(module, fn, lower_operation)) continue;
    spirv::writing::legalize_operations(module, fn);
    while (replace_each(module, fn, forwarded)) continue;
    remove_dead_values(fn);
  }
  return module;
}

std::vector<ir::FunctionId> callees_first(const ir::Module& module) {
  std::vector<ir::FunctionId> order;
  add_with_callees(module, module.entry, order);
  return order;
}

}  // namespace lockstep::glsl
