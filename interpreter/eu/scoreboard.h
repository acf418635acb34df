// From Gen12 the hardware does not order the accesses to registers, and the compiler must say what each instruction
// waits for. The simulator finishes every instruction at once, so it would hide a missing wait. This check follows each
// thread's way through the code, keeps the instructions that hardware might not have finished, and stops the run as
// `Status::invalid` if the next one conflicts with any of them.
//
// What is unfinished depends only on the way taken. So each straight run of instructions is checked once for each set
// of unfinished instructions that it starts with, and after that costs one lookup.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "interpreter/eu/footprints.h"

namespace lockstep::simulator {

class Scoreboard {
 public:
  explicit Scoreboard(const Executable& executable);

  // A thread is known by its index in its workgroup.
  void start(uint32_t thread);
  void jump(uint32_t thread, uint32_t site, uint32_t target);  // It has run all instructions up to `site`.
  void locate(const Thread& thread, const Step& step);         // Before an instruction whose footprint moves.

 private:
  // An instruction with its footprints.
  struct Issue {
    uint32_t site = 0;
    uint32_t first = 0, end = 0;  // In `footprints_`.
    std::optional<eu::Pipe> pipe;
    uint64_t read = 0, written = 0;  // A hash of the registers, to rule out most conflicts.
  };
  struct Unfinished {
    uint32_t issue = 0;
    bool has_read = false;         // Its sources.
    bool has_set_special = false;  // Its flag, accumulator or a0.
    uint32_t first_parking = 0;    // The nearest place ahead to which a branch may have sent some of its channels.
    uint32_t wakes_at = 0;         // If all its channels have left by a branch: where they come back.
    auto operator<=>(const Unfinished&) const = default;
  };
  using Board = std::vector<Unfinished>;  // The oldest first.

  // A straight run of instructions, or one issue with a moving footprint, and the state after it.
  struct Edge {
    uint32_t first, end, state;
  };
  struct State {
    const Board* board;
    std::vector<Edge> edges;
  };
  struct Cursor {
    uint32_t state = 0, site = 0;
  };

  uint32_t add_issue(uint32_t site, uint32_t first_footprint);
  uint32_t fixed_issue(uint32_t site);
  uint32_t moving_issue(const Thread& thread, const Step& step);
  uint32_t state_of(const Board& board);
  void forget_states();
  template <class Issuer>
  void follow(Cursor& cursor, uint32_t first, uint32_t end, Issuer issue_all);
  void advance(Cursor& cursor, uint32_t end, bool then_jumps);

  const eu::Inst& inst_of(const Unfinished& entry) const { return executable_.code[issues_[entry.issue].site]; }
  void issue(Board& board, uint32_t number) const;
  void follow_channels(Board& board, uint32_t site) const;
  void pass_jump(Board& board, const eu::Inst& branch) const;
  void wait(Board& board, const eu::Inst& inst) const;
  void wait_for_pipe(Board& board, eu::Pipe pipe, unsigned distance) const;
  void wait_for_tokens(Board& board, uint32_t tokens, bool for_results) const;
  void check(Unfinished& entry, const Issue& next) const;
  [[noreturn]] void report(const Issue& earlier, const Footprint& old, const Issue& later, const Footprint& now) const;

  const Executable& executable_;
  std::vector<Footprint> footprints_;
  std::vector<Issue> issues_;
  struct Moving {
    uint32_t issue;
    std::optional<uint32_t> key;  // See `footprint_key`.
  };
  std::vector<std::vector<Moving>> moving_issues_;  // By site, as is the next.
  std::vector<std::optional<uint32_t>> fixed_issues_;
  std::map<Board, uint32_t> numbers_;  // Of `states_`.
  std::vector<State> states_;
  std::vector<Cursor> cursors_;
};

const Step* run_locate(Thread& thread, const Step* step);

}  // namespace lockstep::simulator
