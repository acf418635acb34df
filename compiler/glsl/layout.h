// How to declare memory so that GLSL's packing rules put every part where the IR has it.
//
// GLSL can place only the members of a block itself. Below those, a gap takes padding members, a wide array stride a
// structure round each element, and a matrix that lies the other way than its block member its transpose.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/type.h"

namespace lockstep::glsl {

enum class Packing : uint8_t { std430, std140, scalar };

struct Padding {
  ir::Type type;
  uint32_t length = 0;  // 0: it is no array.
  uint32_t offset = 0;
};

struct Layout {
  ir::Type type;
  uint32_t size = 0, alignment = 1;
  bool is_plain = true;        // It has the type of a value, so it can be read and written whole.
  bool is_transposed = false;  // A matrix.
  std::vector<Layout> parts;   // The members, or the one element.
  // In a structure, ahead of each member and at the end. An array has one entry if its elements are wrapped.
  std::vector<std::vector<Padding>> padding;
  std::vector<std::string> names;  // Of a block's members.
};

// None if these rules cannot give the type's offsets and strides.
std::optional<Layout> lay_out(const ir::TypeTable& types, ir::Type type, Packing packing, bool is_row_major);

// Whether the first matrix in the type lies by rows. None if it has no matrix.
std::optional<bool> starts_row_major(const ir::TypeTable& types, ir::Type type);

}  // namespace lockstep::glsl
