// Reads DCL and IMM.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "compiler/ir/graphics.h"
#include "compiler/tgsi/opcodes.h"
#include "compiler/tgsi/registers.h"

namespace lockstep::tgsi {

using namespace ir;

namespace {

Resource resource_in(const Interface::Bindings& bindings, uint32_t set, uint32_t index) {
  const auto found = bindings.find(index);
  return found != bindings.end() ? found->second : Resource{set, index};
}

// COLOR is short for COLOR[0].
std::pair<std::string_view, uint32_t> semantic_of(const Statement& declaration) {
  if (declaration.operands.size() > 1) return {declaration.operands[1].file, declaration.operands[1].index.first};
  if (declaration.words.empty()) reject("the declaration lacks its semantic");
  return {declaration.words[declaration.words.size() > 1 && declaration.words[0].starts_with("ARRAY(")], 0};
}

Op system_value_named(std::string_view name) {
  for (const NamedOp& row : system_values()) {
    if (row.name == name) return row.op;
  }
  unsupported(fmt::format("the system value {}", name));
}

Interpolation interpolation_of(const Statement& declaration) {
  const bool is_linear = declaration.has("LINEAR");
  if (!is_linear && !declaration.has("PERSPECTIVE")) return Interpolation::flat;
  const int where = declaration.has("CENTROID") ? 1 : declaration.has("SAMPLE") ? 2 : 0;
  return static_cast<Interpolation>((is_linear ? static_cast<int>(Interpolation::linear) : 0) + where);
}

}  // namespace

uint8_t dimensions_of(const Statement& statement) {
  for (std::string_view word : statement.words) {
    if (word == "COHERENT" || word == "VOLATILE" || word == "RESTRICT") continue;
    const auto found = std::find(targets.begin(), targets.end(), word.starts_with("SHADOW") ? word.substr(6) : word);
    if (found == targets.end()) unsupported(fmt::format("the texture target {}", word));
    return static_cast<uint8_t>(found - targets.begin());
  }
  reject(fmt::format("{} lacks its texture target", statement.name));
}

void Registers::add_immediate(const Statement& statement) {
  if (static_cast<size_t>(statement.operand(0).index.first) != immediates_.size())
    reject("immediates are numbered from 0, in order");
  immediates_.push_back(parse_immediate(statement));
}

Variable Registers::add_variable(Key key, VariableData data) {
  data.name = fmt::format("{}{}", key.first, key.second);
  return b_.module.variables.add(std::move(data));
}

Registers::Declared Registers::declare_varying(const Statement& declaration, int32_t index) {
  const Operand& operand = declaration.operands[0];
  auto [name, number] = semantic_of(declaration);
  number += index - operand.index.first;
  const unsigned components = std::bit_width(operand.mask);
  if (operand.file == "IN") {
    if (name == "POSITION" || name == "FACE") return {.system_value = system_value_named(name)};
    if (name != "GENERIC") unsupported(fmt::format("the input {}", name));
    const Interpolation how = interpolation_of(declaration);
    const Type type = (how == Interpolation::flat ? u32 : f32).vector(components);
    return {
        add_variable({"in", index}, {.type = type, .space = Space::input, .slot = 4 * number, .interpolation = how})};
  }
  const auto output = [&](Type type, uint32_t slot) {
    return add_variable({"out", index}, {.type = type, .space = Space::output, .slot = slot});
  };
  if (name == "COLOR" && number < max_color_attachments) return {output(f32.vector(components), 4 * number)};
  if (name == "POSITION") return {.variable = output(f32, Slots::depth), .first_channel = 2};
  if (name == "SAMPLEMASK") return {output(u32, Slots::sample_mask)};
  unsupported(fmt::format("the output {}[{}]", name, number));
}

Registers::Declared Registers::declare_image(const Statement& declaration, int32_t index) {
  if (declaration.words.size() < 2) reject("the declaration lacks its target or its type");
  const bool is_storage = declaration.operands[0].file == "IMAGE";
  const std::string_view texels = declaration.words[1];
  ImageType image{.kind = is_storage ? ImageType::Kind::storage : ImageType::Kind::combined,
                  .texels = texels.ends_with("UINT")   ? ImageType::Texels::unsigned_ints
                            : texels.ends_with("SINT") ? ImageType::Texels::signed_ints
                                                       : ImageType::Texels::floats,
                  .dimensions = dimensions_of(declaration)};
  const auto add = [&](std::string_view name, Resource resource) {
    return add_variable({name, index}, {.type = u32, .space = Space::opaque, .resource = resource, .image = image});
  };
  if (is_storage) {
    const std::span<const std::string_view> formats = image_formats();
    const auto found = std::find(formats.begin(), formats.end(), texels.substr(std::min<size_t>(12, texels.size())));
    if (found == formats.end()) unsupported(fmt::format("the image format {}", texels));
    image.format = static_cast<uint8_t>(found - formats.begin());
    return {add("image", resource_in(interface_.images, 3, index))};
  }
  const auto sampler = interface_.samplers.find(index);
  if (sampler != interface_.samplers.end() || image.dimensions == 0) image.kind = ImageType::Kind::sampled;
  const Variable view = add("view", resource_in(interface_.views, 2, index));
  image = {.kind = ImageType::Kind::sampler};
  return {view, sampler == interface_.samplers.end() ? view : add("sampler", sampler->second)};
}

Registers::Declared Registers::declare_one(const Statement& declaration, int32_t index) {
  const std::string_view file = declaration.operands[0].file;
  TypeTable& types = b_.module.types;
  if (file == "IN" || file == "OUT") return declare_varying(declaration, index);
  if (file == "SVIEW" || file == "IMAGE") return declare_image(declaration, index);
  if (file == "SAMP" || file == "ADDR") return {};
  if (file == "SV") return {.system_value = system_value_named(semantic_of(declaration).first)};
  if (file == "BUFFER") {
    const Resource resource = resource_in(interface_.buffers, 0, index);
    return {
        add_variable({"buffer", index},
                     {.type = types.array(u32, 0), .space = Space::storage, .resource = resource, .aliased = true})};
  }
  if (file != "MEMORY") unsupported(fmt::format("the register file {}", file));
  const bool is_shared = declaration.has("SHARED");
  if (!is_shared && !declaration.has("PRIVATE"))
    return {.space = declaration.has("INPUT") ? Space::input : Space::global};
  const Space space = is_shared ? Space::shared : Space::private_;
  const uint32_t words = std::max((is_shared ? interface_.shared_bytes : interface_.private_bytes) / 4, 1U);
  return {.variable = add_variable({"memory", index}, {.type = types.array(u32, words), .space = space}),
          .space = space};
}

void Registers::declare(const Statement& declaration) {
  const Operand& operand = declaration.operand(0);
  const int32_t first = operand.index.first, last = operand.index.last;
  if (operand.index.address) reject("a declaration has a fixed index");
  TypeTable& types = b_.module.types;
  if (operand.file == "TEMP") {
    Declared range{.first = first, .last = last};
    if (!declaration.words.empty() && declaration.words[0].starts_with("ARRAY(")) {
      range.variable =
          add_variable({"temp", first}, {.type = types.array(u32, 4 * (last - first + 1)), .space = Space::private_});
    }
    declared_[{"TEMP", last}] = range;
  } else if (operand.file == "CONST") {
    const auto buffer = static_cast<int32_t>(operand.buffer);
    const Resource resource = resource_in(interface_.constants, 1, buffer);
    Variable& variable = declared_[{"CONST", buffer}].variable;
    if (variable == Variable::none) {
      variable =
          add_variable({"constants", buffer}, {.type = types.array(f32.vector(4), 1),
                                               .space = resource == push_constants ? Space::push : Space::uniform,
                                               .resource = resource});
    }
    Type& type = b_.module.variables[variable].type;
    type = types.array(f32.vector(4), std::max<uint32_t>(types.length(type), last + 1));
  } else {
    if (last >= max_units) reject(fmt::format("{} has at most {} registers", operand.file, max_units));
    for (int32_t index = first; index <= last; ++index) {
      if (declared_.contains({operand.file, index}))
        reject(fmt::format("{}[{}] is declared twice", operand.file, index));
      declared_[{operand.file, index}] = declare_one(declaration, index);
    }
  }
}

}  // namespace lockstep::tgsi
