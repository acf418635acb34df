// Where everything is in a SPIR-V module, found in one pass. It translates nothing and never changes, so the library of
// OpenCL built-ins needs it once for a whole process. The words must outlive it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/spirv/words.h"

namespace lockstep::spirv::reading {

using Id = uint32_t;

struct BasicBlock {
  Instruction label;
  Instruction merge;  // OpNop if there is none.
  Instruction exit;
  uint32_t position = 0;  // Of the label, counting the module's instructions.
};

struct FunctionLayout {
  Instruction header;
  std::vector<Instruction> parameters;
  uint32_t first_block = 0, block_count = 0;  // An imported function has none.
};

struct Decoration {
  static constexpr uint32_t whole = ~0U;
  spv::Decoration kind{};
  uint32_t member = whole;
  uint32_t value = 0;  // Its first operand.
  uint32_t next = 0;   // Of the same id; 0 ends the list.
};

class Index {
 public:
  // `position` follows the instruction being read, for an error's location.
  Index(std::span<const uint32_t> words, uint32_t& position);

  uint32_t bound() const { return static_cast<uint32_t>(entries_.size()); }
  Instruction definition(Id id) const;
  Instruction definition(Id id, spv::Op expected) const;
  Id type_of(Id value) const { return definition(value)[1]; }
  uint32_t position(Id id) const { return entry(id).position; }
  std::string_view name(Id id) const;
  spv::StorageClass storage_class(Id pointer) const;  // Of a value.
  Id pointee_type(Id pointer) const { return definition(type_of(pointer), spv::Op::OpTypePointer)[3]; }

  std::optional<uint32_t> decoration(Id id, spv::Decoration kind, uint32_t value_or_any = ~0U) const;
  bool has(Id id, spv::Decoration kind) const { return decoration(id, kind).has_value(); }
  bool is_decorated(Id id) const { return entry(id).decorations != 0; }
  std::vector<Decoration> decorations(Id id) const;

  const FunctionLayout& function(Id id) const;
  const BasicBlock& block(uint32_t number) const { return blocks_[number]; }
  uint32_t block_number(Id label) const;
  std::string_view linkage_name(Id id) const;
  Id exported(std::string_view name) const;  // Or 0.

  bool has(spv::Capability capability) const;  // As declared, and not as another implies it.

  bool makes_generic(spv::StorageClass storage) const;  // Whether a generic pointer may lead there.

  bool is_kernel = false, has_vulkan_memory_model = false, has_debug_info = false;
  spv::AddressingModel addressing = spv::AddressingModel::Logical;
  std::vector<Instruction> entry_points, execution_modes, variables;  // Those outside functions.
  Id workgroup_size = 0;                                              // What that built-in decorates.

 private:
  struct Entry {
    uint32_t offset = 0;  // In words; 0 if nothing defines the id.
    uint32_t position = 0;
    uint32_t decorations = 0;
    uint32_t name = 0;    // The offset of its OpName.
    uint32_t number = 0;  // Of a block or a function.
  };
  struct Linkage {
    std::string_view name;
    Id id;
    bool is_export;
  };

  const Entry& entry(Id id) const {
    if (id >= entries_.size()) out_of_bound(id);
    return entries_[id];
  }
  Entry& entry(Id id) { return const_cast<Entry&>(std::as_const(*this).entry(id)); }
  [[noreturn]] static void out_of_bound(Id id);
  [[noreturn]] void not_defined(Id id) const;
  uint32_t offset_of(Instruction in) const { return static_cast<uint32_t>(in.words().data() - words_.data()); }

  void define(Instruction in, uint32_t position);
  void note_declaration(Instruction in);
  void note_in_function(Instruction in, uint32_t position);
  void decorate(Id id, Decoration decoration);

  std::span<const uint32_t> words_;
  std::vector<spv::Capability> capabilities_;
  std::vector<Instruction> casts_;  // Those that can give a generic pointer.
  std::vector<Entry> entries_;
  std::vector<Decoration> decorations_{1};
  std::vector<FunctionLayout> functions_;
  std::vector<BasicBlock> blocks_;
  std::vector<Linkage> linkages_;  // Sorted by name.
  bool in_function_ = false, in_block_ = false;
};

}  // namespace lockstep::spirv::reading
