// Planted bugs: miscompiles that `--plant` switches on, to measure the fuzzer. Only the compiler may ask about them.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace lockstep {

enum class Bug : uint8_t {
  fneg64_keeps_nan,
  reverse_walk_skips_loop,
  phi_swap,
  structurizer_merges_barrier,
  count,
};

enum class BugOrigin : uint8_t { historical, analogue, synthetic };

struct BugInfo {
  Bug bug;
  std::string_view id;    // As on the command line. Its witness is corpus/witnesses/ID.*.
  std::string_view pass;  // The stage that a finding must blame.
  BugOrigin origin;
  std::string_view source;  // Where the real bug was, unless it is synthetic.
  std::string_view summary;
};

std::span<const BugInfo> bug_catalogue();
std::optional<Bug> bug_named(std::string_view id);
std::string_view name_of(BugOrigin origin);

class Plants {
 public:
  void add(Bug bug) { bugs_.set(static_cast<size_t>(bug)); }
  bool planted(Bug bug) const { return bugs_.test(static_cast<size_t>(bug)); }

 private:
  std::bitset<static_cast<size_t>(Bug::count)> bugs_;
};

}  // namespace lockstep
