// System values and subgroup operations.
#include "compiler/spirv/write/function_writer.h"

namespace lockstep::spirv::writing {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;
using spv::Capability;

Capability capability_for(Op op) {
  switch (op) {
    case Op::elect: return Capability::GroupNonUniform;
    case Op::vote_all:
    case Op::vote_any:
    case Op::vote_equal: return Capability::GroupNonUniformVote;
    case Op::shuffle:
    case Op::shuffle_xor: return Capability::GroupNonUniformShuffle;
    case Op::shuffle_up:
    case Op::shuffle_down: return Capability::GroupNonUniformShuffleRelative;
    case Op::quad_broadcast:
    case Op::quad_swap: return Capability::GroupNonUniformQuad;
    case Op::rotate: return Capability::GroupNonUniformRotateKHR;
    case Op::quad_all:
    case Op::quad_any: return recent::QuadControlKHR;
    case Op::reduce:
    case Op::inclusive_scan:
    case Op::exclusive_scan: return Capability::GroupNonUniformArithmetic;
    default: return Capability::GroupNonUniformBallot;
  }
}

struct EarlyOperation {
  Op op;
  spv::Op code;
  Capability capability;
};

constexpr EarlyOperation early_operations[] = {
    {Op::ballot, spv::Op::OpSubgroupBallotKHR, Capability::SubgroupBallotKHR},
    {Op::broadcast_first, spv::Op::OpSubgroupFirstInvocationKHR, Capability::SubgroupBallotKHR},
    {Op::broadcast, spv::Op::OpSubgroupReadInvocationKHR, Capability::SubgroupBallotKHR},
    {Op::vote_all, spv::Op::OpSubgroupAllKHR, Capability::SubgroupVoteKHR},
    {Op::vote_any, spv::Op::OpSubgroupAnyKHR, Capability::SubgroupVoteKHR},
    {Op::vote_equal, spv::Op::OpSubgroupAllEqualKHR, Capability::SubgroupVoteKHR},
};

bool reads_ballot(Op op) { return op >= Op::inverse_ballot && op <= Op::ballot_exclusive_count; }
bool counts_ballot(Op op) { return op >= Op::ballot_bit_count && op <= Op::ballot_exclusive_count; }
bool is_arithmetic(Op op) { return op >= Op::reduce && op <= Op::exclusive_scan; }

}  // namespace

spv::GroupOperation group_operation(Op op) {
  if (op == Op::inclusive_scan || op == Op::ballot_inclusive_count) return spv::GroupOperation::InclusiveScan;
  if (op == Op::exclusive_scan || op == Op::ballot_exclusive_count) return spv::GroupOperation::ExclusiveScan;
  return spv::GroupOperation::Reduce;
}

Id FunctionWriter::write_system_value(const ir::Instr& instr, spv::BuiltIn which) {
  if (instr.op >= Op::subgroup_id || ir::is_macro(instr.op)) assembly_.require(Capability::GroupNonUniform);
  if (ir::is_macro(instr.op)) assembly_.require(Capability::GroupNonUniformBallot);
  const Id loaded = compute(spv::Op::OpLoad, {type(instr.type), declarations_.built_in(which, instr.type)});
  return instr.op == Op::local_index && style_.uses(Spelling::zeroed_shared_memory) ? with_zeroed_word(loaded) : loaded;
}

Id FunctionWriter::write_built_in_component(Value id) {
  const ir::Src src = fn_.src(id, 0);
  const Id word_type = type(ir::u32);
  const Id pointer =
      compute(spv::Op::OpAccessChain,
              {assembly_.type(spv::Op::OpTypePointer, {word(spv::StorageClass::Input), word_type}),
               declarations_.built_in(find_row(system_values, fn_.op(src.value))->code, fn_.type(src.value)),
               declarations_.unsigned_word(src.component(0))});
  return compute(spv::Op::OpLoad, {word_type, pointer});
}

// They vote on booleans and move 32-bit scalars.
Id FunctionWriter::write_early_subgroup_operation(Value id) {
  const ir::Instr& instr = fn_[id];
  for (const EarlyOperation& row : early_operations) {
    if (row.op != instr.op) continue;
    const Type first = fn_.type(fn_.operand(id, 0));
    const bool moves = instr.op == Op::broadcast || instr.op == Op::broadcast_first;
    if (first.components != 1 || first.bits != (moves ? 32 : 1)) return 0;
    assembly_.require(row.capability);
    Words operands = type_and_sources(id);
    if (instr.op != Op::ballot) return compute(row.code, operands);
    operands[0] = declarations_.unsigned_type(instr.type);
    return from_unsigned(compute(row.code, operands), instr.type);
  }
  return 0;
}

