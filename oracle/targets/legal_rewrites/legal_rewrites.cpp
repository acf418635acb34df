// A compiler that is never wrong but takes every liberty that a program's language gives, at random. A finding against
// it is a false alarm, so a campaign on it tests the oracle.
#include <algorithm>

#include "oracle/target_kind.h"
#include "oracle/targets/legal_rewrites/liberties.h"
#include "oracle/targets/stages.h"
#include "oracle/test/subgroups.h"

namespace lockstep {
namespace {

bool is_kernel(const Program& program) { return program.module.language == ir::Language::opencl; }

// No stage shows a kernel as it was read, because that holds libclc's code, which is not legal everywhere.
ir::Module read_kernel(const Program& program, const Settings& settings) {
  if (program.spirv.words.empty()) unsupported("this target takes a kernel as OpenCL C or SPIR-V, and the test has IR");
  ir::Module module = spirv::read(program.spirv, program.entry).or_throw();
  module.subgroup_size = pinned_subgroup_size(program.module, settings);
  return module;
}

class LegalRewritesTarget final : public Target {
 public:
  explicit LegalRewritesTarget(Rules rules) : rules_(rules) {}

  std::string description() const override {
    return rules_ == Rules::opencl ? "legal-rewrites:opencl" : "legal-rewrites";
  }
  Rules rules() const override { return rules_; }
  TargetLimits limits() const override { return {.needs_spirv = true, .takes_graphics = true}; }

  // The liberties follow the program's language, and so must the rules.
  Settings settle(const Test& test) const override {
    Settings settings = test.settings;
    if (!settings.rules) settings.rules = std::ranges::any_of(test.programs, is_kernel) ? Rules::opencl : Rules::vulkan;
    return settings;
  }

  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const override {
    return guarded([&] {
      std::optional<ir::Module> module =
          is_kernel(program) ? read_kernel(program, settings) : run_front_end(program, settings, sink);
      if (!module) return Done{};
      Random random(settings.garbage_seed);
      for (const liberty::Liberty& one : is_kernel(program) ? liberty::of_opencl() : liberty::of_vulkan()) {
        sink.entering(one.name);
        if (one.take(*module, random) && !sink.stage(one.name, IrStage(*module))) break;
      }
      return Done{};
    });
  }

 private:
  Rules rules_;
};

Result<std::unique_ptr<Target>> make_legal_rewrites_target(const TargetOptions& options) {
  const std::optional<Rules> rules = options.argument.empty() ? Rules::vulkan : rules_named(options.argument);
  if (!rules || rules == Rules::ieee || !options.tool.empty()) {
    return Error{ErrorKind::bad_input,
                 "the target 'legal-rewrites' takes no --tool, and no argument but 'opencl' or 'vulkan'"};
  }
  return std::unique_ptr<Target>(std::make_unique<LegalRewritesTarget>(*rules));
}

}  // namespace

TargetKind legal_rewrites_kind() { return {.name = "legal-rewrites", .make = make_legal_rewrites_target}; }

}  // namespace lockstep
