// Classes of ASCII characters.
#pragma once

#include <cctype>

namespace lockstep {

inline bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

}  // namespace lockstep
