// Types, constants, variables and function ids of the module being written. Each is declared on first use.
//
// An aggregate has two SPIR-V types: a plain one, for values and for memory whose layout no shader can see, and one
// with layout decorations for buffers. All integers of one width have one signedness.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/ir/ir.h"
#include "compiler/spirv/style.h"
#include "compiler/spirv/write/assembly.h"

namespace lockstep::spirv::writing {

enum class Constness : uint8_t { none, zero, fixed, specialized };

class Declarations {
 public:
  Declarations(const ir::Module& in_module, Style in_style);

  Id type(ir::Type type);
  Id unsigned_type(ir::Type type);  // For the instructions that insist on one.
  Id type_of_other_sign(ir::Type type) { return numeric_type(type, !is_signed(type)); }
  bool has_buffer_blocks() const { return has_buffer_blocks_; }
  bool has_float(unsigned bits) const { return (float_widths_ & bits) != 0; }  // So far.
  uint8_t default_fast_math(unsigned bits) const;
  uint8_t fenced_memory() const { return fenced_memory_; }  // The `MemoryKinds` of all the module's fences.
  Id memory_type(ir::Type type, ir::Space space);
  bool is_signed(ir::Type type) const { return type.is_int() && signed_widths_ & type.bits; }
  // The ArrayStride of a pointer type: that of the first `deref_offset` on it, or 0.
  uint32_t pointer_stride(ir::Type pointer) const { return pointer_strides_[slot(pointer)]; }

  void append_literal(Words& words, ir::Type type, uint64_t bits) const;
  Id literal(ir::Type type, uint64_t bits);   // Never specialized. A vector type gives equal components.
  Id constant(ir::Type type, uint64_t bits);  // A scalar or a null pointer, as the style has it.
  Id repeated(ir::Type type, uint64_t bits);  // An integer or a float, declared anew.
  Id specialized(Id type, bool is_bool, uint32_t bits);
  Id unsigned_word(uint32_t value);
  Id undef(ir::Type type) { return assembly.constant(spv::Op::OpUndef, {this->type(type)}); }
  Id constant_composite(const Words& type_and_parts);  // 0 unless all parts are constants.
  bool replicates(const Words& type_and_parts);        // Whether to write its one part once.
  Id specialized_operation(const Words& type_code_and_operands);
  Constness constness(Id id) const { return id < constness_.size() ? constness_[id] : Constness::none; }

  Id variable(ir::Variable variable, Id initializer = 0);  // Outside Space::function.
  bool is_declared(ir::Variable variable) const { return variables_[variable] != 0; }
  Id& variable_id(ir::Variable variable) { return variables_[variable]; }  // For a writer that declares it itself.
  void describe_variable(Id id, ir::Variable variable);
  // Of what the variable holds; with `as_image`, without its sampler.
  Id image_type(ir::ImageType image, bool as_image = false, bool has_samples = false);
  bool is_multisampled(ir::Variable image) const;
  // The members of the block that an input or an output lies in, if any. `variable` then gives the whole block.
  std::vector<ir::Variable> block_around(ir::Variable variable) const;
  Id block_type(ir::Variable member) const { return block_types_[member]; }  // Once it is declared.
  Id built_in(spv::BuiltIn which, ir::Type type, Id array = 0);              // `array` is of that type, if given.
  Id zeroed_words(uint32_t count);       // An initialized array in shared memory; 0 if the module cannot have one.
  Id linked_address();                   // The type of a pointer to a structure that begins with such a pointer.
  Id function(ir::FunctionId function);  // Adds it to `called`.

  const ir::Module& module;
  const Style style;
  Assembly assembly;
  std::vector<ir::FunctionId> called;

 private:
  // Pointers into different spaces share an entry of the type table.
  static constexpr size_t spaces = static_cast<size_t>(ir::Space::opaque) + 1;
  static size_t slot(ir::Type type) { return type.index * spaces + static_cast<size_t>(type.space); }

  void survey();
  void describe_varying(Id id, const ir::VariableData& data, std::optional<uint32_t> member = {},
                        bool has_location = true);
  Id declare_block(const std::vector<ir::Variable>& members);
  void note_writes(const ir::Function& fn, ir::Value id);
  spv::StorageClass class_of(ir::Space space) const;
  bool is_held_in(ir::Type structure, bool (*is_wanted)(ir::Space)) const;
  bool is_laid_out(ir::Space space) const;
  bool is_block(ir::Type structure) const;
  Id array_length(uint32_t length);
  Id numeric_type(ir::Type type, bool is_signed);
  Id pointer_type(ir::Type pointer);
  Id plain_aggregate(ir::Type aggregate);
  Id varying_type(ir::Type type);
  Id laid_out_type(ir::Type type);
  Id laid_out_structure(ir::Type structure);
  Id memory_pointer(ir::Space space, ir::Type pointee);
  void require_storage(ir::Type type, ir::Space space);
  Id mark(Id id, Constness constness);

  unsigned signed_widths_ = 0, float_widths_ = 0;  // The widths themselves, as sets of bits.
  uint8_t fenced_memory_ = 0;
  bool shared_is_laid_out_ = false, buffers_are_coherent_ = false, has_buffer_blocks_ = false;
  std::array<Id, 512> numeric_types_{};
  std::vector<Id> plain_types_, laid_out_types_;  // By `slot`, and by index in the type table.
  std::vector<uint32_t> pointer_strides_;
  std::vector<Constness> constness_;
  Arena<ir::Variable, Id> variables_, block_types_;
  Arena<ir::Variable, uint8_t> may_be_written_;  // Known only under `Spelling::access_promises`.
  std::vector<ir::Variable> multisampled_;
  Arena<ir::FunctionId, Id> functions_;
  std::vector<std::pair<spv::BuiltIn, Id>> built_ins_;
  std::map<uint32_t, Id> last_indices_;  // By the length of an array.
  Id zeroed_words_ = 0, linked_address_ = 0;
};

spv::StorageClass storage_class(ir::Space space);

}  // namespace lockstep::spirv::writing
