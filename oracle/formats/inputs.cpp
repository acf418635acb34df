// Makes up buffers and a dispatch for a shader that comes without them. Declarations tell the types but not what the
// numbers mean, so several strategies guess at that, from the most searching to the safest.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/floats.h"
#include "compiler/ir/graphics.h"
#include "compiler/spirv/tools.h"
#include "compiler/spirv/vertex_capture.h"
#include "interpreter/graphics/image.h"
#include "oracle/formats/formats.h"
#include "oracle/formats/parts.h"
#include "oracle/reference/reference.h"
#include "oracle/test/full_screen.h"
#include "oracle/test/write_spirv.h"
#include "support/random.h"

namespace lockstep {
namespace formats {
namespace {

enum class Integers : uint8_t { count, below_count, own_index, small, tiny, one, zero };  // The count of invocations.
enum class Floats : uint8_t { quarters, positive, fractions, whole, powers_of_two, one, zero };

struct Strategy {
  uint32_t groups;
  Integers parameters;  // Outside run-time arrays, where sizes and counts usually are.
  Integers elements;
  Floats floats;
  uint32_t elements_per_invocation;
  uint32_t vertices;  // A shader may index a table of three or four by their numbers.
  uint32_t descriptors = spirv::DescriptorCount::usual;  // In an array without a length.
  bool degenerate = false;                               // So little happens that a real race may not show.
};

constexpr std::array<Strategy, input_attempts> strategies{{
    {2, Integers::count, Integers::below_count, Floats::quarters, 4, 16},
    {2, Integers::count, Integers::own_index, Floats::positive, 16, 16},
    {1, Integers::count, Integers::own_index, Floats::fractions, 128, 6},
    {1, Integers::small, Integers::small, Floats::whole, 64, 4},
    {1, Integers::tiny, Integers::own_index, Floats::powers_of_two, 64, 3, 64},
    {1, Integers::one, Integers::one, Floats::one, 64, 3, 8, true},
    {1, Integers::count, Integers::zero, Floats::one, 128, 3, 8, true},
    {1, Integers::zero, Integers::zero, Floats::zero, 64, 1, 8, true},
}};

constexpr uint32_t min_elements = 64, max_array_bytes = 1 << 20, max_pointees = 16;
constexpr uint32_t side = 8;  // Of a framebuffer.
constexpr uint32_t made_up_layers = 3;
constexpr uint64_t attempt_steps = 2'000'000;

class InputMaker {
 public:
  InputMaker(Test& test, uint32_t program, uint64_t seed, uint32_t attempt)
      : test_(test),
        program_(test.programs[program]),
        types_(program_.module.types),
        strategy_(strategies[attempt % input_attempts]),
        random_(mix(seed, attempt)),
        dispatch_{program} {
    // A kernel in a group of one is a task that is meant to run once.
    const bool is_task = program_.module.language == ir::Language::opencl && program_.module.invocations() == 1;
    dispatch_.launch.groups[0] = is_task ? 1 : strategy_.groups;
    invocations_ = dispatch_.launch.groups[0] * program_.module.invocations();
  }

  void run() {
    size_descriptor_arrays();
    for (const ir::VariableData& variable : program_.module.variables.items()) {
      if (!is_buffer(variable) && variable.space != ir::Space::opaque) continue;
      for (uint32_t i = 0; i < std::max(variable.descriptors, 1U); ++i) {
        ir::Resource resource = variable.resource;
        resource.element += i;
        if (is_buffer(variable)) {
          fill(buffer_at(resource, variable.name), variable.type, 0, {});
        } else if (!dispatch_.launch.find(resource)) {
          make_image(resource, variable);
        }
      }
    }
    for (const ir::Resource& resource : program_.module.resources) {
      fill(buffer_at(resource, ""), types_.array(ir::u32, 0), 0, {});
    }
    const std::string suffix = test_.programs.size() > 1 ? '_' + program_.name : "";
    if (program_.is_vertex_shader()) {
      add_point_draw(suffix);
    } else if (program_.module.stage == ir::ShaderStage::fragment) {
      add_full_screen_draw(test_, dispatch_.launch, program_.module,
                           {.width = side,
                            .height = side,
                            .value = [&](ir::Type scalar) { return word(scalar.is_float()); },
                            .suffix = suffix});
    }
    test_.commands.emplace_back(std::move(dispatch_));
  }

