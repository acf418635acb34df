// lockstep keep: findings into the corpus, and into a baseline.
#include <fmt/format.h>

#include <set>

#include "cli/commands/all.h"
#include "cli/output/output.h"
#include "reports/findings/folder.h"
#include "reports/findings/folder_files.h"
#include "reports/findings/keeping.h"
#include "reports/findings/paths.h"

namespace lockstep::cli {
namespace {

struct KeepArguments {
  std::vector<std::string> files;
  std::string corpus, name, baseline, note;
};

void declare(Options& options, KeepArguments& to) {
  options.files(to.files, "Folders of findings, or of campaigns", "FINDING");
  options.text("--corpus", "DIR", to.corpus,
               "Where the test goes (default: corpus/regressions if there is one, or corpus)");
  options.text("--name", "NAME", to.name, "What to call it (default: the finding's name)");
  const Option baseline = options.text("--baseline", "FILE", to.baseline,
                                       "List it there as a known bug; the test then goes beside that file");
  options.text("--note", "TEXT", to.note, "What the baseline says of it, such as the address of its issue")
      .needs(baseline);
}

// A campaign's folder stands for its findings.
std::vector<StoredFinding> findings_in(const std::vector<std::string>& paths) {
  std::vector<StoredFinding> findings;
  for (const std::string& path : paths) {
    const bool may_be_campaign = path_exists(path + "/.") && !path_exists(fmt::format("{}/{}", path, finding_file));
    const Folder folder = may_be_campaign ? read_folder(path).or_throw() : Folder();
    for (const std::string& damage : folder.damaged) print_note("lockstep: warning: left out " + damage);
    findings.insert(findings.end(), folder.findings.begin(), folder.findings.end());
    if (folder.findings.empty()) findings.push_back(read_finding(path).or_throw());
  }
  return findings;
}

std::string destination(const KeepArguments& arguments, const std::optional<Baseline>& baseline) {
  if (!arguments.corpus.empty()) return arguments.corpus;
  if (baseline) return tests_folder(*baseline);
  return path_exists("corpus/regressions") ? "corpus/regressions" : "corpus";
}

void add_to_baseline(const StoredFinding& finding, const std::string& test, const std::string& note,
                     Baseline& baseline) {
  add_known_bug(baseline, finding.cause, test, note);
  for (const Cause& other : finding.also) add_known_bug(baseline, other, test, note);
  if (baseline.build.empty() && !baseline.released) baseline.tool = subject_of(finding.provenance);
  if (!baseline.list || baseline.list->seed != finding.provenance.seed || !finding.provenance.corpus.empty()) return;
  std::set<uint64_t> failing(baseline.list->failing.begin(), baseline.list->failing.end());
  failing.insert(finding.hit_tests.begin(), finding.hit_tests.end());
  baseline.list->failing.assign(failing.begin(), failing.end());
}

ExitStatus keep_command(const KeepArguments& arguments) {
  const std::vector<StoredFinding> findings = findings_in(arguments.files);
  if (!arguments.name.empty() && findings.size() > 1) {
    reject(fmt::format("--name is for one finding, and these are {}", findings.size()));
  }
  if (arguments.name.find('/') != std::string::npos) reject("--name takes a file's name; --corpus chooses its folder");
  std::optional<Baseline> baseline;
  if (!arguments.baseline.empty()) {
    baseline = open_baseline(arguments.baseline, findings.front().cause.target).or_throw();
    for (const StoredFinding& finding : findings) {
      if (finding.cause.target == baseline->target) continue;
      reject(fmt::format("{}: its target is '{}', and the baseline's is '{}'", finding.folder, finding.cause.target,
                         baseline->target));
    }
    make_folders(folder_of(baseline->path)).or_throw();
  }

  ExitStatus status = ExitStatus::nothing_found;
  for (const StoredFinding& finding : findings) {
    const Result<std::string> path = keep_test(finding, destination(arguments, baseline), arguments.name);
    if (!path) {
      print_error(path.error());
      status = lowest_nonzero(status, exit_status(verdict_of(path.error()).judgement));
      continue;
    }
    if (baseline) {
      add_to_baseline(finding, *path, arguments.note, *baseline);
      write_baseline(*baseline).or_throw();
    }
    print_result(*path + '\n');
  }
  return status;
}

}  // namespace

Action prepare_keep(Options& options) { return prepare(options, declare, keep_command); }

}  // namespace lockstep::cli
