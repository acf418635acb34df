#include "oracle/formats/inputs/maker.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/graphics.h"
#include "interpreter/graphics/image.h"
#include "oracle/formats/inputs/numbers.h"
#include "oracle/formats/parts.h"
#include "oracle/test/full_screen.h"
#include "oracle/test/write_spirv.h"

namespace lockstep::inputs {
namespace {

constexpr uint32_t least_elements = 64, elements_per_invocation = 4, usual_array_bytes = 1 << 14;
constexpr uint32_t bytes_after_trim = 64, max_pointees = 16;
constexpr uint32_t least_side = 8, least_layers = 3;

class Maker {
 public:
  Maker(Subject& subject, const Plan& plan)
      : subject_(subject),
        plan_(plan),
        variant_(subject.variant_for(plan)),
        module_(variant_.program.module),
        types_(module_.types),
        test_{.path = subject.bare().path, .programs = {variant_.program}, .settings = subject.bare().settings} {
    if (subject.is_compute()) launch_.groups = plan.groups;
    if (plan.has_robust_images) test_.settings.compile.robustness.enable("robustImageAccess");
    const double groups = 1.0 * launch_.groups[0] * launch_.groups[1] * launch_.groups[2];
    invocations_ = static_cast<uint32_t>(std::min<double>(groups * module_.invocations(), max_array_bytes));
  }

  Test make() && {
    // Where variables are views of one binding, the floats go in last: any bits are an integer.
    for (const bool floats : {false, true}) {
      fills_floats_ = floats;
      for (const ir::VariableData& variable : module_.variables.items()) bind(variable);
    }
    for (const ir::Resource& resource : module_.resources) {
      fills_floats_ = false;
      fill(buffer_at(resource, ""), types_.array(ir::u32, 0));
    }
    override_words();
    uint32_t program = 0;
    if (module_.stage == ir::ShaderStage::vertex) {
      program = add_point_draw();
    } else if (module_.stage == ir::ShaderStage::fragment) {
      add_full_screen_draw(test_, launch_, module_,
                           {.width = plan_.groups[0], .height = plan_.groups[1], .value = [&](ir::Type scalar) {
                              return attribute(scalar.is_float());
                            }});
    }
    if (test_.programs.size() > 1) test_.programs.back().is_scaffold = true;
    test_.commands.emplace_back(Dispatch{program, std::move(launch_)});
    return std::move(test_);
  }

 private:
  void bind(const ir::VariableData& variable) {
    if (!formats::is_buffer(variable) && variable.space != ir::Space::opaque) return;
    for (uint32_t i = 0; i < std::max(variable.descriptors, 1U); ++i) {
      ir::Resource resource = variable.resource;
      resource.element += i;
      if (formats::is_buffer(variable)) {
        fill(buffer_at(resource, variable.name), variable.type);
      } else if (!launch_.find(resource)) {
        make_image(resource, variable);
      }
    }
  }

  void override_words() {
    const auto fits = [&](Place place, size_t size) {
      return place.buffer < test_.buffers.size() && place.offset + size <= test_.buffers[place.buffer].bytes.size();
    };
    for (const auto& [place, number] : plan_.words) {
      if (fits(place, number.type.component_bytes()))
        write_bytes(&test_.buffers[place.buffer].bytes[place.offset], number.type.component_bytes(), number.bits);
    }
    for (const Place place : plan_.addresses) {
      if (fits(place, 8)) point_at_new_buffer(place, ir::f32);
    }
    for (const GivenNumber& given : subject_.given()) {
      const Binding* binding = launch_.find(given.resource);
      if (binding && fits({binding->buffer, given.offset}, given.size))
        write_bytes(&test_.buffers[binding->buffer].bytes[given.offset], given.size, given.bits);
    }
  }

  uint32_t attribute(bool is_float) {
    const uint32_t index = attributes_++;
    const ir::Type type = is_float ? ir::f32 : ir::u32;
    return static_cast<uint32_t>(element(plan_.at(vertex_attributes).filling, type, index, index / 4 % 4, 0));
  }

