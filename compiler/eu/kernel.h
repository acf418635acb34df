// A kernel for the EU at any stage of the back end, and how to launch it.
//
// A workgroup of N invocations takes ceil(N / simd) threads, in the order of their local indices; the last may have a
// partial dispatch mask. A thread starts at the first instruction. In r0, dwords 1, 6 and 7 are the workgroup's id,
// dword 2 holds the barrier's id and dword 5 the scratch offset. All else that `payload` does not name is garbage.
//
// A fragment thread has 2 or 4 quads, whose lanes all run. Bit 15 of r0.0 is set for a back face. In r1, dwords 2 to 5
// hold each quad's x and y as words, and dword 7 the mask of covered pixels. Its outputs are its render target writes.
//
// A vertex thread has a vertex in each lane. It reads its attributes from the URB and writes its outputs there.
// In every thread, r0.3 is the address of the samplers' states, which is 0.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "compiler/eu/isa/device.h"
#include "compiler/eu/isa/validate.h"
#include "compiler/ir/ir.h"
#include "support/bits.h"

namespace lockstep::eu {

enum class PayloadKind : uint8_t {
  subgroup_id,        // A dword: the thread's index in its workgroup.
  num_workgroups,     // Three dwords.
  resource_address,   // A qword; 0 if nothing is bound.
  resource_size,      // A dword, in bytes; 0 if nothing is bound.
  constants_address,  // A qword.
  barycentrics,       // As `pln` takes them. The resource's element is the `ir::Interpolation`.
  depth,              // These four have a dword for each lane.
  inverse_w,          // Hardware gives W here. We give 1/W, which a shader could not compute exactly.
  coverage,
  primitive_id,  // Hardware passes it as a flat input.
  urb_handles,   // These two also have a dword for each lane.
  vertex_value,  // The resource's element is the `ir::Op`, counted from `vertex_index`.
  plane,         // As `pln` takes it. The resource's element is the input's slot.
  flat_plane,    // Its r holds the bits of the first vertex.
};

struct PayloadItem {
  uint32_t offset = 0;  // In bytes from the start of r0.
  PayloadKind kind = PayloadKind::subgroup_id;
  ir::Resource resource;
  bool operator==(const PayloadItem&) const = default;
};

struct KernelInterface {
  uint32_t simd = 8;
  std::array<uint32_t, 3> workgroup_size{1, 1, 1};
  uint32_t shared_bytes = 0;
  // For each thread. Scratch messages count from the start of this range, and so do 32-bit addresses on
  // `stateless_surface` once r0.5 & ~1023 is taken from them.
  uint32_t scratch_bytes = 0;
  Bytes constants;
  std::vector<ir::Resource> binding_table;
  std::vector<PayloadItem> payload;
  bool is_fragment = false, early_fragment_tests = false, is_vertex = false;
  bool operator==(const KernelInterface&) const = default;
};

struct Kernel {
  const Device* device = nullptr;  // What it runs on. Only an empty kernel has none.
  KernelInterface interface;
  Level level = Level::selected;
  uint32_t registers = 0;  // How many general registers `code` may name.
  std::vector<Inst> code;
  Bytes binary;  // Once there is one, the simulator decodes it and ignores `level`, `registers` and `code`.
  bool operator==(const Kernel&) const = default;
};

}  // namespace lockstep::eu
