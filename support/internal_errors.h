// Deaths of workers in lockstep's own code. The work goes on after one, but the program must say so, and may not end
// with status 0. All processes of the program share this log, so that it hears of the workers of workers too.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

void note_internal_error(std::string_view message);
uint64_t count_internal_errors();
// The messages that no earlier call has given. Only those of the program's first few errors are kept.
std::vector<std::string> take_internal_errors();

}  // namespace lockstep
