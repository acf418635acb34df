// The stack of a crash. It travels inside the crash's message, as "[stack: inner < outer]", until a verdict takes it.
//
// A frame is a function's name without its parameters, or "FILE+0xFUNCTION+0xOFFSET" where the file has no symbols. The
// frames of the C library and the sanitizers that lie above the fault are left out.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

inline constexpr std::string_view stack_file = "stack.txt";  // A verdict's attachment, with a line for each frame.
inline constexpr std::string_view unknown_frame = "(generated code)";

// Removes the stack from a message, and gives its frames, the innermost first.
std::vector<std::string> take_stack(std::string& message);

std::string function_of(const std::string& frame);  // Without the offset within it.

bool is_fault_signal(int signal);

// For a thread that this process traces, and that has stopped. Empty if it cannot be unwound.
std::string stack_of_traced(pid_t thread);

// What a forked process leaves in shared memory as a fault ends it.
class CrashNote {
 public:
  CrashNote();  // It touches only the first page.

  void take_faults_of_this_process();  // But for the signals that a sanitizer has taken.
  // " | ASSERTION [stack: ...]", as far as those are known. The note is blank afterwards.
  std::string take_text();

 private:
  static void on_fault(int signal);
  [[noreturn]] static void on_uncaught_exception();
  void record(int signal);

  std::atomic<pid_t> thread_ = 0;  // That had the first fault,
  int signal_ = 0;                 // and its signal.
  size_t frames_ = 0, maps_size_ = 0, assertion_size_ = 0;
  std::array<uintptr_t, 48> addresses_;
  std::array<char, 1024> assertion_;
  std::array<char, 256 << 10> maps_;  // A copy of /proc/self/maps.
};

}  // namespace lockstep
