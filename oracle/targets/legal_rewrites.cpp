// A compiler that is never wrong but takes every liberty that Vulkan gives, at random. A finding against it is a false
// alarm, so a campaign on it tests the oracle.
#include "oracle/targets/built_in.h"
#include "oracle/targets/liberties.h"
#include "oracle/targets/stages.h"

namespace lockstep {
namespace {

class LegalRewritesTarget final : public Target {
 public:
  std::string description() const override { return "legal-rewrites"; }
  Rules rules() const override { return Rules::vulkan; }
  TargetLimits limits() const override { return {.needs_spirv = true, .takes_graphics = true}; }

  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const override {
    return guarded([&] {
      std::optional<ir::Module> module = run_front_end(program, settings, sink);
      if (!module) return Done{};
      Random random(settings.garbage_seed);
      for (const Liberty& liberty : liberties()) {
        sink.entering(liberty.name);
        if (liberty.take(*module, random) && !sink.stage(liberty.name, IrStage(*module))) break;
      }
      return Done{};
    });
  }
};

}  // namespace

Result<std::unique_ptr<Target>> make_legal_rewrites_target(const TargetOptions& options) {
  if (!options.argument.empty() || !options.tool.empty()) {
    return Error{ErrorKind::bad_input, "the target 'legal-rewrites' takes no argument and no --tool"};
  }
  return std::unique_ptr<Target>(std::make_unique<LegalRewritesTarget>());
}

}  // namespace lockstep
