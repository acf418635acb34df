// A test goes one way: learn what is legal, judge each stage, look for an excuse, and diagnose what is left.
#include "oracle/check.h"

#include <fmt/format.h>

#include "oracle/diagnose/diagnose.h"
#include "oracle/excuse/latitude.h"
#include "oracle/judge/judge.h"

namespace lockstep {
namespace {

std::string spelled(const std::vector<spirv::Specialization>& constants) {
  std::string text;
  for (const spirv::Specialization& constant : constants) text += fmt::format(" {}={:#x}", constant.id, constant.bits);
  return text;
}

// A test and what the judge made of it.
class Case {
 public:
  Case(const Test& test, const Target& target, const CheckOptions& options)
      : options_(options),
        examiner_(test, target, reference_options(test, target, options)),
        ruling_(judge(test, target, options, examiner_)) {}

  const Verdict& verdict() const { return ruling_.examination.verdict; }

  Verdict diagnosed() {
    if (!ruling_.place) return verdict();
    Verdict whole = verdict().judgement == Judgement::finding ? diagnose(ruling_, examiner_, options_) : verdict();
    const Program& shader = ruling_.place->test.programs[ruling_.place->program];
    if (shader.is_vertex_shader())
      whole.message += fmt::format("{}in the vertex shader {}", between_lines, shader.name);
    if (ruling_.place->test.made_up != MadeUp::nothing && !shader.entry.specializations.empty())
      whole.warnings.push_back("the shader was specialized with" + spelled(shader.entry.specializations));
    return whole;
  }

 private:
  const CheckOptions& options_;
  Examiner examiner_;
  Ruling ruling_;
};

Verdict excused(const Verdict& finding, std::string_view reason) {
  return {.judgement = Judgement::inconclusive,
          .stages = finding.stages,
          .message = fmt::format("{}: after {}, {}", reason, finding.blame, finding.message),
          .warnings = finding.warnings,
          .thoroughness = finding.thoroughness};
}

Verdict check_settled(const Test& test, const Target& target, const CheckOptions& options) {
  Case given(test, target, options);
  if (!may_have_an_excuse(given.verdict(), target)) return given.diagnosed();

  const Rules rules = reference_options(test, target, options).rules;
  const std::string_view choice = choice_that_explains(given.verdict(), test, target, rules);
  if (!choice.empty()) return excused(given.verdict(), choice);

  const std::optional<TightTest> tight = without_freedoms(test);
  if (!tight) return given.diagnosed();
  Case strict(tight->test, target, options);
  const bool stays = strict.verdict().judgement == Judgement::finding &&
                     choice_that_explains(strict.verdict(), tight->test, target, rules).empty();
  if (!stays) return excused(given.verdict(), fmt::format("the shader's {} may allow it", tight->freedom));
  Verdict verdict = strict.diagnosed();
  verdict.warnings.push_back(fmt::format("the finding is for the shader without its {}", tight->freedom));
  return verdict;
}

}  // namespace

Verdict check(const Test& test, const Target& target, const CheckOptions& options) {
  Settings settled = target.settle(test);
  if (settled == test.settings) return check_settled(test, target, options);
  Test copy = test;
  copy.settings = std::move(settled);
  return check_settled(copy, target, options);
}

}  // namespace lockstep
