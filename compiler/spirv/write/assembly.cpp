#include "compiler/spirv/write/assembly.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "compiler/spirv/vulkan_support.h"

namespace lockstep::spirv::writing {
namespace {

using Capability = spv::Capability;

void add_once(std::vector<std::string>& names, std::string_view name) {
  if (!name.empty() && std::find(names.begin(), names.end(), name) == names.end()) names.emplace_back(name);
}

uint32_t first_word(spv::Op op, size_t operands) {
  if (operands >= 0xFFFF) unsupported("an instruction of more than 65534 operands");
  return static_cast<uint32_t>(operands + 1) << 16 | word(op);
}

Words with_text(Words words, std::string_view text) {
  const size_t start = words.size();
  words.resize(start + text.size() / 4 + 1);
  std::memcpy(&words[start], text.data(), text.size());
  return words;
}

void extend(Words& words, Operands more) { words.insert(words.end(), more.begin(), more.end()); }

}  // namespace

void append(Words& to, spv::Op op, Operands operands) {
  to.push_back(first_word(op, operands.size()));
  for (uint32_t operand : operands) to.push_back(operand);
}

void append_result(Words& to, spv::Op op, Id result, Operands operands) {
  to.push_back(first_word(op, operands.size() + 1));
  to.push_back(operands[0]);
  to.push_back(result);
  for (uint32_t operand : operands.subspan(1)) to.push_back(operand);
}

Assembly::Assembly(ir::Language language)
    : capabilities_(language == ir::Language::opencl ? std::vector{Capability::Kernel, Capability::Addresses}
                                                     : std::vector{Capability::Shader}) {}

Id& Assembly::interned(spv::Op op, Operands operands) {
  std::u32string key(operands.begin(), operands.end());
  key.push_back(word(op));
  return interned_[std::move(key)];
}

Id Assembly::type(spv::Op op, Operands operands) {
  Id& id = interned(op, operands);
  if (id == 0) id = distinct_type(op, operands);
  return id;
}

Id Assembly::constant(spv::Op op, Operands operands) {
  Id& id = interned(op, operands);
  if (id == 0) id = distinct_value(op, operands);
  return id;
}

Id Assembly::distinct_type(spv::Op op, Operands operands) {
  const Id id = fresh();
  extend(globals_, {first_word(op, operands.size() + 1), id});
  extend(globals_, operands);
  return id;
}

Id Assembly::distinct_value(spv::Op op, Operands operands) {
  const Id id = fresh();
  append_result(globals_, op, id, operands);
  return id;
}

Id Assembly::linked_structure(spv::StorageClass storage, Id payload) {
  const Id pointer = fresh();
  append(globals_, spv::Op::OpTypeForwardPointer, {pointer, word(storage)});
  const Id structure = distinct_type(spv::Op::OpTypeStruct, {pointer, payload});
  append(globals_, spv::Op::OpTypePointer, {pointer, word(storage), structure});
  if (storage == spv::StorageClass::PhysicalStorageBuffer) {
    decorate_member(structure, 0, spv::Decoration::Offset, {0});
    decorate_member(structure, 1, spv::Decoration::Offset, {8});
  }
  return pointer;
}

void Assembly::decorate(Id target, spv::Decoration decoration, Operands operands) {
  extend(annotations_, {first_word(spv::Op::OpDecorate, operands.size() + 2), target, word(decoration)});
  extend(annotations_, operands);
}

void Assembly::decorate_member(Id structure, uint32_t member, spv::Decoration decoration, Operands operands) {
  extend(annotations_,
         {first_word(spv::Op::OpMemberDecorate, operands.size() + 3), structure, member, word(decoration)});
  extend(annotations_, operands);
}

void Assembly::group_decorations() {
  using spv::Decoration;
  constexpr std::array grouped{Decoration::NoContraction, Decoration::Restrict, Decoration::NonWritable,
                               Decoration::Aliased,       Decoration::Coherent, Decoration::Offset};
  std::map<Words, Words> targets;  // By the instruction that applies the group, the decoration and its operands.
  Words rest;
  for (size_t at = 0; at < annotations_.size(); at += annotations_[at] >> 16) {
    const std::span<const uint32_t> in(&annotations_[at], annotations_[at] >> 16);
    const bool on_member = (in[0] & 0xFFFF) == word(spv::Op::OpMemberDecorate);
    const auto what = in.begin() + (on_member ? 3 : 2);
    if (std::find(grouped.begin(), grouped.end(), static_cast<Decoration>(*what)) == grouped.end()) {
      rest.insert(rest.end(), in.begin(), in.end());
      continue;
    }
    Words key{word(on_member ? spv::Op::OpGroupMemberDecorate : spv::Op::OpGroupDecorate)};
    key.insert(key.end(), what, in.end());
    targets[key].insert(targets[key].end(), in.begin() + 1, what);
  }
  annotations_ = std::move(rest);
  for (auto& [key, decorated] : targets) {
    const Id group = fresh();
    decorate(group, static_cast<Decoration>(key[1]), Words(key.begin() + 2, key.end()));
    append(annotations_, spv::Op::OpDecorationGroup, {group});
    decorated.insert(decorated.begin(), group);
    append(annotations_, static_cast<spv::Op>(key[0]), decorated);
  }
}

void Assembly::name(Id target, std::string_view text) {
  if (!text.empty()) append(names_, spv::Op::OpName, with_text({target}, text));
}

void Assembly::execution_mode(Id entry, spv::ExecutionMode mode, Operands operands) {
  extend(modes_, {first_word(spv::Op::OpExecutionMode, operands.size() + 2), entry, word(mode)});
  extend(modes_, operands);
}

void Assembly::execution_mode_by_ids(Id entry, spv::ExecutionMode mode, Operands operands) {
  extend(modes_, {first_word(spv::Op::OpExecutionModeId, operands.size() + 2), entry, word(mode)});
  extend(modes_, operands);
}

Id Assembly::string(std::string_view text) {
  Id& id = interned(spv::Op::OpString, with_text({}, text));
  if (id != 0) return id;
  id = fresh();
  append(strings_, spv::Op::OpString, with_text({id}, text));
  return id;
}

Id Assembly::debug_instructions() {
  if (debug_ != 0) return debug_;
  require_extension("SPV_KHR_non_semantic_info");
  require_of_device("", "VK_KHR_shader_non_semantic_info");
  debug_ = fresh();
  return debug_;
}

void Assembly::add_interface(Id variable, spv::StorageClass storage) {
  (storage == spv::StorageClass::Input || storage == spv::StorageClass::Output ? inputs_ : other_interface_)
      .push_back(variable);
}

void Assembly::add_function(const Words& head, const Words& body, bool goes_first) {
  const auto start = functions_.insert(goes_first ? functions_.begin() : functions_.end(), body.begin(), body.end());
  functions_.insert(start, head.begin(), head.end());
}

Id Assembly::add_idle_entry_point(spv::ExecutionModel model) {
  using enum spv::Op;
  const Id id = fresh(), nothing = type(OpTypeVoid, {});
  append_result(functions_, OpFunction, id, {nothing, 0, type(OpTypeFunction, {nothing})});
  append(functions_, OpLabel, {fresh()});
  append(functions_, OpReturn, {});
  append(functions_, OpFunctionEnd, {});
  append(idle_entry_points_, OpEntryPoint, with_text({word(model), id}, entry_name()));
  return id;
}

Id Assembly::extended_instructions() {
  if (extended_ == 0) extended_ = fresh();
  return extended_;
}

bool Assembly::has(Capability capability) const {
  return std::find(capabilities_.begin(), capabilities_.end(), capability) != capabilities_.end();
}

void Assembly::require(Capability capability) {
  if (has(capability)) return;
  capabilities_.push_back(capability);
  const CapabilitySupport* row = support_for(capability);
  if (!row) return;  // A kernel's.
  require_extension(row->spirv_extension);
  require_of_device(row->feature_prefix ? std::string(*row->feature_prefix).append(row->ability) : "",
                    row->device_extension);
}

void Assembly::require_extension(std::string_view name) { add_once(spirv_extensions_, name); }

void Assembly::require_version(uint32_t version) { version_ = std::max(version_, version); }

void Assembly::require_of_device(std::string_view feature, std::string_view extension) {
  if (is_kernel()) return;
  add_once(device_features_, feature);
  add_once(device_extensions_, extension);
}

bool Assembly::admits_buffer_blocks() const {
  return version_ == version_1_3 && !has(Capability::VariablePointersStorageBuffer) &&
         !has(Capability::PhysicalStorageBufferAddresses) && !has(Capability::StorageBuffer8BitAccess) &&
         !has(Capability::StorageBuffer16BitAccess);
}

Written Assembly::finish(Id entry, ir::ShaderStage stage) {
  // With the assembler's mark, a reproducer in assembly gives a tool the very bytes that it failed on.
  constexpr uint32_t assembler = 7 << 16;
  Words words{spv::MagicNumber, version_, assembler, bound_, 0};
  words.reserve(256 + names_.size() + annotations_.size() + globals_.size() + functions_.size());
  for (Capability capability : capabilities_) append(words, spv::Op::OpCapability, {word(capability)});
  for (const std::string& extension : spirv_extensions_) append(words, spv::Op::OpExtension, with_text({}, extension));
  const std::string_view extended = is_kernel() ? "OpenCL.std" : "GLSL.std.450";
  if (extended_ != 0) append(words, spv::Op::OpExtInstImport, with_text({extended_}, extended));
  if (debug_ != 0) append(words, spv::Op::OpExtInstImport, with_text({debug_}, "NonSemantic.Shader.DebugInfo.100"));
  const auto addressing = is_kernel() ? spv::AddressingModel::Physical64
                          : has(Capability::PhysicalStorageBufferAddresses)
                              ? spv::AddressingModel::PhysicalStorageBuffer64
                              : spv::AddressingModel::Logical;
  const auto of_shader = has(Capability::VulkanMemoryModel) ? spv::MemoryModel::Vulkan : spv::MemoryModel::GLSL450;
  append(words, spv::Op::OpMemoryModel, {word(addressing), word(is_kernel() ? spv::MemoryModel::OpenCL : of_shader)});

  constexpr std::array models{spv::ExecutionModel::GLCompute, spv::ExecutionModel::Fragment,
                              spv::ExecutionModel::Vertex};
  const auto model = is_kernel() ? spv::ExecutionModel::Kernel : models[static_cast<size_t>(stage)];
  Words entry_point = with_text({word(model), entry}, entry_name());
  extend(entry_point, inputs_);
  if (version_ >= version_1_4) extend(entry_point, other_interface_);
  extend(words, idle_entry_points_);
  append(words, spv::Op::OpEntryPoint, entry_point);
  for (const Words* section : {&modes_, &strings_, &names_, &annotations_, &globals_, &functions_})
    extend(words, *section);

  if (version_ == version_1_4) require_of_device("", "VK_KHR_spirv_1_4");
  return {.words = std::move(words),
          .entry = {.name = std::string(entry_name()), .specializations = std::move(specializations), .stage = stage},
          .features = std::move(device_features_),
          .extensions = std::move(device_extensions_)};
}

}  // namespace lockstep::spirv::writing
