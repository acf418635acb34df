#include "compiler/spirv/recent.h"

namespace lockstep::spirv::recent {

bool are_known_to_our_tools() { return LOCKSTEP_SPIRV_TOOLS_VERSION >= 202403; }

}  // namespace lockstep::spirv::recent
