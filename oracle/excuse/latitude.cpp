#include "oracle/excuse/latitude.h"

#include <algorithm>

#include "compiler/analysis/dominance.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/tighten.h"
#include "oracle/excuse/lane_order.h"

namespace lockstep {
namespace {

// Running it twice for one vertex, as a device may, changes the result.
bool updates_memory_per_vertex(const Program& program) {
  if (!program.is_vertex_shader()) return false;
  std::vector<ir::Variable> read, written;
  for (const ir::Function& fn : program.module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) {
      const ir::Op op = fn.op(id);
      if (op == ir::Op::atomic || op == ir::Op::atomic_cmpxchg || op == ir::Op::image_atomic) return true;
      const auto note = [&](std::vector<ir::Variable>& list, unsigned operand) {
        const ir::Value pointer = fn.operand(id, operand);
        const ir::Space space = fn.type(pointer).space;
        if (space == ir::Space::storage || space == ir::Space::global || space == ir::Space::opaque)
          list.push_back(ir::root_variable(fn, pointer));
      };
      if (op == ir::Op::load || op == ir::Op::image_load || op == ir::Op::copy) note(read, op == ir::Op::copy);
      if (op == ir::Op::store || op == ir::Op::image_store || op == ir::Op::copy) note(written, 0);
    }
  }
  const auto may_be_same = [](ir::Variable a, ir::Variable b) {
    return a == b || a == ir::Variable::none || b == ir::Variable::none;
  };
  return std::ranges::find_first_of(read, written, may_be_same) != read.end();
}

// Whether a loop can be entered at more than one block.
bool has_irreducible_loop(const Program& program) {
  for (const ir::FunctionId id : program.module.functions.ids()) {
    const ir::Function& fn = program.module.functions[id];
    const analysis::Cfg cfg(fn);
    const analysis::Dominance dominance(fn, cfg);
    for (const ir::Block from : cfg.order()) {
      for (const ir::Block to : cfg.successors(from)) {
        if (cfg.position(to) <= cfg.position(from) && !dominance.dominates(to, from)) return true;
      }
    }
  }
  return false;
}

}  // namespace

bool may_have_an_excuse(const Verdict& verdict, const Target& target) {
  const bool is_our_judgement = verdict.kind == FindingKind::wrong_result || verdict.kind == FindingKind::undefined ||
                                verdict.kind == FindingKind::hang;
  if (verdict.judgement != Judgement::finding || !target.is_outside() || verdict.blame == reference_stage) return false;
  return target.rules() == Rules::opencl || (target.rules() == Rules::vulkan && is_our_judgement);
}

std::string_view choice_that_explains(const Verdict& finding, const Test& test, const Target& target, Rules rules) {
  if (target.rules() == Rules::opencl) {
    const bool is_irreducible = std::ranges::any_of(test.programs, has_irreducible_loop);
    return is_irreducible ? "the kernel has irreducible control flow, which OpenCL need not take" : "";
  }
  if (finding.blame == "graphics-robust-access" && test.settings.compile.robustness != Robustness())
    return "the test may go out of bounds, and this pass is meant to move such accesses";
  if (finding.kind != FindingKind::wrong_result) return "";
  if (target.is_device() && std::ranges::any_of(test.programs, updates_memory_per_vertex))
    return "the vertex shader updates memory, and a device may run it more than once for a vertex";
  const LaneOrder order = probe_lane_order(test, target, rules);
  if (order == LaneOrder::other)
    return "the device does not fill subgroups in the order of the local index, and need not";
  if (order == LaneOrder::unknown && target.is_device())
    return "the device may fill this shader's subgroups in another order, and a probe cannot tell";
  return "";
}

std::optional<TightTest> without_freedoms(const Test& test) {
  TightTest tight{test};
  for (Program& program : tight.test.programs) {
    if (program.module.language != ir::Language::vulkan) continue;
    if (const auto removed = spirv::tighten(program.spirv)) tight.freedom = *removed;
  }
  return tight.freedom.empty() ? std::nullopt : std::optional(std::move(tight));
}

}  // namespace lockstep