  // Returns the fragment shader.
  uint32_t add_point_draw() {
    const uint32_t count = plan_.groups[0];
    launch_.draw = {
        {.width = point_columns, .height = point_rows, .topology = graphics::Topology::point_list, .count = count}, 0};
    add_vertex_data(
        test_, launch_, {"points", variant_.capture.position_attribute, {}, count}, [](unsigned vertex, unsigned c) {
          return std::bit_cast<uint32_t>(c < 2 ? point_coordinate(c, c == 0 ? vertex : 0) : c == 2 ? 0.5F : 1.0F);
        });
    for (const auto& [location, numbers] : variant_.capture.attributes) {
      add_vertex_data(
          test_, launch_, {fmt::format("attribute{}", location), location, numbers, count},
          [&, is_float = numbers == ir::ImageType::Texels::floats](unsigned, unsigned) { return attribute(is_float); });
    }
    // Nothing is drawn to it, but AmberScript has no draw without one.
    const graphics::View color{.usage = graphics::Usage::color,
                               .format = wide_format({}),
                               .dimensions = 2,
                               .size = {point_columns, point_rows, 1}};
    add_image(test_, launch_, "framebuffer", {.resource = ir::color_attachment(0), .view = color});

    Buffer& outputs = test_.buffers[buffer_at(variant_.results, "outputs")];
    const ir::Module& storing = variant_.storing.module;
    if (const ir::VariableData* block = formats::variable_at(storing, variant_.results))
      grow(outputs.bytes, size_t{count} * storing.types.stride(storing.types.element(block->type, 0)));
    outputs.format = formats::format_of(ir::f32);
    DeviceNeeds{{"fragmentStoresAndAtomics"}}.add_to(test_);
    test_.programs.push_back(variant_.storing);
    return 1;
  }

  uint32_t buffer_at(ir::Resource resource, const std::string& name) {
    if (const Binding* binding = launch_.find(resource)) return binding->buffer;
    const uint32_t buffer =
        formats::add_buffer(test_, {!name.empty()                    ? name
                                    : resource == ir::push_constants ? "push"
                                                                     : fmt::format("binding{}", resource.binding)});
    launch_.bindings.push_back({resource, buffer});
    return buffer;
  }

  // Each invocation has a texel, as far as that is affordable.
  void size_image(graphics::View& view, ir::ImageType image, const Storage& storage) const {
    const auto wanted = [&](size_t axis, uint32_t least) {
      const uint64_t span = subject_.is_compute() ? uint64_t{module_.workgroup_size[axis]} * launch_.groups[axis] : 0;
      return std::max({least, storage.texels[axis], static_cast<uint32_t>(std::min<uint64_t>(span, 512))});
    };
    view.dimensions = image.dimensions;
    for (size_t axis = 0; axis < image.dimensions; ++axis)
      view.size[axis] = wanted(axis, std::max(least_side, 1U << (storage.levels - 1)));
    view.levels = storage.levels;
    view.is_cube = image.is_cube;
    if (image.is_cube) view.size[0] = view.size[1] = std::max(view.size[0], view.size[1]);
    if (image.is_layered) view.layers = wanted(image.dimensions, least_layers);
    if (view.usage == graphics::Usage::input_attachment) view.size = {plan_.groups[0], plan_.groups[1], 1};
  }

  void make_image(ir::Resource resource, const ir::VariableData& variable) {
    const uint32_t buffer = buffer_at(resource, variable.name);
    Storage storage = plan_.at(buffer);
    Binding& binding = launch_.bindings.back();
    graphics::View& view = binding.view;
    view.usage = usage_of(variable.image);
    if (storage.compares && view.usage != graphics::Usage::sampled_image)
      binding.sampler = {.compares = true, .compare = graphics::Compare::less};
    if (view.usage == graphics::Usage::sampler) return;
    view.format = graphics::format_in_spirv(variable.image.format).value_or(wide_format(variable.image.texels));
    if (storage.compares) view.format = graphics::format_named("D32_SFLOAT").value_or(0);
    const graphics::Format& format = graphics::format_of(view.format);
    if ((storage.compares || format.is_normalized()) && storage.filling.floats < Floats::flat)
      storage.filling.floats = Floats::uneven;
    size_image(view, variable.image, storage);
    Bytes& bytes = test_.buffers[buffer].bytes;
    grow(bytes, view.dimensions != 0
                    ? graphics::image_bytes(view)
                    : size_t{std::max({least_elements, invocations_, storage.texels[0]})} * format.bytes);
    const ir::Type type = format.is_integer() ? ir::u32 : ir::f32;
    for (uint32_t at = 0, index = 0; at < bytes.size(); at += format.bytes, ++index) {
      graphics::Texel texel;
      for (uint32_t c = 0; c < texel.size(); ++c)
        texel[c].bits = static_cast<uint32_t>(number(storage.filling, type, {4 * buffer + c, at}, index));
      graphics::write_texel(format, {&bytes[at]}, texel);
    }
  }

  void point_at_new_buffer(Place place, ir::Type pointee) {
    if (pointees_ < max_pointees) {
      ++pointees_;
      const uint32_t target = formats::add_buffer(test_, {"pointee"});
      last_pointee_ = target;
      const ir::Type type = pointee.is_aggregate() ? pointee : types_.array(pointee.is_none() ? ir::u32 : pointee, 0);
      const bool outer = fills_floats_;
      for (const bool floats : {false, true}) {
        fills_floats_ = floats;
        fill(target, type);
      }
      fills_floats_ = outer;
      last_pointee_ = target;
    }
    test_.buffers[place.buffer].addresses.push_back({place.offset, last_pointee_});
  }

