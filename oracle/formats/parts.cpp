#include "oracle/formats/parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <unordered_set>

#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/words.h"
#include "oracle/formats/inputs/constants.h"

namespace lockstep::formats {
namespace {

constexpr uint32_t bare_kernel_items = 64;

std::string identifier_for(std::string name) {
  std::replace_if(name.begin(), name.end(), [](unsigned char c) { return c > 127 || std::isalnum(c) == 0; }, '_');
  if (name.empty() || std::isdigit(name[0]) != 0) name.insert(name.begin(), '_');
  // AmberScript's keywords are in capitals, and it takes "nan" in any case for a number.
  const bool reserved = name == "with" || name == "nan" || name == "NaN" ||
                        (name.size() > 1 && name.back() != '_' &&
                         name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string::npos);
  return reserved ? name + '_' : name;
}

template <class Named>
std::vector<std::string> distinct_names(const std::vector<Named>& items, const std::string& unnamed) {
  std::vector<std::string> names;
  std::unordered_set<std::string> taken;
  for (const Named& item : items) {
    const std::string base = item.name.empty() ? unnamed : identifier_for(item.name);
    std::string name = base;
    for (uint32_t suffix = 2; !taken.insert(name).second; ++suffix) name = fmt::format("{}_{}", base, suffix);
    names.push_back(std::move(name));
  }
  return names;
}

bool tells_invocations_apart(const ir::Module& module) {
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) {
      if (ir::is_system_value(fn.op(id))) return true;
    }
  }
  return false;
}

// A kernel that never asks which work-item it is would only race with itself in a larger group.
void choose_kernel_shape(Program& program) {
  if (program.module.invocations() > 1 || !tells_invocations_apart(program.module)) return;
  spirv::EntryPoint entry = program.entry;
  entry.kernel.local_size = {bare_kernel_items, 1, 1};
  Result<ir::Module> module = spirv::read(program.spirv, entry);
  if (!module) return;  // It requires a group of one.
  program.module = *std::move(module);
  program.entry = std::move(entry);
}

std::vector<spirv::EntryPoint> chosen_entry_points(const spirv::Binary& binary, const LoadOptions& options) {
  std::vector<spirv::EntryPoint> entries;
  for (const spirv::Instruction in : spirv::Instructions(binary.words)) {
    if (in.op() != spv::Op::OpEntryPoint) continue;
    const auto model = in.as<spv::ExecutionModel>(1);
    spirv::EntryPoint entry{.name = std::string(in.string(3))};
    if (model == spv::ExecutionModel::Vertex) entry.stage = ir::ShaderStage::vertex;
    if (model == spv::ExecutionModel::Fragment) entry.stage = ir::ShaderStage::fragment;
    const bool is_ours = model == spv::ExecutionModel::GLCompute || model == spv::ExecutionModel::Kernel ||
                         entry.stage != ir::ShaderStage::compute;
    if (is_ours && (options.entry.empty() || entry.name == options.entry)) entries.push_back(std::move(entry));
  }
  const auto is_of_other_stage = [&](const spirv::EntryPoint& entry) { return entry.stage != options.stage; };
  if (!std::ranges::all_of(entries, is_of_other_stage)) std::erase_if(entries, is_of_other_stage);
  if (entries.empty()) entries.push_back({options.entry});  // The reader then says what the module has instead.
  return entries;
}

}  // namespace

uint32_t add_buffer(Test& test, Buffer buffer) {
  test.buffers.push_back(std::move(buffer));
  return static_cast<uint32_t>(test.buffers.size() - 1);
}

size_t total_buffer_bytes(const Test& test) {
  size_t total = 0;
  for (const Buffer& buffer : test.buffers) total += buffer.bytes.size();
  return total;
}

Result<uint32_t> add_program(Test& test, std::string_view name, const spirv::Binary& binary,
                             const spirv::EntryPoint& entry) {
  const auto count = static_cast<uint32_t>(test.programs.size());
  for (uint32_t i = 0; i < count; ++i) {
    if (test.programs[i].entry == entry && test.programs[i].spirv.words == binary.words) return i;
  }
  spirv::Binary users = binary;
  users.is_users = true;
  Result<ir::Module> module = spirv::read(users, entry);
  if (!module) return module.error();
  std::string unique(name);
  for (uint32_t suffix = 2; index_named(test.programs, unique); ++suffix) unique = fmt::format("{}_{}", name, suffix);
  test.programs.push_back({std::move(unique), *std::move(module), std::move(users), entry});
  return count;
}

Result<uint32_t> add_program(Test& test, std::string_view name, const spirv::Binary& binary, spirv::EntryPoint entry,
                             std::span<const Binding> bindings) {
  const size_t known = test.programs.size();
  Result<uint32_t> usual = add_program(test, name, binary, entry);
  if (!usual) return usual;
  for (const ir::VariableData& variable : test.programs[*usual].module.variables.items()) {
    if (!variable.is_unsized) continue;
    spirv::DescriptorCount bound{variable.resource.set, variable.resource.binding, 1};
    for (const Binding& binding : bindings) {
      if (binding.resource.set == bound.set && binding.resource.binding == bound.binding)
        bound.count = std::max(bound.count, binding.resource.element + 1);
    }
    entry.descriptor_counts.push_back(bound);
  }
  if (entry.descriptor_counts.empty()) return usual;
  test.programs.resize(known);
  return add_program(test, name, binary, entry);
}

void add_feature(Test& test, std::string name) {
  if (!test.settings.compile.robustness.enable(name)) test.features.push_back(std::move(name));
}

Test bare_test(const spirv::Binary& binary, const std::string& path, const LoadOptions& options) {
  const std::vector<spirv::Specialization> specializations = given_specializations(binary, options.inputs);
  Test test{.path = path};
  for (spirv::EntryPoint& entry : chosen_entry_points(binary, options)) {
    entry.specializations = specializations;
    Result<uint32_t> added = add_program(test, entry.name, binary, entry);
    if (!added && added.error().kind == ErrorKind::bad_input)
      added = add_program(test, entry.name, binary, inputs::with_workable_constants(binary, entry));
    Program& program = test.programs[added.or_throw()];
    if (program.module.language == ir::Language::opencl) choose_kernel_shape(program);
  }
  return test;
}

WrittenNames::WrittenNames(const Test& test)
    : buffers(distinct_names(test.buffers, "buffer")), programs(distinct_names(test.programs, "main")) {}

ir::Resource place_in_draw(graphics::Usage usage, uint32_t location) {
  if (usage == graphics::Usage::color) return ir::color_attachment(location);
  if (usage == graphics::Usage::vertices) return graphics::vertex_data(location);
  return usage == graphics::Usage::indices ? graphics::index_data : graphics::depth_attachment;
}

bool is_buffer(const ir::VariableData& variable) {
  return !variable.type.is_none() && variable.space >= ir::Space::storage && variable.space <= ir::Space::push;
}

const ir::VariableData* variable_at(const ir::Module& module, ir::Resource resource) {
  for (const ir::VariableData& variable : module.variables.items()) {
    if (is_buffer(variable) && variable.resource.set == resource.set && variable.resource.binding == resource.binding) {
      return &variable;
    }
  }
  return nullptr;
}

NumberFormat format_of(ir::Type scalar) {
  return {scalar.is_float() ? NumberFormat::Kind::floating : NumberFormat::Kind::unsigned_int,
          static_cast<uint8_t>(8 * scalar.component_bytes())};
}

std::string beside(const std::string& path, std::string_view name) {
  return (name.starts_with('/') ? "" : path.substr(0, path.rfind('/') + 1)).append(name);
}

}  // namespace lockstep::formats
