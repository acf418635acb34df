// Writes one legalized function. The comments in the class name the file of each part.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/ir/graphics.h"
#include "compiler/ir/ir.h"
#include "compiler/spirv/write/declarations.h"
#include "compiler/spirv/write/merging.h"

namespace lockstep::spirv::writing {

// The first row for `op` of exactly this form, or null.
template <class Code, size_t Rows>
const Correspondence<Code>* find_row(const Correspondence<Code> (&table)[Rows], ir::Op op, uint8_t form = 0) {
  for (const Correspondence<Code>& row : table) {
    if (row.op == op && row.form == form) return &row;
  }
  return nullptr;
}

// Whether it is plain from the instructions alone that a whole workgroup has one value. Gives up at `depth`.
bool is_plainly_uniform(const ir::Function& fn, ir::Value id, unsigned depth = 8);

spv::GroupOperation group_operation(ir::Op op);  // Of a reduction, a scan or a count of a ballot.

class FunctionWriter {
 public:
  FunctionWriter(Declarations& declarations, ir::FunctionId function);
  virtual ~FunctionWriter() = default;
  virtual void write();

 protected:
  struct BlockPlan {
    Id entry = 0, exit = 0;  // Its first and last label; a loop's header has two.
    bool reachable = false;
    bool skipped = false;       // It holds no work, so its predecessor branches straight to its successor.
    bool exits = false;         // It ends in a conditional exit, which needs no merge block.
    bool shares_merge = false;  // It ends in a branch whose ways meet at the merge block of the if around it.
    bool joins_next = false;    // It is a loop's body, and one block with the continue arm,
    bool is_joined = false;     // or it is that continue arm.
  };
  struct PendingPhi {
    size_t position;  // In `body_`, of the operand that is still to be filled in.
    ir::Value source;
  };
  struct Pair {
    ir::Value first_member;  // The instruction for which it was written.
    Id id;
  };

  struct Member {
    Id block, block_type;
    uint32_t index;
  };

  // control_flow.cpp
  void plan_blocks();
  void plan_if(ir::Node node);
  void plan_switch(ir::Node node);
  void skip(ir::Block block, ir::Block branching);
  Id target(ir::Block block) const;
  void write_arm(ir::Arm arm);
  void write_unreachable(ir::Block block);
  void write_block(ir::Block block);
  void finish_body();  // Once all blocks are written.
  Words phi_operands(ir::Value phi);
  void write_phi(ir::Value phi);
  void write_loop_merge(ir::Node loop);
  void write_merge(ir::Block block);  // If the block needs one ahead of its terminator.
  void write_terminator(ir::Block block);
  void write_switch(ir::Node node);

  // irregular_flow.cpp
  void begin_block(Id label);
  Id perhaps_split(ir::Value id, Id result);
  bool is_written_as_switch(ir::Node node) const;
  void write_if(ir::Node node);
  void reorder_blocks();

  // values.cpp
  void emit(spv::Op op, Operands operands) { append(body_, op, operands); }
  Id compute(spv::Op op, Operands type_and_operands);
  virtual Id extended(GLSLstd450 code, const Words& type_and_operands);
  Id call_built_in(uint32_t code, const Words& type_and_operands);  // Of the language's extended set.
  Id type(ir::Type of) { return declarations_.type(of); }
  Id value(ir::Value id);
  Id operand(ir::Value id, unsigned i) { return value(fn_.operand(id, i)); }
  Id source(ir::Src src, unsigned components);
  Id swizzled(ir::Src src, unsigned components);
  Id composite(const Words& type_and_parts);
  Id as_unsigned(Id id, ir::Type of);
  Id from_unsigned(Id id, ir::Type of);
  Id write_concatenation(ir::Value id);  // 0 unless a whole vector is among its parts.
  Id write_bitcast(ir::Value id);
  Id perhaps_copied(ir::Value id, Id result);
  Id write_vec(ir::Value id);
  Id write_composite_access(ir::Value id);
  virtual Id write_instruction(ir::Value id);

  // operations.cpp
  Words type_and_sources(ir::Value id);
  Id write_operation(ir::Value id);
  Id write_special_operation(ir::Value id);
  Id write_core_operation(ir::Value id, const Correspondence<spv::Op>& row);
  virtual void decorate_precision(const ir::Instr& instr, Id result);
  Id write_integer_dot(ir::Value id);
  void decorate_wrapping(const ir::Instr& instr, Id result);
  void decorate_rounding(ir::Value id, Id result);

  // fast_math.cpp
  void choose_fast_math(ir::Value id);  // For the instructions that are written next.
  void decorate_fast_math(spv::Op op, Id result);