  void grow(Bytes& bytes, size_t size) const {
    if (size <= bytes.size()) return;
    if (formats::total_buffer_bytes(test_) - bytes.size() + size > formats::max_buffer_bytes)
      unsupported(fmt::format("{}: not supported: {}", test_.path, formats::too_many_buffer_bytes));
    bytes.resize(size);
  }

  uint64_t number(const Filling& filling, ir::Type scalar, Place place, uint32_t index) const {
    return element(filling, scalar, uint64_t{place.buffer} << 32 | place.offset, index, invocations_);
  }

  uint32_t length_of_array(const Storage& storage, uint32_t offset, uint32_t stride) const {
    const auto to_fill = [&](uint32_t bytes) { return bytes > offset ? (bytes - offset + stride - 1) / stride : 1; };
    const uint32_t usual =
        std::min(std::max(least_elements, invocations_ * elements_per_invocation), to_fill(offset + usual_array_bytes));
    const uint32_t asked = storage.length != 0 ? storage.length : std::max(usual, to_fill(plan_.least_bytes));
    const uint32_t length = std::max(asked, to_fill(storage.bytes));
    return storage.needed == ~0U ? length : std::min(length, to_fill(storage.needed + bytes_after_trim));
  }

  void fill(uint32_t buffer, ir::Type type) { fill(plan_.at(buffer), type, {buffer, 0}, std::nullopt); }

  // `index` is the position in the outermost array, if there is one.
  void fill(const Storage& storage, ir::Type type, Place place, std::optional<uint32_t> index) {
    Bytes& bytes = test_.buffers[place.buffer].bytes;
    grow(bytes, size_t{place.offset} + types_.size(type));
    if (type.is_numeric() || type.is_pointer()) {
      if (type.is_float() != fills_floats_) return;
      if (type.is_pointer()) return point_at_new_buffer(place, types_.pointee(type));
      if (place.offset == 0) test_.buffers[place.buffer].format = formats::format_of(type);
      for (unsigned c = 0; c < type.components; ++c, place.offset += type.component_bytes()) {
        const uint64_t value = index || !type.is_int()
                                   ? number(storage.filling, type.scalar(), place, index.value_or(0))
                                   : parameter(plan_.parameters, plan_.filling.seed, parameters_++, invocations_);
        write_bytes(&bytes[place.offset], type.component_bytes(), value);
      }
      return;
    }
    const bool is_array = types_.has_shape(type, ir::Shape::array);
    uint32_t length = types_.length(type);
    if (is_array && length == 0) {
      length = length_of_array(storage, place.offset, std::max(types_.stride(type), 1U));
      grow(bytes, size_t{place.offset} + size_t{length} * types_.stride(type));
    }
    for (uint32_t i = 0; i < length; ++i) {
      fill(storage, types_.element(type, i), {place.buffer, place.offset + types_.offset(type, i)},
           is_array && !index ? i : index);
    }
  }

  const Subject& subject_;
  const Plan& plan_;
  const Variant& variant_;
  const ir::Module& module_;
  ir::TypeTable types_;
  Test test_;
  Launch launch_;
  bool fills_floats_ = false;  // Or else all other scalars.
  uint32_t invocations_ = 0, parameters_ = 0, attributes_ = 0, pointees_ = 0, last_pointee_ = 0;
};

}  // namespace

Test make_test(Subject& subject, const Plan& plan) { return Maker(subject, plan).make(); }

void append_set(Test& to, Test set, const std::string& prefix) {
  const auto first = static_cast<uint32_t>(to.buffers.size());
  for (Buffer& buffer : set.buffers) {
    const std::string name = buffer.name = prefix + buffer.name;
    for (uint32_t n = 2; formats::index_named(to.buffers, buffer.name); ++n)
      buffer.name = fmt::format("{}_{}", name, n);
    for (AddressOf& address : buffer.addresses) address.buffer += first;
    to.buffers.push_back(std::move(buffer));
  }
  std::vector<uint32_t> programs;
  for (Program& program : set.programs) {
    const auto same = std::ranges::find_if(to.programs, [&](const Program& other) {
      return other.name == program.name && other.entry == program.entry && other.spirv.words == program.spirv.words;
    });
    programs.push_back(static_cast<uint32_t>(same - to.programs.begin()));
    if (same == to.programs.end()) to.programs.push_back(std::move(program));
  }
  auto& dispatch = std::get<Dispatch>(set.commands.at(0));
  dispatch.program = programs[dispatch.program];
  if (auto& draw = dispatch.launch.draw) draw->vertex_program = programs[draw->vertex_program];
  for (Binding& binding : dispatch.launch.bindings) binding.buffer += first;
  to.commands.emplace_back(std::move(dispatch));
  DeviceNeeds{set.features, set.extensions}.add_to(to);
  to.settings.subgroup_size = set.settings.subgroup_size;
  for (const std::string_view feature : set.settings.compile.robustness.features())
    to.settings.compile.robustness.enable(feature);
}

}  // namespace lockstep::inputs
