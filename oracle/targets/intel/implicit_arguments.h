// The implicit arguments: what an OpenCL runtime leaves in memory for functions that are called through the stack, and
// so cannot see the kernel's payload.
#pragma once

#include "compiler/spirv/reader.h"
#include "oracle/targets/intel/local_ids.h"

namespace lockstep::intel {

inline constexpr uint32_t implicit_argument_bytes = 128;

// `local_id_table` is the address of what `local_id_table_of` gives.
Bytes implicit_arguments(const spirv::KernelShape& shape, const Axes& groups, uint32_t simd, uint64_t local_id_table);

Bytes local_id_table_of(const spirv::KernelShape& shape, uint32_t simd, uint32_t threads);

}  // namespace lockstep::intel
