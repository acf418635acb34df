// The tables of compiler/spirv/opcodes.h, by SPIR-V's numbers.
#pragma once

#include <array>
#include <cstddef>

#include "compiler/spirv/opcodes.h"

namespace lockstep::spirv::reading {

struct Operation {
  ir::Op op = ir::Op::none;
  uint8_t form = 0;
};

template <class Code, size_t Rows>
constexpr Operation find_operation(const Correspondence<Code> (&table)[Rows], Code code) {
  for (const Correspondence<Code>& row : table) {
    if (row.code == code) return {row.op, row.form};
  }
  return {};
}

// Most instructions are asked for here, so there is no search.
inline Operation core_operation(spv::Op code) {
  static constexpr auto by_number = [] {
    std::array<Operation, 256> operations;
    for (const auto& row : core_operations) operations[static_cast<size_t>(row.code)] = {row.op, row.form};
    return operations;
  }();
  return static_cast<size_t>(code) < by_number.size() ? by_number[static_cast<size_t>(code)] : Operation{};
}

}  // namespace lockstep::spirv::reading
