// A module decoded for one launch: a flat list of scalar steps, each of which runs for all active invocations of a
// workgroup. Control flow is jumps alone, and memory is addresses alone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/ir.h"
#include "interpreter/accuracy/opencl.h"
#include "interpreter/ir/kernels.h"
#include "interpreter/memory.h"

namespace lockstep::interpreter {

enum class Slot : uint32_t { none };  // One scalar for every invocation.

struct SlotData {
  enum class Start : uint8_t { unset, constant, garbage };
  uint8_t bits = 0;
  Start start = Start::unset;
  bool used = false;
  uint64_t value = 0;  // Of a constant.
};

// What an address can point into, apart from global memory: a variable, a bound range, or lowered memory.
struct Area {
  bool is_private = false;
  Window window;  // If private, offset and size are within one invocation's frame.
  const ir::Resource* unbound = nullptr;
  const Binding* binding = nullptr;
  ir::Variable shared = ir::Variable::none;  // If it is a variable in shared memory.
};

// A pointer into an area names it, so that running off one variable never lands in the next.
struct AreaPointer {
  static constexpr uint64_t tag = uint64_t{1} << 62, bias = uint64_t{1} << 31, stride = uint64_t{1} << 32;
  static constexpr uint64_t to(uint32_t area) { return tag + area * stride + bias; }
  static constexpr uint64_t area_of(uint64_t pointer) { return (pointer - tag) / stride; }
};

enum class Action : uint8_t {
  alu,
  built_in,  // `offset` is its entry in `Code::built_in_calls`.
  copy,
  system_value,  // op; offset: the component.
  address,       // src[0] + src[1] * stride; if `limit` is not 0, an index outside it is undefined behaviour.
  array_length,
  load,    // From src[0] + offset. In an observed access, `limit` is the alignment that the address must have.
  store,   // src[1]
  atomic,  // src[1], and src[2] if it compares; `form` is the operation.
  forget,  // Area `offset` is a function's variable, and the function has just been called.
  subgroup,
  barrier,
  jump,
  jump_unless,
  call,  // Runs the steps from `target` up to `limit`.
  unreachable,
  // Of a draw, and images.
  input,    // `offset` is the slot and `target` the interpolation; src[0] and src[1] may be an offset, or
            // src[2] a sample. With an `op`, that system value's component.
  quad,     // src[0] of the lane that bits 2i of `offset` name, for lane i of a quad.
  either,   // src[0], where Vulkan would also allow src[1].
  discard,  // Or a demote.
  image,    // `offset` is its entry in `Code::image_accesses`. For an atomic, it only gives the texel's address.
};

struct ImageAccess {
  using Vector = std::array<Slot, 4>;

  unsigned dimensions = 0, component = 0;
  std::array<int32_t, 3> offsets{};
  Slot image = Slot::none, sampler = Slot::none, level = Slot::none, reference = Slot::none;
  Vector coordinate{}, along_x{}, along_y{};
  std::array<Slot, 4> data{};  // The results, or what is stored.
};

// One component of the result of an OpenCL built-in.
struct BuiltInCall {
  const OpenclBound* bound = nullptr;
  OpenclArguments arguments;  // Without the values, which the operands give.
  std::array<Slot, 8> operands{};
  std::array<bool, 8> is_integer{};
  size_t count = 0;
};

// Whether robustness keeps an address or an access within its binding, and of what kind that is.
enum class Bounds : uint8_t { unchecked, storage, uniform, texel };

// In place of the address of a texel that a robust atomic misses.
struct MissedTexel {
  static constexpr uint64_t reads_zero = 0, reads_anything = 1;
};

struct Step {
  Action action = Action::alu;
  bool is_float = false;  // A copy, store or subgroup step whose data is a float.
  bool skips_helpers = false;
  Bounds bounds = Bounds::unchecked;  // A checked access has in `target` how far its whole instruction reaches.
  ir::Flags flags = 0;
  ir::Op op = ir::Op::none;
  ir::AluForm form;
  Slot dst = Slot::none;
  std::array<Slot, 4> src{};
  Kernel kernel = nullptr;
  uint64_t offset =
      0;  // Also an address's stride, a barrier's kinds, a cluster's size, a ballot's word, promised fast math.
  uint32_t target = 0, limit = 0;
};

// Where a step came from.
struct Origin {
  ir::FunctionId function = ir::FunctionId::none;
  ir::Value value = ir::Value::none;
  uint32_t guard = no_guard;        // The step that branched into the innermost arm around it.
  ir::Node scope = ir::Node::none;  // The innermost loop or region around it.

  static constexpr uint32_t no_guard = ~0U;
};

struct Code {
  const ir::Module* module = nullptr;
  std::vector<Step> steps;
  std::vector<Origin> origins;
  Arena<Slot, SlotData> slots;
  std::vector<Area> areas;
  std::vector<ImageAccess> image_accesses;
  std::vector<BuiltInCall> built_in_calls;
  std::vector<std::pair<uint32_t, Slot>> outputs;  // By the slot of a location.
  uint32_t first_resource_area = 0;
  uint32_t entry_begin = 0, entry_end = 0;
  uint32_t frame_bytes = 0, shared_bytes = 0;
  Bytes constants;
  // Apart from its areas, this is all that the code has taken from its launch.
  Robustness robustness;
  uint32_t shared_region = 0;
  bool holds_addresses = false;  // Or sizes, as constants.

  uint32_t subgroup_size() const { return module->subgroup_size ? module->subgroup_size : 16; }
  // Null for a pointer or a handle that names no descriptor.
  const Binding* binding_at(uint64_t pointer) const {
    const uint64_t area = AreaPointer::area_of(pointer);
    return area < areas.size() ? areas[area].binding : nullptr;
  }
  std::string describe(uint32_t step) const;  // "line 12 (`store %3, %7`)"
};

inline bool is_access(const Step& step) {
  return step.action == Action::load || step.action == Action::store || step.action == Action::atomic;
}

inline bool names_texel(const Step& step) {
  return step.action == Action::image && (step.op == ir::Op::fetch || step.op == ir::Op::image_load ||
                                          step.op == ir::Op::image_store || step.op == ir::Op::image_atomic);
}

// The module must hold no macros, and must outlive the code. An `observed` run also has a step where a float becomes
// bits, and none for the result of an atomic that nothing uses.
Code decode(const ir::Module& module, const Launch& launch, const Memory& memory, bool observed);

// Makes the code fit another launch. False if that launch needs code of its own.
bool rebind(Code& code, const Launch& launch, const Memory& memory);

// The module itself if it holds no macros, or else `storage`, made a copy with the macros expanded.
const ir::Module& without_macros(const ir::Module& module, ir::Module& storage);

}  // namespace lockstep::interpreter
