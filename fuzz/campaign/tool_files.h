// The files that an outside compiler is made of. A campaign is resumed only while none of them has changed.
#pragma once

#include <string>
#include <string_view>

namespace lockstep {

// A hash of the files that `command` names, and of what those lead to: the programs and scripts that a script names,
// the library of an ICD file, the libraries of a program, and all that is on $LD_LIBRARY_PATH.
std::string hash_of_tool_files(std::string_view command);

const std::string& hash_of_lockstep();  // Empty if its file cannot be read.

}  // namespace lockstep
