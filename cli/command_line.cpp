// The grammar of the command line, and the one place where an error becomes a message and an exit status. Values
// reach values.h as text, since CLI11 would read "-1" as a large seed and "010" as eight.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/options/values.h"
#include "cli/output/output.h"
#include "reports/version.h"
#include "support/housekeeper.h"
#include "support/internal_errors.h"

namespace lockstep::cli {
namespace {

constexpr unsigned max_jobs = 1024;

// Declares the options of one command.
class Options {
 public:
  Options(CLI::App& command, Arguments& into) : to(into), command_(command) {}

  CLI::Option* value(const std::string& name, const std::string& placeholder, const std::string& help,
                     const std::function<void(const std::string&)>& take) {
    return command_.add_option_function<std::string>(name, take, help)->type_name(placeholder);
  }
  CLI::Option* text(const std::string& name, const std::string& placeholder, std::string& field,
                    const std::string& help) {
    return value(name, placeholder, help, [&field, name](const std::string& given) {
      if (given.empty()) reject(fmt::format("{} needs a value that is not empty", name));
      field = given;
    });
  }
  CLI::Option* number(const std::string& name, std::optional<uint64_t>& field, uint64_t least,
                      const std::string& help) {
    return value(name, "N", help,
                 [&field, name, least](const std::string& given) { field = parse_number(name, given, least); });
  }
  // Repeatable, and each value may be several with commas between.
  CLI::Option* list(const std::string& name, const std::string& placeholder, std::vector<std::string>& field,
                    const std::string& help) {
    const auto take = [&field](const CLI::results_t& values) {
      for (const std::string& given : values) {
        for (std::string& part : split_at_commas(given)) field.push_back(std::move(part));
      }
      return true;
    };
    return command_.add_option(name, take, help)->type_name(placeholder)->take_all();
  }
  // Repeatable; a comma is part of the value.
  void paths(const std::string& name, const std::string& placeholder, std::vector<std::string>& field,
             const std::string& help) {
    const auto take = [&field](const CLI::results_t& values) { return field = values, true; };
    command_.add_option(name, take, help)->type_name(placeholder)->take_all();
  }
  CLI::Option* flag(const std::string& name, bool& field, const std::string& help) {
    return command_.add_flag_callback(
        name, [&field] { field = true; }, help);
  }
  CLI::Option* files(const std::string& help, const std::string& name = "FILE") {
    return command_.add_option(name, to.files, help)->type_name("")->required();
  }

  void json() { flag("--json", to.json, "Print one JSON object a line"); }
  void bisect() {  // `process_status` reads it.
    command_.add_flag("--bisect")
        ->description("Exit as `git bisect run` wants: 0 good, 1 bad, 125 cannot judge, 128 bad usage");
  }
  void plant() { list("--plant", "BUG,...", to.plants, "Switch on planted bugs; `lockstep bugs` lists them"); }
  void input_seed() { number("--seed", to.seed, 0, "Seed of the inputs made up for a bare shader (default: 0)"); }
  void jobs() {
    value("-j,--jobs", "N", "Worker processes (default: one for each core)", [&to = to](const std::string& given) {
      to.jobs = static_cast<unsigned>(parse_number("--jobs", given, 1, max_jobs));
      to.has_jobs = true;
    });
  }
  void timeout() {
    value("--timeout", "TIME", fmt::format("CPU time after which a stage hangs (default: {}s)", default_timeout),
          [&to = to](const std::string& given) { to.timeout = parse_duration("--timeout", given); });
  }
  void simd() {
    value("--simd", "8|16|32", "SIMD width (default: the file's, or the back end's choice)",
          [&to = to](const std::string& given) {
            to.simd = 8U << parse_choice("SIMD width", given, {"8", "16", "32"});
          });
  }
  void rules() {
    value("--rules", "ieee|vulkan|opencl", "Whose promises are tested (default: the file's, or the target's)",
          [&to = to](const std::string& given) {
            to.rules = static_cast<Rules>(parse_choice("rules", given, {rules_names.begin(), rules_names.end()}));
          });
  }
  void target() {
    text("--target", "T", to.target,
         "self (default), spirv-opt[:FLAGS], cmd:COMMAND, vulkan[:DEVICE], anv or igc[:OPTIONS]");
    tool(), rules();
  }
  void tool() { text("--tool", "PATH", to.tool, "Your own build of it: a binary, or a driver's library or ICD file"); }
  void trace() { flag("--trace", to.trace, "Print each instruction with its mask and results, to standard error"); }
  void must_compile() {
    flag("--must-compile", to.must_compile, "A shader that the target refuses is a finding, and not unsupported");
  }
  void second_opinion() {
    paths("--second-opinion", "PATH", to.second_opinions,
          "One more Vulkan driver to ask before an outside compiler is blamed");
  }

