// lockstep fuzz: which campaign to run, what is known beforehand, and the summary.
#include "cli/commands/fuzz.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <random>

#include "cli/commands/all.h"
#include "cli/commands/campaign_setup.h"
#include "cli/commands/slurm.h"
#include "cli/options/loading.h"
#include "cli/options/profiles.h"
#include "cli/options/test_files.h"
#include "cli/options/values.h"
#include "cli/output/coverage.h"
#include "cli/output/findings.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "fuzz/campaign/jobs.h"
#include "fuzz/campaign/resume.h"
#include "fuzz/campaign/signature.h"
#include "fuzz/libfuzzer/tapes.h"
#include "fuzz/mutate/corpus.h"
#include "oracle/formats/formats.h"
#include "reports/findings/baseline.h"
#include "reports/findings/folder.h"
#include "support/files.h"

namespace lockstep::cli {
namespace {

void declare(Options& options, FuzzArguments& to) {
  to.words.assign(options.command_line().begin() + 1, options.command_line().end());
  to.program = options.command_line().front();
  options.time(to.seconds, "Stop after this long: 30s, 5m, 8h (default: 30s, if there is no other limit)");
  options.number("--count", to.count, 1, "Stop after this many tests, for all shards together");
  options.number("--max-findings", to.max_findings, 1, "Stop once this many distinct findings are reduced");
  options.number("--seed", to.seed, 0, "Decides every test (default: a random one, which is printed)");
  const Option shard =
      options.value("--shard", "I/N", "Run part I of N of the tests; I counts from 1",
                    [&to](const std::string& given) { std::tie(to.shard, to.shards) = parse_shard(given); });
  const Option slurm =
      options.number("--slurm", to.slurm, 1, "Run as a Slurm job array of this many shards, and merge them")
          .excludes(shard);
  options
      .text("--sbatch", "OPTIONS", to.sbatch,
            "More options for sbatch, such as the partition and the time limit, in quotes")
      .needs(slurm);
  options.text("--out", "DIR", to.out, "Where findings go (default: lockstep-out)");
  options.paths("--corpus", "DIR", to.mutated, "Mutate these tests and shaders in place of generating new ones");
  options.text("--tapes", "DIR", to.tapes,
               "Check the tests that these inputs of libFuzzer's generator target stand for");
  options.flag("--fragments", to.only_fragments, "Generate fragment shaders alone, not a share of them");
  options.flag("--no-reduce", to.no_reduce, "Keep findings as they were generated");
  options.flag("--fresh", to.fresh, "Start a new campaign even if --out has one to resume").excludes(slurm);
  options.paths("--avoid", "FINDING", to.avoided, "Steer round this finding, given by its folder; it counts as known");
  options.text("--baseline", "FILE", to.baseline,
               "Known bugs: they are marked, ranked last and do not give exit status 1");
  to.generates_tests = true;
  declare_subject(options, to);
  declare_profile(options, to);
  declare_loading(options, to.load);
  declare_workers(options, to);
  options.json(to.json);
}

// `name` is a finding's folder, or its id within --out.
Finding finding_to_avoid(const std::string& name, const FuzzArguments& arguments, const Checker& checker) {
  Result<StoredFinding> in_out = read_finding(arguments.out + '/' + name);
  StoredFinding finding = in_out ? *std::move(in_out) : read_finding(name).or_throw();
  Cause& cause = finding.cause;
  if (cause.target != cause_of(arguments.target, {}).target) {
    reject(fmt::format("{}: --avoid needs a finding of this target, and that is one of '{}'", name, cause.target));
  }
  // Without a signature, every wrong result of a driver would pass for this one.
  if (!cause.signature && finding.witness.reduced && needs_signature(*checker.target, cause)) {
    Test test = load_test(finding.reproducer_path()).or_throw();
    std::erase_if(test.commands, [](const Command& command) { return std::holds_alternative<Expect>(command); });
    cause.signature = signature_of(test, finding.witness.verdict, checker, {});
  }
  return finding;
}

// It is not used unasked, since it changes the exit status.
void mention_shipped_baseline(const FuzzArguments& arguments, const Target& target) {
  if (!target.is_outside()) return;
  for (const char* folder : {"/../corpus/baselines", "/../share/lockstep/corpus/baselines"}) {
    const std::string path = find_baseline(program_folder() + folder, arguments.target, target.description());
    if (!path.empty()) return print_note("To mark this version's known bugs, add --baseline " + path);
  }
}

std::optional<KnownBugs> known_bugs_of(const FuzzArguments& arguments, const Checker& checker, Provenance provenance) {
  if (arguments.baseline.empty()) return std::nullopt;
  provenance.reduce = !arguments.no_reduce;
  return KnownBugs(read_baseline(arguments.baseline, arguments.target).or_throw(), KnownBugs::Use::campaign, provenance,
                   checker, arguments.jobs());
}

// Returns whether all that were rejected are malformed.
bool name_rejected(const Corpus::Census& census) {
  bool all_bad = true;
  for (const auto& [path, cause] : census.rejected) {
    print_note(
        fmt::format("lockstep: not mutated: {}{}", cause.message.starts_with(path) ? "" : path + ": ", cause.message));
    all_bad &= cause.kind == ErrorKind::bad_input;
  }
  return all_bad;
}

// The workers read the files as they come to them. Only the search for a first one holds up the campaign.
std::unique_ptr<Corpus> open_corpus(const FuzzArguments& arguments, const Checker& checker, CampaignOptions& options) {
  const double start = now();
  auto corpus = std::make_unique<Corpus>(expand_folders(arguments.mutated, checker.load), checker);
  const bool has_usable = corpus->find_usable({start + options.seconds});
  options.seconds_spent = now() - start;
  if (has_usable) return corpus;
  const Corpus::Census census = corpus->census();
  const bool all_bad = name_rejected(census);
  if (census.unread != 0) unsupported("the time ran out before a file of --corpus was found that can be mutated");
  throw ErrorException({all_bad ? ErrorKind::bad_input : ErrorKind::unsupported, "no file of --corpus can be mutated"});
}

void report_on(const Corpus& corpus) {
  const Corpus::Census census = corpus.census();
  name_rejected(census);
  print_note(fmt::format("Mutated {} of {}{}", census.usable,
                         counted(census.usable + census.rejected.size() + census.unread, "file"),
                         census.unread == 0 ? "" : fmt::format("; this run did not get to {}", census.unread)));
}

// Null for the generator.
std::unique_ptr<TestSource> choose_source(const FuzzArguments& arguments, const Checker& checker,
                                          CampaignOptions& options) {
  if (!arguments.mutated.empty() + !arguments.tapes.empty() + arguments.only_fragments > 1)
    reject("give only one of --corpus, --tapes and --fragments");
  if (!arguments.tapes.empty()) return std::make_unique<Tapes>(arguments.tapes, checker);
  return arguments.mutated.empty() ? nullptr : open_corpus(arguments, checker, options);
}

uint64_t choose_seed(const FuzzArguments& arguments, const FindingStore& store, const CampaignOptions& options) {
  if (arguments.seed) return *arguments.seed;
  if (arguments.shards > 1) print_note("lockstep: warning: without --seed, each shard is part of a different campaign");
  const std::optional<uint64_t> earlier = seed_to_resume(store, options).or_throw();
  return earlier ? *earlier : std::random_device()();
}

std::string summary_text(const CampaignState& state, const CampaignOptions& options, const Provenance& provenance) {
  const Tally& tally = state.tally;
  std::string text = fmt::format("{}\n  target {}\n  seed {}; {:.1f} stages a test", totals_line(state),
                                 provenance.target_description, options.seed, tally.mean_stages());
  if (state.steered_checks > 0) text += fmt::format("; {} past bugs", counted(state.steered_checks, "more check"));
  text += '\n' + coverage_text(tally);
  const auto list = [&](std::string_view judgement, const Reasons& reasons) {
    for (const Reasons::Reason& reason : reasons.commonest(3)) {
      text += fmt::format("  {} {}, as test {}: {}\n", reason.count, judgement, reason.test, reason.message);
    }
  };
  list("inconclusive", tally.inconclusive);
  list("unsupported", tally.unsupported);
  for (const Finding& finding : state.findings) text += finding_text(finding, provenance);
  return text;
}

ExitStatus fuzz_command(const FuzzArguments& arguments) {
  Subject subject(arguments);
  if (arguments.mutated.empty() && !arguments.load.words.empty())
    reject(arguments.load.words[0] + " is for the files of --corpus, and there is none");
  if (arguments.slurm) return fuzz_on_slurm(arguments);
  subject.checker.load = for_paths(arguments.load, arguments.mutated);
  subject.seat_judges(arguments);
  constexpr double default_seconds = 30;
  const bool has_limit = arguments.count || arguments.max_findings || !arguments.tapes.empty();
  CampaignOptions options = campaign_options(arguments, has_limit ? never : default_seconds);
  options.shard = arguments.shard - 1;
  options.shards = arguments.shards;
  options.fresh = arguments.fresh;
  for (const std::string& name : arguments.avoided)
    options.avoided.push_back(finding_to_avoid(name, arguments, subject.checker));
  if (subject.target->is_outside()) options.tool_files = hash_of_tool(arguments, arguments.tool);
  if (!arguments.mutated.empty() && !arguments.profile.empty())
    reject("--profile is for generated tests, not for --corpus");
  const ToolProfile profile = arguments.mutated.empty() ? chosen_profile(arguments, subject.checker) : ToolProfile();
  subject.checker.profile = &profile;
  announce(profile);
  for (const std::string& name : profile.names()) options.tool_files += name;  // Other tests make another campaign.
  Provenance provenance = provenance_of(arguments, subject.checker);
  const std::optional<KnownBugs> known = known_bugs_of(arguments, subject.checker, provenance);
  if (known) {
    print_note(basis_line(*known));
    known->screen(options);
  } else {
    mention_shipped_baseline(arguments, *subject.target);
  }
  const std::unique_ptr<TestSource> source = choose_source(arguments, subject.checker, options);
  if (source) {
    options.source = source.get();
    options.count = std::min(options.count, source->count());
    provenance.corpus = source->fingerprint();
  }
  if (arguments.only_fragments) provenance.corpus = "fragment tests";
  const FindingStore store = FindingStore::open(arguments.out, provenance).or_throw();
  provenance.seed = options.seed = choose_seed(arguments, store, options);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
  const InterruptGuard interrupts;
  print_note(opening_line(options, provenance));
  const CampaignState state = run_with_progress(options, subject.checker, store);
  if (const auto* corpus = dynamic_cast<const Corpus*>(source.get())) report_on(*corpus);
  update_page(store.folder());
  print_result(arguments.json ? campaign_json(state, options, provenance, profile.names())
                              : summary_text(state, options, provenance));

  NewFailures failures;
  for (const Finding& finding : state.findings) failures.add(finding);
  return status_of_run(failures, state.totals);
}

}  // namespace

Action prepare_fuzz(Options& options) { return prepare(options, declare, fuzz_command); }

}  // namespace lockstep::cli
