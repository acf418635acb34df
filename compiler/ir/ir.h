// The IR. A function is ids into flat arrays and holds no pointers, so a copy is a deep clone. Hold ids: an `Instr&`
// or a span of sources dangles when an instruction is added.
//
// Control flow is a tree. An arm is a sequence that starts and ends with a block and alternates blocks and nodes; a
// node owns arms. A block that ends in a jump is the last of its arm.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "compiler/ir/opcodes.h"
#include "compiler/ir/type.h"
#include "support/arena.h"
#include "support/bits.h"

namespace lockstep::ir {

enum class Value : uint32_t { none };  // Names an instruction and its result.
enum class Block : uint32_t { none };
enum class Node : uint32_t { none };
enum class Arm : uint32_t { none };
enum class Reg : uint32_t { none };
enum class Variable : uint32_t { none };
enum class FunctionId : uint32_t { none };

using Flags = uint16_t;

// The first two restrict the compiler, so a rewrite must keep them. The next three are promises of the source
// program, which a rewrite may always drop and must drop when it no longer knows that they hold.
struct Flag {
  // The result is that of this very operation: no fusing, reassociating or identity of the real numbers.
  static constexpr Flags exact = 1;
  // NaNs, infinities and the sign of zero count. Without it, such an operand or result makes the result undefined,
  // and a zero result may have either sign.
  static constexpr Flags preserve = 2;
  static constexpr Flags partial = 4;  // See opcodes.h.
  static constexpr Flags no_signed_wrap = 8;
  static constexpr Flags no_unsigned_wrap = 16;
  static constexpr Flags atomic = 32;    // On a load or a store.
  static constexpr Flags saturate = 64;  // On an ALU operation with a float result: fsat follows it.

  static constexpr Flags strict = exact | preserve;
  static constexpr Flags promises = partial | no_signed_wrap | no_unsigned_wrap;
};

// SPIR-V's fast-math flags. An instruction without `Flag::exact` has all the rewrites, and one without `Flag::preserve`
// all the specials. An ALU operation or a macro can have some of either nonetheless, in its `imm`. Those are promises,
// which our compiler makes no use of.
struct FastMath {
  static constexpr uint8_t no_nans = 1, no_infinities = 2, no_signed_zeros = 4;
  static constexpr uint8_t reciprocal = 8, contract = 16, reassociate = 32, transform = 64;

  static constexpr uint8_t specials = no_nans | no_infinities | no_signed_zeros;
  static constexpr uint8_t rewrites = reciprocal | contract | reassociate | transform;
  static constexpr uint8_t all = specials | rewrites;

  // The fewest flags, and the `imm` with them, that allow exactly `allowed`.
  static constexpr Flags flags_for(uint8_t allowed) {
    return ((allowed & rewrites) == rewrites ? 0 : Flag::exact) |
           ((allowed & specials) == specials ? 0 : Flag::preserve);
  }
  static constexpr uint8_t promises_for(uint8_t allowed) { return allowed & ~allowed_by(flags_for(allowed), 0); }
  static constexpr uint8_t allowed_by(Flags flags, uint8_t promises) {
    return promises | (flags & Flag::exact ? 0 : rewrites) | (flags & Flag::preserve ? 0 : specials);
  }
};

struct MemoryKinds {  // Bits of a barrier's `mode`.
  static constexpr uint8_t shared = 1;
  static constexpr uint8_t buffers = 2;  // Bound buffers and global memory.
  static constexpr uint8_t all = shared | buffers;
};

enum class Rounding : uint8_t { unspecified, nearest_even, toward_zero, up, down };
enum class Denormals : uint8_t { unspecified, preserve, flush };

// Where these are unspecified, our compiler rounds to nearest even and keeps denormals.
struct FloatControls {
  Rounding rounding = Rounding::unspecified;
  Denormals denormals = Denormals::unspecified;
  uint8_t moves = 0;  // Under `Mode::fast_math_flags`, the `FastMath::specials` of loads, stores and phis.
  bool operator==(const FloatControls&) const = default;
};

inline constexpr uint64_t identity_swizzle = 0xFEDCBA9876543210;

// One operand. Only operations that `takes_swizzles` may have a swizzle or a modifier. A swizzle's entries beyond the
// components read mean nothing.
struct Src {
  Value value = Value::none;
  uint32_t tag = 0;  // The modifiers; in a phi the predecessor; in a switch's branch the arm.
  uint64_t swizzle = identity_swizzle;

  // Floats only. Each is fabs or fneg to the bit; abs applies first.
  static constexpr uint32_t abs = 1, negate = 2;

  constexpr Src() = default;
  constexpr Src(Value whole) : value(whole) {}
  constexpr Src(Value whole, Block from) : value(whole), tag(index_of(from)) {}
  constexpr Src(Value label, Arm to) : value(label), tag(index_of(to)) {}
  bool operator==(const Src&) const = default;

