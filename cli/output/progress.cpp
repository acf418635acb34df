#include "cli/output/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "cli/output/output.h"
#include "support/clock.h"

namespace lockstep::cli {
namespace {

constexpr double live_interval = 0.2, shortest_log_interval = 10, longest_log_interval = 600;

bool can_rewrite_lines() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) && !(terminal && std::string_view(terminal) == "dumb");
}

size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressLine::ProgressLine()
    : live_(can_rewrite_lines()), start_(now()), due_at_(start_ + (live_ ? live_interval : shortest_log_interval)) {}

bool ProgressLine::is_due() const { return now() >= due_at_; }

void ProgressLine::show(const std::string& line) {
  if (!live_) {
    print_note(line);
    due_at_ = now() + std::clamp((now() - start_) / 4, shortest_log_interval, longest_log_interval);
    return;
  }
  // A line that wrapped could not be rewritten.
  std::fputs(('\r' + line.substr(0, terminal_columns() - 1) + "\033[K").c_str(), stderr);
  showing_ = true;
  due_at_ = now() + live_interval;
}

void ProgressLine::note(const std::string& line) {
  clear();
  print_note(line);
}

void ProgressLine::clear() {
  if (showing_) std::fputs("\r\033[K", stderr);
  showing_ = false;
}

}  // namespace lockstep::cli
