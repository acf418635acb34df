// The rules for the region of a source of a one- or two-source instruction, which all generations have.
#pragma once

#include <bit>

#include "compiler/eu/isa/operand.h"

namespace lockstep::eu {

constexpr bool is_stride(unsigned stride, unsigned most) { return stride <= most && (stride & (stride - 1)) == 0; }

// The first that is broken, or null.
inline const char* broken_region_rule(const Operand& operand, unsigned channels, unsigned register_bytes) {
  const auto [vertical, width, horizontal] = operand.region;
  const bool per_row = vertical == Region::address_per_row;
  if (!is_stride(horizontal, 4) || width > 16 || (!per_row && !is_stride(vertical, 32))) {
    return "a source region has no encoding";
  }
  if (width > channels) return "a source is wider than the execution size";
  if (width == 1 && horizontal != 0) return "a source of width 1 needs a horizontal stride of 0";
  if (per_row) return nullptr;
  if (width == channels && horizontal != 0 && vertical != width * horizontal) {
    return "a source of one row needs a vertical stride of width * horizontal stride";
  }
  if (channels == 1 && vertical != 0) return "a source of one channel needs a vertical stride of 0";
  if (vertical == 0 && horizontal == 0 && width != 1) return "a scalar source needs a width of 1";
  if (operand.is_indirect()) return nullptr;

  const unsigned size = size_of(operand.type), row_bytes = ((width - 1U) * horizontal + 1) * size;
  const unsigned first = operand.offset & (register_bytes - 1), rows = channels >> std::countr_zero(width);
  if (first + (rows - 1) * vertical * size + row_bytes > 2 * register_bytes) {
    return "a source spans more than two registers";
  }
  for (unsigned row = 0; width > 1 && row < rows; ++row) {
    if ((first + row * vertical * size) % register_bytes + row_bytes > register_bytes) {
      return "a source row crosses a register boundary";
    }
  }
  return nullptr;
}

}  // namespace lockstep::eu