 private:
  void size_descriptor_arrays() {
    if (strategy_.descriptors == spirv::DescriptorCount::usual || program_.spirv.words.empty()) return;
    for (ir::Variable id : program_.module.variables.ids()) {
      ir::VariableData& variable = program_.module.variables[id];
      if (!variable.is_unsized) continue;
      variable.descriptors = strategy_.descriptors;
      program_.entry.descriptor_counts.insert(program_.entry.descriptor_counts.begin(),
                                              {variable.resource.set, variable.resource.binding, variable.descriptors});
    }
  }

  // Each vertex becomes a point on a pixel of its own, whose fragment shader stores all that the vertex put out. That
  // shader joins the test's programs, so `program_` does not last.
  void add_point_draw(const std::string& suffix) {
    if (program_.spirv.words.empty())
      unsupported(test_.path + ": not supported: a vertex shader that SPIR-V cannot express, outside a draw");
    Launch& launch = dispatch_.launch;
    ir::Resource results;
    while (launch.find(results)) ++results.binding;
    Result<spirv::VertexCapture> capture =
        guarded([&] { return spirv::capture_outputs(program_.spirv, program_.entry, program_.module, results); });
    if (!capture) unsupported(fmt::format("{}: not supported: {}", test_.path, capture.error().message));
    program_.spirv = std::move(capture->vertex_shader);
    program_.module = spirv::read(program_.spirv, program_.entry).or_throw();

    const uint32_t count = strategy_.vertices;
    launch.groups = {1, 1, 1};
    launch.draw = {
        {.width = point_columns, .height = point_rows, .topology = graphics::Topology::point_list, .count = count},
        dispatch_.program};
    add_vertex_data(
        test_, launch, {"points" + suffix, capture->position_attribute, {}, count}, [](unsigned vertex, unsigned c) {
          return std::bit_cast<uint32_t>(c < 2 ? point_coordinate(c, c == 0 ? vertex : 0) : c == 2 ? 0.5F : 1.0F);
        });
    for (const auto& [location, numbers] : capture->attributes) {
      add_vertex_data(
          test_, launch, {fmt::format("attribute{}{}", location, suffix), location, numbers, count},
          [&, is_float = numbers == ir::ImageType::Texels::floats](unsigned, unsigned) { return word(is_float); });
    }
    // Nothing is drawn to it, but AmberScript has no draw without one.
    const graphics::View color{.usage = graphics::Usage::color,
                               .format = wide_format({}),
                               .dimensions = 2,
                               .size = {point_columns, point_rows, 1}};
    add_image(test_, launch, "framebuffer" + suffix, {.resource = ir::color_attachment(0), .view = color});

    const uint32_t buffer = buffer_at(results, "outputs");
    const spirv::Binary binary = spirv::compile_glsl({capture->fragment_shader, "the shader that stores the outputs"},
                                                     {}, ir::ShaderStage::fragment)
                                     .or_throw();
    dispatch_.program =
        add_program(test_, "store_outputs", {binary.words, binary.path}, {.stage = ir::ShaderStage::fragment})
            .or_throw();
    const ir::Module& storing = test_.programs[dispatch_.program].module;
    if (const ir::VariableData* block = variable_at(storing, results))
      grow(test_.buffers[buffer].bytes, size_t{count} * storing.types.stride(storing.types.element(block->type, 0)));
    test_.buffers[buffer].format = format_of(ir::f32);
    DeviceNeeds{{"fragmentStoresAndAtomics"}}.add_to(test_);
  }

  uint32_t new_buffer(const std::string& name) {
    const std::string base = test_.programs.size() > 1 ? program_.name + '_' + name : name;
    return add_buffer(test_,
                      {index_named(test_.buffers, base) ? fmt::format("{}_{}", base, test_.buffers.size()) : base});
  }

