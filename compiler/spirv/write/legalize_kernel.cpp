// Rewrites what a shader has an instruction for and a kernel has none, and names what a kernel cannot hold.
#include <fmt/format.h>

#include "compiler/ir/formula.h"
#include "compiler/ir/macros.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/kernel_built_ins.h"
#include "compiler/spirv/write/legalize.h"
#include "support/result.h"

namespace lockstep::spirv::writing {
namespace {

using ir::Op;
using ir::Space;
using ir::Value;

const ir::Formula* formula_for(Op op) {
  static const std::pair<Op, ir::Formula> formulas[] = {
      {Op::isign, ir::Formula("imax(imin(a, 1), -1)")},
      {Op::uadd_carry, ir::Formula("b2i(ult(iadd(a, b), a))")},
      {Op::usub_borrow, ir::Formula("b2i(ult(a, b))")},
      {Op::ifind_msb, ir::Formula("ufind_msb(select(ilt(a, 0), inot(a), a))")},
      {Op::fsign, ir::Formula("select(flt(0.0, a), 1.0, select(flt(a, 0.0), -1.0, 0.0))")},
      {Op::ffract, ir::Formula("fsub(a, ffloor(a))")},
  };
  for (const auto& [replaced, formula] : formulas) {
    if (replaced == op) return &formula;
  }
  return nullptr;
}

// Swaps neighbouring bits, then pairs of them, and so on.
Value reversed(ir::Builder& b, Value x) {
  const unsigned bits = b.fn.type(x).bits;
  for (unsigned span = 1; span < bits; span *= 2) {
    const uint64_t mask = low_mask(bits) / ((uint64_t{1} << span) + 1);
    const Value raised = b.alu_imm(Op::ishl, b.alu_imm(Op::iand, x, mask), span);
    x = b.alu(Op::ior, raised, b.alu_imm(Op::iand, b.alu_imm(Op::ushr, x, span), mask));
  }
  return x;
}

// The native functions take floats only.
Value through_floats(ir::Builder& b, Value id) {
  const ir::Instr instr = b.fn[id];
  std::array<Value, 2> sources{};
  for (unsigned i = 0; i < instr.num_srcs; ++i) sources[i] = b.convert(Op::f2f, ir::f32, b.read_src(id, i));
  return b.convert(Op::f2f, ir::f16, b.alu(instr.op, sources[0], sources[1]));
}

// OpenCL's SPIR-V environment lets only a broadcast take a vector.
bool needs_scalars(const ir::Function& fn, Value id) {
  const Op op = fn.op(id);
  return ir::is_subgroup_operation(op) && op != Op::broadcast && fn[id].num_srcs > 0 &&
         fn.type(fn.operand(id, 0)).components > 1;
}

Value by_components(ir::Builder& b, Value id) {
  const ir::Instr whole = b.fn[id];
  const ir::Instr scalar{
      .op = whole.op, .flags = whole.flags, .type = whole.type.scalar(), .combine = whole.combine, .imm = whole.imm};
  std::vector<ir::Src> sources(b.fn.srcs(id).begin(), b.fn.srcs(id).end());
  const Value vector = sources[0].value;
  std::vector<Value> parts;
  for (unsigned i = 0; i < b.fn.type(vector).components; ++i) {
    sources[0] = b.component(vector, i);
    parts.push_back(b.emit(scalar, sources));
  }
  return whole.op == Op::vote_equal ? b.reduction(Op::all, b.vec(parts)) : b.vec(parts);
}

Value replacement(ir::Builder& b, Value id) {
  const ir::Instr instr = b.fn[id];
  const Op op = instr.op;
  if (!has_kernel_form(op) || op == Op::array_length) {
    unsupported(fmt::format("{} in OpenCL SPIR-V", ir::name_of(op)));
  }
  if (op == Op::phi) return Value::none;
  b.replace_at(id);
  if (instr.has(ir::Flag::saturate)) {
    const Value plain = b.emit({.op = op, .type = instr.type, .mode = instr.mode}, b.fn.srcs(id));
    return b.alu(Op::fsat, plain);
  }
  if (needs_scalars(b.fn, id)) return by_components(b, id);
  if (const ir::Formula* formula = formula_for(op)) return formula->build_for(b, id);
  if (op == Op::bit_reverse) return reversed(b, b.read_src(id, 0));
  if (op >= Op::fexp2 && op <= Op::fcos && instr.type.bits == 16) return through_floats(b, id);
  const bool has_instruction = (op <= Op::insert_dynamic && instr.mode <= 4) || op == Op::fcross;
  return ir::is_macro(op) && !has_instruction ? ir::expand_macro(b, id) : Value::none;
}

// A table is in an address space of its own, which the IR's pointer types do not tell from global memory.
void check_table_uses(const ir::Module& module, const ir::Function& fn) {
  for (Value id : ir::instrs(fn)) {
    const Op op = fn.op(id);
    if (op == Op::load || op == Op::copy || op == Op::deref_struct || op == Op::deref_array) continue;
    for (ir::Src src : fn.srcs(id)) {
      if (!fn.type(src.value).is_pointer()) continue;
      if (module.variables[ir::root_variable(fn, src.value)].space == Space::global) {
        unsupported("a pointer into a constant table as a value");
      }
    }
  }
}

void check_variable(const ir::VariableData& data) {
  constexpr uint32_t max_arguments = 128;
  const bool is_image = data.space == Space::opaque;
  const bool is_plain =
      data.image.kind == ir::ImageType::Kind::sampled || data.image.kind == ir::ImageType::Kind::storage;
  if (is_image && (!is_plain || data.image.is_cube)) unsupported("a kernel's samplers and cubes in SPIR-V");
  if (data.space == Space::push) unsupported("push constants in a kernel");
  if (data.space == Space::shared && data.aliased) unsupported("overlapping local variables in a kernel");
  if (data.space != Space::storage && data.space != Space::uniform && !is_image) return;
  if (data.descriptors != 0 || data.resource.set != 0 || data.resource.binding >= max_arguments) {
    unsupported("a buffer that is no kernel argument");
  }
}

}  // namespace

void legalize_kernel(ir::Module& module) {
  for (const ir::VariableData& data : module.variables.items()) {
    if (!data.type.is_none()) check_variable(data);
  }
  for (ir::FunctionId function : module.functions.ids()) {
    ir::Function& fn = module.functions[function];
    expand_wildcards(module, fn);
    check_table_uses(module, fn);
    while (replace_each(module, fn, replacement)) {
    }
    legalize_operations(module, fn);
  }
}

}  // namespace lockstep::spirv::writing
