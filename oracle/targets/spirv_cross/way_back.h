// The way back through glslang: what it is known to lose or misread, for which SPIRV-Cross must not be blamed, and what
// it says of a text that is wrong.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

// In source, two declarations of one binding may overlap without saying so, and glslang does not pass that on.
void mark_shared_bindings(std::vector<uint32_t>& words);

// glslang takes `R(16ul).member` for a constant of type R, and then refuses what is done with it. In the text that
// this returns, no reference is a constant expression, and each line has its old number. None: there is no reference.
std::optional<std::string> without_constant_references(const std::string& glsl);

inline constexpr std::string_view refusal_of_translation = "its GLSL does not compile";  // Begins such a message.

// Whether glslang's `log` refuses what the translation of `module` may rightly say: an extension that is newer than
// glslang, or a switch on an integer of other than 32 bits, where GLSL asks only for "a scalar integer".
bool is_beyond_glslang(std::string_view log, const std::vector<uint32_t>& module);

// glslang takes no more reports about HLSL, so these two stay as they are.
// GetDimensions of a byte address buffer gives bytes, and glslang counts words.
void count_buffers_in_bytes(std::string& hlsl);
// fmod and % take the sign of the dividend, and glslang writes OpFMod.
void truncate_remainders(std::vector<uint32_t>& words_from_hlsl);

// The first error in glslang's log, without the qualifiers and names that differ between shapes of one mistake:
// "cannot convert from input uint to int".
std::string gist_of_error(std::string_view log);

// The line of `glsl` that the first error in the log is about, from 1. It allows for the `#line` of a mended text.
std::optional<size_t> line_of_error(std::string_view log, std::string_view glsl);

}  // namespace lockstep
