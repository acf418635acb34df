#include "compiler/ir/opcodes.h"

namespace lockstep::ir {

#define LOCKSTEP_ALU_ROW(name, signature, algebra, meaning) \
  OpInfo{#name, signature, sizeof(signature) - sizeof("x:"), Family::alu, Traits::swizzles, Algebra::algebra},
#define LOCKSTEP_MACRO_ROW(name, sources, traits) OpInfo{#name, {}, sources, Family::macro, Traits::traits},
#define LOCKSTEP_OTHER_ROW(name, sources, traits) OpInfo{#name, {}, sources, Family::other, Traits::traits},

// clang-format off
constexpr std::array<OpInfo, op_count> op_table{
    OpInfo{"none"},
    LOCKSTEP_ALU_OPS(LOCKSTEP_ALU_ROW)
    LOCKSTEP_MACRO_OPS(LOCKSTEP_MACRO_ROW)
    LOCKSTEP_OTHER_OPS(LOCKSTEP_OTHER_ROW)
};
// clang-format on

std::optional<Op> op_named(std::string_view name) {
  for (unsigned i = 1; i < op_count; ++i) {
    if (op_table[i].name == name) return static_cast<Op>(i);
  }
  return std::nullopt;
}

}  // namespace lockstep::ir
