// TGSI's names for what the IR has, for the writer and the reader.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "compiler/ir/ir.h"

namespace lockstep::tgsi {

inline constexpr int32_t max_units = 128;  // Of buffers, of images and of samplers.

struct AluOpcode {
  std::string_view name;
  // The result, a colon, and each source: f float, u integer, b 0 or ~0, d double, q 64-bit integer.
  std::string_view signature;
  ir::Op op = ir::Op::none;
  std::string_view formula;  // The meaning of an opcode that is only read.
  bool reads_x = false;      // Every channel gets the result for the sources' first.
};
std::span<const AluOpcode> alu_opcodes();
ir::Type type_of(char letter);

struct NamedOp {
  std::string_view name;
  ir::Op op;
};
std::span<const NamedOp> system_values();
std::span<const NamedOp> atomics();  // By the combining operation.

// Bits of MEMBAR's operand.
inline constexpr uint32_t membar_buffers = 7, membar_shared = 8;

inline constexpr std::array<std::string_view, 4> targets{"BUFFER", "1D", "2D", "3D"};  // By dimensions.
inline constexpr std::array<std::string_view, 3> texel_types{"FLOAT", "SINT", "UINT"};
std::span<const std::string_view> image_formats();  // By SPIR-V's numbers, without "PIPE_FORMAT_".

}  // namespace lockstep::tgsi
