// The commands, and the arguments that the command line gives them. A command may `reject` its input or call it
// `unsupported`; `run_command_line` prints the message and picks the exit status.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/checker.h"

namespace lockstep::cli {

enum class ExitStatus : uint8_t { nothing_found, finding, bad_input, could_not_judge };

// Each command reads the members that its options fill.
struct Arguments {
  std::string program;             // As it was invoked, for replay commands.
  std::vector<std::string> words;  // All that follows it.
  std::vector<std::string> files;
  std::string output;  // Empty: standard output.
  bool json = false;

  std::string target = "self";
  std::string tool;
  std::vector<std::string> plants, second_opinions;
  std::optional<Rules> rules;
  double timeout = default_timeout;
  bool must_compile = false;
  unsigned jobs = available_cores();
  bool has_jobs = false;
  std::optional<uint64_t> seed;

  std::optional<double> seconds;
  std::optional<uint64_t> count, max_findings, index;
  uint64_t shard = 1, shards = 1;
  std::string out = "lockstep-out";
  bool no_reduce = false, fresh = false, only_fragments = false;
  std::vector<std::string> avoided, mutated;
  std::string tapes, sbatch;
  std::optional<uint64_t> slurm;

  std::string on = "ir";
  bool trace = false, opcodes = false;
  std::string emit = "asm";
  std::string shader, baseline;
  std::vector<std::string> passes, lowerings;
  std::optional<uint32_t> simd, registers;
  bool no_compact = false, print_before_all = false, print_after_all = false, stats = false;

  std::string corpus, base_tool, name, note, repository;
  std::string client = "gh";
  bool update_baseline = false, submit = false, not_duplicate = false;
};

ExitStatus fuzz_command(const Arguments& arguments);
ExitStatus merge_command(const Arguments& arguments);
ExitStatus check_command(const Arguments& arguments);
ExitStatus run_command(const Arguments& arguments);
ExitStatus compile_command(const Arguments& arguments);
ExitStatus stats_command(const Arguments& arguments);  // compile --stats
ExitStatus gen_command(const Arguments& arguments);
ExitStatus reduce_command(const Arguments& arguments);
ExitStatus gate_command(const Arguments& arguments);
ExitStatus keep_command(const Arguments& arguments);
ExitStatus report_command(const Arguments& arguments);
ExitStatus file_command(const Arguments& arguments);
ExitStatus bugs_command(const Arguments& arguments);
ExitStatus doctor_command(const Arguments& arguments);
ExitStatus exec_command(const Arguments& arguments);  // May give the program's own status.

int run_command_line(int argc, const char* const* argv);

}  // namespace lockstep::cli