  Arguments& to;

 private:
  CLI::App& command_;
};

void fuzz_options(Options& o) {
  Arguments& to = o.to;
  o.value("--time", "TIME", "Stop after this long: 30s, 5m, 8h (default: 30s, if there is no other limit)",
          [&to](const std::string& given) { to.seconds = parse_duration("--time", given); });
  o.number("--count", to.count, 1, "Stop after this many tests, for all shards together");
  o.number("--max-findings", to.max_findings, 1, "Stop once this many distinct findings are reduced");
  o.number("--seed", to.seed, 0, "Decides every test (default: a random one, which is printed)");
  CLI::Option* shard = o.value("--shard", "I/N", "Run part I of N of the tests; I counts from 1",
                               [&to](const std::string& given) { std::tie(to.shard, to.shards) = parse_shard(given); });
  CLI::Option* slurm =
      o.number("--slurm", to.slurm, 1, "Run as a Slurm job array of this many shards, and merge them")->excludes(shard);
  o.text("--sbatch", "OPTIONS", to.sbatch,
         "More options for sbatch, such as the partition and the time limit, in quotes")
      ->needs(slurm);
  o.text("--out", "DIR", to.out, "Where findings go (default: lockstep-out)");
  o.paths("--corpus", "DIR", to.mutated, "Mutate these tests and shaders in place of generating new ones");
  o.text("--tapes", "DIR", to.tapes, "Check the tests that these inputs of libFuzzer's generator target stand for");
  o.flag("--fragments", to.only_fragments, "Generate fragment shaders alone, not a share of them");
  o.flag("--no-reduce", to.no_reduce, "Keep findings as they were generated");
  o.flag("--fresh", to.fresh, "Start a new campaign even if --out has one to resume")->excludes(slurm);
  o.paths("--avoid", "FINDING", to.avoided, "Steer round this finding, given by its folder; it counts as known");
  o.text("--baseline", "FILE", to.baseline, "Known bugs: they are marked, ranked last and do not give exit status 1");
  o.target(), o.second_opinion(), o.plant(), o.jobs(), o.timeout(), o.json();
}

void merge_options(Options& o) {
  o.files("Campaign folders", "DIR");
  o.text("--out", "DIR", o.to.out, "The folder to join them in; what it holds already stays")->required();
  o.json();
}

void check_options(Options& o) {
  o.files("Tests, shaders, or folders of them");
  o.bisect();
  o.must_compile();
  o.target(), o.second_opinion(), o.plant(), o.input_seed(), o.jobs(), o.timeout(), o.json();
}

void run_options(Options& o) {
  o.files("Tests, shaders, or folders of them");
  o.text("--on", "WHAT", o.to.on,
         "ir (the interpreter, default), vulkan[:DEVICE], or on the simulator eu, anv or igc[:OPTIONS]");
  o.trace();
  o.flag("--opcodes", o.to.opcodes,
         "Count the files that reach each opcode and message of the simulator, to standard error");
  o.tool(), o.simd(), o.rules(), o.plant(), o.input_seed(), o.jobs(), o.timeout(), o.json();
}

void compile_options(Options& o) {
  Arguments& to = o.to;
  o.files("A shader or a test; with --stats several, folders of them, or a saved run");
  CLI::Option* emit = o.text("--emit", "ir|spirv|tgsi|asm|bin", to.emit, "What to write (default: asm)");
  o.text("-o,--output", "FILE", to.output, "Where to write it (default: standard output)");
  o.text("--shader", "NAME", to.shader, "Only this shader of a test that has several");
  o.list("--passes", "A,B", to.passes,
         "For ir and spirv, exactly these passes; for the others, the optimizations. `none` runs none");
  o.list("--lower", "A,B", to.lowerings, "Lower only these operations early, or `none` (default: all)");
  o.value("--registers", "N", "Registers that the allocator may use (default: 128)", [&to](const std::string& given) {
    to.registers = static_cast<uint32_t>(parse_number("--registers", given, 1, CompileOptions().registers));
  });
  o.flag("--no-compact", to.no_compact, "Encode every instruction in 16 bytes");
  o.flag("--print-before-all", to.print_before_all, "Print the code before each pass, to standard error");
  o.flag("--print-after-all", to.print_after_all, "Print the code after each pass that changes it, likewise");
  CLI::Option* stats = o.flag("--stats", to.stats, "Count the instructions, spills and registers of each shader");
  o.text("--baseline", "FILE", to.baseline, "Compare with a run saved from --stats --json")->needs(stats);
  o.flag("--json", to.json, "With --stats, print one JSON object a line")->needs(stats);
  emit->excludes(stats);
  o.simd(), o.plant(), o.jobs(), o.timeout();
}

void gen_options(Options& o) {
  o.number("--seed", o.to.seed, 0, "Decides the test")->required();
  o.number("--index", o.to.index, 0, "Give this test of the campaign with that seed; it may be in the IR's form");
  o.flag("--fragments", o.to.only_fragments, "Of the campaign with this option too")->needs("--index");
  o.text("-o,--output", "FILE", o.to.output, "Where to write it (default: standard output)");
  o.target();
}

void reduce_options(Options& o) {
  Arguments& to = o.to;
  o.files("A test or a shader that `check` has a finding for")->expected(1);
  o.text("-o,--output", "FILE", to.output, "Where to write the reduced test: .amber or .ir")->required();
  o.value("--time", "TIME", "Write the smallest test so far after this long (default: no limit)",
          [&to](const std::string& given) { to.seconds = parse_duration("--time", given); });
  o.must_compile();
  o.target(), o.second_opinion(), o.plant(), o.input_seed(), o.jobs(), o.timeout();
}

void gate_options(Options& o) {
  Arguments& to = o.to;
  o.value("--time", "TIME", "Fuzz for this long, after the corpus (default: 5m, without --count)",
          [&to](const std::string& given) { to.seconds = parse_duration("--time", given); });
  o.number("--count", to.count, 1, "Stop after this many generated tests");
  o.number("--max-findings", to.max_findings, 1, "Stop once this many distinct new findings are reduced");
  o.number("--seed", to.seed, 0, "Decides every generated test (default: a random one, which is printed)");
  o.text("--corpus", "DIR", to.corpus, "Tests to replay first (default: corpus, if there is one)");
  CLI::Option* base = o.text("--base-tool", "PATH", to.base_tool,
                             "The build before the change; for self, another lockstep. New is what it passes");
  CLI::Option* baseline = o.text("--baseline", "FILE", to.baseline, "Known bugs. Without a base, new is what it lacks");
  o.flag("--update-baseline", to.update_baseline, "Write the baseline, with what is new and without what is fixed")
      ->needs(baseline)
      ->excludes(base);
  o.text("--out", "DIR", to.output, "Where findings and summaries go (default: lockstep-gate)");
  o.flag("--no-reduce", to.no_reduce, "Keep findings as they were met");
  o.target(), o.second_opinion(), o.plant(), o.jobs(), o.timeout(), o.json();
}

void keep_options(Options& o) {
  Arguments& to = o.to;
  o.files("Folders of findings, or of campaigns", "FINDING");
  o.text("--corpus", "DIR", to.corpus, "Where the test goes (default: corpus/regressions if there is one, or corpus)");
  o.text("--name", "NAME", to.name, "What to call it (default: the finding's name)");
  CLI::Option* baseline =
      o.text("--baseline", "FILE", to.baseline, "List it there as a known bug; the test then goes beside that file");
  o.text("--note", "TEXT", to.note, "What the baseline says of it, such as the address of its issue")->needs(baseline);
}

void report_options(Options& o) {
  o.files("A campaign's folder", "DIR")->expected(1);
  o.text("-o,--output", "FILE", o.to.output, "Where to write the page (default: DIR/report.html)");
}

void file_options(Options& o) {
  Arguments& to = o.to;
  o.files("A finding's folder", "FINDING")->expected(1);
  o.text("--out", "DIR", to.output, "Where the issue and its attachments go (default: FINDING/issue)");
  CLI::Option* submit = o.flag("--submit", to.submit, "Post it, unless the tracker has it already");
  o.text("--repo", "[HOST/]OWNER/NAME", to.repository, "Where to post it (default: the target's own project)");
  o.text("--with", "gh|glab", to.client, "The program that posts it (default: gh)");
  o.flag("--not-duplicate", to.not_duplicate, "Post it although open issues name the same pass")->needs(submit);
}

void exec_options(Options& o) {
  o.files("The program and its arguments, after --");
  o.tool(), o.trace();
}

struct Command {
  std::string_view name, summary;
  void (*declare)(Options&);
  ExitStatus (*run)(const Arguments&);
};

const std::vector<Command> commands{
    {"fuzz", "Run a campaign of generated tests, reducing findings as it goes", fuzz_options, fuzz_command},
    {"check", "Check every stage of the given tests, and their own expected values", check_options, check_command},
    {"run", "Execute tests once: check their expected values, or print their buffers", run_options, run_command},
    {"compile", "Run the compiler alone", compile_options,
     [](const Arguments& arguments) { return (arguments.stats ? stats_command : compile_command)(arguments); }},
    {"gen", "Write one generated test as AmberScript", gen_options, gen_command},
    {"reduce", "Shrink a test while its finding stays the same", reduce_options, reduce_command},
    {"gate", "Replay a corpus, fuzz for a while, and fail only on what is new", gate_options, gate_command},
    {"keep", "Copy a finding's reproducer into the corpus, or into a baseline", keep_options, keep_command},
    {"report", "Write a campaign's HTML page", report_options, report_command},
    {"merge", "Join the folders of shards and campaigns into one", merge_options, merge_command},
    {"file", "Write a finding up as an issue, and post it if asked", file_options, file_command},
    {"exec", "Run a Vulkan compute program on Mesa's Intel driver and the simulator", exec_options, exec_command},
    {"bugs", "List the bugs that --plant can switch on", [](Options& o) { o.json(); }, bugs_command},
    {"doctor", "Say which targets work here, and what to install for the others", [](Options& o) { o.json(); },
     doctor_command},
};

constexpr std::string_view footer = R"(FILE is .amber, .cl, .ir, .spv, .spvasm, .tgsi or GLSL (.comp, .frag, .glsl).
Exit status: 0 nothing found, 1 a finding or a failed expectation, 2 bad usage or input, 3 could not judge.

Examples:
  lockstep fuzz --time 5m                  Fuzz the built-in compiler on all cores
  lockstep fuzz --plant fneg64-keeps-nan   Watch it catch a miscompile
  lockstep fuzz --target spirv-opt         Fuzz SPIRV-Tools' optimizer
  lockstep check shaders/                  Check every pass on your own shaders
  lockstep COMMAND --help                  The options of a command)";

ExitStatus parse_and_run(int argc, const char* const* argv) {
  Arguments arguments{.program = argc > 0 ? argv[0] : "lockstep", .words = {argv + std::min(argc, 1), argv + argc}};
  CLI::App app("A differential fuzzer for shader compilers: it runs every stage and blames the first wrong one.",
               "lockstep");
  app.set_version_flag("--version", fmt::format("lockstep {}", version));
  app.get_formatter()->column_width(32);
  app.require_subcommand(0, 1);
  Names names;
  for (const Command& command : commands) {
    Options options(*app.add_subcommand(std::string(command.name), std::string(command.summary)), arguments);
    command.declare(options);
    names.push_back(command.name);
  }
  app.footer(std::string(footer));  // After the commands, which would inherit it.

  if (argc > 1 && argv[1][0] != '-') parse_choice("command", argv[1], names);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {  // For help or the version.
    app.exit(request);
    return ExitStatus::nothing_found;
  } catch (const CLI::ParseError& error) {
    const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + ' ';
    reject(fmt::format("{}; see `lockstep {}--help`", error.what(), command));
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(std::string(command.name))) return command.run(arguments);
  }
  fmt::print(stderr, "{}", app.help());
  return ExitStatus::bad_input;
}

// Decided from the words themselves, since bad usage ends their parsing. A status of 2 would mark every commit bad.
int process_status(ExitStatus status, std::vector<std::string_view> words) {
  constexpr std::array<int, 4> for_git_bisect{0, 1, 128, 125};
  words.erase(std::find(words.begin(), words.end(), "--"), words.end());
  const bool bisecting = std::find(words.begin(), words.end(), "--bisect") != words.end();
  return bisecting ? for_git_bisect.at(static_cast<size_t>(status)) : static_cast<int>(status);
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  const Housekeeper housekeeper;
  ExitStatus status = ExitStatus::nothing_found;
  try {
    status = parse_and_run(argc, argv);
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
  return process_status(status, {argv, argv + argc});
}

}  // namespace lockstep::cli
