// Copies of a module that mean the same, for where SPIRV-Tools stumbles over something that does not matter to us.
#pragma once

#include <string>
#include <string_view>

#include "compiler/spirv/reader.h"

namespace lockstep::spirv {

// With each non-semantic instruction set under a name that the validator has no rules for.
Binary with_nameless_notes(Binary binary);

// With a DebugNoLine for each DebugLine, so that instructions keep their numbers.
Binary without_debug_lines(const Binary& binary);

// The assembler knows a source language by name only if it is newer than the language. Lines stay where they are.
std::string with_known_source_language(std::string_view text);

}  // namespace lockstep::spirv
