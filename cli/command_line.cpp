// The list of commands, and the one place where an error becomes a message and an exit status.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/commands/all.h"
#include "cli/output/output.h"
#include "support/housekeeper.h"
#include "support/internal_errors.h"

namespace lockstep::cli {
namespace {

const std::vector<Subcommand> commands{
    {"fuzz", "Run a campaign of generated tests, reducing findings as it goes", prepare_fuzz},
    {"check", "Check every stage of the given tests, and their own expected values", prepare_check},
    {"capture", "Run a Vulkan program, and save its compute dispatches as tests", prepare_capture},
    {"run", "Execute tests once: check their expected values, or print their buffers", prepare_run},
    {"compile", "Run the compiler alone", prepare_compile},
    {"gen", "Write one generated test as AmberScript", prepare_gen},
    {"probe", "Say what a tool refuses, which generated tests then leave out", prepare_probe},
    {"reduce", "Shrink a test while its finding stays the same", prepare_reduce},
    {"gate", "Replay a corpus, fuzz for a while, and fail only on what is new", prepare_gate},
    {"keep", "Copy a finding's reproducer into the corpus, or into a baseline", prepare_keep},
    {"recheck", "Say which findings of a campaign another build has fixed", prepare_recheck},
    {"report", "Write a campaign's HTML page", prepare_report},
    {"merge", "Join the folders of shards and campaigns into one", prepare_merge},
    {"file", "Write a finding up as an issue, and post it if asked", prepare_file},
    {"exec", "Run a Vulkan compute program on Mesa's Intel driver and the simulator", prepare_exec},
    {"compare", "Check the simulator: run tests on it and on your Intel GPU, and compare the bits", prepare_compare},
    {"bugs", "List the bugs that --plant can switch on", prepare_bugs},
    {"doctor", "Say which targets work here, and what to install for the others", prepare_doctor},
};

constexpr std::string_view footer =
    R"(FILE is .amber, .capture, .cl, .ir, .spv, .spvasm, .tgsi or GLSL (.comp, .frag, .vert, .glsl); - is standard input.
Exit status: 0 nothing found, 1 a finding or a failed expectation, 2 bad usage or input, 3 could not judge.

Examples:
  lockstep fuzz --time 5m                  Fuzz the built-in compiler on all cores
  lockstep fuzz --plant fneg64-keeps-nan   Watch it catch a miscompile
  lockstep fuzz --target spirv-opt         Fuzz SPIRV-Tools' optimizer
  lockstep check shaders/                  Check every pass on your own shaders
  lockstep COMMAND --help                  The options of a command)";

// Decided from the words themselves, since bad usage ends their parsing. A status of 2 would mark every commit bad.
int process_status(ExitStatus status, std::vector<std::string> words) {
  constexpr std::array<int, 4> for_git_bisect{0, 1, 128, 125};
  words.erase(std::find(words.begin(), words.end(), "--"), words.end());
  const bool bisecting = std::find(words.begin(), words.end(), "--bisect") != words.end();
  return bisecting ? for_git_bisect.at(static_cast<size_t>(status)) : static_cast<int>(status);
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  const Housekeeper housekeeper;
  std::vector<std::string> words(argv, argv + argc);
  if (words.empty()) words.emplace_back("lockstep");
  ExitStatus status = ExitStatus::nothing_found;
  try {
    const Action action = parse_command_line(words, commands, footer);
    status = action();
    print_result("");  // Flushes, and notices a full disk.
  } catch (const ErrorException& exception) {
    print_error(exception.error());
    status = exit_status(verdict_of(exception.error()).judgement);
  } catch (const NoVerdict& reason) {
    print_note(fmt::format("lockstep: could not judge: {}", reason.what()));
    status = ExitStatus::could_not_judge;
  } catch (const std::bad_alloc&) {
    print_note("lockstep: could not judge: lockstep ran out of memory");
    status = ExitStatus::could_not_judge;
  } catch (const std::exception& exception) {  // Outside a worker, so there is no stage to blame.
    print_note(fmt::format("lockstep: internal error: {}", exception.what()));
    status = ExitStatus::could_not_judge;
  }
  if (const uint64_t deaths = count_internal_errors(); deaths > 0) {
    for (const std::string& line : new_internal_errors()) print_note(line);
    print_note(
        fmt::format("lockstep: internal error: {} died in lockstep's own code. That is a bug of lockstep, and says "
                    "nothing about the compiler",
                    counted(deaths, "worker")));
    status = lowest_nonzero(status, ExitStatus::could_not_judge);
  }
  return process_status(status, words);
}

}  // namespace lockstep::cli
