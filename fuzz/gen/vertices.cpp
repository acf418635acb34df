// What only a vertex shader has. Each invocation is a point on a pixel of its own, which shows its outputs.
#include <fmt/format.h>

#include "compiler/ir/graphics.h"
#include "fuzz/gen/graphics.h"
#include "fuzz/gen/statements.h"
#include "oracle/test/full_screen.h"
#include "oracle/test/write_spirv.h"

namespace lockstep::gen {
namespace {

// Locations 0 and 1 hold the vertex's and the instance's share of the position.
constexpr uint32_t first_attribute = 2, most_attributes = 6;

// Of the first vertex, or for axis 1 the first instance. It varies with the shape.
uint32_t first_along(const Context& c, size_t axis) { return c.profile.workgroup_size[axis] % 3; }

Program painting_shader(const ir::Module& vertex_shader, spirv::Style style) {
  Program shader{.name = "fragment1"};
  ir::Module& module = shader.module;
  module.stage = ir::ShaderStage::fragment;
  module.entry = module.functions.add({});
  module.main().name = "main";
  ir::Builder b(module, module.main());
  for (const ir::VariableData& output : vertex_shader.variables.items()) {
    if (output.space != ir::Space::output || output.slot >= ir::Slots::user) continue;
    const Value value = b.load(b.deref_var(module.variables.add({.type = output.type,
                                                                 .space = ir::Space::input,
                                                                 .slot = output.slot,
                                                                 .interpolation = ir::Interpolation::flat})));
    b.store(b.deref_var(module.variables.add({.type = output.type, .space = ir::Space::output, .slot = output.slot})),
            value);
  }
  write_spirv(shader, style).or_throw();
  return shader;
}

}  // namespace

Value point_index(Context& c) {
  ir::Builder& b = c.b();
  const Value column = b.alu_imm(Op::isub, b.emit(Op::vertex_index, ir::u32), first_along(c, 0));
  const Value row = b.alu_imm(Op::isub, b.emit(Op::instance_index, ir::u32), first_along(c, 1));
  return b.alu(Op::iadd, b.alu_imm(Op::imul, row, c.profile.workgroup_size[0]), column);
}

void begin_vertex(Context& c) {
  ir::Builder& b = c.b();
  const auto variable = [&](ir::Space space, Type type, uint32_t slot) {
    return b.deref_var(c.module.variables.add({.type = type, .space = space, .slot = slot}));
  };
  const Value across = b.load(variable(ir::Space::input, ir::f32.vector(4), 0));
  const Value down = b.load(variable(ir::Space::input, ir::f32, 4));
  const Value position = b.insert(across, down, 1), size = b.number(ir::f32, 1);
  b.store(variable(ir::Space::output, ir::f32.vector(4), ir::Slots::position), position);
  b.store(variable(ir::Space::output, ir::f32, ir::Slots::point_size), size);

  add_output(c, ir::u32.vector(4), 0);
  for (uint32_t location = 1; location < 4; ++location) {
    const Type scalar = c.random.pick({ir::f32, ir::f32, ir::u32});
    if (c.random.percent(50)) add_output(c, scalar.vector(c.random.between(1, 4)), 4 * location);
  }
  for (const auto& [slot, ability] : {std::pair(ir::Slots::clip_distance, "shaderClipDistance"),
                                      std::pair(ir::Slots::cull_distance, "shaderCullDistance")}) {
    if (c.random.percent(odds::vertices::clips) && c.profile.can(ability))
      add_output(c, c.module.types.array(ir::f32, c.random.between(1, 2)), slot);
  }
}

bool vertex_input(Context& c, uint32_t) {
  if (c.random.percent(odds::vertices::system_value)) {
    const Op last = c.profile.can("shaderDrawParameters") ? Op::base_instance : Op::instance_index;
    c.offer(c.b().emit(op_between(c.random, Op::vertex_index, last), ir::u32));
    return true;
  }
  if (c.varyings.empty() || (c.varyings.size() < most_attributes && c.random.percent(odds::fragments::new_varying))) {
    const Type scalar = c.random.pick({ir::f32, ir::u32});
    ir::VariableData data{.type = scalar.vector(c.random.between(1, 4)),
                          .space = ir::Space::input,
                          .slot = 4 * (first_attribute + static_cast<uint32_t>(c.varyings.size()))};
    if (c.random.percent(20)) data.slot += c.random.below(5U - data.type.components);
    c.varyings.push_back(c.module.variables.add(std::move(data)));
  }
  c.offer(load_attribute(c, c.random.pick(c.varyings)));
  return true;
}

void add_point_draw(Context& c, Test& test, Dispatch& dispatch, const std::string& suffix) {
  using Texels = ir::ImageType::Texels;
  if (test.programs[0].name.empty()) test.programs[0] = painting_shader(c.module, test.settings.spirv_style());
  Launch& launch = dispatch.launch;
  launch.draw = {{.width = point_columns,
                  .height = point_rows,
                  .topology = graphics::Topology::point_list,
                  .first = first_along(c, 0),
                  .count = c.profile.workgroup_size[0],
                  .first_instance = first_along(c, 1),
                  .instances = c.profile.workgroup_size[1]},
                 1};
  const auto count_along = [&](size_t axis) { return first_along(c, axis) + c.profile.workgroup_size[axis]; };
  for (const unsigned axis : {0U, 1U}) {
    add_vertex_data(
        test, launch, {(axis == 0 ? "columns" : "rows") + suffix, axis, Texels::floats, count_along(axis), axis == 1},
        [&](unsigned index, unsigned component) {
          const uint32_t pixel = index - std::min(index, first_along(c, axis));
          return std::bit_cast<uint32_t>(component == 0 ? point_coordinate(axis, pixel) : component == 3 ? 1.0F : 0.5F);
        });
  }
  for (const ir::Variable input : c.varyings) {
    const ir::VariableData& data = c.module.variables[input];
    const bool per_instance = c.bulk.percent(odds::vertices::per_instance);
    add_vertex_data(
        test, launch,
        {fmt::format("attribute{}{}", data.slot / 4, suffix), data.slot / 4,
         data.type.is_float() ? Texels::floats : Texels::unsigned_ints, count_along(per_instance), per_instance},
        [&](unsigned, unsigned) { return some_attribute(c, data.type.scalar()); });
  }
  add_color_attachments(test, launch, test.programs[0].module, suffix);
}

}  // namespace lockstep::gen
