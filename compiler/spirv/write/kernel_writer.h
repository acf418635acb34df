// Writes one function of an OpenCL kernel, as clang would: a plain graph of blocks, physical pointers and OpenCL.std.
// The comments in the class name the file of each part.
//
// Binding N is argument N of the kernel: a pointer, an image, or for a uniform buffer a structure by value. OpenCL has
// no private variables outside functions, so the kernel declares them and every function takes pointers to them, and to
// the buffers, as extra arguments.
#pragma once

#include <map>

#include "compiler/spirv/write/function_writer.h"

namespace lockstep::spirv::writing {

// A pointer to an aggregate whose layout is not C's is a pointer to bytes.
Id kernel_held_type(Declarations& declarations, ir::Type pointee);
Id kernel_pointer_type(Declarations& declarations, spv::StorageClass storage, ir::Type pointee);
spv::StorageClass kernel_storage_class(ir::Space space);
uint32_t rounding_mode(ir::Rounding rounding);
std::vector<ir::Variable> kernel_arguments(const Declarations& declarations);  // None for a binding that is not used.

class KernelWriter final : public FunctionWriter {
 public:
  using FunctionWriter::FunctionWriter;
  void write() override;

 private:
  struct Place {
    Id pointer = 0;
    spv::StorageClass storage{};
    ir::Type type;                       // Of what lies there.
    ir::Value origin = ir::Value::none;  // The IR's pointer, if it has one.
  };

  // One member of each work-item's own structure in a buffer.
  struct Column {
    ir::Type type;
    ir::Value member, own, first;  // Pointers to it, to the work-item's structure, and to the first structure.
  };

  struct Sampler {
    spv::SamplerAddressingMode addressing{};
    spv::SamplerFilterMode filter = spv::SamplerFilterMode::Nearest;
    bool takes_floats = false, is_normalized = false;
  };

  // kernel_function.cpp
  std::vector<ir::Variable> carried_variables() const;
  Id argument_type(ir::Variable variable);
  Words write_head();
  void write_forwarder(Id id, Id twin, const Words& signature);
  std::vector<ir::Block> order_blocks();
  void write_graph_phi(ir::Value phi);
  Id write_kernel_call(ir::Value id);
  Id load_sizes(spv::BuiltIn which);
  Id write_global_id_from_linear();
  Id write_work_item_value(const ir::Instr& instr);
  Id write_instruction(ir::Value id) override;

  // kernel_memory.cpp
  Id pointer_type(const Place& place) { return kernel_pointer_type(declarations_, place.storage, place.type); }
  Place place_of(ir::Value pointer);
  Place cast(const Place& place, ir::Type to);
  Place moved(const Place& place, ir::Type to, Id bytes);
  Place part(const Place& whole, uint32_t index);
  Id element(const Place& whole, ir::Type to, Id index, bool is_in_bounds);
  Id index_of_element(ir::Value index);
  Id write_member_at_offset(ir::Value id);  // 0 unless the style merges the two steps.
  bool moves_whole(ir::Type aggregate) const;
  Id write_half_load(ir::Value id);  // 0 unless it widens a load just before it.
  Id scaled(ir::Value index, uint64_t stride);
  Id table(ir::Variable variable);
  Id address_of(ir::Variable variable);
  Id write_deref(ir::Value id);
  uint32_t alignment_of(const Place& place) const;
  Words offset_and_pointer(const Place& vector);
  Id load_from(const Place& place);
  void store_to(const Place& place, Id id);
  bool write_as_memset(const Place& place, ir::Value stored);
  Id size_of_copy(uint32_t bytes);
  void copy_bytes(const Place& to, const Place& from);
  void write_store(ir::Value id);
  void write_kernel_copy(ir::Value id);

  // kernel_pointers.cpp
  bool takes_generic_operand(const Place& place) const;
  Place to_generic(const Place& place);
  Id from_generic(Id generic, const Place& to);
  Id with_origin_hidden(const Place& place);
  Id perhaps_generic(const Place& place);  // For a load or a store.
  Id pointer_operand(const Place& place);  // For a built-in or an atomic.
  Id through_variable(Id argument, Id of);
  Id through_structure(Id pointer, Id of);
  Place packed_member(const Place& whole, ir::Type to, uint32_t offset);

  // kernel_images.cpp
  Id kernel_image_type(ir::Variable variable);
  Id image_coordinate(Words parts, ir::Type scalar);
  Id size_of_image(ir::Variable variable);
  Id sampled_position(Id index, Id size, const Sampler& sampler);
  Id sample_at(ir::Variable variable, Words place, const Sampler& sampler, ir::Type texel);
  Id write_sampled_read(ir::Variable variable, Words place, ir::Type texel);
  Id write_kernel_image_access(ir::Value id);

  // kernel_work_groups.cpp
  Id through_work_group_functions(Id index);
  std::optional<Column> column_of(ir::Value access) const;
  Place local_cell(const Column& column, Id array, Id index);
  Id new_local_column(const Column& column);
  void copy_column(const Column& column, Id array, bool to_local);
  Id write_load_by_async_copy(ir::Value id);  // 0 unless each work-item loads its own element of an input.
  bool write_store_by_async_copy(ir::Value id);

  // kernel_groups.cpp
  bool is_reached_by_all(ir::Value id) const;
  Id write_group_instruction(ir::Value id);  // 0 unless the style has one for it.

  // kernel_built_in_calls.cpp
  Id write_built_in_call(ir::Value id);  // 0 for a call of an ordinary function.

  // kernel_operations.cpp
  Id extended(GLSLstd450 code, const Words& type_and_operands) override;
  void decorate_precision(const ir::Instr& instr, Id result) override;
  Id resized(Id id, ir::Type from, ir::Type to);
  Id write_bit_search(ir::Value id);
  Id write_shuffle(ir::Value id);
  Id write_whole_part(ir::Value id);
  Id write_conversion(ir::Value id);
  Id write_cross_product(ir::Value id);
  Id write_kernel_operation(ir::Value id);

  std::map<Words, Id> packed_structures_;                // By their members.
  bool has_copied_in_ = false, has_copied_out_ = false;  // One asynchronous copy each way is enough.
};

}  // namespace lockstep::spirv::writing
