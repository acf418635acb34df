#include "oracle/targets/tool_process.h"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <memory>
#include <sstream>

#include "support/children.h"
#include "support/files.h"
#include "support/fork_server.h"
#include "support/own_library.h"
#include "support/stack.h"
#include "support/tool_time.h"
#include "support/tracer.h"

namespace lockstep {
namespace {

constexpr int status_of_timeout = 124;  // From timeout(1).

// What a runtime prints as it ends a program with an ordinary status, and what a shell prints for a crash in a pipe.
constexpr std::array<std::string_view, 12> signs_of_a_crash{"internal compiler error",
                                                            "Internal Compiler Error",
                                                            "Segmentation fault",
                                                            "(core dumped)",
                                                            "Assertion `",
                                                            "Assertion failed",
                                                            "UNREACHABLE executed",
                                                            "terminate called",
                                                            "panicked at",
                                                            "Sanitizer: ",
                                                            ": runtime error: ",
                                                            "Traceback (most recent call last)"};

// A shell reports the signal that ended its child as the status 128 plus its number.
int signal_of(const ProcessResult& result) {
  const int from_shell = result.exit_status - 128;
  return from_shell > 0 && from_shell <= SIGSYS ? from_shell : result.signal;
}

}  // namespace

ProcessResult run_compiler_process(const std::vector<std::string>& arguments, double timeout,
                                   bool (*has_caught_fault)(const ProcessResult&), const Starter& starter) {
  constexpr int most_attempts = 3;
  const ToolTimer timer(ToolTimer::Work::programs);
  for (int attempt = 1;; ++attempt) {
    ProcessResult result = run_process(arguments, timeout, {}, compiler_memory_limit, starter).or_throw();
    const bool was_killed = !result.timed_out && !result.out_of_memory && is_sent_from_outside(signal_of(result));
    if (was_killed && attempt < most_attempts) continue;
    const bool has_report = result.err.find("Sanitizer: ") != std::string::npos;
    const bool is_caught = !result.succeeded() && (has_report || (has_caught_fault && has_caught_fault(result)));
    if (is_fault_signal(signal_of(result)) || is_caught) {
      result.out += '\n' + trace_crash(arguments, timeout, has_caught_fault ? WhichFault::first : WhichFault::last);
    }
    return result;
  }
}

Starter quick_starter(const std::string& program) {
  const Result<std::string> library = own_library("liblockstep_fork.so");
  if (!library || is_script(program)) return {};
  return std::bind_front(&ForkServer::start, std::make_shared<ForkServer>(*library, program));
}

FindingKind fault_of(const ProcessResult& result) {
  if (result.timed_out || result.exit_status == status_of_timeout) return FindingKind::hang;
  const auto is_printed = [&](std::string_view sign) {
    return result.err.find(sign) != std::string::npos || result.out.find(sign) != std::string::npos;
  };
  const bool crashed = signal_of(result) != 0 || result.out_of_memory ||
                       std::any_of(signs_of_a_crash.begin(), signs_of_a_crash.end(), is_printed);
  return crashed ? FindingKind::crash : FindingKind::none;
}

std::string printed_by(const ProcessResult& result) {
  constexpr size_t longest = 8000;
  std::string text = result.err + '\n' + result.out;
  if (text.size() > longest) {
    const size_t left_out = text.size() - longest;
    text.replace(longest / 2, left_out, fmt::format("\n({} bytes are left out)\n", left_out));
  }
  std::string joined;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    // Colours and carriage returns must not reach the user's terminal.
    std::replace_if(line.begin(), line.end(), [](unsigned char c) { return c < ' '; }, ' ');
    const size_t first = line.find_first_not_of(' ');
    if (first == std::string::npos) continue;
    if (!joined.empty()) joined += between_lines;
    joined += line.substr(first, line.find_last_not_of(' ') + 1 - first);
  }
  return joined;
}

std::string identify_file(const std::string& path) {
  const std::string contents = read_file(path).or_throw();
  return fmt::format("{}, xxh64 {:016x}", path, XXH64(contents.data(), contents.size(), 0));
}

bool is_script(const std::string& path) { return std::ifstream(path).get() != '\177'; }

}  // namespace lockstep
