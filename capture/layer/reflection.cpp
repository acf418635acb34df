#include "capture/layer/reflection.h"

#include <algorithm>
#include <map>
#include <spirv/unified1/spirv.hpp11>
#include <utility>
#include <vector>

namespace lockstep::capture::layer {
namespace {

using spv::Op;
using Words = std::span<const uint32_t>;

constexpr size_t header_words = 5;

// The words of an instruction that may name a variable or a function. A literal must not be taken for one.
Words references_of(Op op, Words in) {
  const auto from = [&](size_t first, size_t count) {
    return first < in.size() ? in.subspan(first, std::min(count, in.size() - first)) : Words();
  };
  switch (op) {
    case Op::OpStore:
    case Op::OpCopyMemory: return from(1, 2);
    case Op::OpReturnValue: return from(1, 1);
    case Op::OpLoad:
    case Op::OpAccessChain:
    case Op::OpInBoundsAccessChain:
    case Op::OpPtrAccessChain:
    case Op::OpArrayLength:
    case Op::OpImageTexelPointer:
    case Op::OpCopyObject: return from(3, 1);
    case Op::OpFunctionCall:
    case Op::OpSelect:
    case Op::OpPhi: return from(3, in.size());
    default: return {};
  }
}

bool is_named(Words entry_point, std::string_view name) {
  const std::string_view rest(reinterpret_cast<const char*>(entry_point.data() + 3), 4 * (entry_point.size() - 3));
  return rest.substr(0, rest.find('\0')) == name;
}

}  // namespace

Interface interface_of(Words words, std::string_view entry) {
  Interface interface;
  std::map<uint32_t, uint32_t> sets, bindings;
  std::map<uint32_t, std::vector<uint32_t>> references;  // Of each function.
  std::vector<uint32_t> to_visit;
  uint32_t function = 0;
  for (size_t at = header_words; at < words.size();) {
    const size_t size = words[at] >> spv::WordCountShift;
    if (size == 0 || size > words.size() - at) break;
    const Words in = words.subspan(std::exchange(at, at + size), size);
    const auto op = static_cast<Op>(in[0] & spv::OpCodeMask);
    const auto has = [&](size_t index, auto value) {
      return index < size && in[index] == static_cast<uint32_t>(value);
    };
    if (op == Op::OpCapability) interface.uses_addresses |= has(1, spv::Capability::PhysicalStorageBufferAddresses);
    if (op == Op::OpFunction && size > 2) function = in[2];
    if (op == Op::OpEntryPoint && size > 3 && has(1, spv::ExecutionModel::GLCompute) && is_named(in, entry))
      to_visit.push_back(in[2]);
    if (op == Op::OpDecorate && size > 3 && has(2, spv::Decoration::DescriptorSet)) sets[in[1]] = in[3];
    if (op == Op::OpDecorate && size > 3 && has(2, spv::Decoration::Binding)) bindings[in[1]] = in[3];
    for (size_t i = 2; op == Op::OpGroupDecorate && i < size; ++i) {
      if (sets.contains(in[1])) sets[in[i]] = sets[in[1]];
      if (bindings.contains(in[1])) bindings[in[i]] = bindings[in[1]];
    }
    for (const uint32_t id : references_of(op, in)) references[function].push_back(id);
  }
  while (!to_visit.empty()) {
    const uint32_t id = to_visit.back();
    to_visit.pop_back();
    if (bindings.contains(id)) interface.bindings.emplace(sets[id], bindings[id]);
    if (const auto body = references.extract(id))
      to_visit.insert(to_visit.end(), body.mapped().begin(), body.mapped().end());
  }
  return interface;
}

}  // namespace lockstep::capture::layer
