// lockstep compile --stats: figures for many shaders, and their change from a saved run, as shader-db reports it.
#include "cli/commands/compilation.h"
#include "cli/options/test_files.h"
#include "cli/options/values.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "cli/output/shader_stats.h"
#include "support/files.h"
#include "support/wire.h"

namespace lockstep::cli {

static auto fields(ShaderStats& stats) { return std::tie(stats.file, stats.shader, stats.figures); }

namespace {

struct Measured {
  Verdict verdict;
  std::vector<ShaderStats> shaders;
};
auto fields(Measured& measured) { return std::tie(measured.verdict, measured.shaders); }

std::vector<ShaderStats> load_run(const std::string& path) { return parse_stats(read_file(path).or_throw(), path); }

std::vector<ShaderStats> measure(const std::string& path, const CompileArguments& arguments, Activity& activity) {
  if (path.ends_with(".json") || path.ends_with(".jsonl")) return load_run(path);
  const Test test = load_shaders(path, arguments, activity);
  std::vector<ShaderStats> shaders;
  for (const Program& program : test.programs) {
    shaders.push_back({path, program.name, Compilation(test, program, arguments, activity).compile().statistics});
  }
  return shaders;
}

}  // namespace

ExitStatus stats_command(const CompileArguments& arguments) {
  check_compile_arguments(arguments);
  const bool comparing = !arguments.baseline.empty();
  const std::vector<ShaderStats> baseline = comparing ? load_run(arguments.baseline) : std::vector<ShaderStats>();
  const std::vector<std::string> files = expand_folders(arguments.files, arguments.load);

  ExitStatus status = ExitStatus::nothing_found;
  std::vector<ShaderStats> run;
  map_in_workers(
      files.size(), arguments.jobs(), arguments.timeout,
      [&](size_t i, Activity& activity) {
        const auto shaders = guarded([&] { return measure(files[i], arguments, activity); });
        return wire::pack(shaders ? Measured{.shaders = *shaders} : Measured{verdict_of(shaders.error())});
      },
      [&](size_t i, const Reply& reply) {
        const auto measured = reply.answered() ? wire::unpack<Measured>(reply.text) : Measured{verdict_of_death(reply)};
        run.insert(run.end(), measured.shaders.begin(), measured.shaders.end());
        if (measured.verdict.judgement == Judgement::pass) return;
        status = lowest_nonzero(status, print_failure(files[i], measured.verdict));
      });

  if (comparing) {
    const Comparison comparison = compare(baseline, run);
    write_output(arguments.output, arguments.json ? comparison_json(comparison) : comparison_text(comparison));
    if (comparison.compared == 0) status = lowest_nonzero(status, ExitStatus::could_not_judge);
  } else if (!run.empty()) {
    write_output(arguments.output, arguments.json ? stats_json(run) : stats_table(run));
  }
  return status;
}

}  // namespace lockstep::cli
