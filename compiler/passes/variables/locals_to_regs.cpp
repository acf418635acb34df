// Puts a small local variable whose scalars are all of one type in an array of registers. Large ones, mixed ones and
// those whose address escapes stay, and I/O lowering gives them scratch memory. Leaves control flow intact.
#include <algorithm>

#include "compiler/ir/builder.h"
#include "compiler/passes/structure.h"
#include "compiler/passes/variables/locals.h"

namespace lockstep::passes {

using namespace ir;

namespace {

// For all of a function's arrays together: at SIMD16 they fill half of the register file.
constexpr uint32_t max_bytes = 128;

// The type of the array's elements, if there is one that every access is a whole number of, and aligned to.
std::optional<Type> element_type(const Module& module, const Function& fn, const std::vector<LocalAccess>& accesses) {
  const Type first = accesses.front().place.type;
  if (!first.is_numeric()) return std::nullopt;
  for (const Type element : {first, first.scalar()}) {
    const uint32_t size = module.types.size(element);
    const auto is_made_of_elements = [&](const LocalAccess& access) {
      const analysis::Place& place = access.place;
      return (fn.op(access.id) == Op::load || fn.op(access.id) == Op::store) &&
             (place.type == element || (place.type.is_numeric() && place.type.scalar() == element)) &&
             place.offset % size == 0 && place.period % size == 0;
    };
    if (std::all_of(accesses.begin(), accesses.end(), is_made_of_elements)) return element;
  }
  return std::nullopt;
}

// In elements, and without the constant offset. None if there is no more to it.
Value dynamic_index(Builder& builder, Value pointer, uint32_t element_size) {
  const Function& fn = builder.fn;
  Value sum = Value::none;
  for (; fn.op(pointer) != Op::deref_var; pointer = fn.operand(pointer, 0)) {
    if (fn.op(pointer) == Op::deref_cast) continue;
    const analysis::Step step = analysis::step_of(builder.module, fn, pointer);
    if (step.index == Value::none) continue;
    Value term = builder.convert(Op::i2i, u32, step.index);
    if (step.stride != element_size) term = builder.alu_imm(Op::imul, term, step.stride / element_size);
    sum = sum == Value::none ? term : builder.alu(Op::iadd, sum, term);
  }
  return sum;
}

void rewrite(Builder& builder, const LocalAccess& access, Reg reg, Replacements& loaded) {
  Function& fn = builder.fn;
  const uint32_t size = builder.module.types.size(fn.regs[reg].type), count = access.place.size / size;
  builder.replace_at(access.id);
  const Value dynamic = dynamic_index(builder, fn.operand(access.id, 0), size);
  std::vector<Value> elements;
  for (uint32_t i = 0; i < count; ++i) {
    const auto constant = static_cast<uint32_t>(access.place.offset / size + i);
    Value index = dynamic == Value::none ? builder.word(constant) : dynamic;
    if (dynamic != Value::none && constant != 0) index = builder.alu_imm(Op::iadd, dynamic, constant);
    if (fn.op(access.id) == Op::load) {
      elements.push_back(builder.load_reg(reg, index));
    } else {
      const Value value = fn.operand(access.id, 1);
      builder.store_reg(reg, count == 1 ? value : builder.component(value, i), index);
    }
  }
  if (!elements.empty()) loaded.add(access.id, count == 1 ? elements[0] : builder.vec(elements));
  remove(fn, access.id);
}

}  // namespace

bool locals_to_regs(Function& fn, const PassContext& ctx) {
  const Arena<Variable, LocalUses> uses = find_local_uses(ctx.module, fn);
  Builder builder(ctx.module, fn);
  Replacements loaded;
  uint32_t room = max_bytes;
  for (Variable variable : uses.ids()) {
    const std::vector<LocalAccess>& accesses = uses[variable].accesses;
    if (uses[variable].escapes || accesses.empty()) continue;
    const uint32_t size = ctx.module.types.size(ctx.module.variables[variable].type);
    const std::optional<Type> element = element_type(ctx.module, fn, accesses);
    if (size > room || !element || size < ctx.module.types.size(*element)) continue;
    room -= size;
    const Reg reg = fn.regs.add({*element, size / ctx.module.types.size(*element)});
    for (const LocalAccess& access : accesses) rewrite(builder, access, reg, loaded);
  }
  if (room == max_bytes) return false;
  loaded.apply(fn);
  remove_unused_derefs(fn);
  return true;
}

}  // namespace lockstep::passes
