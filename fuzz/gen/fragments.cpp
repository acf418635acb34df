// What only a fragment shader has: inputs, outputs, derivatives and discards. One triangle covers the framebuffer.
#include "compiler/ir/floats.h"
#include "compiler/ir/graphics.h"
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/graphics.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"
#include "oracle/test/full_screen.h"

namespace lockstep::gen {
namespace {

using ir::Interpolation;

constexpr size_t most_varyings = 6;

Facts attribute_facts() { return small_facts(small_input_max(32), small_input_scale); }

ir::Variable new_varying(Context& c) {
  ir::VariableData data{.space = ir::Space::input, .slot = 4 * static_cast<uint32_t>(c.varyings.size())};
  data.interpolation =
      c.random.percent(odds::fragments::flat) ? Interpolation::flat : static_cast<Interpolation>(c.random.below(6));
  const bool per_sample =
      data.interpolation == Interpolation::sample || data.interpolation == Interpolation::linear_sample;
  if (per_sample && !c.profile.can("sampleRateShading")) data.interpolation = Interpolation::perspective;
  const bool is_integer = data.interpolation == Interpolation::flat && c.random.percent(60);
  data.type = (is_integer ? ir::u32 : ir::f32).vector(c.random.pick({1, 1, 2, 3, 4}));
  if (c.random.percent(20)) data.slot += c.random.below(5U - data.type.components);
  return c.varyings.emplace_back(c.module.variables.add(std::move(data)));
}

// In sixteenths of a pixel, which every device resolves.
Value some_offset(Context& c) {
  std::vector<Value> parts;
  for (int axis = 0; axis < 2; ++axis) {
    const Value sixteenths = c.b().convert(Op::u2f, ir::f32, some_index(c, 16));
    const Value half = c.b().number(ir::f32, 0.5);
    const Value fraction = c.b().alu(Op::fmul, sixteenths, c.b().number(ir::f32, 1.0 / 16));
    parts.push_back(c.b().alu(Op::fsub, fraction, half));
  }
  return c.b().vec(parts);
}

Value interpolated(Context& c, Value pointer) {
  const Type type = c.module.types.pointee(c.type(pointer));
  if (!c.profile.can("sampleRateShading") || c.random.percent(odds::fragments::plain_load)) return c.b().load(pointer);
  switch (c.random.below(4)) {
    case 0: return c.b().emit(Op::interpolate_at_centroid, type, {pointer});
    case 1: return c.b().emit(Op::interpolate_at_sample, type, {pointer, c.b().word(0)});
    default: return c.b().emit(Op::interpolate_at_offset, type, {pointer, some_offset(c)});
  }
}

void read_system_value(Context& c) {
  ir::Builder& b = c.b();
  const bool has_samples = c.profile.can("sampleRateShading");
  switch (c.random.below(8)) {
    case 0: return c.offer(b.emit(Op::front_facing, ir::b1));
    case 1: return c.offer(b.emit(Op::sample_mask, ir::u32));
    case 2: return output(c, has_samples ? b.emit(Op::sample_id, ir::u32) : b.word(0));
    case 3: return output(c, has_samples ? b.emit(Op::sample_position, ir::f32.vector(2)) : b.word(0));
    case 4: return output(c, b.emit(Op::frag_coord, ir::f32.vector(4)));
    case 6:
      if (c.profile.can("geometryShader")) return output(c, b.emit(Op::primitive_id, ir::u32));
      [[fallthrough]];
    case 5:
      if (c.profile.can("shaderDemoteToHelperInvocation")) return c.offer(b.emit(Op::is_helper, ir::b1));
      [[fallthrough]];
    default: {
      const uint32_t components = c.random.between(1, 2);
      c.offer(c.know(b.read(b.emit(Op::frag_coord, ir::f32.vector(4)), components), small_facts(31, 1)));
    }
  }
}

void set_output(Context& c, ir::Variable output) {
  const ir::VariableData data = c.module.variables[output];
  Value pointer = c.b().deref_var(output), value = Value::none;
  if (data.slot == ir::Slots::depth) {
    const Value sixteenth = c.b().number(ir::f32, 1.0 / 16);
    value = c.b().alu(Op::fmul, c.b().convert(Op::u2f, ir::f32, some_index(c, 17)), sixteenth);
  } else if (data.slot >= ir::Slots::clip_distance) {
    std::vector<Value> distances;
    while (distances.size() < c.module.types.length(data.type)) {
      const Value test = rare_condition(c);
      const Value drops = c.b().alu(Op::iand, test, c.b().alu_imm(Op::ine, local_index(c), 0));
      const Value outside = c.b().number(ir::f32, -1);
      distances.push_back(c.b().select(drops, outside, c.b().number(ir::f32, 0.5)));
    }
    value = c.b().construct(data.type, distances);
  } else if (data.slot == ir::Slots::sample_mask) {
    pointer = c.b().deref_element(pointer, 0);
    value = apply(c, Op::b2i, {apply(c, Op::inot, {rare_condition(c)})}, ir::u32);
  } else {
    value = storable(c, operand(c, data.type, 0));
  }
  c.b().store(pointer, value);
}

}  // namespace

Value pixel_index(Context& c) {
  ir::Builder& b = c.b();
  const Value position = b.convert(Op::f2u, ir::u32, b.read(b.emit(Op::frag_coord, ir::f32.vector(4)), 2));
  // In SPIR-V, a conversion that saturates takes that mode.
  if (!c.profile.can("shaderSignedZeroInfNanPreserveFloat32")) b.flagged(position, ir::Flag::partial);
  const auto along = [&](unsigned axis) {
    return b.alu_imm(Op::umin, b.component(position, axis), c.profile.workgroup_size[axis] - 1);
  };
  const Value row = b.alu_imm(Op::imul, along(1), c.profile.workgroup_size[0]);
  return b.alu(Op::iadd, row, along(0));
}

void add_output(Context& c, Type type, uint32_t slot) {
  c.outputs.push_back(c.module.variables.add({.type = type, .space = ir::Space::output, .slot = slot}));
  set_output(c, c.outputs.back());
}

uint32_t some_attribute(Context& c, Type scalar) {
  return static_cast<uint32_t>(scalar.is_float() ? small_float(c.bulk, 32, small_input_max(32), small_input_scale)
                                                 : input_integer(c.bulk, 32));
}

Value load_attribute(Context& c, ir::Variable input) {
  const Value loaded = c.b().load(c.b().deref_var(input));
  return c.know(loaded, c.type(loaded).is_float() ? attribute_facts() : Facts());
}

void begin_fragment(Context& c) {
  add_output(c, ir::u32.vector(4), 0);
  if (c.random.percent(odds::fragments::second_color)) {
    const uint32_t location = c.random.between(1, 3);
    const Type scalar = c.random.pick({ir::f32, ir::u32});
    add_output(c, scalar.vector(c.random.between(1, 4)), 4 * location);
  }
  if (c.random.percent(odds::fragments::writes_depth)) add_output(c, ir::f32, ir::Slots::depth);
  if (c.random.percent(odds::fragments::writes_sample_mask))
    add_output(c, c.module.types.array(ir::u32, 1), ir::Slots::sample_mask);
}

void output_checksum(Context& c) {
  const uint32_t channel = c.random.below(4);
  const Value color = c.b().deref_element(c.b().deref_var(c.outputs[0]), channel);
  c.b().store(color, read(c, c.frame->checksum));
}

void finish_graphics(Context& c, Test& test) {
  std::string suffix;
  for (Command& command : test.commands) {
    auto& dispatch = std::get<Dispatch>(command);
    Launch& launch = dispatch.launch;
    bind_textures(c, test, launch, suffix);
    bind_short_buffers(c, test, launch, suffix);
    if (c.has(Feature::vertices)) add_point_draw(c, test, dispatch, suffix);
    if (!c.has(Feature::fragments)) {
      suffix += "_again";
      continue;
    }
    const auto value = [&](Type scalar) { return some_attribute(c, scalar); };
    FullScreen shape{c.profile.workgroup_size[0],
                     c.profile.workgroup_size[1],
                     c.bulk.percent(50),
                     {},
                     {},
                     value,
                     c.bulk.percent(4),
                     suffix};
    for (float& w : shape.w) w = c.bulk.pick({1.0F, 1.0F, 2.0F, 4.0F, 0.5F});
    for (float& z : shape.z) z = static_cast<float>(c.bulk.between(1, 7)) / 8;
    add_full_screen_draw(test, launch, c.module, shape);
    suffix += "_again";
  }
}

bool fragment_input(Context& c, uint32_t) {
  if (c.random.percent(odds::fragments::system_value)) {
    read_system_value(c);
    return true;
  }
  const bool is_new =
      c.varyings.empty() || (c.varyings.size() < most_varyings && c.random.percent(odds::fragments::new_varying));
  const ir::Variable variable = is_new ? new_varying(c) : c.random.pick(c.varyings);
  if (c.module.variables[variable].interpolation == Interpolation::flat) {
    c.offer(load_attribute(c, variable));
  } else {
    output(c, interpolated(c, c.b().deref_var(variable)));
  }
  return true;
}

bool derivative(Context& c, uint32_t room) {
  if (!c.is_uniform_flow()) return false;
  const Value value = small_operand(c, ir::f32.vector(c.random.pick({1, 1, 1, 2})));
  const Op op = op_between(c.random, Op::ddx_fine, Op::ddy_coarse);
  const auto along = [&](Op axis) {
    return c.know(c.b().emit(axis, c.type(value), {value}), sum(c.facts(value), c.facts(value)));
  };
  Value difference = along(op);
  if ((op == Op::ddx_fine || op == Op::ddx_coarse) && c.random.percent(odds::fragments::width)) {
    const Facts facts = sum_of(2, c.facts(difference));
    const Value across = c.b().alu(Op::fabs, difference);
    const Value down = c.b().alu(Op::fabs, along(op == Op::ddx_fine ? Op::ddy_fine : Op::ddy_coarse));
    difference = c.know(c.b().alu(Op::fadd, across, down), facts);
  }
  // Vulkan leaves open which row or column a coarse one takes.
  if (op >= Op::ddx_coarse && c.profile.rules != Rules::ieee) {
    output(c, difference);
    return true;
  }
  // Shaders take their derivatives ahead of the branch that needs them.
  if (room >= 20 && c.random.percent(25)) {
    only_if(c, condition(c), [&] { c.offer(difference); });
  } else {
    c.offer(difference);
  }
  return true;
}

bool discard(Context& c, uint32_t) {
  // A lane that has ended is missed by the derivatives of a caller, and of a loop's later trips.
  const bool may_end =
      c.frame->id == c.module.entry && (c.scope().may_return || (c.is_uniform_flow() && c.scope().depth == 0));
  const bool demotes =
      c.profile.can("shaderDemoteToHelperInvocation") &&
      (!may_end || c.random.percent(c.has(Feature::derivatives) ? odds::fragments::demote_with_derivatives
                                                                : odds::fragments::demote));
  if (!demotes && !may_end) return false;
  Value test = rare_condition(c);
  // With every pixel gone there would be nothing to check.
  if (c.random.percent(75)) test = c.b().alu(Op::iand, test, c.b().alu_imm(Op::ine, pixel_index(c), 0));
  const ir::Node node = c.b().begin_if(test);
  c.b().emit(demotes ? Op::demote : Op::discard, ir::no_type);
  if (!demotes) c.b().jump(Op::unreachable);
  c.b().end(node);
  c.frame->has_returned |= !demotes;
  return true;
}

bool write_output(Context& c, uint32_t) {
  set_output(c, c.random.pick(c.outputs));
  return true;
}

}  // namespace lockstep::gen
