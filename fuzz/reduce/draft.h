// The best test so far, and the candidates that can be made from it. A draft depends only on its first test and its
// moves, so a worker keeps its own copy current by repeating those.
#pragma once

#include <optional>
#include <vector>

#include "fuzz/reduce/size.h"
#include "fuzz/reduce/steps.h"

namespace lockstep::reduce {

// Where a candidate's SPIR-V comes from.
enum class Code : uint8_t { rewritten, ir_only, untouched };

// Some of the edits that one step lists.
struct Move {
  uint32_t step = none;  // Its index in `all_steps`.
  uint32_t begin = 0, end = 0;

  static constexpr uint32_t none = ~0U;  // The draft as it is.
};

// Writes each program's SPIR-V afresh, or drops it. Returns false if the IR is invalid or SPIR-V cannot hold it.
bool put_in_form(Test& test, Code code);

class Draft {
 public:
  Draft(Test test, Code code, const Verdict& finding);

  const Test& test() const { return test_; }
  Code code() const { return code_; }
  const std::vector<Move>& moves() const { return moves_; }

  const Edits& edits(uint32_t step);
  std::optional<Test> candidate(Move move);  // None if it is invalid, or no smaller.
  void advance(Move move, Test candidate);

 private:
  void measure();

  Test test_;
  Code code_;
  const Verdict& finding_;
  std::vector<Move> moves_;
  Size size_;
  bool is_swept_ = false;  // While the finding needs dead code, sweeping after each edit would lose it every time.
  uint32_t listed_step_ = Move::none;
  Edits edits_;
};

}  // namespace lockstep::reduce
