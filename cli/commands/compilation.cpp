#include "cli/commands/compilation.h"

#include <fmt/format.h>

#include "cli/options/values.h"
#include "cli/output/output.h"
#include "compiler/eu/isa/listing.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "oracle/formats/formats.h"
#include "oracle/test/subgroups.h"

namespace lockstep::cli {
namespace {

bool is_none(const std::vector<std::string>& names) { return names.size() == 1 && names[0] == "none"; }

uint32_t lowering_bits(const std::vector<std::string>& names) {
#define LOCKSTEP_NAME(name) #name,
  const Names switches{LOCKSTEP_LOWERING_SWITCHES(LOCKSTEP_NAME)};
#undef LOCKSTEP_NAME
  uint32_t bits = 0;
  if (is_none(names)) return bits;
  for (const std::string& name : names) bits |= 1U << parse_choice("lowering", name, switches);
  return bits;
}

CompileOptions overridden(CompileOptions options, const CompileArguments& arguments) {
  if (!arguments.passes.empty()) options.passes = arguments.passes;
  if (!arguments.lowerings.empty()) options.lowerings = lowering_bits(arguments.lowerings);
  options.simd = arguments.simd.value_or(options.simd);
  options.registers = arguments.registers.value_or(options.registers);
  if (arguments.no_compact) options.compact = false;
  return options;
}

void print_stage(std::string_view when, std::string_view pass, const std::string& listing) {
  print_note(fmt::format("; *** {} {} ***\n{}", when, pass, listing));
}

}  // namespace

void check_compile_arguments(const CompileArguments& arguments) {
  plants_named(arguments.plants);
  lowering_bits(arguments.lowerings);
  if (is_none(arguments.passes)) return;
  for (const std::string& pass : arguments.passes) parse_choice("pass", pass, passes::pass_names());
}

Test load_shaders(const std::string& path, const CompileArguments& arguments, Activity& activity) {
  activity.enter(HarnessStage::loader);
  Test test = load_programs(path, arguments.load).or_throw();
  if (test.programs.empty()) unsupported(fmt::format("{}: it has no shader to compile", path));
  if (arguments.shader.empty()) {
    // A draw stands for its fragment shader.
    const auto is_vertex = [](const Program& program) { return program.is_vertex_shader(); };
    if (!std::ranges::all_of(test.programs, is_vertex)) std::erase_if(test.programs, is_vertex);
    return test;
  }
  Names names;
  for (const Program& program : test.programs) names.push_back(program.name);
  test.programs = {test.programs[parse_choice("shader", arguments.shader, names)]};
  return test;
}

Compilation::Compilation(const Test& test, const Program& program, const CompileArguments& arguments,
                         Activity& activity)
    : arguments_(arguments),
      activity_(activity),
      module_(program.module),
      options_(overridden(test.settings.compile, arguments)),
      plants_(plants_named(arguments.plants)) {
  Settings settings = test.settings;
  settings.compile = options_;
  module_.subgroup_size = pinned_subgroup_size(module_, settings);
}

const ir::Module& Compilation::run_named_passes() {
  if (!is_none(arguments_.passes)) passes::run_passes(module_, arguments_.passes, options_, plants_, *this);
  return module_;
}

const ir::Module& Compilation::run_pipeline() {
  options_ =
      parse_compile_options(to_string(options_)).or_throw();  // Rejects what a reproducer could not record either.
  passes::run_pipeline(module_, options_, plants_, *this);
  return module_;
}

eu::Compiled Compilation::compile() { return eu::compile(run_pipeline(), options_, plants_, *this).or_throw(); }

void Compilation::entering(std::string_view pass, const ir::Module& module) {
  activity_.enter(pass);
  if (arguments_.print_before_all) print_stage("before", pass, ir::print(module));
}

bool Compilation::changed(std::string_view pass, const ir::Module& module) {
  if (const auto violation = ir::validate(module)) invalid(pass, violation->message);
  if (arguments_.print_after_all) print_stage("after", pass, ir::print(module));
  return true;
}

void Compilation::entering(std::string_view pass) {
  activity_.enter(pass);
  if (!arguments_.print_before_all) return;
  print_stage("before", pass, kernel_listing_.empty() ? ir::print(module_) : kernel_listing_);
}

bool Compilation::changed(std::string_view pass, const eu::Kernel& kernel) {
  if (arguments_.print_before_all || arguments_.print_after_all)
    kernel_listing_ = eu::listing(*kernel.device, kernel.code);
  if (arguments_.print_after_all) print_stage("after", pass, kernel_listing_);
  return true;
}

void Compilation::invalid(std::string_view pass, std::string_view why) {
  activity_.enter(pass);
  throw InternalError(fmt::format("its result is invalid: {}", why));
}

}  // namespace lockstep::cli
