# Precompiled headers. Parsing takes over half of the time of most of our sources.
# A header of ours is among them only if nearly all of the layer includes it, so an edit rebuilds no more than it must.
set(LOCKSTEP_STANDARD_HEADERS
  <algorithm> <array> <bit> <cmath> <cstring> <deque> <functional> <map> <memory> <numeric> <optional> <set> <span>
  <stdexcept> <string> <unordered_map> <variant> <vector> <fmt/format.h>)

# Builds that give their sources different flags could not share one.
function(lockstep_precompile target)
  if(NOT LOCKSTEP_COVERAGE AND NOT LOCKSTEP_PROFILE AND NOT LOCKSTEP_LIBFUZZER)
    target_precompile_headers(${target} PRIVATE ${LOCKSTEP_STANDARD_HEADERS} ${ARGN})
  endif()
endfunction()
