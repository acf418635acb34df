// lockstep with one more target: a compiler of a single pass, which has a bug.
//
//   own-target fuzz --target halving --max-findings 1
#include "cli/commands.h"
#include "compiler/ir/query.h"
#include "oracle/targets/stages.h"

namespace {

using namespace lockstep;

// Wrong for a negative dividend, which a shift rounds down.
void divide_by_shifting(ir::Function& fn) {
  for (ir::Value id : ir::instrs(fn)) {
    if (fn.op(id) != ir::Op::idiv || fn.type(id).components != 1) continue;
    const uint64_t divisor = ir::constant_component(fn, fn.src(id, 1)).value_or(0);
    if (!std::has_single_bit(divisor) || divisor > 64) continue;
    const ir::Value count = fn.constant(ir::u32, std::countr_zero(divisor));
    fn[id].op = ir::Op::ishr;
    fn.srcs(id)[1] = count;
  }
}

class Halving final : public Target {
 public:
  std::string description() const override { return "halving"; }
  Rules rules() const override { return Rules::ieee; }

  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const override {
    return guarded([&] {
      std::optional<ir::Module> module = run_front_end(program, settings, sink);
      if (!module) return Done{};
      sink.entering("divide_by_shifting");
      divide_by_shifting(module->main());
      sink.stage("divide_by_shifting", IrStage(*module));
      return Done{};
    });
  }
};

}  // namespace

int main(int argc, char** argv) {
  register_target("halving", [](const TargetOptions&) { return std::unique_ptr<Target>(std::make_unique<Halving>()); });
  return cli::run_command_line(argc, argv);
}
