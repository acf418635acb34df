#define SPV_ENABLE_UTILITY_CODE  // For spv::HasResultAndType.
#include "compiler/spirv/read/index.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/spirv/recent.h"

namespace lockstep::spirv::reading {
namespace {

constexpr uint32_t max_bound = 0x3FFFFF;  // A universal limit of SPIR-V.

bool ends_block(spv::Op op) {
  using enum spv::Op;
  return (op >= OpBranch && op <= OpUnreachable) || op == OpTerminateInvocation || op == OpIgnoreIntersectionKHR ||
         op == OpTerminateRayKHR || op == OpEmitMeshTasksEXT;
}

}  // namespace

Index::Index(std::span<const uint32_t> words, uint32_t& position) : words_(words) {
  const Instructions all(words);
  if (words[3] > max_bound) reject(fmt::format("the id bound {} is too large", words[3]));
  entries_.resize(words[3]);
  position = 0;
  for (const Instruction in : all) {
    define(in, position);
    if (in_function_) {
      note_in_function(in, position);
    } else {
      note_declaration(in);
    }
    ++position;
  }
  if (in_function_) reject("the module ends inside a function");
  position = 0;
  std::sort(linkages_.begin(), linkages_.end(), [](const Linkage& a, const Linkage& b) { return a.name < b.name; });
}

void Index::define(Instruction in, uint32_t position) {
  bool has_result = false, has_type = false;
  spv::HasResultAndType(in.op(), &has_result, &has_type);
  if (recent::has_result_and_type(in.op())) has_result = has_type = true;
  if (!has_result) return;
  const Id id = in[has_type ? 2 : 1];
  Entry& defined = entry(id);
  if (defined.offset != 0 || id == 0) reject(fmt::format("%{} cannot be defined here", id));
  defined.offset = offset_of(in);
  defined.position = position;
}

void Index::note_declaration(Instruction in) {
  switch (in.op()) {
    case spv::Op::OpMemoryModel:
      addressing = in.as<spv::AddressingModel>(1);
      is_kernel = in.as<spv::MemoryModel>(2) == spv::MemoryModel::OpenCL;
      has_vulkan_memory_model = in.as<spv::MemoryModel>(2) == spv::MemoryModel::Vulkan;
      return;
    case spv::Op::OpCapability: return capabilities_.push_back(in.as<spv::Capability>(1));
    case spv::Op::OpExtInstImport: has_debug_info |= in.string(2).starts_with("NonSemantic.Shader.DebugInfo"); return;
    case spv::Op::OpEntryPoint: return entry_points.push_back(in);
    case spv::Op::OpExecutionMode:
    case spv::Op::OpExecutionModeId: return execution_modes.push_back(in);
    case spv::Op::OpVariable: return variables.push_back(in);
    case spv::Op::OpName: entry(in[1]).name = offset_of(in); return;
    case spv::Op::OpDecorate:
      if (in.as<spv::Decoration>(2) == spv::Decoration::LinkageAttributes) {
        linkages_.push_back({in.string(3), in[1], in.as<spv::LinkageType>(in.size() - 1) != spv::LinkageType::Import});
      }
      return decorate(in[1], {.kind = in.as<spv::Decoration>(2), .value = in.word_or(3, 0)});
    case spv::Op::OpMemberDecorate: return decorate(in[1], {in.as<spv::Decoration>(3), in[2], in.word_or(4, 0)});
    case spv::Op::OpGroupDecorate:
    case spv::Op::OpGroupMemberDecorate: {
      const bool members = in.op() == spv::Op::OpGroupMemberDecorate;
      const std::vector<Decoration> group = decorations(in[1]);
      for (uint32_t i = 2; i < in.size(); i += members ? 2 : 1) {
        if (entry(in[i]).offset != 0) reject("a group decorates what is already defined");
        for (const Decoration& one : group) decorate(in[i], {one.kind, members ? in[i + 1] : one.member, one.value});
      }
      return;
    }
    case spv::Op::OpFunction:
      entry(in[2]).number = static_cast<uint32_t>(functions_.size());
      functions_.push_back({in, {}, static_cast<uint32_t>(blocks_.size())});
      in_function_ = true;
      return;
    case spv::Op::OpLabel: reject("OpLabel is outside a function");
    default: return;
  }
}

void Index::note_in_function(Instruction in, uint32_t position) {
  const spv::Op op = in.op();
  const bool between_blocks = op == spv::Op::OpLabel || op == spv::Op::OpFunctionParameter ||
                              op == spv::Op::OpFunctionEnd || op == spv::Op::OpFunction;
  if (op == spv::Op::OpLine || op == spv::Op::OpNoLine) return;
  const bool is_extended = op == spv::Op::OpExtInst || op == recent::OpExtInstWithForwardRefsKHR;
  if (is_extended && !in_block_) return;  // The validator allows only debug information there.
  if (between_blocks == in_block_ || op == spv::Op::OpFunction) {
    reject(fmt::format("{} is out of place", opcode_name(op)));
  }
  if (op == spv::Op::OpLabel) {
    entry(in[1]).number = static_cast<uint32_t>(blocks_.size());
    blocks_.push_back({.label = in, .position = position});
    ++functions_.back().block_count;
    in_block_ = true;
  } else if (op == spv::Op::OpLoopMerge || op == spv::Op::OpSelectionMerge) {
    blocks_.back().merge = in;
  } else if (ends_block(op)) {
    blocks_.back().exit = in;
    in_block_ = false;
  } else if (op == spv::Op::OpPtrCastToGeneric || op == spv::Op::OpConvertUToPtr) {
    casts_.push_back(in);
  } else if (op == spv::Op::OpFunctionParameter) {
    functions_.back().parameters.push_back(in);
  } else if (op == spv::Op::OpFunctionEnd) {
    in_function_ = false;
  }
}

void Index::decorate(Id id, Decoration decoration) {
  if (decoration.kind == spv::Decoration::BuiltIn && spv::BuiltIn(decoration.value) == spv::BuiltIn::WorkgroupSize) {
    workgroup_size = id;
  }
  decoration.next = std::exchange(entry(id).decorations, static_cast<uint32_t>(decorations_.size()));
  decorations_.push_back(decoration);
}

void Index::out_of_bound(Id id) { reject(fmt::format("%{} is beyond the id bound", id)); }

// An instruction that is newer than our headers may be what defines it.
void Index::not_defined(Id id) const {
  constexpr uint32_t first_of_extensions = 4096;
  for (const Instruction in : Instructions(words_)) {
    bool has_result = false, has_type = false;
    spv::HasResultAndType(in.op(), &has_result, &has_type);
    const bool may_be_newer = static_cast<uint32_t>(in.op()) >= first_of_extensions && !has_result &&
                              in.op() != spv::Op::OpDecorateString && in.op() != spv::Op::OpMemberDecorateString;
    if (may_be_newer && id != 0 && (in.word_or(1, 0) == id || in.word_or(2, 0) == id))
      unsupported(opcode_name(in.op()));
  }
  reject(fmt::format("%{} is not defined", id));
}

bool Index::has(spv::Capability capability) const {
  return std::find(capabilities_.begin(), capabilities_.end(), capability) != capabilities_.end();
}

bool Index::makes_generic(spv::StorageClass storage) const {
  return std::ranges::any_of(casts_, [&](Instruction cast) {
    return storage_class(cast[2]) == spv::StorageClass::Generic &&
           (cast.op() == spv::Op::OpConvertUToPtr || storage_class(cast[3]) == storage);
  });
}

Instruction Index::definition(Id id) const {
  if (entry(id).offset == 0) not_defined(id);
  return Instruction(&words_[entry(id).offset]);
}

Instruction Index::definition(Id id, spv::Op expected) const {
  const Instruction in = definition(id);
  if (in.op() != expected) reject(fmt::format("%{} is not an {}", id, opcode_name(expected)));
  return in;
}

std::string_view Index::name(Id id) const {
  return entry(id).name ? Instruction(&words_[entry(id).name]).string(2) : std::string_view();
}

spv::StorageClass Index::storage_class(Id pointer) const {
  return definition(type_of(pointer), spv::Op::OpTypePointer).as<spv::StorageClass>(2);
}

std::optional<uint32_t> Index::decoration(Id id, spv::Decoration kind, uint32_t value_or_any) const {
  for (uint32_t at = entry(id).decorations; at != 0; at = decorations_[at].next) {
    const Decoration& one = decorations_[at];
    if (one.kind == kind && one.member == Decoration::whole && (value_or_any == ~0U || one.value == value_or_any)) {
      return one.value;
    }
  }
  return std::nullopt;
}

std::vector<Decoration> Index::decorations(Id id) const {
  std::vector<Decoration> all;
  for (uint32_t at = entry(id).decorations; at != 0; at = decorations_[at].next) all.push_back(decorations_[at]);
  return all;
}

const FunctionLayout& Index::function(Id id) const {
  definition(id, spv::Op::OpFunction);
  return functions_[entry(id).number];
}

uint32_t Index::block_number(Id label) const {
  definition(label, spv::Op::OpLabel);
  return entry(label).number;
}

std::string_view Index::linkage_name(Id id) const {
  const auto found = std::find_if(linkages_.begin(), linkages_.end(), [&](const Linkage& one) { return one.id == id; });
  return found == linkages_.end() ? name(id) : found->name;
}

Id Index::exported(std::string_view name) const {
  const auto found = std::lower_bound(linkages_.begin(), linkages_.end(), name,
                                      [](const Linkage& one, std::string_view wanted) { return one.name < wanted; });
  return found != linkages_.end() && found->name == name && found->is_export ? found->id : 0;
}

}  // namespace lockstep::spirv::reading
