#include "fuzz/gate/base_build.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "fuzz/witness.h"
#include "oracle/formats/formats.h"
#include "oracle/target_kind.h"
#include "oracle/targets/spirv_tool.h"
#include "reports/findings/paths.h"
#include "support/files.h"
#include "support/process.h"

namespace lockstep {
namespace {

// A stage that takes 9.9 s in the base and 10.1 s after the change is no new hang.
constexpr double share_of_timeout = 0.5;
constexpr double seconds_to_start = 20;

std::string first_line(const std::string& text) { return text.substr(0, std::min<size_t>(text.find('\n'), 300)); }

}  // namespace

BaseBuild::BaseBuild(const std::string& target, const std::string& tool, const Checker& changed)
    : changed_(changed),
      checker_{.rules = changed.rules, .timeout = share_of_timeout * changed.timeout, .load = changed.load} {
  if (!kind_of_target(target).is_lockstep_itself) {
    target_ = make_target(target, {}, tool, checker_.timeout).or_throw();
    checker_.target = target_.get();
    description_ = target_->description();
    return;
  }
  program_ = find_program(tool).value_or("");
  if (program_.empty()) unsupported(fmt::format("{}: no such program", tool));
  const ProcessResult answer = run_process({program_, "--version"}, seconds_to_start).or_throw();
  if (!answer.succeeded() || !answer.out.starts_with("lockstep ")) {
    reject(fmt::format("{}: the base of the target 'self' must be another build of lockstep", tool));
  }
  description_ = fmt::format("{} from {}", first_line(answer.out), identify_file(program_));
}

Verdict BaseBuild::check_file(const std::string& path, Activity& activity) const {
  if (target_) return checker_.check_file(path, activity, {.investigate = false});
  activity.enter(OwnStage{"base"});
  return ask_other_lockstep(path);
}

// Without expected values, a base whose front end has the same bug would agree with its own reference run.
TestFile BaseBuild::file_for(Test test, const Verdict& finding) const {
  test.settings.rules = changed_.rules_for(test);
  renew_expectations(test, finding);
  return {std::string(extension_for(test)), write_test(test)};
}

Judgement BaseBuild::judge(const Test& test, const Verdict& finding, Activity& activity) const {
  const TestFile file = file_for(test, finding);
  const std::string path = scratch_.file(fmt::format("base-{}{}", getpid(), file.extension));
  write_file(path, file.text).or_throw();
  return check_file(path, activity).judgement;
}

reduce::Condition BaseBuild::passes() const {
  return [this](const Test& test, const Verdict& finding, Activity& activity) {
    return judge(test, finding, activity) == Judgement::pass;
  };
}

// Apart from the user's own flags for the user's files, it uses only what every release has.
Verdict BaseBuild::ask_other_lockstep(const std::string& path) const {
  const TemporaryFolder scratch;  // It cannot remove its own files if it is killed.
  std::vector<std::string> words{
      "env", "TMPDIR=" + scratch.path(), program_, "check", canonical_path(path), "--json", "--jobs", "1"};
  words.insert(words.end(), {"--timeout", fmt::format("{:.4f}s", checker_.timeout)});
  if (checker_.rules) words.insert(words.end(), {"--rules", std::string(name_of(*checker_.rules))});
  if (!path.starts_with(scratch_.path()))
    words.insert(words.end(), checker_.load.words.begin(), checker_.load.words.end());
  const Result<ProcessResult> answer = run_process(words, seconds_to_start + 6 * checker_.timeout);
  if (!answer) return verdict_of(answer.error());

  const auto json = nlohmann::json::parse(answer->out, nullptr, false);
  const auto text = [&](const char* name) {
    return json.contains(name) && json[name].is_string() ? json[name].get<std::string>() : "";
  };
  for (Judgement judgement : {Judgement::pass, Judgement::finding, Judgement::inconclusive, Judgement::unsupported}) {
    if (text("verdict") == name_of(judgement)) return {.judgement = judgement, .message = text("message")};
  }
  return {.judgement = Judgement::error,
          .message = fmt::format("it {}: {}", answer->ending(), first_line(answer->err))};
}

}  // namespace lockstep
