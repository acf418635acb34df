// Progress on standard error: one line that rewrites itself on a terminal, and occasional plain lines elsewhere.
#pragma once

#include <string>

namespace lockstep::cli {

class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine() { clear(); }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  bool is_due() const;
  void show(const std::string& line);
  void note(const std::string& line);  // A line that stays.

 private:
  void clear();

  bool live_, showing_ = false;
  double start_, due_at_;
};

}  // namespace lockstep::cli