  // annotations.cpp: debug information and hints, each under its mode.
  Id describe(uint32_t code, Operands operands);  // Outside functions; equal descriptions give one id.
  void note(uint32_t code, Operands operands);
  Id debug_source();
  Id debug_unit();
  Id debug_type(ir::Type of);  // 0 if it holds a pointer.
  Id debug_structure(ir::Type of);
  void describe_function(Id function);
  void annotate_block(ir::Block block);
  void annotate_instruction(ir::Value id);
  void describe_local(uint32_t code, Id variable_or_value, ir::Type of);
  void declare_local(Id variable, ir::Type of);
  Id perhaps_expected(ir::Value id, Id result);

  // pairs.cpp
  Id write_member_of_pair(ir::Value id);
  Id write_float_parts(ir::Value id);
  Id member_of_earlier_pair(ir::Value id);  // 0 if there is none.
  Id member_of(Id pair, ir::Value id);

  // memory.cpp
  Id add_local(Words type_class_and_initializer);
  Id initializer_for(ir::Value deref);  // 0 if there is none.
  void allow_variable_pointer(ir::Type of);
  Id write_memory_instruction(ir::Value id);
  Id write_variable(ir::Value id);
  Id through_alias(Id buffer, ir::Type pointer);
  Id write_access_chain(ir::Value id);
  Id write_pointer_offset(ir::Value id);
  Id write_cast(ir::Value id);
  Id write_array_length(ir::Value id);
  Id change_layout(Id id, ir::Type stored, ir::Space space, bool to_memory);
  bool is_non_private(ir::Space space) const;
  Id widest_scope();
  Words with_access_flags(Words operands, ir::Type pointer, bool writes);
  Id accessed(ir::Value pointer);
  Id load(ir::Value pointer);
  void store(ir::Value pointer, Id id);
  void write_copy(ir::Value id);
  Id write_atomic(ir::Value id, Id address);
  Id write_call(ir::Value id);
  void write_barrier(const ir::Instr& instr);

  // detours.cpp
  Id with_zeroed_word(Id local_index);
  Id through_linked_structure(Id address, ir::Type pointer);
  Id write_packed_double(ir::Value id);
  std::optional<Member> member_of_whole_block(ir::Value pointer);
  Id write_sparse_read(spv::Op plain, ir::Type of, Words operands);

  // graphics.cpp
  Id write_graphics(ir::Value id);
  Id write_derivative_width(ir::Value id);  // 0 unless it is such a sum.
  Id image_pointer(ir::Value handle, bool& is_divergent);
  Id load_image(ir::Value handle, bool with_sampler, ir::Value sampler);
  bool has_samples(ir::Value access) const;
  Id texel_coordinate(ir::Value access);
  Id write_multisampled_size(Id image);
  Id write_projective_sample(ir::Value id, Id texel, Id image);
  Id offset_constant(ir::TexelOffsets offsets, unsigned axes);
  Words offset_operand(ir::Value id);
  Words image_operands(ir::Value id);
  Id write_image_atomic(ir::Value id);
  Id write_image_access(ir::Value id);

  // subgroups.cpp
  Id write_system_value(const ir::Instr& instr, spv::BuiltIn which);
  Id write_built_in_component(ir::Value id);
  Id write_early_subgroup_operation(ir::Value id);  // 0 if the extensions of 2016 lack it.
  Id write_subgroup_operation(ir::Value id);        // 0 if it is none.
  Id write_subgroup_arithmetic(ir::Value id);

  Declarations& declarations_;
  Assembly& assembly_;
  const ir::Module& module_;
  const ir::FunctionId function_;
  const ir::Function& fn_;
  const Style style_;
  const bool specializes_;
  Merging merging_;
  Words locals_, body_;
  Arena<ir::Value, Id> ids_;
  Arena<ir::Variable, Id> local_ids_;
  Arena<ir::Block, BlockPlan> plan_;
  std::vector<PendingPhi> pending_phis_;
  Id label_ = 0;                            // Of the block that is being written.
  bool splits_ = false;                     // Whether that block may be split.
  std::unordered_map<Id, Id> last_labels_;  // For a planned exit that was split, the label of its last part.
  Words wide_selectors_;                    // Of switches on 64 bits.
  std::vector<Pair> pairs_;                 // Of this block.
  ir::Value initializing_store_ = ir::Value::none;
  bool has_called_ = false;
  std::optional<uint8_t> fast_math_;  // None: the default will do.
  Id debug_function_ = 0, debug_scope_ = 0;
};

}  // namespace lockstep::spirv::writing
