#include "compiler/spirv/tighten.h"

#include <algorithm>
#include <map>
#include <set>

#include "compiler/spirv/read/index.h"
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
  explicit Tightener(const Words& module)
      : index_(module, position_), header_(module.begin(), module.begin() + header_words) {
    for (const Instruction in : Instructions(module)) visit(in);
    if (orders_buffers_ && !has_memory_model_) make_coherent();  // The Vulkan memory model has no such decoration.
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
    Words copy(in.words().begin(), in.words().end());
    if (op == Op::OpDecorate || op == Op::OpMemberDecorate) {
      uint32_t& decoration = copy[op == Op::OpDecorate ? 2 : 3];
      if (decoration == word(spv::Decoration::RelaxedPrecision)) {
        changed = "RelaxedPrecision";
        return;
      }
      if (decoration == word(spv::Decoration::RestrictPointer)) {
        decoration = word(spv::Decoration::AliasedPointer);
        changed = "RestrictPointer";
      }
    }
    note_declaration(in);
    if (op == Op::OpControlBarrier) {
      const bool among_workgroup = value_of(in[1]) == word(spv::Scope::Workgroup);
      tighten_barrier(copy[2], copy[3], among_workgroup ? spv::Scope::Workgroup : spv::Scope::Subgroup);
    } else if (op == Op::OpMemoryBarrier) {
      tighten_barrier(copy[1], copy[2], spv::Scope::Workgroup);
    } else if (op == Op::OpLoad || op == Op::OpStore) {
      widen_access(copy, op == Op::OpLoad ? 4 : 3);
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
      const auto storage = in.as<spv::StorageClass>(2);
      if (storage == spv::StorageClass::Workgroup) shared_pointers_.insert(in[1]);
      if (storage == spv::StorageClass::PhysicalStorageBuffer && index_.has(in[3], spv::Decoration::Block))
        addressed_blocks_.insert(in[3]);
    }
    const bool may_point = op == Op::OpVariable || op == Op::OpAccessChain || op == Op::OpInBoundsAccessChain ||
                           op == Op::OpFunctionParameter || op == Op::OpCopyObject;
    if (may_point && shared_pointers_.contains(in[1])) shared_pointers_.insert(in[2]);
    if (op != Op::OpVariable) return;
    const Id block = block_of(in[1]);
    const Instruction type = index_.definition(block);
    const bool is_image = type.op() == Op::OpTypeImage && type[7] == 2;
    const bool is_buffer = in.as<spv::StorageClass>(3) == spv::StorageClass::StorageBuffer ||
                           index_.has(block, spv::Decoration::BufferBlock);
    if (is_image) writable_kinds_ |= word(Semantics::ImageMemory);
    if (is_buffer) writable_kinds_ |= word(Semantics::UniformMemory);
    if ((is_image || (is_buffer && !incoherent_members(block).empty())) && !is_coherent(in[2], whole))
      incoherent_.push_back(in[2]);
  }

  bool is_coherent(Id id, uint32_t member) const {
    return std::ranges::any_of(index_.decorations(id), [&](const reading::Decoration& one) {
      return one.member == member && (one.kind == spv::Decoration::Coherent || one.kind == spv::Decoration::Volatile);
    });
  }

  std::vector<uint32_t> incoherent_members(Id block) const {
    std::vector<uint32_t> members;
    for (uint32_t member = 0; member + 2 < index_.definition(block).size(); ++member) {
      if (!is_coherent(block, member)) members.push_back(member);
    }
    return members;
  }

  void make_coherent() {
    const size_t size = preamble_.size();
    for (const Id variable : incoherent_)
      append(preamble_, Op::OpDecorate, {variable, word(spv::Decoration::Coherent)});
    for (const Id block : addressed_blocks_) {
      for (const uint32_t member : incoherent_members(block))
        append(preamble_, Op::OpMemberDecorate, {block, member, word(spv::Decoration::Coherent)});
    }
    if (preamble_.size() != size) changed = "buffer without Coherent";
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
    const uint32_t buffers = word(Semantics::UniformMemory | Semantics::ImageMemory);
    if ((given & (buffers | word(Semantics::WorkgroupMemory))) == 0) return;
    widen(scope, needed);
    uint32_t wanted = given;
    if (given & buffers) {  // To the IR, images are buffers.
      orders_buffers_ = true;
      wanted |= writable_kinds_ | (addressed_blocks_.empty() ? 0 : word(Semantics::UniformMemory));
      if (wanted != given) changed = "barrier for only one of buffers and images";
    }
    // Under the Vulkan memory model, the reference run has held each half to its place.
    if (!has_memory_model_ && (given & word(Semantics::AcquireRelease | Semantics::SequentiallyConsistent)) == 0) {
      wanted = (wanted & ~word(Semantics::Acquire | Semantics::Release)) | word(Semantics::AcquireRelease);
      changed = "barrier without AcquireRelease";
    }
    if (wanted != given) replace(semantics, wanted);
  }

  // The scope of an access that makes itself available or visible is its last operand.
  void widen_access(Words& in, size_t mask) {
    const uint32_t has_scope =
        word(spv::MemoryAccessMask::MakePointerAvailable | spv::MemoryAccessMask::MakePointerVisible);
    if (mask < in.size() && (in[mask] & has_scope) != 0) widen(in.back(), spv::Scope::Workgroup);
  }

  static constexpr uint32_t whole = reading::Decoration::whole;

  uint32_t position_ = 0;
  const reading::Index index_;
  Words header_, preamble_, declarations_, functions_;
  Words* section_ = &preamble_;
  std::map<Id, Constant> constants_;
  std::map<Id, Id> blocks_;     // What a pointer or an array type leads to in the end.
  std::vector<Id> incoherent_;  // Storage buffers and images.
  std::set<Id> addressed_blocks_;
  uint32_t writable_kinds_ = 0;   // As memory semantics.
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
