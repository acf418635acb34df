// Pointers as integers, for I/O lowering.
//
// A pointer that can be traced to its variable is a 32-bit offset into one memory. Any other is 64 bits: in a buffer,
// the global address; in shared or scratch memory, the offset with 1 in the upper half, so that none equals null.
#pragma once

#include <optional>

#include "compiler/bugs.h"
#include "compiler/ir/builder.h"

namespace lockstep::passes {

struct Address {
  ir::Space space = ir::Space::none;  // As `load_at` takes it.
  uint32_t resource = 0;
  ir::Value base = ir::Value::none;  // 64 bits in global memory, else 32; none for 0.
  int64_t offset = 0;
  uint32_t strides = 0;              // The union of the bits of those that `base` was built from.
  ir::Value root = ir::Value::none;  // The `deref_var`, if it was traced to one.
};

// Gives variables their places in the module's resources, shared memory, scratch memory and constants.
class Addresses {
 public:
  Addresses(ir::Builder& builder, const Plants& plants);

  // Computes a deref's address at the cursor. Its parent's must be known.
  void compute(ir::Value deref);
  // Of any pointer. One that is no deref stands for its own 64 bits.
  Address of(ir::Value pointer);

  ir::Value operand(const Address& address, uint32_t more = 0);  // The first source of a `load_at`.
  ir::Value bits(const Address& address);
  Address as_global(const Address& address) { return {ir::Space::global, 0, bits(address)}; }
  ir::Value bytes_to_end(ir::Value pointer);  // Of its bound buffer.

 private:
  Address of_variable(ir::Value deref);
  Address of_bits(ir::Space space, ir::Value bits);
  uint32_t position(ir::Variable variable);
  uint32_t resource(ir::Variable variable, uint32_t descriptor);
  ir::Value query(ir::Op op, uint32_t resource);
  ir::Value query_descriptor(ir::Op op, ir::Value deref);

  ir::Builder& builder_;
  ir::Module& module_;
  ir::Function& fn_;
  const Plants& plants_;
  Arena<ir::Value, Address> addresses_;
  Arena<ir::Variable, std::optional<uint32_t>> positions_;
  std::optional<uint32_t> aliased_shared_;
};

}  // namespace lockstep::passes
