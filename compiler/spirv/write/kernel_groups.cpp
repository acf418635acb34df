// The sub-group instructions of cl_khr_subgroups and cl_intel_subgroups, which every work-item must reach.
#include "compiler/ir/query.h"
#include "compiler/spirv/write/kernel_writer.h"

namespace lockstep::spirv::writing {

using ir::Op;
using ir::Value;

bool KernelWriter::is_reached_by_all(Value id) const {
  if (function_ != module_.entry || ir::parent(fn_, fn_[id].block) != ir::Node::none) return false;
  for (const ir::Block block : ir::blocks(fn_)) {
    if (block == fn_[id].block) break;
    if (fn_.op(fn_[block].last) == Op::jump_return) return false;
  }
  return true;
}

Id KernelWriter::write_group_instruction(Value id) {
  const ir::Instr& instr = fn_[id];
  if (!ir::is_subgroup_operation(instr.op) || instr.type.components != 1) return 0;
  if ((instr.op == Op::shuffle || instr.op == Op::shuffle_xor) && instr.type.bits == 32 &&
      style_.uses(Spelling::intel_shuffles) && is_reached_by_all(id)) {
    assembly_.require(spv::Capability::SubgroupShuffleINTEL);
    assembly_.require_extension("SPV_INTEL_subgroups");
    return compute(instr.op == Op::shuffle ? spv::Op::OpSubgroupShuffleINTEL : spv::Op::OpSubgroupShuffleXorINTEL,
                   type_and_sources(id));
  }
  const bool combines = instr.op >= Op::reduce && instr.op <= Op::exclusive_scan;
  const bool votes = instr.op == Op::vote_all || instr.op == Op::vote_any;
  const auto* row = find_row(group_operations, combines ? instr.combine : instr.op);
  if (row == nullptr || instr.imm != 0 || (!votes && instr.type.bits < 32) ||
      !style_.uses(Spelling::group_instructions) || !is_reached_by_all(id))
    return 0;
  assembly_.require(spv::Capability::Groups);
  Words operands = type_and_sources(id);
  if (combines) operands.insert(operands.begin() + 1, word(group_operation(instr.op)));
  operands.insert(operands.begin() + 1, declarations_.unsigned_word(word(spv::Scope::Subgroup)));
  return compute(row->code, operands);
}

}  // namespace lockstep::spirv::writing
