#include "fuzz/reduce/draft.h"

#include <algorithm>

#include "compiler/ir/validate.h"
#include "fuzz/reduce/schedule.h"
#include "fuzz/reduce/tidy.h"
#include "oracle/test/write_spirv.h"

namespace lockstep::reduce {
namespace {

void rewrite_spirv(Test& test) {
  test.features.clear();
  test.extensions.clear();
  for (Program& program : test.programs) write_spirv(program, test.settings.spirv_style())->add_to(test);
}

void tidy(Test& test, bool sweep) {
  repair(test);
  if (sweep) sweep_code(test);
  sweep_resources(test);
  for (Program& program : test.programs) {
    for (ir::FunctionId id : program.module.functions.ids()) ir::compact(program.module.functions[id]);
  }
}

}  // namespace

bool put_in_form(Test& test, Code code) {
  for (Program& program : test.programs) {
    if (ir::validate(program.module)) return false;
    if (code == Code::ir_only) program.spirv = {};
  }
  try {
    if (code == Code::rewritten) rewrite_spirv(test);
  } catch (const std::exception&) {  // A failed check of the writer's too, which only rules out this form.
    return false;
  }
  return true;
}

Draft::Draft(Test test, Code code, const Verdict& finding) : test_(std::move(test)), code_(code), finding_(finding) {
  measure();
}

const Edits& Draft::edits(uint32_t step) {
  if (std::exchange(listed_step_, step) != step) edits_ = all_steps()[step].list(test_, finding_);
  return edits_;
}

std::optional<Test> Draft::candidate(Move move) {
  Test test = test_;
  if (move.step == Move::none) return test;
  const Result<bool> usable = guarded([&] {
    LOCKSTEP_CHECK(move.end <= edits(move.step).size());
    for (uint32_t i = move.begin; i < move.end; ++i) edits(move.step)[i](test);
    if (code_ != Code::untouched) tidy(test, is_swept_);
    return size_of(test, finding_) < size_ && put_in_form(test, code_);
  });
  return usable && *usable ? std::optional(std::move(test)) : std::nullopt;
}

void Draft::advance(Move move, Test candidate) {
  test_ = std::move(candidate);
  moves_.push_back(move);
  listed_step_ = Move::none;
  measure();
}

void Draft::measure() {
  size_ = size_of(test_, finding_);
  if (is_swept_ || code_ == Code::untouched) return;
  Test swept = test_;
  sweep_code(swept);
  is_swept_ = size_of(swept, finding_).instructions == size_.instructions;
}

}  // namespace lockstep::reduce
