// The state behind `decode`, shared by its files: decode.cpp for control flow and layout, decode_values.cpp for
// arithmetic, decode_memory.cpp for addresses and accesses, decode_graphics.cpp for draws and images.
#pragma once

#include <span>
#include <vector>

#include "interpreter/ir/code.h"

namespace lockstep::interpreter {

// It gives the address or the size of lowered memory, which is known before a run.
inline bool is_resource_query(ir::Op op) { return op >= ir::Op::resource_address && op <= ir::Op::constants_address; }

class Decoder {
 public:
  Decoder(const ir::Module& module, const Launch& launch, const Memory& memory, bool observed);
  Code finish();
  std::vector<Area> areas_of_variables();  // In place of `finish`: the areas that its code would start with.

 private:
  struct FunctionData {
    Arena<ir::Value, uint32_t> first_part;  // Into `parts_`; 0 until the value has slots.
    Arena<ir::Reg, uint32_t> regs;          // Into `parts_`, or for an array its area.
    uint32_t result = 0;                    // Into `parts_`.
    uint32_t begin = 0, end = 0;
  };
  struct Fixup {
    uint32_t step;
    ir::Block target;  // none: the function's end.
  };
  struct Address {
    Slot base;
    uint64_t offset = 0;
  };

  // decode.cpp
  void lay_out_variables();
  uint32_t add_area(ir::Space space, uint32_t size, bool overlaid = false);
  uint32_t add_bound_area(const ir::Resource& resource, const ir::Resource& reported_as);
  void enter(ir::FunctionId id);
  void prepare(ir::FunctionId id);
  void decode_function(ir::FunctionId id);
  void decode_arm(ir::Arm arm);
  void decode_node(ir::Node node);
  void decode_switch(ir::Node node);
  void decode_call(ir::Value id);
  void leave_block(ir::Block block);
  void take_edge(ir::Block from, ir::Block to);
  void jump_to(ir::Block target);
  [[gnu::always_inline]] uint32_t emit(const Step& step) {
    for (const Slot source : step.src) code_.slots[source].used = true;
    code_.slots[step.dst].used = true;
    code_.steps.push_back(step);
    code_.origins.push_back(origin_);
    return next_step() - 1;
  }
  uint32_t next_step() const { return static_cast<uint32_t>(code_.steps.size()); }

  // decode_values.cpp
  void decode_instruction(ir::Value id);
  void decode_alu(ir::Value id);
  void decode_bitcast(ir::Value id);
  void decode_subgroup(ir::Value id);
  Slot new_slot(unsigned bits, SlotData::Start start = SlotData::Start::unset);
  Slot constant(unsigned bits, uint64_t value);
  uint32_t new_parts(ir::Type type, SlotData::Start start = SlotData::Start::unset);
  uint32_t parts_of(ir::Value id) {
    const uint32_t known = data().first_part[id];
    return known != 0 ? known : give_parts(id);
  }
  uint32_t give_parts(ir::Value id);
  bool is_alias(ir::Value id) const;
  uint32_t alias_parts(ir::Value id);
  Slot slot(ir::Value id, unsigned part = 0) {
    const uint32_t first = parts_of(id);
    return parts_[first + part];
  }
  Slot read(ir::Src src, unsigned component);
  Slot alu(ir::Op op, unsigned result_bits, Slot a, Slot b = Slot::none, ir::Flags flags = 0, Slot dst = Slot::none);
  void copy(Slot to, Slot from) { emit({.action = Action::copy, .dst = to, .src = {from}}); }
  void copy_parts(uint32_t to, uint32_t from, ir::Type type);
  unsigned bits(Slot id) const { return code_.slots[id].bits; }

  // built_ins.cpp
  void decode_built_in(ir::Value id);

  // decode_memory.cpp
  void decode_deref(ir::Value id);
  std::optional<uint64_t> fixed_address(ir::Value id);
  Bounds bounds_in(ir::Space space) const;
  void check_bounds(ir::Value id, uint32_t first_step);
  void decode_access(ir::Value id);
  void require_alignment(ir::Value id, uint32_t first_step);
  void decode_transfer(ir::Value id);
  void decode_register(ir::Value id);
  void decode_copy(ir::Value to, ir::Value from);
  Slot index_into(Slot base, Slot index, uint64_t stride, uint32_t limit, Slot dst = Slot::none);
  Address lowered_address(ir::Value id);
  void expand_wildcards(ir::Value pointer, std::vector<Address>& addresses);
  void transfer(Action action, Address address, ir::Type layout, uint32_t first_part, ir::Flags flags);

  // decode_graphics.cpp
  void decode_graphics(ir::Value id);
  void decode_derivative(ir::Value id);
  void decode_interpolation(ir::Value id);
  void decode_image_access(ir::Value id);
  void wrap_entry();  // In steps that fill the input variables and hand on the outputs.
  Slot output_slot(uint32_t slot);
  Slot quad_value(Slot value, uint8_t pattern);
  void emit_atomic(const Step& step);

  const ir::Function& fn() const { return *fn_; }
  FunctionData& data() { return *data_; }

  const ir::Module& module_;
  const ir::TypeTable& types_;
  const Launch& launch_;
  const Memory& memory_;
  bool observed_;
  Code code_;

  Origin origin_;
  const ir::Function* fn_ = nullptr;  // Both of `origin_.function`.
  FunctionData* data_ = nullptr;
  Arena<ir::FunctionId, FunctionData> functions_;
  Arena<ir::Variable, uint64_t> variable_addresses_;
  uint32_t scratch_area_ = 0, shared_area_ = 0, overlaid_offset_ = 0;
  std::vector<Slot> parts_{Slot::none};  // The scalars of each value, consecutively.
  std::vector<ir::Leaf> leaves_;
  std::vector<Fixup> fixups_;
  Arena<ir::Block, uint32_t> block_steps_;
  Arena<ir::Value, uint8_t> is_used_;
};

}  // namespace lockstep::interpreter
