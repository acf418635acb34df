// Says where a step or a byte is in the user's source, as far as the module's `SourceMap` knows.
#pragma once

#include <string>

#include "interpreter/ir/code.h"

namespace lockstep::interpreter {

// "blur.comp:12 (tile[i + 1])". Without a source map, it is `Code::describe`.
std::string describe_in_source(const Code& code, uint32_t step);

// These give the scalar that holds the byte, such as "lights[2].color.x", or nothing.
std::string name_in_buffer(const ir::Module& module, const Launch& launch, uint32_t buffer, uint64_t offset);
std::string name_in_shared_memory(const Code& code, uint64_t offset);

}  // namespace lockstep::interpreter
