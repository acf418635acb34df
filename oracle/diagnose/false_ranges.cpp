// Not every instruction is a step of the interpreter, so each value is read by a probe that is put after it.
#include "oracle/diagnose/false_ranges.h"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/ir/builder.h"
#include "compiler/ir/walk.h"
#include "oracle/diagnose/rerun.h"

namespace lockstep {
namespace {

struct Claim {
  ir::Op op;
  analysis::Range range;
};

using Claims = std::map<std::pair<ir::FunctionId, ir::Value>, Claim>;  // By the probe.

void add_probes(ir::Module& module, ir::FunctionId function, analysis::Ranges ranges, Claims& claims) {
  ir::Function& fn = module.functions[function];
  std::vector<ir::Value> values;
  for (const ir::Value id : ir::instrs(fn)) {
    if (fn.type(id).is_numeric() && fn.op(id) != ir::Op::phi) values.push_back(id);
  }
  for (const ir::Value id : values) {
    ir::Builder builder(module, fn, ir::after(fn, id));
    const ir::Op reads_bits = fn.type(id).is_float() ? ir::Op::fneg : ir::Op::inot;
    for (unsigned i = 0; i < fn.type(id).components; ++i) {
      const Claim claim{fn.op(id), ranges.of(id, i)};
      claims.emplace(std::pair(function, builder.alu(reads_bits, builder.component(id, i))), claim);
    }
  }
}

class ClaimWatch final : public interpreter::Observer {
 public:
  explicit ClaimWatch(Claims claims) : claims_(std::move(claims)) {}

  void begin_workgroup(const interpreter::Machine& /*machine*/) override {}
  void after(const interpreter::Machine& /*machine*/, const interpreter::Step& /*step*/) override {}
  void before(const interpreter::Machine& machine, const interpreter::Step& step) override {
    if (!is_watching || step.action != interpreter::Action::alu) return;
    const interpreter::Origin& origin = machine.code().origins[machine.index_of_step(step)];
    const auto found = claims_.find({origin.function, origin.value});
    if (found == claims_.end() || std::ranges::count(false_ones, found->second.op) != 0) return;
    for (const uint32_t lane : machine.active()) {
      if (found->second.range.contains(machine.get(step.src[0], lane))) continue;
      false_ones.push_back(found->second.op);
      return;
    }
  }

  bool is_watching = false;
  std::vector<ir::Op> false_ones;

 private:
  Claims claims_;
};

}  // namespace

std::vector<ir::Op> operations_with_false_ranges(const Failure& failure, const RuleBased& target, ir::Module module) {
  Claims claims;
  for (const ir::FunctionId function : module.functions.ids())
    add_probes(module, function, target.ranges_of(module, module.functions[function]), claims);
  ClaimWatch watch(std::move(claims));
  rerun_observed(failure, module, watch, [&](bool is_failed_program) { watch.is_watching = is_failed_program; });
  return std::move(watch.false_ones);
}

}  // namespace lockstep
