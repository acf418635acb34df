#include "compiler/glsl/variables.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"
#include "support/characters.h"
#include "support/result.h"

namespace lockstep::glsl {
namespace {

using ir::Space;

// By SPIR-V's numbers.
constexpr std::string_view image_formats[] = {"",          "rgba32f",      "rgba16f",
                                              "r32f",      "rgba8",        "rgba8_snorm",
                                              "rg32f",     "rg16f",        "r11f_g11f_b10f",
                                              "r16f",      "rgba16",       "rgb10_a2",
                                              "rg16",      "rg8",          "r16",
                                              "r8",        "rgba16_snorm", "rg16_snorm",
                                              "rg8_snorm", "r16_snorm",    "r8_snorm",
                                              "rgba32i",   "rgba16i",      "rgba8i",
                                              "r32i",      "rg32i",        "rg16i",
                                              "rg8i",      "r16i",         "r8i",
                                              "rgba32ui",  "rgba16ui",     "rgba8ui",
                                              "r32ui",     "rgb10_a2ui",   "rg32ui",
                                              "rg16ui",    "rg8ui",        "r16ui",
                                              "r8ui"};

constexpr std::string_view names_by_space[] = {"",       "local",   "global", "shared", "buffer", "uniform",
                                               "pushed", "address", "in",     "out",    "image"};

constexpr std::string_view interpolations[] = {
    "", "centroid ", "sample ", "noperspective ", "noperspective centroid ", "noperspective sample ", "flat "};

std::string binding_of(const ir::VariableData& data) {
  if (data.space == Space::push) return "push_constant";
  const std::string set = data.resource.set == 0 ? "" : fmt::format("set = {}, ", data.resource.set);
  return fmt::format("{}binding = {}", set, data.resource.binding);
}

}  // namespace

std::string image_type_name(ir::ImageType image, std::string_view noun, bool compares) {
  constexpr std::array signs{"", "i", "u"};
  constexpr std::array shapes{"Buffer", "1D", "2D", "3D"};
  const bool has_shape = image.kind != ir::ImageType::Kind::attachment;
  return fmt::format("{}{}{}{}{}", signs[static_cast<size_t>(image.texels)], noun,
                     image.is_cube ? "Cube"
                     : has_shape   ? shapes[image.dimensions]
                                   : "",
                     image.is_layered ? "Array" : "", compares ? "Shadow" : "");
}

Variables::Variables(Declarations& declarations)
    : declarations_(declarations), module_(declarations.module), is_written_(module_.variables.size()) {
  for (const ir::Function& fn : module_.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) {
      const bool writes = ir::has_effect(fn.op(id)) || fn[id].has(ir::Flag::atomic);
      if (writes && fn[id].num_srcs != 0) is_written_[ir::root_variable(fn, fn.operand(id, 0))] = 1;
    }
  }
}

// No word of GLSL ends in an underscore and a number.
std::string Variables::name_of(ir::Variable variable) const {
  constexpr size_t longest = 40;
  const ir::VariableData& data = module_.variables[variable];
  const std::string& own = data.name;
  const bool is_usable = !own.empty() && own.size() <= longest && std::ranges::all_of(own, is_word_character) &&
                         std::islower(static_cast<unsigned char>(own[0])) != 0 && !own.starts_with("gl_") &&
                         !own.ends_with('_') && own.find("__") == std::string::npos;
  return fmt::format("{}_{}", is_usable ? own : names_by_space[static_cast<size_t>(data.space)], index_of(variable));
}

std::string Variables::array_of_descriptors(const ir::VariableData& data) {
  if (data.descriptors == 0) return "";
  if (!data.is_unsized) return fmt::format("[{}]", data.descriptors);
  declarations_.require("GL_EXT_nonuniform_qualifier");
  return "[]";
}

Declared Variables::declare_block(ir::Variable variable) {
  const ir::VariableData& data = module_.variables[variable];
  const std::string name = name_of(variable);
  std::vector<std::string> members = member_names(module_.types.length(data.type));
  const bool is_bare =
      data.descriptors == 0 && (members.size() == 1) != declarations_.style.uses(Spelling::instance_names);
  for (std::string& member : members) {
    if (is_bare) member = members.size() == 1 ? name : fmt::format("{}_{}", member, index_of(variable));
  }
  BlockText text = declarations_.block(data.type, data.space, std::move(members));

  std::string storage = "uniform";
  if (data.space == Space::storage) {
    storage = declarations_.has_coherent_buffers() ? "coherent buffer" : "buffer";
    if (declarations_.style.uses(Spelling::memory_qualifiers) && !data.aliased)
      storage.insert(0, is_written_[variable] != 0 ? "restrict " : "readonly ");
  }
  declarations_.add_variable(fmt::format("layout({}, {}) {} Block{} {}{};", binding_of(data), text.qualifiers, storage,
                                         index_of(variable), text.members,
                                         is_bare ? "" : ' ' + name + array_of_descriptors(data)));
  return {is_bare ? "" : name, std::move(text.layout)};
}

