#include "oracle/targets/intel/implicit_arguments.h"

#include <cstring>

#include "compiler/eu/isa/gen9/device.h"

namespace lockstep::intel {
namespace {

// Version 0 of the structure. Later versions start alike.
struct Layout {
  uint8_t size = implicit_argument_bytes, version = 0, dimensions = 0, simd = 0;
  Axes local_size{};
  std::array<uint64_t, 3> global_size{};
  uint64_t printf_buffer = 0;
  std::array<uint64_t, 3> global_offset{};
  uint64_t local_id_table = 0;
  Axes groups{};
  uint32_t padding = 0;
};

}  // namespace

Bytes implicit_arguments(const spirv::KernelShape& shape, const Axes& groups, uint32_t simd, uint64_t local_id_table) {
  Layout layout{.dimensions = static_cast<uint8_t>(shape.dimensions),
                .simd = static_cast<uint8_t>(simd),
                .local_size = shape.local_size,
                .local_id_table = local_id_table,
                .groups = groups};
  for (size_t axis = 0; axis < 3; ++axis) {
    layout.global_size[axis] = uint64_t{shape.local_size[axis]} * groups[axis];
    layout.global_offset[axis] = shape.global_offset[axis];
  }
  Bytes bytes(implicit_argument_bytes);
  std::memcpy(bytes.data(), &layout, sizeof layout);
  return bytes;
}

// The table is padded as for registers of 32 bytes, on every device.
Bytes local_id_table_of(const spirv::KernelShape& shape, uint32_t simd, uint32_t threads) {
  Bytes table;
  for (uint32_t thread = 0; thread < threads; ++thread) {
    const Bytes ids = local_ids(eu::gen9::device, shape.local_size, simd, thread);
    table.insert(table.end(), ids.begin(), ids.end());
  }
  return table;
}

}  // namespace lockstep::intel
