// lockstep gate: the corpus, then a short campaign, and the files that CI systems read.
#include "fuzz/gate/gate.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <random>

#include "cli/commands/all.h"
#include "cli/commands/campaign_setup.h"
#include "cli/options/loading.h"
#include "cli/options/profiles.h"
#include "cli/options/test_files.h"
#include "cli/options/values.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "reports/findings/command_lines.h"
#include "reports/findings/keeping.h"
#include "reports/findings/paths.h"
#include "reports/html/page.h"

namespace lockstep::cli {
namespace {

struct GateArguments : CampaignArguments {
  std::string corpus, base_tool, output;
  bool update_baseline = false;
};

void declare(Options& options, GateArguments& to) {
  to.program = options.command_line().front();
  options.time(to.seconds, "Fuzz for this long, after the corpus (default: 5m, without --count)");
  options.number("--count", to.count, 1, "Stop after this many generated tests");
  options.number("--max-findings", to.max_findings, 1, "Stop once this many distinct new findings are reduced");
  options.number("--seed", to.seed, 0, "Decides every generated test (default: a random one, which is printed)");
  options.text("--corpus", "DIR", to.corpus, "Tests to replay first (default: corpus, if there is one)");
  const Option base = options.text("--base-tool", "PATH", to.base_tool,
                                   "The build before the change; for self, another lockstep. New is what it passes");
  const Option baseline =
      options.text("--baseline", "FILE", to.baseline, "Known bugs. Without a base, new is what it lacks");
  options
      .flag("--update-baseline", to.update_baseline, "Write the baseline, with what is new and without what is fixed")
      .needs(baseline)
      .excludes(base);
  options.text("--out", "DIR", to.output, "Where findings and summaries go (default: lockstep-gate)");
  options.flag("--no-reduce", to.no_reduce, "Keep findings as they were met");
  to.generates_tests = true;
  declare_subject(options, to);
  declare_profile(options, to);
  declare_loading(options, to.load);
  declare_workers(options, to);
  options.json(to.json);
}

constexpr double default_seconds = 300;

constexpr std::array<std::pair<const char*, std::string (*)(const GateOutcome&)>, 3> outputs{
    {{"/junit.xml", junit_xml}, {"/results.sarif", sarif_json}, {"/summary.md", summary_markdown}}};

std::vector<std::string> corpus_files(const std::string& given, const LoadOptions& load) {
  if (!given.empty() && !path_exists(given)) reject(given + ": there is no such corpus");
  // A project's corpus/ may be another fuzzer's, so only one that is named must hold tests.
  const Result<std::vector<std::string>> files =
      guarded([&] { return expand_folders({given.empty() ? "corpus" : given}, load); });
  if (!given.empty() || (files && path_exists("corpus/."))) return *files;
  if (!files) print_note("lockstep: warning: " + files.error().message);
  return {};
}

// Before anything can go wrong: a run that ends early must not leave the last one's green.
void remove_outputs(const std::string& out) {
  for (const auto& output : outputs) unlink((out + output.first).c_str());
  unlink(html_report_path(out).c_str());
}

// Each run has a folder of its own, so that none loses a finding of an earlier one or takes it for its own.
std::string start_run(const std::string& out) {
  make_folders(out).or_throw();
  for (unsigned number = 1;; ++number) {
    std::string folder = fmt::format("{}/run-{}", out, number);
    if (mkdir(folder.c_str(), 0777) == 0) return folder;
    if (errno != EEXIST) reject(fmt::format("{}: cannot create: {}", folder, std::strerror(errno)));
  }
}

std::string rerun_command(const GateArguments& arguments, const Provenance& provenance, uint64_t tests) {
  std::vector<std::string> words{"gate"};
  const auto add = [&](const char* option, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {option, value});
  };
  add("--seed", std::to_string(provenance.seed));
  add("--count", std::to_string(std::max<uint64_t>(tests, 1)));
  add("--corpus", arguments.corpus);
  add("--baseline", arguments.baseline);
  add("--base-tool", arguments.base_tool);
  add("--profile", arguments.profile);
  add("--rules", arguments.rules ? std::string(name_of(*arguments.rules)) : "");
  add("--timeout", arguments.timeout == default_timeout ? "" : fmt::format("{:.3f}s", arguments.timeout));
  for (const std::string& plant : arguments.plants) add("--plant", plant);
  words.insert(words.end(), arguments.load.words.begin(), arguments.load.words.end());
  return target_command(std::move(words), provenance);
}

std::optional<Baseline> baseline_from(const GateArguments& arguments) {
  if (arguments.baseline.empty()) return std::nullopt;
  if (!arguments.update_baseline && !path_exists(arguments.baseline)) {
    reject(arguments.baseline + ": there is no such baseline; --update-baseline writes one");
  }
  return open_baseline(arguments.baseline, arguments.target).or_throw();
}

// The change must not decide alone what is left out, or it could refuse more and stay green.
ToolProfile profile_for(const GateArguments& arguments, const Checker& checker, const BaseBuild* base,
                        const std::optional<Baseline>& baseline) {
  if (!arguments.profile.empty()) return chosen_profile(arguments, checker);
  if (!base && baseline && !arguments.update_baseline) return profile_from(baseline->left_out, baseline->path);
  ToolProfile profile = profile_of_tool(arguments, arguments.tool, checker);
  if (!base || profile.left_out.empty()) return profile;
  Checker of_base = checker;
  of_base.target = base->target();
  profile.keep_only_those_of(profile_of_tool(arguments, arguments.base_tool, of_base));
  return profile;
}

// A list is run whole, and is kept by an update unless the command line asks for other tests.
void choose_tests(const GateArguments& arguments, const KnownBugs* known, CampaignOptions& options) {
  options.seed = arguments.seed ? *arguments.seed : std::random_device()();
  if (!known || !known->baseline().list || !arguments.base_tool.empty()) return;
  const bool asks_for_tests = arguments.seed || arguments.count || arguments.seconds;
  if (asks_for_tests && known->basis() != KnownBugs::Basis::list) return;
  const TestList& list = known->baseline().list.value();
  options.seed = list.seed;
  options.count = std::max(list.count, arguments.count.value_or(1));
  options.seconds = never;
}

ExitStatus gate_command(const GateArguments& arguments) {
  const double start = now();
  std::string out = arguments.output.empty() ? "lockstep-gate" : arguments.output;
  while (out.size() > 1 && out.ends_with('/')) out.pop_back();
  remove_outputs(out);
  Subject subject(arguments);
  subject.seat_judges(arguments);
  subject.checker.load = arguments.load;
  std::optional<BaseBuild> given_base;
  if (!arguments.base_tool.empty()) given_base.emplace(arguments.target, arguments.base_tool, subject.checker);
  std::optional<Baseline> baseline = baseline_from(arguments);
  const std::vector<std::string> files = corpus_files(arguments.corpus, arguments.load);
  const ToolProfile profile = profile_for(arguments, subject.checker, given_base ? &*given_base : nullptr, baseline);
  subject.checker.profile = &profile;
  announce(profile);
  if (baseline && arguments.update_baseline) baseline->left_out = profile.names();

  CampaignOptions options = campaign_options(arguments, arguments.count ? never : default_seconds);
  Provenance provenance = provenance_of(arguments, subject.checker);
  provenance.reduce = options.reduce;
  std::optional<KnownBugs> known;
  if (baseline) {
    using Use = KnownBugs::Use;
    const Use use = given_base ? Use::tests_only : arguments.update_baseline ? Use::update : Use::gate;
    known.emplace(*std::move(baseline), use, provenance, subject.checker, arguments.jobs());
    if (use == Use::gate) print_note(basis_line(*known));
  }
  const BaseBuild* base = given_base ? &*given_base : known ? known->other_build() : nullptr;
  subject.checker.must_compile = base != nullptr;
  subject.checker.base = base ? base->target() : nullptr;
  choose_tests(arguments, known ? &*known : nullptr, options);
  provenance.seed = options.seed;
  const FindingStore store = FindingStore::open(start_run(out), provenance).or_throw();
  Gate gate(subject.checker, base, known ? &*known : nullptr, store, arguments.jobs());

  if (!files.empty()) print_note("Replaying " + counted(files.size(), "file"));
  gate.replay(files);
  gate.screen(options);
  const InterruptGuard interrupts;
  print_note(opening_line(options, provenance));
  CampaignState state = run_with_progress(options, subject.checker, store);
  gate.take(state);
  if (arguments.update_baseline) gate.update_baseline(!interrupted() && !arguments.max_findings);

  GateOutcome outcome = gate.outcome();
  outcome.seconds = now() - start;
  outcome.left_out = profile.names();
  outcome.interrupted = interrupted();
  outcome.rerun = rerun_command(arguments, provenance, state.tally.tests);
  for (const auto& [name, text_of] : outputs) write_file(out + name, text_of(outcome)).or_throw();
  write_file(html_report_path(out), html_report(read_folder(store.folder()).or_throw(), store.folder())).or_throw();
  print_note(fmt::format("Wrote report.html, summary.md, junit.xml and results.sarif to {}", out));
  print_result(arguments.json ? gate_json(outcome) : summary_text(outcome));

  constexpr std::array<ExitStatus, 4> statuses{ExitStatus::nothing_found, ExitStatus::finding, ExitStatus::bad_input,
                                               ExitStatus::could_not_judge};
  return statuses.at(static_cast<size_t>(outcome.result()));
}

}  // namespace

Action prepare_gate(Options& options) { return prepare(options, declare, gate_command); }

}  // namespace lockstep::cli
