// The forms of a module's instructions: an opcode with the types that it gives and takes, as in
// "OpSNegate(u32)" or "OpSelect(struct,bool)". A tool often takes an opcode in some forms only.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace lockstep {

std::set<std::string> forms_in(std::span<const uint32_t> spirv_words);

// The keywords, types and built-ins in a text that our writer made.
std::set<std::string> words_in(std::string_view glsl);

}  // namespace lockstep
