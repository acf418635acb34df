// lockstep recheck: a folder's findings on another build.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "cli/commands/all.h"
#include "cli/options/subject.h"
#include "cli/output/findings.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "oracle/target_kind.h"
#include "reports/findings/facts.h"
#include "reports/findings/folder.h"
#include "reports/findings/folder_files.h"
#include "reports/findings/paths.h"
#include "reports/findings/title.h"
#include "reports/html/page.h"
#include "reports/store.h"

namespace lockstep::cli {
namespace {

struct RecheckArguments : SubjectArguments {
  std::vector<std::string> files;
  bool json = false;
};

void declare(Options& options, RecheckArguments& to) {
  to.target.clear();  // That of each finding.
  options.files(to.files, "The folder of a campaign, or of one finding", "DIR").exactly_one();
  options.text("--target", "T", to.target,
               "Only the findings of this target, run as it says (default: each finding's)");
  options.tool(to.tool);
  declare_device(options, to.devices);
  options.text("--validator", "PATH", to.validator, "The spirv-val for the tool's output");
  options.plant(to.plants);
  options.timeout(to.timeout);
  options.json(to.json);
}

std::vector<StoredFinding> findings_to_recheck(const RecheckArguments& arguments, bool is_one) {
  const std::string& path = arguments.files[0];
  if (is_one) return {read_finding(path).or_throw()};
  const FolderIndex index = index_folder(path).or_throw();
  if (!index.damaged.empty()) reject(index.damaged.begin()->second);
  if (index.findings.empty() && index.campaigns.empty()) reject(path + ": holds neither a campaign nor a finding");
  std::vector<StoredFinding> findings;
  for (const StoredFinding& entry : index.findings) findings.push_back(read_finding(entry.folder).or_throw());
  return findings;
}

std::string target_for(const StoredFinding& finding, const RecheckArguments& arguments) {
  if (!arguments.target.empty()) return arguments.target;
  require_harmless_target(finding.provenance.target, finding.folder);
  return finding.provenance.target;
}

// A fix may be too narrow, so the test must also pass as it was generated, or else fail for another reason.
Recheck recheck_alone(const StoredFinding& finding, Checker checker) {
  constexpr int usual_runs = 3, runs_if_flaky = 30;
  const Witness& witness = finding.witness;
  if (witness.reproducer.text.empty()) return {.message = "it has no reproducer"};
  checker.must_compile = witness.verdict.kind == FindingKind::refusal;
  Worker worker([&](std::string_view path, Activity& activity) {
    activity.work_on(path);
    return wire::pack(checker.check_file(std::string(path), activity));
  });
  const auto verdict_on = [&](const std::string& path) {
    return verdict_of(worker.call(path, checker.timeout).value());
  };
  const auto is_as_before = [&](const Verdict& verdict) {
    return verdict.kind == witness.verdict.kind && verdict.blame == witness.verdict.blame;
  };

  for (int run = 0; run < (finding.flaky() ? runs_if_flaky : usual_runs); ++run) {
    const Verdict verdict = verdict_on(finding.reproducer_path());
    if (verdict.judgement == Judgement::pass) continue;
    if (verdict.judgement != Judgement::finding) return {.message = verdict.message};
    return is_as_before(verdict) ? Recheck{.cure = Cure::fails}
                                 : Recheck{.cure = Cure::changed, .message = headline(verdict)};
  }
  if (witness.reduced && !witness.original.text.empty() &&
      is_as_before(verdict_on(fmt::format("{}/original{}", finding.folder, witness.original.extension)))) {
    return {.cure = Cure::changed, .message = "the reproducer passes, but the unreduced test still fails there"};
  }
  return {.cure = Cure::fixed};
}

// Findings were united on the evidence of one build. Another that cures only some of them shows that they were two
// bugs.
Recheck recheck_of(const StoredFinding& finding, const Checker& checker) {
  Recheck result = recheck_alone(finding, checker);
  const std::string united = fmt::format("{}/{}", finding.folder, same_bug_folder);
  if (result.cure != Cure::fixed || !path_exists(united)) return result;
  const FolderIndex index = index_folder(united).or_throw();
  for (const StoredFinding& entry : index.findings) {
    const Cure cure = recheck_of(read_finding(entry.folder).or_throw(), checker).cure;
    if (cure != Cure::fails && cure != Cure::changed) continue;
    return {
        .cure = Cure::changed,
        .message = fmt::format("it passes, but {}/{} still fails, and so is another bug", same_bug_folder, entry.id)};
  }
  return result;
}

ExitStatus recheck_command(const RecheckArguments& arguments) {
  const std::string& path = arguments.files[0];
  const bool is_one = path_exists(fmt::format("{}/{}", path, finding_file));
  std::vector<StoredFinding> findings = findings_to_recheck(arguments, is_one);
  const auto is_of_another = [&](const StoredFinding& finding) {
    return !arguments.target.empty() && finding.cause.target != name_in_spec(arguments.target);
  };
  if (std::erase_if(findings, is_of_another) > 0 && findings.empty()) reject(path + ": no finding is of that target");
  for (const StoredFinding& finding : findings) {
    target_for(finding, arguments);  // Refused before anything is written.
    if (finding.cause.target != findings[0].cause.target)
      reject(path + ": it has several targets; choose one with --target");
  }
  std::ranges::stable_sort(findings, ranks_before);

  const FindingStore store =
      FindingStore::open(is_one ? folder_of(canonical_path(findings[0].folder)) : path, {}).or_throw();
  SubjectArguments chosen = arguments;
  std::optional<Subject> subject;
  std::array<uint64_t, 4> counts{};
  for (StoredFinding& finding : findings) {
    const std::string target = target_for(finding, arguments);
    if (std::exchange(chosen.target, target) != target || !subject) subject.emplace(chosen);
    Recheck result = recheck_of(finding, subject->checker);
    result.build = subject_of({.target_description = subject->target->description(), .plants = arguments.plants});
    std::erase_if(finding.rechecks, [&](const Recheck& earlier) { return earlier.build == result.build; });
    finding.rechecks.push_back(result);
    store.with(finding.provenance).save(finding).or_throw();
    ++counts.at(static_cast<size_t>(result.cure));
    print_result(arguments.json ? recheck_json(finding)
                                : fmt::format("{}: {}: {}\n{}", name_of(result.cure), finding.id, title_of(finding),
                                              result.message.empty() ? "" : "  " + result.message + '\n'));
  }
  if (!is_one || path_exists(html_report_path(store.folder()))) update_page(store.folder());

  const auto [fixed, failing, changed, unjudged] = counts;
  print_note(fmt::format("{}: {} fixed, {} still failing, {} changed, {} unjudged", counted(findings.size(), "finding"),
                         fixed, failing, changed, unjudged));
  if (failing + changed > 0) return ExitStatus::finding;
  return unjudged > 0 ? ExitStatus::could_not_judge : ExitStatus::nothing_found;
}

}  // namespace

Action prepare_recheck(Options& options) { return prepare(options, declare, recheck_command); }

}  // namespace lockstep::cli
