#include "oracle/formats/known_inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "compiler/ir/source_map.h"
#include "compiler/ir/text/numbers.h"
#include "compiler/spirv/read/index.h"

namespace lockstep {
namespace {

// A scalar that the user can set.
struct Setting {
  std::string name;  // "params.size.x"; it may be empty.
  std::string id;    // Of a specialization constant.
  ir::Type type;
  ir::Resource resource;
  uint32_t number = 0;  // The id, or the offset.

  std::string label() const { return name.empty() ? id : name; }

  // The name of the block may be left out, and that of a vector or an array stands for its first scalar.
  bool is_called(const std::string& wanted) const {
    const auto starts_with_it = [&](std::string_view text) {
      return text == wanted || text.starts_with(wanted + '.') || text.starts_with(wanted + '[');
    };
    const bool is_in_block = resource == ir::push_constants && name.find('.') + 2 < name.size();
    return wanted == id || starts_with_it(name) || (is_in_block && starts_with_it(name.substr(name.find('.') + 1)));
  }
};

// In the order of their ids.
std::vector<Setting> specialization_constants(const spirv::Binary& binary) {
  if (binary.words.empty()) return {};
  uint32_t position = 0;
  const spirv::reading::Index index(binary.words, position);
  std::vector<Setting> constants;
  for (const spirv::Instruction in : spirv::Instructions(binary.words)) {
    if (in.op() < spv::Op::OpSpecConstantTrue || in.op() > spv::Op::OpSpecConstant) continue;
    const std::optional<uint32_t> id = index.decoration(in[2], spv::Decoration::SpecId);
    if (!id) continue;
    const spirv::Instruction type = index.definition(in[1]);
    constants.push_back({.name = std::string(index.name(in[2])),
                         .id = std::to_string(*id),
                         .type = type.op() == spv::Op::OpTypeBool    ? ir::b1
                                 : type.op() == spv::Op::OpTypeFloat ? ir::float_type(type[2])
                                                                     : ir::int_type(type[2]),
                         .number = *id});
  }
  // glslang declares the constant of a workgroup's size twice, and names at most one.
  std::ranges::sort(constants, {}, [](const Setting& one) { return std::pair(one.number, one.name.empty()); });
  constants.erase(std::ranges::unique(constants, {}, &Setting::number).begin(), constants.end());
  return constants;
}

std::vector<Setting> parameters_of(const ir::Module& module) {
  constexpr uint32_t most_scalars = 4096;
  const ir::Space space = module.language == ir::Language::opencl ? ir::Space::uniform : ir::Space::push;
  std::vector<Setting> parameters;
  for (const ir::Variable id : module.variables.ids()) {
    const ir::VariableData& variable = module.variables[id];
    if (variable.space != space || module.types.scalar_count(variable.type) > most_scalars) continue;
    std::vector<ir::Leaf> leaves;
    module.types.append_leaves(variable.type, 0, leaves);
    for (const ir::Leaf& leaf : leaves) {
      if (leaf.type.is_pointer()) continue;
      parameters.push_back({.name = module.source ? module.source->scalar_at(module, id, leaf.offset) : "",
                            .type = leaf.type,
                            .resource = space == ir::Space::push ? ir::push_constants : variable.resource,
                            .number = leaf.offset});
    }
  }
  return parameters;
}

// For each value the setting that it is for, or null.
std::vector<const Setting*> match(const std::vector<GivenValue>& values, const std::vector<Setting>& settings) {
  std::vector<const Setting*> matches;
  auto next = settings.begin();
  for (const GivenValue& value : values) {
    if (!value.name.empty())
      next = std::ranges::find_if(settings, [&](auto& one) { return one.is_called(value.name); });
    matches.push_back(next == settings.end() ? nullptr : &*next++);
  }
  return matches;
}

uint64_t bits_of(const std::string& text, const Setting& setting, const std::string& path, std::string_view option) {
  std::optional<uint64_t> bits;
  if (setting.type.is_float()) {
    bits = ir::text::parse_float(text, setting.type.bits);
  } else if (text == "true" || text == "false") {  // A boolean in a block is an integer.
    bits = text == "true";
  } else if (!setting.type.is_bool() || text == "0" || text == "1") {
    bits = ir::text::parse_integer(text, 8 * setting.type.component_bytes());
  }
  if (bits) return *bits;
  const std::string kind =
      setting.type.is_bool()
          ? "true or false"
          : fmt::format("{} of {} bits", setting.type.is_float() ? "a float" : "an integer", setting.type.bits);
  reject(fmt::format("{}: {} gives '{}' for {}, which takes {}", path, option, text,
                     setting.label().empty() ? "a value" : setting.label(), kind));
}

void require_use(const std::vector<GivenValue>& values, const std::vector<std::vector<Setting>>& programs,
                 const std::string& path, std::string_view option) {
  std::vector<bool> is_used(values.size());
  std::set<std::string> labels;
  for (const std::vector<Setting>& settings : programs) {
    const std::vector<const Setting*> matches = match(values, settings);
    for (size_t i = 0; i < values.size(); ++i) is_used[i] = is_used[i] || matches[i] != nullptr;
    for (const Setting& setting : settings) labels.insert(setting.label());
  }
  labels.erase("");
  for (size_t i = 0; i < values.size(); ++i) {
    if (is_used[i]) continue;
    if (values[i].name.empty()) reject(fmt::format("{}: {} gives more values than the shader takes", path, option));
    reject(fmt::format("{}: {} names '{}', but the shader uses {}", path, option, values[i].name,
                       labels.empty() ? "none with a name" : fmt::format("only {}", fmt::join(labels, ", "))));
  }
}

}  // namespace

std::vector<spirv::Specialization> given_specializations(const spirv::Binary& binary, const KnownInputs& known) {
  if (known.spec.empty()) return {};
  const std::vector<Setting> constants = specialization_constants(binary);
  const std::vector<const Setting*> matches = match(known.spec, constants);
  std::vector<spirv::Specialization> given;
  for (size_t i = 0; i < matches.size(); ++i) {
    if (!matches[i]) continue;
    const Setting& constant = *matches[i];
    std::erase_if(given, [&](const spirv::Specialization& earlier) { return earlier.id == constant.number; });
    given.push_back({constant.number, bits_of(known.spec[i].value, constant, binary.path, "--spec"),
                     constant.type.component_bytes()});
  }
  return given;
}

std::vector<GivenNumber> given_parameters(const Program& program, const KnownInputs& known) {
  if (known.push.empty()) return {};
  const std::vector<Setting> parameters = parameters_of(program.module);
  const std::vector<const Setting*> matches = match(known.push, parameters);
  std::vector<GivenNumber> given;
  for (size_t i = 0; i < matches.size(); ++i) {
    if (!matches[i]) continue;
    const Setting& parameter = *matches[i];
    given.push_back({parameter.resource, parameter.number, parameter.type.component_bytes(),
                     bits_of(known.push[i].value, parameter, program.spirv.path, "--push")});
  }
  return given;
}

void require_use_of(const KnownInputs& known, const Test& test) {
  if (known.spec.empty() && known.push.empty() && !known.groups) return;
  if (!test.commands.empty())
    reject(test.path + ": it has its own inputs; --spec, --push and --groups are for a shader that has none");
  std::vector<std::vector<Setting>> constants, parameters;
  for (const Program& program : test.programs) {
    constants.push_back(specialization_constants(program.spirv));
    parameters.push_back(parameters_of(program.module));
    given_parameters(program, known);  // For its errors.
  }
  require_use(known.spec, constants, test.path, "--spec");
  require_use(known.push, parameters, test.path, "--push");
  const auto computes = [](const Program& program) { return program.module.stage == ir::ShaderStage::compute; };
  if (known.groups && std::ranges::none_of(test.programs, computes))
    reject(test.path + ": --groups is for a compute shader or a kernel");
}

}  // namespace lockstep
