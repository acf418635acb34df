// The GroupNonUniform instructions, and their forerunners from SPV_KHR_shader_ballot and SPV_KHR_subgroup_vote.
// For kernels, also the Group instructions of cl_khr_subgroups and the shuffles of cl_intel_subgroups.
#include <fmt/format.h>

#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

constexpr Correspondence<spv::Op> operations_without_scope[] = {
    {spv::Op::OpSubgroupBallotKHR, Op::ballot},
    {spv::Op::OpSubgroupFirstInvocationKHR, Op::broadcast_first},
    {spv::Op::OpSubgroupReadInvocationKHR, Op::broadcast},
    {spv::Op::OpSubgroupAllKHR, Op::vote_all},
    {spv::Op::OpSubgroupAnyKHR, Op::vote_any},
    {spv::Op::OpSubgroupAllEqualKHR, Op::vote_equal},
};

Op by_group_operation(Instruction in, Op reduce, Op inclusive, Op exclusive) {
  switch (in.as<spv::GroupOperation>(4)) {
    case spv::GroupOperation::Reduce:
    case spv::GroupOperation::ClusteredReduce: return reduce;
    case spv::GroupOperation::InclusiveScan: return inclusive;
    case spv::GroupOperation::ExclusiveScan: return exclusive;
    default: unsupported("partitioned subgroup operations");
  }
}

Value read_combination(Body& body, Instruction in, Op combine) {
  ir::Instr instr{.op = by_group_operation(in, Op::reduce, Op::inclusive_scan, Op::exclusive_scan),
                  .type = body.numeric_result(in),
                  .combine = combine};
  if (in.as<spv::GroupOperation>(4) == spv::GroupOperation::ClusteredReduce) {
    instr.imm = body.unit.integer(in[6]);
    if (!std::has_single_bit(instr.imm)) reject(fmt::format("the cluster size {} is no power of two", instr.imm));
  }
  body.set_float_flags(in, instr.type, instr.type);
  return body.b.emit(instr, {body.number(in[5])});
}

Value read_rotation(Body& body, Instruction in) {
  const uint64_t cluster = in.size() > 6 ? body.unit.integer(in[6]) : 0;
  if (in.size() > 6 && (!std::has_single_bit(cluster) || cluster > UINT32_MAX))
    reject(fmt::format("the cluster size {} is no power of two", cluster));
  const Value distance = body.b.convert(Op::u2u, ir::u32, body.number(in[5]));
  return body.b.emit(Op::rotate, body.numeric_result(in),
                     {body.number(in[4]), distance, body.b.word(static_cast<uint32_t>(cluster))});
}

// The IR counts lanes in 32 bits, and SPIR-V in any width.
Value count_lanes(Body& body, Instruction in, Op op, Id ballot) {
  return body.b.convert(Op::u2u, body.numeric_result(in), body.b.emit(op, ir::u32, {body.number(ballot)}));
}

void require_subgroup_scope(Body& body, Instruction in) {
  if (static_cast<spv::Scope>(body.unit.integer(in[3])) != spv::Scope::Subgroup) {
    unsupported(fmt::format("{} at another scope than the subgroup", opcode_name(in.op())));
  }
}

Value read_group_operation(Body& body, Instruction in, Operation operation) {
  if (static_cast<spv::Scope>(body.unit.integer(in[3])) == spv::Scope::Workgroup)
    return read_work_group_function(body, in, operation.op);
  require_subgroup_scope(body, in);
  meet_in_subgroup(body);
  return ir::is_alu(operation.op) ? read_combination(body, in, operation.op) : apply(body, in, operation, 4);
}

// Up and down reach into a second value, as if two sub-groups lay side by side.
Value read_intel_shuffle(Body& body, Instruction in) {
  ir::Builder& b = body.b;
  const Type type = body.numeric_result(in);
  const Value operand = b.convert(Op::u2u, ir::u32, body.number(in[in.size() - 1]));
  const auto from = [&](Id data, Value lane) { return b.emit(Op::shuffle, type, {body.number(data), lane}); };
  if (in.op() == spv::Op::OpSubgroupShuffleINTEL) return from(in[3], operand);
  const Value own = b.system_value(Op::subgroup_lane);
  if (in.op() == spv::Op::OpSubgroupShuffleXorINTEL) return from(in[3], b.alu(Op::ixor, own, operand));
  const Value size = b.system_value(Op::subgroup_size);
  const Value place = in.op() == spv::Op::OpSubgroupShuffleDownINTEL
                          ? b.alu(Op::iadd, own, operand)
                          : b.alu(Op::isub, b.alu(Op::iadd, own, size), operand);
  const Value first = from(in[3], place), second = from(in[4], b.alu(Op::isub, place, size));
  return b.select(b.alu(Op::ult, place, size), first, second);
}

Value read_with_scope(Body& body, Instruction in) {
  require_subgroup_scope(body, in);
  if (in.op() == spv::Op::OpGroupNonUniformRotateKHR) return read_rotation(body, in);
  if (in.op() == spv::Op::OpGroupNonUniformBallotBitCount) {
    const Op op = by_group_operation(in, Op::ballot_bit_count, Op::ballot_inclusive_count, Op::ballot_exclusive_count);
    return count_lanes(body, in, op, in[5]);
  }
  const Operation operation = find_operation(subgroup_operations, in.op());
  switch (operation.op) {
    case Op::none: return read_combination(body, in, find_operation(subgroup_combiners, in.op()).op);
    case Op::ballot_find_lsb:
    case Op::ballot_find_msb: return count_lanes(body, in, operation.op, in[4]);
    case Op::shuffle: {
      const Value lane = body.b.convert(Op::u2u, ir::u32, body.number(in[5]));
      return body.b.emit(Op::shuffle, body.numeric_result(in), {body.number(in[4]), lane});
    }
    default: return apply(body, in, operation, 4);
  }
}

}  // namespace

void meet_in_subgroup(Body& body) { body.b.emit(Op::subgroup_barrier, ir::no_type); }

bool read_subgroup_operation(Body& body, Instruction in) {
  const spv::Op op = in.op();
  if ((op >= spv::Op::OpGroupNonUniformElect && op <= spv::Op::OpGroupNonUniformQuadSwap) ||
      op == spv::Op::OpGroupNonUniformRotateKHR) {
    body.define(in, read_with_scope(body, in));
    return true;
  }
  if (op >= spv::Op::OpSubgroupShuffleINTEL && op <= spv::Op::OpSubgroupShuffleXorINTEL) {
    body.define(in, read_intel_shuffle(body, in));
    return true;
  }
  if (const Operation group = find_operation(group_operations, op); group.op != Op::none && body.index.is_kernel) {
    body.define(in, read_group_operation(body, in, group));
    return true;
  }
  Operation operation = find_operation(operations_without_scope, op);
  if (operation.op == Op::none) operation = find_operation(quad_votes, op);
  if (operation.op != Op::none) body.define(in, apply(body, in, operation, 3));
  return operation.op != Op::none;
}

}  // namespace lockstep::spirv::reading
