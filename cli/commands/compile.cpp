// lockstep compile: the compiler alone, in a worker process so that a crash names its pass.
#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands/all.h"
#include "cli/commands/compilation.h"
#include "cli/options/loading.h"
#include "cli/options/values.h"
#include "cli/output/output.h"
#include "compiler/eu/isa/listing.h"
#include "compiler/ir/text.h"
#include "compiler/spirv/tools.h"
#include "compiler/spirv/writer.h"
#include "compiler/tgsi/tgsi.h"
#include "support/wire.h"

namespace lockstep::cli {
namespace {

void declare(Options& options, CompileArguments& to) {
  options.files(to.files, "A shader or a test; with --stats several, folders of them, or a saved run");
  const Option emit = options.text("--emit", "ir|spirv|tgsi|asm|bin", to.emit, "What to write (default: asm)");
  options.text("-o,--output", "FILE", to.output, "Where to write it (default: standard output)");
  options.text("--shader", "NAME", to.shader, "Only this shader of a test that has several");
  options.list("--passes", "A,B", to.passes,
               "For ir and spirv, exactly these passes; for the others, the optimizations. `none` runs none");
  options.list("--lower", "A,B", to.lowerings, "Lower only these operations early, or `none` (default: all)");
  options.value(
      "--registers", "N", "Registers that the allocator may use (default: 128)", [&to](const std::string& given) {
        to.registers = static_cast<uint32_t>(parse_number("--registers", given, 1, CompileOptions().registers));
      });
  options.flag("--no-compact", to.no_compact, "Encode every instruction in 16 bytes");
  options.flag("--print-before-all", to.print_before_all, "Print the code before each pass, to standard error");
  options.flag("--print-after-all", to.print_after_all, "Print the code after each pass that changes it, likewise");
  const Option stats = options.flag("--stats", to.stats, "Count the instructions, spills and registers of each shader");
  options.text("--baseline", "FILE", to.baseline, "Compare with a run saved from --stats --json").needs(stats);
  options.flag("--json", to.json, "With --stats, print one JSON object a line").needs(stats);
  emit.excludes(stats);
  options.simd(to.simd);
  options.plant(to.plants);
  declare_compiling(options, to.load);
  declare_workers(options, to);
}

enum class Form : uint8_t { ir, spirv, tgsi, assembly, binary };

struct Emitted {
  Verdict verdict;
  std::string contents;
};
auto fields(Emitted& emitted) { return std::tie(emitted.verdict, emitted.contents); }

template <class T>
std::string raw_bytes(const std::vector<T>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

std::string emit(Compilation& compilation, const Program& program, Form form, const CompileArguments& arguments) {
  if (form == Form::tgsi) return tgsi::write(compilation.run_pipeline(), program.module)->text;
  if (form == Form::assembly) {
    const eu::Kernel kernel = compilation.compile().kernel;
    return eu::listing(*kernel.device, kernel.code);
  }
  if (form == Form::binary) return raw_bytes(compilation.compile().kernel.binary);
  if (form == Form::ir) {
    return ir::print(arguments.passes.empty() ? compilation.run_pipeline() : compilation.run_named_passes());
  }
  // SPIR-V cannot express what the pipeline lowers to, so only passes that are asked for run.
  const std::vector<uint32_t> words = spirv::write(compilation.run_named_passes())->words;
  const bool as_text = arguments.output.empty() || arguments.output.ends_with(".spvasm");
  return as_text ? spirv::disassemble(words) : raw_bytes(words);
}

std::string emit_file(const CompileArguments& arguments, Form form, Activity& activity) {
  const Test test = load_shaders(arguments.files[0], arguments, activity);
  const bool several = test.programs.size() > 1;
  std::string contents;
  Names names;
  for (const Program& program : test.programs) names.push_back(program.name);
  if (several && (form != Form::ir && form != Form::assembly)) {
    reject(fmt::format("{}: it has several shaders; choose from {} with --shader", test.path, join(names)));
  }
  for (const Program& program : test.programs) {
    if (several) contents += fmt::format("{} shader {}\n", form == Form::ir ? ";" : "//", program.name);
    Compilation compilation(test, program, arguments, activity);
    contents += emit(compilation, program, form, arguments);
  }
  return contents;
}

ExitStatus compile_command(const CompileArguments& given) {
  CompileArguments arguments = given;
  arguments.load = for_paths(given.load, given.files);
  if (arguments.stats) return stats_command(arguments);
  const auto form =
      static_cast<Form>(parse_choice("output form", arguments.emit, {"ir", "spirv", "tgsi", "asm", "bin"}));
  check_compile_arguments(arguments);
  if (arguments.files.size() != 1) reject("compile takes one file, unless with --stats");
  if (form == Form::binary && arguments.output.empty() && isatty(STDOUT_FILENO)) {
    reject("--emit bin does not write to a terminal; name a file with -o");
  }

  Worker worker([&](std::string_view, Activity& activity) {
    const Result<std::string> contents = guarded([&] { return emit_file(arguments, form, activity); });
    return wire::pack(contents ? Emitted{.contents = *contents} : Emitted{verdict_of(contents.error())});
  });
  const Reply reply = worker.call("", arguments.timeout).value();
  const Emitted emitted = reply.answered() ? wire::unpack<Emitted>(reply.text) : Emitted{verdict_of_death(reply)};
  if (emitted.verdict.judgement != Judgement::pass) return print_failure(arguments.files[0], emitted.verdict);
  write_output(arguments.output, emitted.contents);
  return ExitStatus::nothing_found;
}

}  // namespace

Action prepare_compile(Options& options) { return prepare(options, declare, compile_command); }

}  // namespace lockstep::cli
