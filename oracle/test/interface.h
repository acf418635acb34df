// What a shader shows to the pipeline around it: its workgroup, its descriptors, its inputs and its outputs.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "compiler/ir/ir.h"

namespace lockstep {

bool is_bound(const ir::VariableData& variable);  // To descriptors or to push constants.

struct VaryingComponent {
  ir::Type scalar;
  ir::Interpolation interpolation = ir::Interpolation::perspective;
  bool operator==(const VaryingComponent&) const = default;
};
using Varyings = std::map<uint32_t, VaryingComponent>;  // By slot.

Varyings varyings_in(const ir::Module& module, ir::Space space);

// Whether the vertex shader has a vector where the input is a scalar. Even with maintenance4, an output may be wider
// than its input only if both are vectors.
bool has_vector_for_scalar(const ir::Module& vertex_shader, const ir::VariableData& input);

// The slot of an input for which the vertex shader has no output of the same type.
std::optional<uint32_t> unmatched_input(const ir::Module& vertex_shader, const ir::Module& fragment_shader);

// Why `after` cannot take the place of `before` in a pipeline, if it cannot. It may use less than `before` does.
std::optional<std::string> change_of_interface(const ir::Module& before, const ir::Module& after);

}  // namespace lockstep
