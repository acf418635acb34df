#include "fuzz/targets_testing.h"

#include "compiler/ir/text.h"
#include "compiler/ir/walk.h"
#include "interpreter/ir/interpreter.h"

namespace lockstep::testing {
namespace {

struct ModuleStage : Stage {
  explicit ModuleStage(ir::Module module) : code(std::move(module)) {}
  std::optional<std::string> validate() const override { return std::nullopt; }
  Outcome run(const Launch& launch, Memory& memory, const RunOptions& options) const override {
    return interpreter::run(code, launch, memory, options);
  }
  std::string listing() const override { return ir::print(code); }

  ir::Module code;
};

class FaultyTarget : public Target {
 public:
  explicit FaultyTarget(std::function<void(ir::Module&)> fault) : fault_(std::move(fault)) {}
  std::string description() const override { return "a faulty target"; }
  Rules rules() const override { return Rules::ieee; }

  Result<Done> compile(const Program& program, const Settings&, StageSink& sink) const override {
    return guarded([&] {
      ModuleStage stage(program.module);
      sink.entering(faulty_stage);
      fault_(stage.code);
      sink.stage(faulty_stage, stage);
      return Done{};
    });
  }

 private:
  std::function<void(ir::Module&)> fault_;
};

}  // namespace

bool uses(const ir::Module& module, ir::Op op) {
  for (const ir::Function& fn : module.functions.items()) {
    for (ir::Value id : ir::instrs(fn)) {
      if (fn.op(id) == op) return true;
    }
  }
  return false;
}

std::unique_ptr<Target> faulty_target(const std::function<void(ir::Module&)>& fault) {
  register_target("faulty", [fault](const TargetOptions&) -> Result<std::unique_ptr<Target>> {
    return std::unique_ptr<Target>(std::make_unique<FaultyTarget>(fault));
  });
  return make_target("faulty").or_throw();
}

}  // namespace lockstep::testing
