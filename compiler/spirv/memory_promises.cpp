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

Ordering of_semantics(const Index& index, uint32_t id) {
  const uint32_t bits = index.definition(id).word_or(3, 0);
  return {.releases = has_any(bits, Semantics::Release | Semantics::AcquireRelease),
          .acquires = has_any(bits, Semantics::Acquire | Semantics::AcquireRelease),
          .makes_available = has_any(bits, Semantics::MakeAvailable),
          .makes_visible = has_any(bits, Semantics::MakeVisible)};
}

Ordering ordering_of(const Index& index, Instruction in) {
  switch (in.op()) {
    case Op::OpLoad: return of_access(in.word_or(4, 0));
    case Op::OpStore: return of_access(in.word_or(3, 0));
    case Op::OpImageRead: return of_texel(in.word_or(5, 0));
    case Op::OpImageWrite: return of_texel(in.word_or(4, 0));
    case Op::OpCopyMemory: return of_copy(in);
    case Op::OpControlBarrier:
    case Op::OpAtomicStore: return of_semantics(index, in[3]);
    case Op::OpMemoryBarrier: return of_semantics(index, in[2]);
    case Op::OpAtomicFAddEXT:
    case Op::OpAtomicFMinEXT:
    case Op::OpAtomicFMaxEXT: return of_semantics(index, in[5]);
    default: return in.op() >= Op::OpAtomicLoad && in.op() <= Op::OpAtomicXor ? of_semantics(index, in[5]) : Ordering();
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
