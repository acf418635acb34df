#include "compiler/spirv/tighten.h"

#include <algorithm>
#include <map>
#include <set>

#include "compiler/spirv/words.h"
#include "compiler/spirv/write/assembly.h"

namespace lockstep::spirv {
namespace {

using spv::Op;
using writing::Id;
using writing::word;
using writing::Words;
using Semantics = spv::MemorySemanticsMask;

void append(Words& words, Op op, std::initializer_list<uint32_t> operands) {
  words.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | word(op));
  words.insert(words.end(), operands);
}

bool is_atomic(Op op) {
  return (op >= Op::OpAtomicLoad && op <= Op::OpAtomicXor) || op == Op::OpAtomicFAddEXT || op == Op::OpAtomicFMinEXT ||
         op == Op::OpAtomicFMaxEXT;
}

class Tightener {
 public:
  explicit Tightener(const Words& module) : header_(module.begin(), module.begin() + header_words) {
    for (const Instruction in : Instructions(module)) visit(in);
    for (const auto& [variable, is_coherent] : buffers_) {
      // The Vulkan memory model has no such decoration.
      if (is_coherent || !orders_buffers_ || has_memory_model_) continue;
      append(preamble_, Op::OpDecorate, {variable, word(spv::Decoration::Coherent)});
      changed = "buffer without Coherent";
    }
  }

  Words words() const {
    Words all;
    for (const Words* part : {&header_, &preamble_, &declarations_, &functions_})
      all.insert(all.end(), part->begin(), part->end());
    return all;
  }

  std::optional<std::string_view> changed;

 private:
  struct Constant {
    Id type;
    uint32_t value;
  };

  void visit(Instruction in) {
    const Op op = in.op();
    if (op >= Op::OpTypeVoid && op <= Op::OpTypeForwardPointer && section_ == &preamble_) section_ = &declarations_;
    if (op == Op::OpFunction) section_ = &functions_;
    if (op == Op::OpDecorate || op == Op::OpMemberDecorate) {
      const auto decoration = in.as<spv::Decoration>(op == Op::OpDecorate ? 2 : 3);
      if (decoration == spv::Decoration::Coherent || decoration == spv::Decoration::Volatile) coherent_.insert(in[1]);
      if (decoration == spv::Decoration::BufferBlock) buffer_blocks_.insert(in[1]);
      if (decoration == spv::Decoration::RelaxedPrecision) {
        changed = "RelaxedPrecision";
        return;
      }
    }
    note_declaration(in);
    Words copy(in.words().begin(), in.words().end());
    if (op == Op::OpControlBarrier) {
      const bool among_workgroup = value_of(in[1]) == word(spv::Scope::Workgroup);
      tighten_barrier(copy[2], copy[3], among_workgroup ? spv::Scope::Workgroup : spv::Scope::Subgroup);
    } else if (op == Op::OpMemoryBarrier) {
      tighten_barrier(copy[1], copy[2], spv::Scope::Workgroup);
    } else if (is_atomic(op)) {
      const uint32_t pointer = op == Op::OpAtomicStore ? 1 : 3;
      const spv::Scope widest = has_memory_model_ ? spv::Scope::QueueFamily : spv::Scope::Device;
      widen(copy[pointer + 1], shared_pointers_.contains(in[pointer]) ? spv::Scope::Workgroup : widest);
    }
    section_->insert(section_->end(), copy.begin(), copy.end());
  }

  void note_declaration(Instruction in) {
    const Op op = in.op();
    if (op == Op::OpMemoryModel) has_memory_model_ = in.as<spv::MemoryModel>(2) == spv::MemoryModel::Vulkan;
    if (op == Op::OpConstant) constants_[in[2]] = {in[1], in[3]};
    if (op == Op::OpTypeArray || op == Op::OpTypeRuntimeArray) blocks_[in[1]] = block_of(in[2]);
    if (op == Op::OpTypePointer) {
      blocks_[in[1]] = block_of(in[3]);
      if (in.as<spv::StorageClass>(2) == spv::StorageClass::Workgroup) shared_pointers_.insert(in[1]);
    }
    const bool may_point = op == Op::OpVariable || op == Op::OpAccessChain || op == Op::OpInBoundsAccessChain ||
                           op == Op::OpFunctionParameter || op == Op::OpCopyObject;
    if (may_point && shared_pointers_.contains(in[1])) shared_pointers_.insert(in[2]);
    if (op != Op::OpVariable) return;
    const Id block = block_of(in[1]);
    if (in.as<spv::StorageClass>(3) == spv::StorageClass::StorageBuffer || buffer_blocks_.contains(block)) {
      buffers_[in[2]] = coherent_.contains(in[2]) || coherent_.contains(block);
    }
  }

  Id block_of(Id type) const { return blocks_.contains(type) ? blocks_.at(type) : type; }

  std::optional<uint32_t> value_of(Id id) const {
    return constants_.contains(id) ? std::optional(constants_.at(id).value) : std::nullopt;
  }

  void replace(Id& constant, uint32_t value) {
    const Id type = constants_.at(constant).type;
    constant = header_[3]++;
    append(declarations_, Op::OpConstant, {type, constant, value});
  }

  void widen(Id& scope, spv::Scope needed) {
    // Up to Invocation, a higher number is a narrower scope. QueueFamily comes after those, and is wide enough.
    const uint32_t enough = word(needed == spv::Scope::QueueFamily ? spv::Scope::Device : needed);
    const std::optional<uint32_t> given = value_of(scope);
    if (!given || *given <= enough || *given > word(spv::Scope::Invocation)) return;
    replace(scope, word(needed));
    changed = "narrow memory scope";
  }

  void tighten_barrier(Id& scope, Id& semantics, spv::Scope needed) {
    const uint32_t given = value_of(semantics).value_or(0);
    if ((given & word(Semantics::UniformMemory | Semantics::WorkgroupMemory)) == 0) return;
    orders_buffers_ |= (given & word(Semantics::UniformMemory)) != 0;
    widen(scope, needed);
    if (given & word(Semantics::AcquireRelease | Semantics::SequentiallyConsistent)) return;
    replace(semantics, (given & ~word(Semantics::Acquire | Semantics::Release)) | word(Semantics::AcquireRelease));
    changed = "barrier without AcquireRelease";
  }

  Words header_, preamble_, declarations_, functions_;
  Words* section_ = &preamble_;
  std::map<Id, Constant> constants_;
  std::map<Id, Id> blocks_;     // What a pointer or an array type leads to in the end.
  std::map<Id, bool> buffers_;  // Whether each storage buffer is coherent.
  std::set<Id> coherent_, buffer_blocks_;
  std::set<Id> shared_pointers_;  // Types and values.
  bool has_memory_model_ = false, orders_buffers_ = false;
};

}  // namespace

std::optional<std::string_view> tighten(Binary& binary) {
  if (binary.words.empty()) return std::nullopt;
  const Tightener tightener(binary.words);
  if (!tightener.changed) return std::nullopt;
  binary.words = tightener.words();
  binary.lines.clear();
  return tightener.changed;
}

}  // namespace lockstep::spirv
