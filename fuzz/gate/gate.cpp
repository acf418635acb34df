#include "fuzz/gate/gate.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "fuzz/campaign/jobs.h"
#include "fuzz/reduce/reducer.h"
#include "fuzz/witness.h"
#include "oracle/formats/formats.h"
#include "reports/findings/command_lines.h"
#include "reports/findings/facts.h"
#include "reports/findings/folder.h"
#include "reports/findings/folder_files.h"
#include "reports/findings/keeping.h"
#include "reports/findings/paths.h"
#include "support/internal_errors.h"

namespace lockstep {
namespace {

constexpr double seconds_to_reduce_a_file = 5, seconds_to_reduce_files = 30;
constexpr unsigned most_mishaps = 2;  // More failures of one file than this are not the machine's doing.

// Names both the example that is kept of such tests, and the scratch file in which workers count them, a byte each.
std::string undecided_name(FindingKind kind, const std::string& blame) {
  return fmt::format("undecided-{}-{}", name_of(kind), file_name_part(blame));
}

void count_in_file(const std::string& path) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  const bool counted = file >= 0 && write(file, ".", 1) == 1;
  close(file);
  if (!counted) reject(path + ": cannot write");
}

// One corpus may serve several targets, and what is in another's language says nothing of how much this one judged.
bool is_for_another_target(const std::string& file, const Verdict& verdict, const TargetKind& target) {
  if (verdict.judgement != Judgement::unsupported || !target.language) return false;
  return target.language == ir::Language::opencl ? file.ends_with(".amber") || file.ends_with(".comp")
                                                 : file.ends_with(".cl") || file.ends_with(".ir");
}

// If many tests failed and then passed, the build fails at random, and each file is tried until that should have shown.
Patience patience_after(const CampaignState& campaign) {
  constexpr uint64_t least_runs = 10, most_runs = 5000, failures_to_expect = 5;
  uint64_t flaky_hits = 0;
  for (const Finding& finding : campaign.findings) flaky_hits += finding.flaky() ? finding.hits : 0;
  const uint64_t runs = flaky_hits > most_mishaps ? failures_to_expect * campaign.totals.tests / flaky_hits : 0;
  return {.quiet_runs = static_cast<unsigned>(std::clamp(runs, least_runs, most_runs)),
          .seconds = std::max(Patience().seconds, campaign.seconds)};
}

bool same_test(const std::string& a, const std::string& b) {
  if (canonical_path(a) == canonical_path(b)) return true;
  const Result<std::string> first = read_file(a), second = read_file(b);
  return first && second && normalize_text(*first) == normalize_text(*second);
}

}  // namespace

Gate::Gate(const Checker& checker, const BaseBuild* base, const KnownBugs* known, const FindingStore& store,
           unsigned jobs)
    : checker_(checker),
      base_(base),
      known_(known),
      baseline_(known ? &known->baseline() : nullptr),
      store_(store),
      jobs_(jobs) {}

// `known_as` is what the baseline calls it, if anything.
void Gate::decide(const Trial& trial, const std::string& known_as, GateCase& shown) const {
  const auto say = [&](Standing standing, std::string reason) {
    shown.standing = standing;
    shown.reason = std::move(reason);
  };
  if (!known_as.empty() && !base_) return say(Standing::known, "the baseline has it: " + known_as);
  const std::string how_often = fmt::format("it fails {} of {}", trial.failures, counted(trial.runs, "run"));
  if (trial.shows_regression()) {
    const std::string why_new = trial.base_failures > 0 ? fmt::format("the base fails only {}", trial.base_failures)
                                : base_                 ? "the base passes the same test"
                                : shown.generated && has_basis(KnownBugs::Basis::list)
                                    ? "the baseline does not expect its tests to fail"
                                : baseline_ ? "the baseline does not have it"
                                            : "no base or baseline says that it is old";
    return say(Standing::is_new,
               trial.failures == trial.runs ? why_new : fmt::format("{}, and {}", how_often, why_new));
  }
  if (trial.base_failures > 0) return say(Standing::known, "the base fails it too");
  if (trial.failures > 0 && trial.base && trial.base->judgement != Judgement::pass) {
    return say(Standing::undecided, "the base cannot judge it: " + trial.base->message);
  }
  if (trial.failures > most_mishaps) return say(Standing::undecided, how_often + ", too few to tell that it is new");
  say(Standing::flaky, "when it is replayed, " + how_often);
}