  // Several variables may be views of one binding.
  uint32_t buffer_at(ir::Resource resource, const std::string& name) {
    for (const Binding& binding : dispatch_.launch.bindings) {
      if (binding.resource == resource) return binding.buffer;
    }
    const uint32_t buffer = new_buffer(!name.empty()                    ? name
                                       : resource == ir::push_constants ? "push"
                                                                        : fmt::format("binding{}", resource.binding));
    dispatch_.launch.bindings.push_back({resource, buffer});
    return buffer;
  }

  uint64_t integer(Integers kind, uint32_t index) {
    switch (kind) {
      case Integers::count: return invocations_;
      case Integers::below_count: return random_.below(std::max(invocations_, 8U));
      case Integers::own_index: return index;
      case Integers::small: return random_.between(1, 7);
      case Integers::tiny: return random_.between(2, 3);
      default: return kind == Integers::one ? 1 : 0;
    }
  }

  // Few significant bits, so that sums and products are exact in any order.
  double real() {
    switch (strategy_.floats) {
      case Floats::quarters: {
        const double sign = random_.percent(50) ? -1 : 1;
        return sign * random_.between(1, 32) / 4;
      }
      case Floats::positive: return random_.between(1, 32) / 4.0;
      case Floats::fractions: return random_.between(1, 15) / 16.0;
      case Floats::whole: return random_.between(1, 8);
      case Floats::powers_of_two: return (1U << random_.below(4)) / 2.0;
      default: return strategy_.floats == Floats::one ? 1 : 0;
    }
  }

  uint32_t word(bool is_float) {
    return static_cast<uint32_t>(is_float ? ir::from_double(real(), 32) : integer(strategy_.elements, 0));
  }

  // Wide enough for each invocation of a row to have a texel.
  void make_image(ir::Resource resource, const ir::VariableData& variable) {
    const ir::ImageType image = variable.image;
    const uint32_t buffer = buffer_at(resource, variable.name);
    graphics::View& view = dispatch_.launch.bindings.back().view;
    view.usage = usage_of(image);
    if (view.usage == graphics::Usage::sampler) return;
    view.format = graphics::format_in_spirv(image.format).value_or(wide_format(image.texels));
    view.dimensions = image.dimensions;
    const bool is_compute = program_.module.stage == ir::ShaderStage::compute;
    for (size_t axis = 0; axis < image.dimensions; ++axis) {
      view.size[axis] =
          std::max(side, is_compute ? program_.module.workgroup_size[axis] * dispatch_.launch.groups[axis] : 0);
    }
    view.is_cube = image.is_cube;
    if (image.is_cube) view.size[0] = view.size[1] = std::max(view.size[0], view.size[1]);
    if (image.is_layered)
      view.layers = std::max(made_up_layers, is_compute ? program_.module.workgroup_size[image.dimensions] : 0);
    const graphics::Format& format = graphics::format_of(view.format);
    Bytes& bytes = test_.buffers[buffer].bytes;
    grow(bytes, image.dimensions == 0 ? size_t{std::max(min_elements, invocations_)} * format.bytes
                                      : graphics::image_bytes(view));
    for (size_t at = 0; at < bytes.size(); at += format.bytes) {
      graphics::Texel texel;
      for (graphics::Known& channel : texel) channel.bits = word(!format.is_integer());
      graphics::write_texel(format, {&bytes[at]}, texel);
    }
  }

  void point_at_new_buffer(uint32_t buffer, uint32_t offset, ir::Type pointer) {
    if (pointees_ < max_pointees) {
      ++pointees_;
      const uint32_t target = new_buffer("pointee");
      const ir::Type pointee = types_.pointee(pointer);
      fill(target, pointee.is_aggregate() ? pointee : types_.array(pointee.is_none() ? ir::u32 : pointee, 0), 0, {});
      last_pointee_ = target;
    }
    test_.buffers[buffer].addresses.push_back({offset, last_pointee_.value_or(buffer)});
  }

  void grow(Bytes& bytes, size_t size) const {
    if (size <= bytes.size()) return;
    if (total_buffer_bytes(test_) - bytes.size() + size > max_buffer_bytes) {
      unsupported(fmt::format("{}: not supported: {}", test_.path, too_many_buffer_bytes));
    }
    bytes.resize(size);
  }