  Block pred() const { return static_cast<Block>(tag); }
  Arm target() const { return static_cast<Arm>(tag); }
  unsigned component(unsigned i) const { return (swizzle >> (4 * i)) & 15; }
  void set_component(unsigned i, unsigned from) {
    swizzle = (swizzle & ~(uint64_t{15} << (4 * i))) | uint64_t{from} << (4 * i);
  }
  // What this source supplies for component `i`, in every position.
  Src channel(unsigned i) const {
    Src one = *this;
    one.swizzle = component(i) * uint64_t{0x1111111111111111};
    return one;
  }
};

struct Instr {
  Op op = Op::none;  // none: removed.
  Flags flags = 0;
  Type type;
  Block block = Block::none;
  Value prev = Value::none, next = Value::none;
  uint32_t first_src = 0;  // Into Function::pool.
  uint16_t num_srcs = 0;
  uint16_t write_mask = 0;
  uint32_t line = 0;      // In the user's file, or a key of `Module::source`; 0 if unknown.
  Op combine = Op::none;  // The ALU operation of an atomic, a reduction or a scan.
  Space space = Space::none;
  uint8_t mode = 0;
  uint64_t imm = 0;

  bool has(Flags wanted) const { return (flags & wanted) != 0; }
  uint8_t promised_fast_math() const { return info(op).family == Family::other ? 0 : imm & FastMath::all; }
  uint8_t fast_math() const { return FastMath::allowed_by(flags, promised_fast_math()); }
  Variable variable() const { return static_cast<Variable>(imm); }
  Reg reg() const { return static_cast<Reg>(imm); }
  Arm arm() const { return static_cast<Arm>(imm); }
  FunctionId callee() const { return static_cast<FunctionId>(imm); }
};
static_assert(sizeof(Instr) == 48 && std::has_unique_object_representations_v<Instr>);  // Hashable as bytes.

struct BlockData {
  Value first = Value::none, last = Value::none;  // Phis come first, a terminator last.
  Arm arm = Arm::none;                            // none: removed.
  Node before = Node::none, after = Node::none;   // Its neighbours in the arm.
};

enum class NodeKind : uint16_t {
  none,     // Removed.
  if_,      // Two arms: then and else.
  loop,     // Two arms: the body, which falls into the continue arm, which falls back to the body.
  switch_,  // An arm for each case; each falls into the next.
  region,   // A goto graph, entered at the first arm; each arm falls into the next. The lanes that wait at the
            // earliest point run first.
};

enum class Hint : uint16_t { none, prefer, avoid };  // Unroll a loop, flatten an if.

struct NodeData {
  NodeKind kind = NodeKind::none;
  Hint hint = Hint::none;
  Block before = Block::none, after = Block::none;
  Arm first = Arm::none, last = Arm::none;
};

struct ArmData {
  Node node = Node::none;  // none: the function's body.
  Arm prev = Arm::none, next = Arm::none;
  Block first = Block::none, last = Block::none;
};

// Storage outside SSA, one copy for each invocation. It starts undefined.
struct RegData {
  Type type;            // A scalar, a vector or a pointer.
  uint32_t length = 0;  // Of an array; 0 for a single value.
};

struct Function {
  Function();  // With a body of one empty block.

  std::string name;
  Type result;
  std::vector<Value> params;
  Arena<Value, Instr> instrs;
  std::vector<Src> pool;
  Arena<Block, BlockData> blocks;
  Arena<Node, NodeData> nodes;
  Arena<Arm, ArmData> arms;
  Arena<Reg, RegData> regs;
  Arm body = Arm::none;

  Instr& operator[](Value id) { return instrs[id]; }
  const Instr& operator[](Value id) const { return instrs[id]; }
  BlockData& operator[](Block id) { return blocks[id]; }
  const BlockData& operator[](Block id) const { return blocks[id]; }
  NodeData& operator[](Node id) { return nodes[id]; }
  const NodeData& operator[](Node id) const { return nodes[id]; }
  ArmData& operator[](Arm id) { return arms[id]; }
  const ArmData& operator[](Arm id) const { return arms[id]; }

  std::span<Src> srcs(Value id) { return {pool.data() + instrs[id].first_src, instrs[id].num_srcs}; }
  std::span<const Src> srcs(Value id) const { return {pool.data() + instrs[id].first_src, instrs[id].num_srcs}; }
  Src src(Value id, unsigned i) const { return pool[instrs[id].first_src + i]; }
  Value operand(Value id, unsigned i) const { return src(id, i).value; }
  Type type(Value id) const { return instrs[id].type; }
  Op op(Value id) const { return instrs[id].op; }

  // Interned, so equal constants are one value. Never edit one in place.
  Value constant(Type type, uint64_t bits);
  Value undef(Type type);
  Value add_param(Type type);

 private:
  Value intern(Op op, Type type, uint64_t bits);

