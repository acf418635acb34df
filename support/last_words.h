#pragma once

#include <string_view>

namespace lockstep {

// In a worker process, ends it as crashed, with `why` for its parent. Anywhere else it returns.
void crash_if_worker(std::string_view why);

}  // namespace lockstep
