// Lines and names for a user's module, from OpLine, OpName, NonSemantic.Shader.DebugInfo.100 and `Binary::lines`.
#pragma once

#include <memory>

#include "compiler/ir/source_map.h"
#include "compiler/spirv/read/translation.h"

namespace lockstep::spirv::reading {

// For a finished translation. Its keys count the module's instructions from 1. The work is left until a message asks.
std::shared_ptr<const ir::SourceMap> make_source_map(Translation& translation);

}  // namespace lockstep::spirv::reading