  // `index` is the position in the outermost array, if there is one.
  void fill(uint32_t buffer, ir::Type type, uint32_t offset, std::optional<uint32_t> index) {
    Bytes& bytes = test_.buffers[buffer].bytes;
    grow(bytes, size_t{offset} + types_.size(type));
    if (type.is_pointer()) return point_at_new_buffer(buffer, offset, type);
    if (type.components == 1) {
      const uint64_t value = type.is_float() ? ir::from_double(real(), type.bits)
                             : type.is_bool()
                                 ? random_.below(2)
                                 : integer(index ? strategy_.elements : strategy_.parameters, index.value_or(0));
      if (offset == 0) test_.buffers[buffer].format = format_of(type);
      return write_bytes(&bytes[offset], type.component_bytes(), value);
    }
    const bool is_array = types_.has_shape(type, ir::Shape::array);
    uint32_t length = types_.length(type);
    if (is_array && length == 0) {
      length = std::max(min_elements, invocations_ * strategy_.elements_per_invocation);
      length = std::clamp(max_array_bytes / std::max(types_.stride(type), 1U), 1U, length);
      grow(bytes, size_t{offset} + size_t{length} * types_.stride(type));
    }
    for (uint32_t i = 0; i < length; ++i) {
      fill(buffer, types_.element(type, i), offset + types_.offset(type, i), is_array && !index ? i : index);
    }
  }

  Test& test_;
  Program& program_;
  ir::TypeTable types_;
  const Strategy& strategy_;
  Random random_;
  Dispatch dispatch_;
  uint32_t invocations_ = 0, pointees_ = 0;
  std::optional<uint32_t> last_pointee_;
};

// From worst to best. A race outranks a run with a warning: equal inputs turn a real race into one of equal values.
enum class Worth : uint8_t { endless, undecided, no_result, undefined, warned, race, conclusive };

Worth worth_of(const Reference& reference) {
  switch (reference.outcome.status) {
    case Status::ok:
      if (reference.checked_words == 0) return Worth::no_result;
      return reference.warnings.empty() ? Worth::conclusive : Worth::warned;
    case Status::undefined:
      return reference.outcome.message.find("race on byte") != std::string::npos ? Worth::race : Worth::undefined;
    case Status::undecided: return Worth::undecided;
    case Status::unsupported: return Worth::conclusive;
    default: return Worth::endless;
  }
}

// A vertex shader has few results, so of its conclusive attempts the one that leaves the least unchecked counts.
uint32_t best_attempt(const Test& bare, uint32_t program, uint64_t seed) {
  uint32_t best = 0;
  Worth best_worth = Worth::endless;
  double best_share = 0;
  const bool tries_all = bare.programs[program].is_vertex_shader();
  for (uint32_t attempt = 0; attempt < input_attempts && (tries_all || best_worth != Worth::conclusive); ++attempt) {
    if (strategies[attempt].degenerate && best_worth >= Worth::warned) break;
    Test test{.path = bare.path, .programs = {bare.programs[program]}, .settings = bare.settings};
    InputMaker(test, 0, seed, attempt).run();
    const Rules rules = bare.settings.rules.value_or(Rules::ieee);
    const Reference reference =
        run_reference(test, {.rules = tries_all ? Rules::vulkan : rules, .step_limit = attempt_steps});
    const Worth worth = worth_of(reference);
    const double share = tries_all ? 1.0 * reference.checked_words / strategies[attempt].vertices : 0;
    if (std::pair(worth, share) <= std::pair(best_worth, best_share)) continue;
    best_share = share;
    best = attempt;
    best_worth = worth;
  }
  return best;
}

}  // namespace
}  // namespace formats

Test make_up_inputs(Test bare, uint64_t seed, uint32_t attempt) {
  const size_t count = bare.programs.size();
  for (uint32_t i = 0; i < count; ++i) formats::InputMaker(bare, i, seed, attempt).run();
  return bare;
}

Test find_inputs(const Test& bare, const KnownInputs& known) {
  const uint64_t seed = known.seed;
  Test test = bare;
  for (uint32_t i = 0; i < bare.programs.size(); ++i) {
    formats::InputMaker(test, i, seed, formats::best_attempt(bare, i, seed)).run();
  }
  return test;
}

}  // namespace lockstep
