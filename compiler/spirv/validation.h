// The validator that we link, under the flags that spirv-val takes.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "compiler/spirv/reader.h"

namespace lockstep::spirv {

// Allows what DXC writes for spirv-opt to legalize, such as a buffer's pointer in a local variable.
inline constexpr std::string_view before_legalization_flag = "--before-hlsl-legalization";
inline constexpr std::string_view environment_flag = "--target-env=";

bool relaxes_validation(std::string_view flag);

// Each flag relaxes a rule, or names the environment. An unknown environment is an error.
Result<Done> validate(const Binary& binary, std::span<const std::string> flags);

bool needs_legalization(const Binary& binary);  // It is valid only with `before_legalization_flag`.

}  // namespace lockstep::spirv