Gate::Entry Gate::file_entry(const std::string& file, const Trial& trial) const {
  const Verdict& verdict = trial.verdict;
  Entry entry{{.file = file, .verdict = verdict}, {.hits = 1, .cause = cause_of(store_.provenance().target, verdict)}};
  GateCase& shown = entry.shown;
  // An old bug of the same pass must not excuse a regression test, so an entry that has a test covers only that file.
  const KnownBug* cover = nullptr;
  for (size_t i = 0; baseline_ && !cover && i < baseline_->bugs.size(); ++i) {
    const KnownBug& bug = baseline_->bugs[i];
    const Cause& cause = entry.finding.cause;
    if (bug.test.empty() ? !baseline_->released && bug.covers(cause)
                         : bug.cause.kind == cause.kind && same_test(baseline_->test_path(bug), file))
      cover = &bug;
    if (!bug.test.empty() && canonical_path(baseline_->test_path(bug)) == canonical_path(file)) entry.bug = &bug;
  }

  if (verdict.judgement == Judgement::finding) {
    const bool is_unchanged = has_basis(KnownBugs::Basis::same_build);
    decide(trial, cover ? cover->name() : is_unchanged ? known_->name_of(entry.finding.cause) : "", shown);
    shown.replay = check_file_command(file, verdict, store_.provenance(), checker_.load.words);
    if (checker_.rules) shown.replay += fmt::format(" --rules {}", name_of(*checker_.rules));
  } else if (verdict.judgement != Judgement::pass) {
    shown.standing = verdict.judgement == Judgement::error ? Standing::unreadable : Standing::unjudged;
  } else if (base_ ? trial.base->judgement == Judgement::finding : entry.bug != nullptr) {
    shown.standing = Standing::fixed;
    shown.reason =
        base_ ? "it passes, and the base fails it" : "it passes, and the baseline has it: " + entry.bug->name();
  }
  return entry;
}

void Gate::replay(std::vector<std::string> files) {
  for (size_t i = 0; baseline_ && i < baseline_->bugs.size(); ++i)
    files.push_back(baseline_->test_path(baseline_->bugs[i]));
  std::set<std::string> seen;
  std::erase_if(files,
                [&](const std::string& file) { return file.empty() || !seen.insert(canonical_path(file)).second; });

  const std::vector<Trial> trials = try_files(files, checker_, base_, jobs_);
  for (size_t i = 0; i < files.size(); ++i) {
    if (is_for_another_target(files[i], trials[i].verdict, kind_of_target(store_.provenance().target))) {
      ++totals_.foreign_files;
      continue;
    }
    const GateCase& shown = entries_.emplace_back(file_entry(files[i], trials[i])).shown;
    totals_.failing += shown.verdict.judgement == Judgement::finding;
    totals_.failing_and_undecided += shown.standing == Standing::undecided;
  }
  store_new_files();
}

Witness Gate::witness_of(const GateCase& failing, Deadline reduce_by, Activity& activity) const {
  activity.work_on(failing.file);
  activity.enter(HarnessStage::reducer);
  Test test = load_test(failing.file, checker_.load).or_throw();
  test.settings = checker_.target->settle(test);
  Result<reduce::Reduction> reduction = Error();
  if (store_.provenance().reduce) {
    reduction = reduce::reduce(test, failing.verdict, checker_, reduce_by, {}, {.condition = base_passes()});
  }
  const bool reduced = static_cast<bool>(reduction);
  Witness witness = replayed_witness(reduced ? reduction->test : test, failing.verdict, checker_, scratch_.path(), {});
  witness.reduced = reduced;
  witness.original = replayed_witness(test, failing.verdict, checker_, scratch_.path(), {.at = 0}).reproducer;
  return witness;
}

// One file for each cause becomes a finding like a campaign's, which the report explains and `file` takes.
void Gate::store_new_files() {
  std::vector<Entry*> chosen;
  for (Entry& entry : entries_) {
    const auto has_its_key = [&](const Entry* other) { return same_key(other->finding.cause, entry.finding.cause); };
    if (entry.shown.standing != Standing::is_new) continue;
    const auto first = std::find_if(chosen.begin(), chosen.end(), has_its_key);
    first == chosen.end() ? chosen.push_back(&entry) : static_cast<void>(++(*first)->finding.hits);
  }
  const double end = now() + seconds_to_reduce_files;
  const auto explain = [&](size_t i, Activity& activity) {
    return wire::pack(witness_of(chosen[i]->shown, {std::min(end, now() + seconds_to_reduce_a_file)}, activity));
  };
  map_in_workers(chosen.size(), jobs_, seconds_to_reduce_a_file + checker_.timeout, explain,
                 [&](size_t i, const Reply& reply) {
                   Entry& entry = *chosen[i];
                   Finding& finding = entry.finding;
                   const std::string message = entry.shown.verdict.message;
                   if (reply.answered()) finding.witness = wire::unpack<Witness>(reply.text);
                   if (finding.witness.replay != Replay::confirmed)
                     return;  // As when only the file's own expected values fail.
                   Provenance provenance = store_.provenance();
                   provenance.corpus = entry.shown.file;
                   store_.with(provenance).save(finding).or_throw();
                   entry.shown.verdict = finding.witness.verdict;  // For its diff. The message stays the file's.
                   entry.shown.verdict.message = message;
                   entry.shown.folder = finding.folder;
                   entry.shown.fingerprint = fingerprint_of(finding, provenance);
                 });
}

