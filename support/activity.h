// What a worker process is doing, so that its death has a place and an owner.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep {

// A stage in which the worker runs lockstep's own code. To die there is an internal error, and never a finding.
struct OwnStage : std::string_view {};

// It lies in shared memory, for the parent to read when the worker no longer answers.
class Activity {
 public:
  // Each restarts the time limit.
  void enter(std::string_view stage);  // Of the compiler under test, or of a library that may fail.
  void enter(OwnStage stage);
  void work_on(std::string_view subject);  // "test 12", for the message of an internal error.

  uint64_t stages_entered() const { return stages_entered_; }
  std::string stage() const;
  std::string subject() const;
  bool is_own_code() const { return is_own_code_; }

  static Activity* current();  // That of this process. Null unless it is a worker.
  void make_current();

 private:
  friend class OwnCode;

  std::atomic<uint64_t> stages_entered_ = 0;
  std::atomic<bool> is_own_code_ = true;
  std::array<char, 248> stage_{}, subject_{};
};

// Marks our own code within a stage of the compiler under test, such as the simulator below a driver. If an exception
// leaves the scope, the mark stays until the next stage, so that whoever catches it knows whose it is.
class OwnCode {
 public:
  OwnCode();
  ~OwnCode();
  OwnCode(const OwnCode&) = delete;
  OwnCode& operator=(const OwnCode&) = delete;

 private:
  bool was_own_code_ = false;
  int exceptions_;
};

bool is_in_own_code();  // False unless this process is a worker.

}  // namespace lockstep
