#include "fuzz/gate/known_bugs.h"

#include <fmt/format.h>

#include <algorithm>

#include "fuzz/campaign/jobs.h"
#include "fuzz/campaign/signature.h"
#include "fuzz/campaign/tool_files.h"
#include "oracle/formats/formats.h"
#include "oracle/target_kind.h"
#include "oracle/targets/newest.h"
#include "oracle/targets/tool_process.h"
#include "reports/findings/code_change.h"
#include "reports/findings/facts.h"
#include "support/process.h"

namespace lockstep {
namespace {

constexpr std::string_view not_listed = "not listed, but the baseline's build has it too";

struct EntryReplay {
  Verdict verdict;
  Signature contents;
};
auto fields(EntryReplay& replay) { return std::tie(replay.verdict, replay.contents); }

std::string fingerprint_of_tests(uint64_t count, const std::function<Test(uint64_t number)>& make) {
  constexpr uint64_t samples = 24;
  constexpr double seconds = 120;
  Worker worker([&](std::string_view /*request*/, Activity& activity) {
    activity.enter(HarnessStage::generator);
    std::string all(version);
    for (uint64_t number = 0; number < count; number += 1 + count / samples) {
      const Test test = make(number);
      all += write_ir_test(test);
      for (const Program& program : test.programs) all += wire::pack(program.spirv.words);
    }
    return text_hash(all);
  });
  const Reply reply = worker.call("", seconds, {.after_interrupt = never}).value();
  if (!reply.answered()) throw NoVerdict(reply.text);
  return reply.text;
}

bool has_loop(const Signature& signature) {
  return std::ranges::count(signature.constructs, "loop") + std::ranges::count(signature.constructs, "goto") != 0;
}

// A stage that brings in an instruction which it did not for the known bug is doing something else.
bool is_same_edit(const std::vector<std::string>& known, const std::vector<std::string>& seen) {
  const auto is_known = [&](const std::string& name) { return std::ranges::count(known, name) != 0; };
  return known.empty() == seen.empty() &&
         std::ranges::all_of(seen, [&](const std::string& name) { return name.starts_with('-') || is_known(name); });
}

}  // namespace

std::string identity_of_build(const Provenance& provenance, const Checker& checker) {
  if (!checker.target->is_outside()) return text_hash(hash_of_lockstep() + subject_of(provenance));
  const std::string tool = locate_tool(name_in_spec(provenance.target), provenance.tool).or_throw();
  const std::optional<std::string> program = find_program(tool);
  if ((program && is_script(*program)) || provenance.target.find("{out}") != std::string::npos) return "";
  return text_hash(provenance.target_description + hash_of_tool_files(fmt::format("\"{}\"", tool)));
}

TestList list_of_tests(uint64_t seed, uint64_t count, const Checker& checker) {
  return {seed, count, fingerprint_of_tests(count, [&](uint64_t number) { return generate(seed, number, {}); }),
          fingerprint_of_tests(count, [&](uint64_t number) { return campaign_test(seed, number, checker); })};
}

KnownBugs::KnownBugs(Baseline baseline, Use use, const Provenance& provenance, const Checker& checker, unsigned jobs)
    : baseline_(std::move(baseline)), checker_(checker), reduces_(provenance.reduce) {
  if (use == Use::tests_only) return;
  if (use != Use::update && !baseline_.build.empty() && baseline_.build == identity_of_build(provenance, checker)) {
    basis_ = Basis::same_build;
  } else if (use != Use::update && baseline_.released) {
    find_release(provenance);
  } else if (use == Use::gate && baseline_.list) {
    // If only `tests` differs, it is the change that has altered them, as by refusing an extension.
    const TestList today = list_of_tests(baseline_.list->seed, baseline_.list->count, checker);
    if (today.tests == baseline_.list->tests) {
      basis_ = Basis::list;
    } else if (today.generator != baseline_.list->generator) {
      basis_ = Basis::outdated_list;
    }
  }
  if (basis_ != Basis::same_build && basis_ != Basis::other_build) replay_entries(provenance.target, jobs);
}

// A changed build may still call itself by the release's name, so only packages are believed.
void KnownBugs::find_release(const Provenance& provenance) {
  const bool is_environment_plain = hash_of_tool_files("") == text_hash("");
  for (const std::string& tool : {std::string(), "/usr/bin/" + baseline_.target, std::string(newest_name)}) {
    const bool is_under_test = tool == provenance.tool;
    if (!is_under_test && !tool.empty() && checker_.target->is_device()) continue;
    Result<std::unique_ptr<BaseBuild>> build = std::unique_ptr<BaseBuild>();
    if (!is_under_test) build = guarded([&] { return std::make_unique<BaseBuild>(provenance.target, tool, checker_); });
    if (!build) continue;
    const std::string& description = is_under_test ? provenance.target_description : (*build)->description();
    const bool is_linked = description.find(", built in") != std::string::npos;
    if (!baseline_.is_for(description) || !(is_linked || is_environment_plain)) continue;
    basis_ = is_under_test ? Basis::same_build : Basis::other_build;
    other_build_ = std::move(*build);
    return;
  }
}

void KnownBugs::replay_entries(const std::string& target, unsigned jobs) {
  Checker alone = checker_;
  alone.judges.clear();
  shown_.resize(baseline_.bugs.size());
  const auto replay = [&](size_t i, Activity& activity) {
    const std::string path = baseline_.test_path(baseline_.bugs[i]);
    activity.work_on(path);
    activity.enter(HarnessStage::loader);
    const Result<Test> test = load_test(path);
    if (!test) return wire::pack(EntryReplay());
    return wire::pack(EntryReplay{alone.check(*test, activity, {.explain = true}), contents_of(*test)});
  };
  map_in_workers(shown_.size(), jobs, checker_.timeout, replay, [&](size_t i, const Reply& reply) {
    const auto [verdict, contents] =
        reply.answered() ? wire::unpack<EntryReplay>(reply.text) : EntryReplay{verdict_of_death(reply)};
    if (verdict.judgement != Judgement::finding) return;
    Cause cause = cause_of(target, verdict);
    cause.edit = change_in(verdict).marked();
    shown_[i] = {std::move(cause), contents};
  });
}

bool KnownBugs::is_proved_by(size_t entry, const Cause& cause, bool is_reduced) const {
  const KnownBug& bug = baseline_.bugs[entry];
  if (!bug.covers(cause)) return false;
  // Whoever writes an entry without a test vouches for its whole shape. For a release, it only names what that fails.
  if (bug.test.empty()) return !baseline_.released;
  const std::optional<Shown>& shown = shown_[entry];
  if (!shown) return false;
  if (!cause.frames.empty() && !shown->cause.frames.empty()) return cause.frames == shown->cause.frames;
  if (bug.cause.pattern == "*" && cause.pattern != shown->cause.pattern) return false;
  if (!is_reduced || cause.kind != FindingKind::wrong_result || !needs_signature(*checker_.target, cause)) return true;
  if (!cause.signature || has_loop(shown->contents) != has_loop(*cause.signature)) return false;
  Cause known = cause;
  known.signature = shown->contents;
  known.edit = shown->cause.edit;
  return same_cause(known, cause) && is_same_edit(known.edit, cause.edit);
}

const KnownBug* KnownBugs::entry_for(const Cause& cause, bool is_reduced) const {
  for (size_t i = 0; i < shown_.size(); ++i) {
    if (is_proved_by(i, cause, is_reduced)) return &baseline_.bugs[i];
  }
  return nullptr;
}

std::string KnownBugs::name_of(const Cause& cause) const {
  if (basis_ == Basis::same_build || (basis_ == Basis::other_build && cause.is_old)) {
    const KnownBug* alike = baseline_.find(cause);
    return alike ? alike->name() : std::string(not_listed);
  }
  const KnownBug* bug = basis_ == Basis::list ? nullptr : entry_for(cause, reduces_);
  return bug ? bug->name() : "";
}

void KnownBugs::screen(CampaignOptions& options) const {
  options.known_as = [this](const Cause& cause) { return name_of(cause); };
  if (basis_ == Basis::list) {
    options.is_known = [this](uint64_t number, const Test& /*test*/, const Verdict& finding, Activity& /*activity*/) {
      const TestList& list = baseline_.list.value();
      return number < list.count ? std::ranges::binary_search(list.failing, number)
                                 : entry_for(cause_of(baseline_.target, finding), false) != nullptr;
    };
  }
  if (basis_ != Basis::other_build) return;
  options.tool_files += text_hash(other_build_->description());  // It decides the buckets.
  options.keeps_known = true;
  options.stays_new = [this](const Test& test, const Verdict& finding, Activity& activity) {
    return other_build_->judge(test, finding, activity) != Judgement::finding;
  };
  options.is_known = [this](uint64_t /*number*/, const Test& test, const Verdict& finding, Activity& activity) {
    return other_build_->judge(test, finding, activity) == Judgement::finding;
  };
}

}  // namespace lockstep
