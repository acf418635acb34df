#include "cli/commands/slurm.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "cli/commands/merge.h"
#include "cli/options/values.h"
#include "cli/output/output.h"
#include "cli/output/progress.h"
#include "reports/findings/folder.h"
#include "support/files.h"
#include "support/interrupt.h"
#include "support/process.h"
#include "support/program_path.h"
#include "support/quoting.h"

namespace lockstep::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr uint64_t array_size = 1000;  // Within Slurm's default MaxArraySize.
constexpr double client_seconds = 120, most_silent_seconds = 900;

Result<std::string> call(const Words& command, std::string_view input = {}) {
  if (!find_program(command[0]))
    return Error{ErrorKind::unsupported, command[0] + " is not on PATH; --slurm needs Slurm's client programs"};
  const Result<ProcessResult> result = run_process(command, client_seconds, input);
  if (!result) return result.error();
  if (result->succeeded()) return result->out;
  const std::string why = result->err.substr(0, result->err.find_last_not_of('\n') + 1);
  return Error{ErrorKind::unsupported, fmt::format("{} {}: {}", command[0], result->ending(), why)};
}

// The command line without the options that differ from shard to shard.
Words shared_words(const FuzzArguments& arguments) {
  Words words;
  for (size_t i = 0; i < arguments.words.size(); ++i) {
    const std::string& word = arguments.words[i];
    const std::string name = word.substr(0, word.find('='));
    if (name == "--slurm" || name == "--sbatch" || name == "--out" || name == "--seed") {
      i += name == word;
    } else if (name != "--json") {
      words.push_back(word);
    }
  }
  return words;
}

class JobArray {
 public:
  explicit JobArray(const FuzzArguments& arguments)
      : arguments_(arguments),
        shards_(*arguments.slurm),
        folder_(fs::absolute(arguments.out + "/shards").lexically_normal()),
        seed_(choose_seed()),
        // Equal for equal campaigns, so that running again finds the tasks that are still queued.
        name_(fmt::format("lockstep-{:x}", std::hash<std::string>()(script(0)))) {}

  void submit() const {
    if (!call(queue_command())->empty()) return print_note("Waiting for the shards that are still in the queue");
    // In sbatch's --output these two start a pattern.
    if (folder_.find_first_of("%\\") != std::string::npos)
      reject("with --slurm, the path of --out cannot hold % or \\");
    const Words options = split_words(arguments_.sbatch).or_throw();
    std::error_code failure;
    fs::create_directories(folder_, failure);
    write_file(folder_ + "/seed", std::to_string(seed_)).or_throw();
    for (uint64_t first = 0; first < shards_; first += array_size) {
      Words command{"sbatch", "--parsable", "--requeue", "--open-mode=append", "--output=" + folder_ + "/%A_%a.log"};
      if (arguments_.asked_jobs) command.push_back(fmt::format("--cpus-per-task={}", arguments_.jobs()));
      command.insert(command.end(), options.begin(), options.end());
      command.push_back("--job-name=" + name_);
      command.push_back(fmt::format("--array=1-{}", std::min(array_size, shards_ - first)));
      const Result<std::string> job = call(command, script(first));
      if (!job && first != 0) (void)call({"scancel", "--me", "--name=" + name_});
      print_note(fmt::format("Submitted Slurm job {}: seed {}, {}", job->substr(0, job->find_first_of(";\n")), seed_,
                             counted(std::min(array_size, shards_ - first), "shard")));
    }
  }

  void wait() const {
    ProgressLine progress;
    const double start = now();
    double answered = start;
    for (bool is_cancelled = false;;) {
      // Slurm sends SIGTERM, at which a shard saves its findings.
      if (interrupted() && !is_cancelled)
        is_cancelled = static_cast<bool>(call({"scancel", "--me", "--name=" + name_}));
      const double began = now();
      const Result<std::string> states = call(queue_command());
      if (states && states->empty()) return;
      if (states) answered = began;
      if (!states && began - answered > most_silent_seconds)
        unsupported(states.error().message + "; run this again to go on waiting");
      if (progress.is_due()) progress.show(states ? status(*states) : states.error().message);
      // A cluster's controller and file system are shared, so the longer it runs the rarer the polls.
      const double pause = std::max(std::clamp((began - start) / 20, 1.0, 30.0), 20 * (now() - began));
      const Deadline next{now() + (is_cancelled ? 1 : pause), is_cancelled ? never : 0};
      while (!next.passed()) usleep(100'000);
    }
  }

  Words started_shards() const {
    Words folders;
    for (uint64_t shard = 1; shard <= shards_; ++shard) {
      const std::string folder = fmt::format("{}/{}", folder_, shard);
      if (const Result<FolderIndex> index = index_folder(folder); index && !index->campaigns.empty())
        folders.push_back(folder);
    }
    return folders;
  }

  const std::string& folder() const { return folder_; }

 private:
  uint64_t choose_seed() const {
    if (arguments_.seed) return *arguments_.seed;
    const Result<std::string> earlier = read_file(folder_ + "/seed");
    return earlier ? parse_number(folder_ + "/seed", *earlier) : std::random_device()();
  }

  std::string script(uint64_t first) const {
    Words words = shared_words(arguments_);
    words.insert(words.begin(), program_path());
    // Without CPU binding a task sees all of its node's cores.
    return fmt::format(
        "#!/bin/sh\nshard=$(({} + SLURM_ARRAY_TASK_ID))\nexec {} --seed {} --shard \"$shard/{}\" --out "
        "{}/\"$shard\"{}\n",
        first, shell_line(words), seed_, shards_, shell_line({folder_}),
        arguments_.asked_jobs ? "" : " --jobs \"$SLURM_CPUS_ON_NODE\"");
  }

  Words queue_command() const { return {"squeue", "--me", "--name=" + name_, "--array", "--noheader", "--format=%t"}; }

  std::string status(const std::string& states) const {
    const auto queued = static_cast<uint64_t>(std::count(states.begin(), states.end(), '\n'));
    uint64_t waiting = 0, tests = 0, with_findings = 0;
    for (size_t at = states.find("PD"); at != std::string::npos; at = states.find("PD", at + 1)) ++waiting;
    for (uint64_t shard = 1; shard <= shards_; ++shard) {
      const Result<FolderIndex> index = index_folder(fmt::format("{}/{}", folder_, shard));
      if (!index) continue;
      for (const CampaignRecord& campaign : index->campaigns)
        tests += campaign.provenance.seed == seed_ ? campaign.totals.tests : 0;
      with_findings += !index->findings.empty();
    }
    return fmt::format("{} shards: {} waiting, {} running, {} ended; {}, findings in {}", shards_, waiting,
                       queued - waiting, shards_ - std::min(queued, shards_), counted(tests, "test"),
                       counted(with_findings, "shard"));
  }

  const FuzzArguments& arguments_;
  uint64_t shards_;
  std::string folder_;
  uint64_t seed_;
  std::string name_;
};

}  // namespace

ExitStatus fuzz_on_slurm(const FuzzArguments& arguments) {
  const JobArray job(arguments);
  job.submit();
  {
    const InterruptGuard interrupts;
    job.wait();
  }
  const MergeArguments merging{job.started_shards(), arguments.out, arguments.json};
  const uint64_t lost = *arguments.slurm - merging.files.size();
  const std::string why = fmt::format("{} ran no test; see the logs in {}", counted(lost, "shard"), job.folder());
  if (merging.files.empty()) unsupported(why);
  if (lost != 0) print_note("lockstep: warning: " + why);
  return merge_command(merging);
}

}  // namespace lockstep::cli