reduce::Condition Gate::base_passes() const { return base_ ? base_->passes() : reduce::Condition(); }

// Asked of every failing test, not once for each bucket: a frequent old bug would else hide a new one in its pass.
bool Gate::is_old(const Test& test, const Verdict& finding, Activity& activity) const {
  const Judgement judgement = base_->judge(test, finding, activity);
  if (judgement == Judgement::pass) return false;
  if (judgement == Judgement::finding || finding.kind == FindingKind::refusal) return true;
  // In a bucket it could become the witness of tests that are new, so it is kept apart.
  const TestFile file = base_->file_for(test, finding);
  const std::string name = undecided_name(finding.kind, finding.blame);
  const std::string kept = fmt::format("{}/{}{}", store_.folder(), name, file.extension);
  count_in_file(scratch_.file(name));
  if (!path_exists(kept)) write_file(kept, file.text).or_throw();
  return true;
}

void Gate::screen(CampaignOptions& options) {
  options.fresh = true;
  options.overtime = never;  // No later run will finish its tests.
  options.stays_new = base_passes();
  options.on_failure = [this](uint64_t number) { failing_tests_.push_back(number); };
  if (base_) {
    options.is_known = [this](uint64_t /*number*/, const Test& test, const Verdict& finding, Activity& activity) {
      return is_old(test, finding, activity);
    };
  } else if (known_) {
    known_->screen(options);
  }
}

void Gate::take_finding(Finding& finding, const std::optional<Trial>& trial) {
  const Provenance& provenance = store_.provenance();
  GateCase shown{.standing = Standing::undecided,
                 .generated = true,
                 .file = finding.reproducer_path(),
                 .verdict = finding.witness.verdict,
                 .reason = "there is no file to replay",
                 .hits = finding.hits,
                 .folder = finding.folder,
                 .fingerprint = fingerprint_of(finding, provenance)};
  shown.replay = shown.file.empty() ? generate_command(finding, provenance) : replay_command(finding, provenance);
  if (trial || !finding.known.empty()) decide(trial.value_or(Trial()), finding.known, shown);
  if (shown.standing == Standing::is_new && has_basis(KnownBugs::Basis::outdated_list)) {
    shown.standing = Standing::undecided;
    shown.reason = "the baseline's build never ran this test";
    totals_.list_is_outdated = true;
  }

  const bool fails_only_in_memory = finding.witness.replay == Replay::lost && !finding.intermittent && !finding.one_off;
  if (shown.standing == Standing::flaky && trial->failures == 0 && fails_only_in_memory) {
    shown.standing = Standing::undecided;
    shown.reason = "the test fails again, but its file does not";
  }

  // The folder and its page must say what the gate does.
  if (shown.standing == Standing::is_new) {
    finding.witness.replay = Replay::confirmed;
    finding.intermittent |= trial->failures < trial->runs;
    finding.one_off = false;
  }
  if (shown.standing == Standing::flaky) finding.witness.replay = Replay::lost;
  if (shown.standing == Standing::known && base_) finding.known = shown.reason;
  if (trial) store_.with(read_finding(finding.folder)->provenance).save(finding).or_throw();

  totals_.failing += finding.hits;
  if (shown.standing == Standing::undecided) totals_.failing_and_undecided += finding.hits;
  entries_.push_back({std::move(shown), finding});
}

void Gate::take_excused(const Excused& excused) {
  const Verdict verdict{.judgement = Judgement::finding, .kind = excused.kind, .blame = excused.blame};
  if (excused.kind == FindingKind::refusal) {
    totals_.generated.failed -= excused.hits;
    totals_.generated.inconclusive += excused.hits;
    return entries_.push_back(
        {{Standing::known, true, "", verdict, "the base does not pass them either", excused.hits}});
  }
  const std::string name = undecided_name(excused.kind, excused.blame);
  const Result<std::string> marks = read_file(scratch_.file(name));
  const uint64_t undecided = std::min<uint64_t>(excused.hits, marks ? marks->size() : 0);
  totals_.failing += excused.hits;
  totals_.failing_and_undecided += undecided;

  if (undecided < excused.hits) {
    const char* reason = base_ ? "the base fails there too" : "the baseline expects them to fail";
    entries_.push_back({{Standing::known, true, "", verdict, reason, excused.hits - undecided}});
  }
  if (undecided == 0) return;
  const std::string stem = store_.folder() + '/' + name, file = stem + (path_exists(stem + ".ir") ? ".ir" : ".amber");
  GateCase shown{.generated = true, .file = file, .verdict = verdict, .hits = undecided};
  const Trial trial = try_files({file}, checker_, base_, 1).front();
  if (trial.verdict.judgement == Judgement::finding) shown.verdict = trial.verdict;
  decide(trial, "", shown);
  shown.replay = check_file_command(file, verdict, store_.provenance(), checker_.load.words);
  entries_.push_back({std::move(shown)});
}

