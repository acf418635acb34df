// SSA form after an edit to control flow; see tidy.h.
#include "compiler/analysis/dominance.h"
#include "compiler/ir/query.h"
#include "fuzz/reduce/sites.h"
#include "fuzz/reduce/tidy.h"

namespace lockstep::reduce {

using namespace ir;

namespace {

class Repair {
 public:
  explicit Repair(const Site& site) : site_(site), fn_(site.fn), cfg_(fn_), dominance_(fn_, cfg_) {}

  void run() {
    for (Block block : blocks(fn_)) {
      if (cfg_.reachable(block)) continue;
      for (Value phi : phis(fn_, block)) remove(fn_, phi);
    }
    for (Block block : blocks(fn_)) {
      for (Value id : instrs(fn_, block)) ahead_.grown_to(id) = true;
      for (Value id : instrs(fn_, block)) {
        if (fn_.op(id) == Op::phi) {
          repair_phi(id, block);
        } else {
          repair_operands(id, block);
        }
        ahead_.grown_to(id) = false;
      }
    }
  }

 private:
  Value available(Value id, Block in) const {
    const bool defined = is_blockless(fn_.op(id)) ||
                         (fn_.op(id) != Op::none && (!cfg_.reachable(in) || dominance_.dominates(fn_[id].block, in)));
    return defined ? id : site_.zero(fn_.type(id));
  }

  void repair_phi(Value phi, Block block) const {
    std::vector<Src> srcs;
    for (Block pred : cfg_.predecessors(block)) {
      const Value source = phi_source(fn_, phi, pred);
      srcs.emplace_back(source == Value::none ? site_.zero(fn_.type(phi)) : available(source, pred), pred);
    }
    set_srcs(fn_, phi, srcs);
  }

  void repair_operands(Value id, Block block) const {
    for (unsigned i = 0; i < fn_[id].num_srcs; ++i) {
      Value operand = fn_.operand(id, i);
      operand = ahead_.contains(operand) && ahead_[operand] ? site_.zero(fn_.type(operand)) : available(operand, block);
      fn_.srcs(id)[i].value = operand;
    }
  }

  const Site& site_;
  Function& fn_;
  analysis::Cfg cfg_;
  analysis::Dominance dominance_;
  // Marks the values that are defined later in the current block. A use can come first once a loop is dissolved, if
  // it read the value of the previous iteration.
  Arena<Value, uint8_t> ahead_;
};

}  // namespace

void repair(Test& test) {
  for (uint32_t program = 0; program < test.programs.size(); ++program) {
    for_sites(test, program, [](const Site& site) { Repair(site).run(); });
  }
}

}  // namespace lockstep::reduce
