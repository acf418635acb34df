// Groups of IR instructions that SPIR-V can spell as one.
#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/ir.h"
#include "compiler/spirv/opcodes.h"
#include "compiler/spirv/style.h"

namespace lockstep::spirv::writing {

// Nested derefs, extracts or inserts.
struct Path {
  ir::Value base = ir::Value::none;    // The pointer or aggregate that the first step applies to.
  std::vector<ir::Value> steps;        // The instructions that give the indices, outermost level first.
  ir::Value object = ir::Value::none;  // What an insert puts in.
};

struct Comparison {
  spv::Op code;
  ir::Src left, right;
  ir::Flags flags = 0;  // Of the float comparisons that it stands for.
};

// If the instruction is the distance between two pointers of one type that are no addresses, that type.
ir::Type subtracted_pointer(const ir::Function& fn, ir::Value id);

class Merging {
 public:
  Merging(const ir::Function& fn, Style style, bool has_logical_pointers);

  // Whether all users of the instruction take it into their own, so that it is not written.
  bool is_absorbed(ir::Value id) const { return wanted_[id] == 0; }
  // For deref_struct, deref_array, extract and insert. The result is valid until the next call.
  const Path& path(ir::Value id);
  // For a boolean operation that, with its operands, is an unordered, an ordered or a pointer comparison,
  // and for the distance between two logical pointers.
  std::optional<Comparison> comparison(ir::Value id) const;
  // Whether it takes one component of a built-in, which is then not loaded whole.
  bool is_built_in_component(ir::Value id) const;

 private:
  void want_operands(ir::Value id);
  ir::Value plain_operand(ir::Value id, unsigned i) const;
  std::optional<Comparison> ordered_inequality(ir::Value id) const;

  const ir::Function& fn_;
  bool merges_paths_, merges_comparisons_, merges_built_ins_, has_logical_pointers_;
  Arena<ir::Value, uint8_t> wanted_;
  Path path_;
};

}  // namespace lockstep::spirv::writing
