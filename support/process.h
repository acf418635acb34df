// Runs another program by its argument vector. No shell is involved, so an argument is never interpreted.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace lockstep {

struct ProcessResult {
  int exit_status = 0;  // If it exited by itself.
  int signal = 0;       // That ended it, or 0.
  bool timed_out = false, out_of_memory = false;
  std::string out, err;  // Each is cut at `max_file_size`.

  bool succeeded() const { return exit_status == 0 && signal == 0 && !timed_out && !out_of_memory; }
  std::string ending() const;  // "exited with status 1", "was killed by signal 11 (Segmentation fault)", "timed out"
};

// The executable file that a name stands for: itself if it has a slash, else the first match on $PATH.
std::optional<std::string> find_program(std::string_view name);

using StandardStreams = std::array<int, 3>;  // Open files, for input, output and errors.
// Another way to start a program as a child of this process. It returns the child, or 0 to leave it to the usual way.
using Starter = std::function<pid_t(const std::vector<std::string>& arguments, const StandardStreams& streams)>;

// Feeds `input` to the program. Kills it and its descendants once they have computed or slept for `seconds`, or hold
// more memory together than `max_resident_bytes`, if that is not 0. Waiting for a busy machine counts a sixth as much,
// and a suspension not at all. A program that cannot be started is `unsupported`.
Result<ProcessResult> run_process(const std::vector<std::string>& arguments, double seconds,
                                  std::string_view input = {}, uint64_t max_resident_bytes = 0,
                                  const Starter& starter = {});

// Splits at white space. Quotes of either kind group, and a backslash outside single quotes protects one character.
Result<std::vector<std::string>> split_words(std::string_view text);

}  // namespace lockstep
