#include "fuzz/gen/context.h"

#include <algorithm>

#include "compiler/ir/walk.h"
#include "fuzz/gen/graphics.h"

namespace lockstep::gen {
namespace {

// x + width * (y + height * z), leaving out the dimensions that are 1.
Value linear_index(ir::Builder& b, Op id, const std::array<uint32_t, 3>& extent) {
  const Value position = b.system_value(id);
  Value index = Value::none;
  for (unsigned axis = 3; axis-- > 0;) {
    if (extent[axis] == 1) continue;
    const Value coordinate = b.component(position, axis);
    index = index == Value::none ? coordinate : b.alu(Op::iadd, b.alu_imm(Op::imul, index, extent[axis]), coordinate);
  }
  return index;
}

Value build_local_index(Context& c) {
  if (c.has(Feature::fragments)) return pixel_index(c);
  if (c.has(Feature::vertices)) return point_index(c);
  if (c.random.percent(65)) return c.b().system_value(Op::local_index);
  return linear_index(c.b(), Op::local_id, c.profile.workgroup_size);
}

Value build_global_index(Context& c) {
  if (c.profile.draws()) return build_local_index(c);
  const Profile& profile = c.profile;
  const bool in_a_row =
      profile.workgroup_size[0] == profile.invocations() && profile.groups[0] == profile.group_count();
  if (in_a_row && c.random.percent(50)) return c.b().component(c.b().system_value(Op::global_id), 0);
  const Value local = build_local_index(c);
  if (profile.group_count() == 1) return local;
  const Value group = linear_index(c.b(), Op::workgroup_id, profile.groups);
  return c.b().alu(Op::iadd, c.b().alu_imm(Op::imul, group, profile.invocations()), local);
}

Value once_at_start(Context& c, Value& cached, Value (*build)(Context&), uint32_t count) {
  if (cached != Value::none) return cached;
  const ir::Cursor saved = c.b().cursor;
  c.b().cursor = c.function_start();
  cached = c.know(build(c), at_most(count - 1));
  c.b().cursor = saved;
  return cached;
}

}  // namespace

Context::Context(const Random& choices, const GeneratorPolicy& policy, const Aim& aim)
    : random(choices),
      profile(draw_profile(random, policy, aim)),
      bulk(random.next()),
      settings{.rules = policy.rules,
               .compile = random_compile_options(random),
               .garbage_seed = bulk.next(),
               .style = random.next()} {
  module.functions.reserve(max_functions + 1);  // A frame holds a reference to its function.
  module.language = profile.is_opencl() ? ir::Language::opencl : ir::Language::vulkan;
  settings.compile.robustness = profile.robustness;
  if (profile.draws()) {
    module.stage = has(Feature::fragments) ? ir::ShaderStage::fragment : ir::ShaderStage::vertex;
  } else {
    module.workgroup_size = profile.workgroup_size;
  }
  module.float_controls = profile.float_controls;
}

ir::Cursor Context::function_start() const { return ir::after_phis(fn(), ir::first_block(fn())); }

uint32_t Context::size() const {
  uint32_t total = 0;
  for (const ir::Function& function : module.functions.items())
    total += function.instrs.size() + function.blocks.size();
  return total;
}

Facts Context::facts(Value id) const {
  const ir::Instr& instr = fn()[id];
  Facts known;
  if (instr.op == Op::constant) {
    known = constant_facts(instr.type, instr.imm);
  } else if (frame->facts.contains(id)) {
    known = frame->facts[id];
  }
  if (!instr.type.is_float()) known.max = std::min(known.max, low_mask(instr.type.bits));
  // Vulkan lets any float instruction change a NaN.
  known.raw &= profile.rules == Rules::ieee && profile.is_strict();
  return known;
}

Value Context::know(Value id, const Facts& facts) {
  frame->facts.grown_to(id) = facts;
  return id;
}

Facts Context::stored_facts(Type of) const {
  return of.is_float() && !profile.is_strict() ? storage_bound(of.bits) : Facts();
}

bool Context::is_usable(Value id) const {
  return fn().op(id) == Op::constant || std::find(frame->pool.begin(), frame->pool.end(), id) != frame->pool.end();
}

Value Context::share(Value id) {
  if (fn().op(id) != Op::constant) frame->pool.push_back(id);
  frame->uses.grown_to(id) = Use::seen;
  return id;
}

void Context::offer(Value id) {
  frame->pool.push_back(id);
  frame->uses.grown_to(id) = Use::none;
}

Op one_of(Context& c, std::initializer_list<Op> operations) {
  const Op drawn = c.random.pick(operations);
  if (!c.profile.avoids(drawn)) return drawn;
  const Op* other = std::ranges::find_if(operations, [&](Op op) { return !c.profile.avoids(op); });
  return other == operations.end() ? drawn : *other;
}

Value local_index(Context& c) {
  return once_at_start(c, c.frame->local_index, build_local_index, c.profile.invocations());
}

Value global_index(Context& c) {
  return once_at_start(c, c.frame->global_index, build_global_index, c.profile.invocations() * c.profile.group_count());
}

Local new_local(Context& c, Type type) {
  if (!c.random.percent(c.profile.variable_percent)) return {.type = type, .reg = c.fn().regs.add({type})};
  return {type, c.module.variables.add({.type = type, .space = ir::Space::function, .owner = c.frame->id})};
}

Value read(Context& c, const Local& local) {
  ir::Builder& b = c.b();
  return c.know(local.reg != ir::Reg::none ? b.load_reg(local.reg) : b.load(b.deref_var(local.variable)),
                c.stored_facts(local.type));
}

void write(Context& c, const Local& local, Value value) {
  if (local.reg != ir::Reg::none) {
    c.b().store_reg(local.reg, value);
  } else {
    c.b().store(c.b().deref_var(local.variable), value);
  }
}

}  // namespace lockstep::gen
