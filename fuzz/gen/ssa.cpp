// A read looks backward for its value and makes a phi wherever paths meet; phis that choose nothing then go.
#include "fuzz/gen/ssa.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/query.h"

namespace lockstep::gen {
namespace {

using ir::Block;
using ir::Op;
using ir::Reg;
using ir::Value;

class Promotion {
 public:
  Promotion(ir::Module& module, ir::Function& fn)
      : b_(module, fn),
        fn_(fn),
        predecessors_(fn.blocks.size()),
        at_start_(size_t{fn.blocks.size()} * fn.regs.size()),
        at_end_(at_start_.size()) {}

  void run() {
    find_predecessors();
    std::vector<Value> accesses, first_reads;
    for (Value id : ir::instrs(fn_)) {
      if (fn_.op(id) != Op::load_reg && fn_.op(id) != Op::store_reg) continue;
      accesses.push_back(id);
      Value& current = at_end_[slot(fn_[id].block, fn_[id].reg())];
      if (fn_.op(id) == Op::store_reg) {
        current = fn_.operand(id, 0);
      } else if (current != Value::none) {
        replacements_.add(id, current);
      } else {
        first_reads.push_back(id);
      }
    }
    for (Value id : first_reads) replacements_.add(id, value_at_start(fn_[id].block, fn_[id].reg()));
    while (drop_needless_phis(accesses)) {
    }
    replacements_.apply(fn_);
    for (Value id : accesses) ir::remove(fn_, id);
    fn_.regs = {};
  }

 private:
  size_t slot(Block block, Reg reg) const { return size_t{index_of(block)} * fn_.regs.size() + index_of(reg); }

  void find_predecessors() {
    std::vector<Block> work{ir::first_block(fn_)}, successors;
    while (!work.empty()) {
      const Block block = work.back();
      work.pop_back();
      successors.clear();
      ir::append_successors(fn_, block, successors);
      for (Block successor : successors) {
        if (predecessors_[successor].empty()) work.push_back(successor);
        predecessors_[successor].push_back(block);
      }
    }
  }

  Value value_at_end(Block block, Reg reg) {
    const Value stored = at_end_[slot(block, reg)];
    return stored != Value::none ? stored : value_at_start(block, reg);
  }

  Value value_at_start(Block block, Reg reg) {
    Value& known = at_start_[slot(block, reg)];
    if (known != Value::none) return known;
    const std::vector<Block>& predecessors = predecessors_[block];
    if (predecessors.empty()) return known = fn_.undef(fn_.regs[reg].type);
    if (predecessors.size() == 1) return known = value_at_end(predecessors[0], reg);
    const Value phi = known = b_.phi(block, fn_.regs[reg].type);
    phis_.push_back(phi);
    std::vector<ir::Src> srcs;
    for (Block predecessor : predecessors) srcs.emplace_back(value_at_end(predecessor, reg), predecessor);
    ir::set_srcs(fn_, phi, srcs);
    return phi;
  }

  // None if the phi has several values besides itself.
  Value sole_source(Value phi) const {
    Value sole = Value::none;
    for (ir::Src src : fn_.srcs(phi)) {
      const Value value = replacements_.resolve(src.value);
      if (value == phi || value == sole) continue;
      if (sole != Value::none) return Value::none;
      sole = value;
    }
    return sole;
  }

  bool drop_needless_phis(std::vector<Value>& dropped) {
    const size_t before = dropped.size();
    for (Value& phi : phis_) {
      const Value sole = phi == Value::none ? phi : sole_source(phi);
      if (sole == Value::none) continue;
      replacements_.add(phi, sole);
      dropped.push_back(std::exchange(phi, Value::none));
    }
    return dropped.size() != before;
  }

  ir::Builder b_;
  ir::Function& fn_;
  Arena<Block, std::vector<Block>> predecessors_;
  std::vector<Value> at_start_, at_end_, phis_;
  ir::Replacements replacements_;
};

}  // namespace

void registers_to_values(ir::Module& module, ir::Function& fn) { Promotion(module, fn).run(); }

}  // namespace lockstep::gen
