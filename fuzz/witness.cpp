#include "fuzz/witness.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "compiler/ir/query.h"
#include "oracle/formats/formats.h"
#include "oracle/reference/reference.h"
#include "oracle/test/subgroups.h"
#include "oracle/test/write_glsl.h"
#include "support/files.h"
#include "support/text.h"

namespace lockstep {
namespace {

// Notes each stage in a file, where it outlives a worker that the next stage kills.
class Trail : public StageSink {
 public:
  Trail(const std::string& path, Activity& activity) : path_(path), activity_(activity) {}

  void entering(std::string_view name) override { activity_.enter(name); }
  void failed(std::string_view, FindingKind, std::string_view) override {}
  bool stage(std::string_view name, const Stage& stage) override {
    so_far_.explanation.stage_names.emplace_back(name);
    so_far_.explanation.before = stage.listing();
    return static_cast<bool>(write_file(path_, wire::pack(so_far_)));
  }

 private:
  const std::string& path_;
  Activity& activity_;
  Verdict so_far_;
};

// The oracle explains a finding once it has it, which a dead worker cannot. This adds what the fatal stage was given.
void explain_death(Verdict& verdict, const Test& test, const Checker& checker, const std::string& trail_path,
                   Deadline deadline) {
  constexpr double longest_wait = 1;  // That it hangs is known by now.
  Worker worker([&](std::string_view, Activity& activity) {
    for (const Program& program : test.programs) {
      if (!is_compiled_by(*checker.target, program)) continue;
      write_file(trail_path, wire::pack(Verdict())).or_throw();
      Trail trail(trail_path, activity);
      checker.target->compile(program, test.settings, trail).or_throw();
    }
    return std::string();
  });
  const std::optional<Reply> reply = worker.call("", std::min(checker.timeout, longest_wait), deadline);
  const Result<std::string> trail = read_file(trail_path);
  if (!reply || reply->stage != verdict.blame || !trail) return;
  auto so_far = wire::unpack<Verdict>(*trail);
  verdict.explanation.before = std::move(so_far.explanation.before);
  verdict.explanation.stage_names = std::move(so_far.explanation.stage_names);
  verdict.explanation.stage_names.push_back(verdict.blame);
}

Witness replay(const Test& test, std::string_view extension, const Verdict& finding, const Checker& checker,
               const std::string& scratch_folder, Deadline deadline) {
  Witness witness{.verdict = finding, .replay = Replay::unfinished};
  TestFile& file = witness.reproducer;
  file = {std::string(extension), extension == ".ir" ? write_ir_test(test) : write_amber(test).or_throw(),
          count_instructions(test)};
  const std::string path = fmt::format("{}/{}{}", scratch_folder, getpid(), extension);
  write_file(path, file.text).or_throw();
  if (const Result<Test> from_disk = load_programs(path)) file.instructions = count_instructions(*from_disk);

  Worker worker([&](std::string_view, Activity& activity) {
    Checker as_recorded = checker;
    as_recorded.rules.reset();
    return wire::pack(as_recorded.check_file(path, activity, {.explain = true}));
  });
  const std::optional<Reply> reply = worker.call("", checker.timeout, deadline);
  if (!reply) return witness;
  witness.replay = same_finding(verdict_of(*reply), finding) ? Replay::confirmed : Replay::lost;
  if (witness.replay == Replay::lost) return witness;
  witness.verdict = verdict_of(*reply);
  replace_all(witness.verdict.message, path, fmt::format("reproducer{}", extension));
  if (!reply->answered() && checker.target->compiles_in_this_process())
    explain_death(witness.verdict, test, checker, path + ".trail", deadline);
  return witness;
}

}  // namespace

uint32_t count_instructions(const Test& test) {
  uint32_t count = 0;
  for (const Program& program : test.programs) count += ir::count_instructions(program.module);
  return count;
}

void renew_expectations(Test& test, const Verdict& finding) {
  const auto is_expect = [](const Command& command) { return std::holds_alternative<Expect>(command); };
  const bool are_the_finding =
      finding.promise == Promise::own_expectation && std::ranges::any_of(test.commands, is_expect);
  if (!are_the_finding && finding.blame != HarnessStage::reference) record_expectations(test);
}

Witness replayed_witness(Test test, const Verdict& finding, const Checker& checker, const std::string& scratch_folder,
                         Deadline deadline, std::string_view extension) {
  test.settings = checker.target->settle(test);
  test.settings.rules = checker.rules_for(test);
  for (const Program& program : test.programs) {
    if (test.settings.subgroup_size == 0)
      test.settings.subgroup_size = pinned_subgroup_size(program.module, test.settings);
  }
  for (Program& program : test.programs) {
    if (!checker.target->limits().starts_from_glsl) break;
    if (const Result<spirv::ShaderText> shader = glsl_for(program, test.settings)) program.spirv.glsl = shader->text;
  }
  renew_expectations(test, finding);

  const std::string_view first = extension.empty() ? extension_for(test) : extension;
  Witness witness = replay(test, first, finding, checker, scratch_folder, deadline);
  const bool may_try_ir = extension.empty() && first != ".ir" && !checker.target->limits().needs_spirv;
  if (witness.replay != Replay::lost || !may_try_ir) return witness;
  Witness as_ir = replay(test, ".ir", finding, checker, scratch_folder, deadline);
  return as_ir.replay == Replay::confirmed ? as_ir : witness;
}

}  // namespace lockstep