  std::vector<Value> interned_;  // An open-addressed hash table.
  uint32_t interned_count_ = 0;
};

// Where a buffer is bound. An OpenCL kernel's argument N, pointer or value, is binding N of set 0.
struct Resource {
  uint32_t set = 0, binding = 0, element = 0;
  bool operator==(const Resource&) const = default;
};
inline constexpr Resource push_constants{~0U, 0, 0};

enum class Interpolation : uint8_t { perspective, centroid, sample, linear, linear_centroid, linear_sample, flat };

// What an opaque variable stands for.
struct ImageType {
  enum class Kind : uint8_t { none, sampler, sampled, combined, storage, attachment };
  enum class Texels : uint8_t { floats, signed_ints, unsigned_ints };

  Kind kind = Kind::none;
  Texels texels = Texels::floats;
  uint8_t dimensions = 0;  // 0 for a texel buffer.
  uint8_t format = 0;      // Of a storage image, as SPIR-V numbers them.
  bool is_cube = false;    // It has two dimensions.
  bool is_layered = false;
  uint8_t attachment = 0;  // Its index among the input attachments.

  unsigned size_components() const { return (dimensions == 0 ? 1U : dimensions) + is_layered; }
  // To sample a cube, a direction and a layer. To reach one of its texels, a place in a face and the face's number.
  unsigned coordinates(bool is_sampled) const { return is_cube ? 3U + (is_sampled && is_layered) : size_components(); }
  bool operator==(const ImageType&) const = default;
};

struct VariableData {
  std::string name;
  Type type;  // Of the memory; none: removed.
  Space space = Space::none;
  FunctionId owner = FunctionId::none;  // In Space::function.
  Resource resource;                    // In the storage, uniform, push and opaque spaces.
  uint32_t descriptors = 0;             // The length of an array of descriptors; 0 for a single one.
  bool is_unsized = false;              // That length is the pipeline's, and SPIR-V does not state it.
  // Buffers: it may overlap any other variable so marked. Shared memory: all those so marked start at one address.
  bool aliased = false;
  Bytes contents;     // In Space::global, where a variable is a read-only table. All others start undefined.
  uint32_t slot = 0;  // Of an input or an output: four times its location, plus its component.
  Interpolation interpolation = Interpolation::perspective;
  ImageType image;
};

enum class Language : uint8_t { vulkan, opencl };

enum class ShaderStage : uint8_t { compute, fragment, vertex };

inline constexpr uint32_t batch_lanes = 64;  // The most vertices or fragments that run together.

using Modes = uint16_t;

// What a Vulkan shader asks for as a whole. Our compiler always gives it.
struct Mode {
  // SPV_KHR_float_controls2. `Flag::preserve` binds every operation, and an instruction that allows a rewrite may merge
  // with those that make its operands, even if they are exact.
  static constexpr Modes fast_math_flags = 1;
  static constexpr Modes maximal_reconvergence = 2;  // A device joins lanes where the IR does, except within a switch.
  static constexpr Modes full_quads = 4, quad_derivatives = 8;

  // These change no result, only how the module is written as SPIR-V.
  static constexpr Modes memory_model = 16;  // Vulkan's, and not GLSL's.
  static constexpr Modes local_size_id = 32, replicated_composites = 64, expect_assume = 128, debug_info = 256;
  static constexpr Modes before_legalization = 512;  // Buffers are reached through local variables, as in DXC's output.

  static constexpr unsigned count = 10;
};

class SourceMap;

struct Module {
  TypeTable types;
  Arena<FunctionId, Function> functions;
  Arena<Variable, VariableData> variables;
  FunctionId entry = FunctionId::none;  // It has no parameters and no result.

  Language language = Language::vulkan;
  ShaderStage stage = ShaderStage::compute;
  bool early_fragment_tests = false;
  Modes modes = 0;
  std::array<uint32_t, 3> workgroup_size{1, 1, 1};
  uint32_t subgroup_size = 0;                   // 8, 16 or 32 once pinned; see `observes_subgroups`.
  std::array<FloatControls, 3> float_controls;  // For 16, 32 and 64 bits.

  // What I/O lowering leaves in place of variables.
  std::vector<Resource> resources;
  uint32_t shared_bytes = 0, scratch_bytes = 0;
  Bytes constants;

  std::shared_ptr<const SourceMap> source;  // Only of a user's SPIR-V.

  bool has(Modes wanted) const { return (modes & wanted) != 0; }
  Function& main() { return functions[entry]; }
  const Function& main() const { return functions[entry]; }
  FloatControls& controls(unsigned bits) { return float_controls[bits / 32]; }
  FloatControls controls(unsigned bits) const { return float_controls[bits / 32]; }
  uint32_t invocations() const {
    return stage == ShaderStage::compute ? workgroup_size[0] * workgroup_size[1] * workgroup_size[2] : batch_lanes;
  }
};

inline constexpr uint32_t max_invocations = 1024;

}  // namespace lockstep::ir
