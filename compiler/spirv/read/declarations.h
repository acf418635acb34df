// The types, constants and variables of one SPIR-V module, each translated when it is first asked for. So what the
// entry point does not use, such as another stage's images, does no harm.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "compiler/bugs.h"
#include "compiler/ir/ir.h"
#include "compiler/spirv/read/index.h"

namespace lockstep::spirv::reading {

struct TypeEntry {
  ir::Type memory;  // With its declared layout, or OpenCL's.
  ir::Type value;
  uint32_t size = 0, alignment = 1;  // OpenCL's, where three components take the room of four.
  bool irregular = false;            // It holds a union or a packed structure, so its members do not describe a copy.
  uint32_t nodes = 1;                // Of its description, which a few shared members can make huge.
};

struct Constant {
  ir::Type type;
  uint64_t bits = 0;
  bool undefined = false;
  std::vector<const Constant*> parts;  // A composite without them is all zeros, or undefined.

  mutable ir::Value value = ir::Value::none;  // Once built for the body numbered `body`.
  mutable uint32_t body = 0;
};

// What an id has become.
struct Slot {
  uint32_t declared = 0;  // The number of its type or constant, counting from 1; its Variable; its FunctionId.
  uint32_t body = 0;      // The one in which `value` holds.
  ir::Value value = ir::Value::none;
};

ir::ImageType image_type(const Index& index, Id type);  // Of an image, a sampler or both.
uint32_t sampler_flags(Instruction constant);           // Of an OpConstantSampler, as OpenCL C numbers them.

class Declarations {
 public:
  Declarations(const Index& source, ir::Module& target, std::span<const Specialization> specializations);

  Slot& slot(Id id) { return slots_[id < slots_.size() ? id : 0]; }  // Id 0 is never defined.

  const TypeEntry& type(Id id);
  uint32_t pointer_stride(Id pointer);  // From one element to the next, in arithmetic on that value.

  const Constant& constant(Id id);
  const Constant& part(const Constant& whole, uint32_t i);
  uint64_t integer(Id id);

  ir::Variable variable(Id id, ir::FunctionId owner = ir::FunctionId::none);
  // A block of inputs or outputs whose members have their own places becomes a variable for each.
  bool is_split_block(Id id) const;
  ir::Variable block_member(Id id, uint32_t member);

  const Index& index;
  ir::Module& module;
  std::span<const DescriptorCount> descriptor_counts;
  Plants plants;

 private:
  class Nesting;

  TypeEntry read_type(Instruction in);
  TypeEntry plain(ir::Type type) const;
  TypeEntry component(Id container, Id id);
  TypeEntry read_array(Instruction in);
  TypeEntry read_struct(Instruction in);
  ir::Type read_pointer(Instruction in);
  ir::Space space_of(spv::StorageClass storage, Id pointee);
  bool has_layout(spv::StorageClass storage) const;

  Constant read_constant(Instruction in);
  Constant fold(Instruction in, ir::Type type);
  Constant fold_operation(Instruction in, ir::Type type);
  Constant with_part(const Constant& whole, const Constant& element, std::span<const uint32_t> path);
  const Constant& keep(Constant constant) { return constants_.emplace_back(std::move(constant)); }

  void bind(Instruction in, ir::VariableData& data);
  void place_varying(Id id, std::optional<uint32_t> member, ir::VariableData& data);
  void write_contents(const Constant& constant, ir::Type type, uint8_t* to);

  std::span<const Specialization> specializations_;
  std::vector<Slot> slots_;
  std::deque<TypeEntry> types_;
  std::deque<Constant> constants_;
  std::map<std::pair<Id, uint32_t>, ir::Variable> block_members_;
  bool explicit_shared_layout_ = false;
  unsigned depth_ = 0;
};

// Bounds the recursion, which a cycle in a malformed module would not end.
class Declarations::Nesting {
 public:
  explicit Nesting(unsigned& depth) : depth_(depth) {
    if (++depth_ > 256) unsupported("types or constants nested more than 256 deep");
  }
  ~Nesting() { --depth_; }

 private:
  unsigned& depth_;
};

}  // namespace lockstep::spirv::reading
