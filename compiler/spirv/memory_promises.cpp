#include "compiler/spirv/memory_promises.h"

#include "compiler/spirv/read/index.h"

namespace lockstep::spirv {
namespace {

using reading::Index;
using spv::Op;
using Access = spv::MemoryAccessMask;
using Semantics = spv::MemorySemanticsMask;

template <class Mask>
bool has_any(uint32_t bits, Mask wanted) {
  return (bits & static_cast<uint32_t>(wanted)) != 0;
}

Reach reach_of(const Index& index, uint32_t scope) {
  switch (static_cast<spv::Scope>(index.definition(scope).word_or(3, 0))) {
    case spv::Scope::Invocation: return Reach::invocation;
    case spv::Scope::Subgroup: return Reach::subgroup;
    case spv::Scope::Workgroup: return Reach::workgroup;
    default: return Reach::dispatch;
  }
}

// The scope of an access that makes itself available or visible is its last operand.
Ordering with_scope(Ordering ordering, const Index& index, Instruction in) {
  if (ordering.makes_available || ordering.makes_visible) ordering.reach = reach_of(index, in[in.size() - 1]);
  return ordering;
}

Ordering of_access(uint32_t operands) {
  return {.is_non_private = has_any(operands, Access::NonPrivatePointer),
          .makes_available = has_any(operands, Access::MakePointerAvailable),
          .makes_visible = has_any(operands, Access::MakePointerVisible)};
}

Ordering of_texel(uint32_t operands) {
  using Image = spv::ImageOperandsMask;
  return {.is_non_private = has_any(operands, Image::NonPrivateTexel),
          .makes_available = has_any(operands, Image::MakeTexelAvailable),
          .makes_visible = has_any(operands, Image::MakeTexelVisible)};
}

// A second set of operands is for the source.
Ordering of_copy(Instruction in) {
  const uint32_t target = in.word_or(3, 0);
  const uint32_t arguments = has_any(target, Access::Aligned) + has_any(target, Access::MakePointerAvailable) +
                             has_any(target, Access::MakePointerVisible);
  Ordering both = of_access(target);
  const Ordering source = of_access(in.word_or(4 + arguments, target));
  both.is_non_private &= source.is_non_private;
  both.makes_visible = source.makes_visible;
  return both;
}

// The semantics follow the scope, which is the word `at`.
Ordering of_semantics(const Index& index, Instruction in, uint32_t at) {
  const uint32_t bits = index.definition(in[at + 1]).word_or(3, 0);
  return {.releases = has_any(bits, Semantics::Release | Semantics::AcquireRelease),
          .acquires = has_any(bits, Semantics::Acquire | Semantics::AcquireRelease),
          .makes_available = has_any(bits, Semantics::MakeAvailable),
          .makes_visible = has_any(bits, Semantics::MakeVisible),
          .reach = reach_of(index, in[at])};
}

Ordering ordering_of(const Index& index, Instruction in) {
  switch (in.op()) {
    case Op::OpFunction: return {.is_initial = true};  // The reader stores the initializers there.
    case Op::OpLoad: return with_scope(of_access(in.word_or(4, 0)), index, in);
    case Op::OpStore: return with_scope(of_access(in.word_or(3, 0)), index, in);
    case Op::OpImageRead: return with_scope(of_texel(in.word_or(5, 0)), index, in);
    case Op::OpImageWrite: return with_scope(of_texel(in.word_or(4, 0)), index, in);
    case Op::OpCopyMemory: return of_copy(in);
    case Op::OpControlBarrier:
    case Op::OpAtomicStore: return of_semantics(index, in, 2);
    case Op::OpMemoryBarrier: return of_semantics(index, in, 1);
    case Op::OpAtomicFAddEXT:
    case Op::OpAtomicFMinEXT:
    case Op::OpAtomicFMaxEXT: return of_semantics(index, in, 4);
    default: return in.op() >= Op::OpAtomicLoad && in.op() <= Op::OpAtomicXor ? of_semantics(index, in, 4) : Ordering();
  }
}

}  // namespace

bool uses_vulkan_memory_model(const Binary& binary) {
  if (binary.words.empty()) return false;
  for (const Instruction in : Instructions(binary.words)) {
    if (in.op() == Op::OpMemoryModel) return in.as<spv::MemoryModel>(2) == spv::MemoryModel::Vulkan;
  }
  return false;
}

MemoryPromises memory_promises(const Binary& binary) {
  using spv::Decoration;
  uint32_t position = 0;
  const Index index(binary.words, position);
  MemoryPromises promises;
  for (const Instruction variable : index.variables) {
    const std::optional<uint32_t> binding = index.decoration(variable[2], Decoration::Binding);
    if (binding && !index.has(variable[2], Decoration::Aliased))
      promises.unaliased.emplace(index.decoration(variable[2], Decoration::DescriptorSet).value_or(0), *binding);
  }
  const bool has_orderings = uses_vulkan_memory_model(binary);
  for (const Instruction in : Instructions(binary.words)) {
    promises.has_aliased_parameters |= in.op() == Op::OpFunctionParameter && index.has(in[2], Decoration::Aliased);
    if (has_orderings) promises.orderings.push_back(ordering_of(index, in));
  }
  return promises;
}

}  // namespace lockstep::spirv