Declared Variables::declare_built_in_output(const ir::VariableData& data) {
  using ir::Slots;
  if (data.slot == Slots::position) return {"gl_Position"};
  if (data.slot == Slots::point_size) return {"gl_PointSize"};
  if (data.slot == Slots::depth) return {"gl_FragDepth"};
  if (data.slot == Slots::sample_mask)
    return {"gl_SampleMask", Layout{.type = data.type, .is_plain = false, .parts = {Layout{ir::u32}}}, true};
  const std::string name = data.slot == Slots::clip_distance ? "gl_ClipDistance" : "gl_CullDistance";
  declarations_.add_variable(fmt::format("out float {}[{}];", name, module_.types.length(data.type)));
  return {name};
}

Declared Variables::declare_varying(ir::Variable variable) {
  const ir::VariableData& data = module_.variables[variable];
  if (data.slot >= ir::Slots::user) return declare_built_in_output(data);
  const bool is_input = data.space == Space::input;
  const bool interpolates = is_input && module_.stage == ir::ShaderStage::fragment;
  const std::string name = name_of(variable);
  declarations_.add_variable(fmt::format("layout(location = {}{}) {}{} {};", data.slot / 4,
                                         data.slot % 4 == 0 ? "" : fmt::format(", component = {}", data.slot % 4),
                                         interpolations[interpolates ? static_cast<size_t>(data.interpolation) : 0],
                                         is_input ? "in" : "out",
                                         declarations_.declarator(declarations_.name(data.type), name)));
  return {name};
}

Declared Variables::declare_image(ir::Variable variable, bool compares) {
  using Kind = ir::ImageType::Kind;
  const ir::VariableData& data = module_.variables[variable];
  const ir::ImageType image = data.image;
  std::string layout = binding_of(data), type = "sampler";
  if (image.kind == Kind::storage) {
    if (image.format == 0 || image.format >= std::size(image_formats))
      unsupported("a storage image without a format, in GLSL");
    layout += fmt::format(", {}", image_formats[image.format]);
    type = (declarations_.has_coherent_buffers() ? "coherent " : "") + image_type_name(image, "image", false);
  } else if (image.kind == Kind::attachment) {
    layout += fmt::format(", input_attachment_index = {}", image.attachment);
    type = image_type_name(image, "subpassInput", false);
  } else if (image.kind != Kind::sampler) {
    type = image_type_name(image, image.kind == Kind::combined ? "sampler" : "texture", compares);
  }
  const std::string name = (compares ? "shadow_" : "") + name_of(variable);
  declarations_.add_variable(
      fmt::format("layout({}) uniform {} {}{};", layout, type, name, array_of_descriptors(data)));
  return {name};
}

const Declared& Variables::declared(ir::Variable variable, bool compares) {
  if (const auto known = declared_.find({variable, compares}); known != declared_.end()) return known->second;
  const ir::VariableData& data = module_.variables[variable];
  Declared made{name_of(variable)};
  switch (data.space) {
    case Space::storage:
    case Space::uniform:
    case Space::push: made = declare_block(variable); break;
    case Space::input:
    case Space::output: made = declare_varying(variable); break;
    case Space::opaque: made = declare_image(variable, compares); break;
    case Space::global: unsupported("a constant table in GLSL");
    default:
      declarations_.add_variable((data.space == Space::shared ? "shared " : "") +
                                 declarations_.declarator(declarations_.name(data.type), made.name) + ';');
  }
  return declared_.emplace(std::pair(variable, compares), std::move(made)).first->second;
}

void Variables::declare_outputs() {
  for (const ir::Variable variable : module_.variables.ids()) {
    const ir::VariableData& data = module_.variables[variable];
    if (data.space == Space::output && !data.type.is_none() && data.slot < ir::Slots::user) declared(variable);
  }
}

}  // namespace lockstep::glsl
