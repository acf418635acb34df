// The sections of a SPIR-V module while it is written, and what it requires of a device.
//
// Asking for a type or a constant can allocate an id, and C++ leaves the order of a call's arguments open. Operands,
// the result type among them, are therefore always given as one braced list, which is evaluated left to right.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/spirv/opcodes.h"
#include "compiler/spirv/writer.h"

namespace lockstep::spirv::writing {

using Id = uint32_t;
using Words = std::vector<uint32_t>;

// A braced list or a vector, as an argument.
class Operands : public std::span<const uint32_t> {
 public:
  Operands(const std::initializer_list<uint32_t>& words) : span(words.begin(), words.size()) {}
  Operands(const Words& words) : span(words) {}
};

template <class Enum>
constexpr uint32_t word(Enum value) {
  return static_cast<uint32_t>(value);
}

inline constexpr uint32_t version_1_3 = 0x10300, version_1_4 = 0x10400, version_1_5 = 0x10500;

void append(Words& to, spv::Op op, Operands operands);
// The first operand is the result's type; the result's id goes after it.
void append_result(Words& to, spv::Op op, Id result, Operands operands);

class Assembly {
 public:
  explicit Assembly(ir::Language language);

  bool is_kernel() const { return has(spv::Capability::Kernel); }
  std::string_view entry_name() const { return is_kernel() ? "test" : "main"; }  // No kernel may be called main.
  Id fresh() { return bound_++; }

  // Equal declarations give one id.
  Id type(spv::Op op, Operands operands);
  Id constant(spv::Op op, Operands operands);
  // A declaration of its own, which can be decorated.
  Id distinct_type(spv::Op op, Operands operands);
  Id distinct_value(spv::Op op, Operands operands);
  Id linked_structure(spv::StorageClass storage, Id payload);  // A pointer to a structure of itself and the payload.

  void decorate(Id target, spv::Decoration decoration, Operands operands = {});
  void decorate_member(Id structure, uint32_t member, spv::Decoration decoration, Operands operands = {});
  void group_decorations();  // Those that several ids share, of some kinds.
  void name(Id target, std::string_view text);
  void execution_mode(Id entry, spv::ExecutionMode mode, Operands operands);
  void execution_mode_by_ids(Id entry, spv::ExecutionMode mode, Operands operands);
  void add_interface(Id variable, spv::StorageClass storage);
  void add_function(const Words& head, const Words& body, bool goes_first = false);
  Id add_idle_entry_point(spv::ExecutionModel model);  // Ahead of the real one, and of its name.
  Id extended_instructions();                          // GLSL.std.450, or for a kernel OpenCL.std.
  Id debug_instructions();                             // NonSemantic.Shader.DebugInfo.100.
  Id string(std::string_view text);

  void require(spv::Capability capability);  // With its extensions and device features.
  void require_extension(std::string_view name);
  void require_version(uint32_t version);
  void require_of_device(std::string_view feature, std::string_view extension);  // Either may be empty.

  // BufferBlock is gone from SPIR-V 1.4, and the extensions for pointers and small types are not made for it.
  bool admits_buffer_blocks() const;

  Written finish(Id entry, ir::ShaderStage stage = ir::ShaderStage::compute);

  std::vector<Specialization> specializations;

 private:
  bool has(spv::Capability capability) const;
  Id& interned(spv::Op op, Operands operands);

  Id bound_ = 1, extended_ = 0, debug_ = 0;
  uint32_t version_ = version_1_3;
  std::vector<spv::Capability> capabilities_;
  std::vector<std::string> spirv_extensions_, device_extensions_, device_features_;
  Words idle_entry_points_, inputs_, other_interface_, modes_, strings_, names_, annotations_, globals_, functions_;
  std::unordered_map<std::u32string, Id> interned_;
};

}  // namespace lockstep::spirv::writing