bool Gate::base_passes_test(uint64_t number) const {
  Worker worker([&](std::string_view, Activity& activity) {
    activity.enter(HarnessStage::generator);
    return wire::pack(base_passes()(campaign_test(store_.provenance().seed, number, checker_), {}, activity));
  });
  const std::optional<Reply> reply = worker.call("", checker_.timeout);
  return reply && reply->answered() && wire::unpack<bool>(reply->text);
}

// So far the base has seen only failing tests.
void Gate::question_base(const CampaignState& campaign) {
  constexpr size_t most_reasons = 20;
  for (const Reasons::Reason& reason : campaign.tally.unsupported.commonest(most_reasons)) {
    if (base_passes_test(reason.test)) continue;
    totals_.generated.unsupported -= reason.count;
    totals_.generated.inconclusive += reason.count;
  }

  const auto is_excused = [](const Entry& entry) { return entry.shown.standing == Standing::known; };
  if (std::none_of(entries_.begin(), entries_.end(), is_excused)) return;
  constexpr uint64_t most_tests = 32, passes_wanted = 3;
  uint64_t passes = 0;
  for (uint64_t number = 0; number < most_tests && passes < passes_wanted; ++number) passes += base_passes_test(number);
  totals_.base_is_broken = passes < passes_wanted;
}

void Gate::take(CampaignState& campaign) {
  totals_.generated = campaign.totals;

  const auto is_candidate = [](const Finding& finding) {
    return finding.known.empty() && !finding.reproducer_path().empty();
  };
  std::vector<std::string> files;
  for (const Finding& finding : campaign.findings) {
    if (is_candidate(finding)) files.push_back(finding.reproducer_path());
  }
  std::vector<Trial> trials = try_files(files, checker_, base_, jobs_, patience_after(campaign));
  auto next = trials.begin();
  for (Finding& finding : campaign.findings) {
    std::optional<Trial> trial;
    if (is_candidate(finding)) trial = std::move(*next++);
    take_finding(finding, trial);
  }

  for (const Excused& excused : campaign.excused) take_excused(excused);
  if (base_) question_base(campaign);
}

void Gate::update_baseline(bool is_whole) {
  Baseline updated = *baseline_;
  updated.released = false;
  updated.build = identity_of_build(store_.provenance(), checker_);
  if (is_whole) {
    updated.list = list_of_tests(store_.provenance().seed, totals_.generated.tests, checker_);
    updated.list->failing = failing_tests_;
  }
  updated.tool = subject_of(store_.provenance());
  make_folders(folder_of(updated.path)).or_throw();
  for (Entry& entry : entries_) {
    GateCase& shown = entry.shown;
    if (shown.standing == Standing::fixed) {
      std::erase_if(updated.bugs, [&](const KnownBug& bug) { return bug.test == entry.bug->test; });
      shown.reason += "; now removed";
    } else if (shown.standing == Standing::is_new) {
      // A file is not reduced, so it cannot speak for every other bug of its pass.
      Cause cause = entry.finding.cause;
      if (!shown.generated && needs_signature(*checker_.target, cause)) cause.signature.emplace();
      const std::string test =
          shown.generated ? keep_test(entry.finding, tests_folder(updated)).or_throw() : shown.file;
      add_known_bug(updated, cause, test);
      for (const Cause& other : entry.finding.also) add_known_bug(updated, other, test);
      shown.standing = Standing::known;
      shown.reason = "now added to the baseline";
    }
  }
  write_baseline(updated).or_throw();
}

GateOutcome Gate::outcome() const {
  GateOutcome outcome = totals_;
  outcome.subject = subject_of(store_.provenance());
  outcome.reference = base_       ? "those of " + base_->description()
                      : baseline_ ? "those in " + baseline_->path
                                  : "none, without --base-tool or --baseline";
  outcome.generated.internal_errors = count_internal_errors();  // In the replays too.
  outcome.seed = store_.provenance().seed;
  for (const Entry& entry : entries_) outcome.cases.push_back(entry.shown);
  std::stable_sort(outcome.cases.begin(), outcome.cases.end(),
                   [](const GateCase& a, const GateCase& b) { return a.standing < b.standing; });
  return outcome;
}

}  // namespace lockstep
