#include "oracle/targets/intel/resident_ocloc.h"

#include "support/children.h"
#include "support/tool_time.h"

namespace lockstep::intel {

bool ResidentOcloc::succeeds(const std::string& folder, const std::vector<std::string>& arguments, double seconds) {
  constexpr unsigned most_requests = 256;  // IGC leaks.
  if (can_start_ && (!process_.is_running() || requests_ == most_requests)) {
    requests_ = 0;
    can_start_ = process_.start(seconds);
  }
  if (!can_start_) return false;
  std::string request = folder + '\0';
  for (const std::string& argument : arguments) request += argument + '\0';
  const double before = requests_++ == 0 ? 0 : state_of(process_.id()).cpu_seconds;
  const bool is_done = process_.ask(request, seconds) == 0;
  count_tool_seconds(state_of(process_.id()).cpu_seconds - before);
  if (!is_done) process_.stop();  // ocloc goes on after a fault, with whatever is left of its memory.
  return is_done;
}

}  // namespace lockstep::intel