Id FunctionWriter::write_subgroup_operation(Value id) {
  const ir::Instr& instr = fn_[id];
  if (!ir::is_convergent(instr.op) && !reads_ballot(instr.op)) return 0;
  assembly_.require(Capability::GroupNonUniform);
  assembly_.require(capability_for(instr.op));
  if (const Id early = style_.uses(Spelling::early_subgroup_extensions) ? write_early_subgroup_operation(id) : 0)
    return early;
  const Type first = instr.num_srcs > 0 ? fn_.type(fn_.operand(id, 0)) : ir::b1;
  if (!first.is_bool() && first.bits != 32 && first.scalar() != ir::f64) {
    assembly_.require_of_device("ShaderSubgroupExtendedTypesFeatures.shaderSubgroupExtendedTypes",
                                "VK_KHR_shader_subgroup_extended_types");
  }
  if (is_arithmetic(instr.op)) return write_subgroup_arithmetic(id);
  if (const auto* vote = find_row(quad_votes, instr.op)) return compute(vote->code, type_and_sources(id));

  // Ballots, lane numbers and counts are unsigned.
  const bool gives_unsigned = instr.op == Op::ballot || (reads_ballot(instr.op) && instr.type.is_int());
  Words operands{gives_unsigned ? declarations_.unsigned_type(instr.type) : type(instr.type),
                 declarations_.unsigned_word(word(spv::Scope::Subgroup))};
  if (counts_ballot(instr.op)) operands.push_back(word(group_operation(instr.op)));
  if (instr.num_srcs > 0)
    operands.push_back(reads_ballot(instr.op) ? as_unsigned(operand(id, 0), first) : operand(id, 0));
  if (instr.num_srcs > 1) {
    const ir::Instr& lane = fn_[fn_.operand(id, 1)];
    if (lane.op == Op::constant) {
      operands.push_back(declarations_.unsigned_word(static_cast<uint32_t>(lane.imm)));
    } else {
      if (instr.op == Op::quad_swap) unsupported("a quad swap whose direction is not a constant");
      if (instr.op == Op::broadcast || instr.op == Op::quad_broadcast) assembly_.require_version(version_1_5);
      operands.push_back(as_unsigned(operand(id, 1), lane.type));
    }
  }
  if (const uint64_t cluster = instr.op == Op::rotate ? fn_[fn_.operand(id, 2)].imm : 0)
    operands.push_back(declarations_.unsigned_word(static_cast<uint32_t>(cluster)));
  const Id result = compute(counts_ballot(instr.op) ? spv::Op::OpGroupNonUniformBallotBitCount
                                                    : find_row(subgroup_operations, instr.op)->code,
                            operands);
  return gives_unsigned ? from_unsigned(result, instr.type) : result;
}

Id FunctionWriter::write_subgroup_arithmetic(Value id) {
  const ir::Instr& instr = fn_[id];
  const auto* row = find_row(subgroup_combiners, instr.combine, instr.type.is_bool() ? Form::boolean : 0);
  if (row == nullptr) unsupported("a subgroup " + std::string(ir::name_of(instr.combine)));
  const bool clustered = instr.op == Op::reduce && instr.imm != 0;
  Words operands{type(instr.type), declarations_.unsigned_word(word(spv::Scope::Subgroup)),
                 word(clustered ? spv::GroupOperation::ClusteredReduce : group_operation(instr.op)), operand(id, 0)};
  if (clustered) {
    assembly_.require(Capability::GroupNonUniformClustered);
    operands.push_back(declarations_.unsigned_word(static_cast<uint32_t>(instr.imm)));
  }
  if (instr.combine != Op::umin && instr.combine != Op::umax) return compute(row->code, operands);
  operands[0] = declarations_.unsigned_type(instr.type);
  operands[3] = as_unsigned(operands[3], instr.type);
  return from_unsigned(compute(row->code, operands), instr.type);
}

}  // namespace lockstep::spirv::writing
