// System values and subgroup operations. Each function gives no text for an instruction that is none of its own.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compiler/glsl/function_writer.h"
#include "support/result.h"

namespace lockstep::glsl {
namespace {

constexpr std::string_view basic = "GL_KHR_shader_subgroup_basic", vote = "GL_KHR_shader_subgroup_vote",
                           ballots = "GL_KHR_shader_subgroup_ballot", shuffles = "GL_KHR_shader_subgroup_shuffle",
                           relative = "GL_KHR_shader_subgroup_shuffle_relative", quads = "GL_KHR_shader_subgroup_quad",
                           quad_control = "GL_EXT_shader_quad_control";

struct BuiltInRow {
  ir::Op op;
  std::string_view name, extension;
};

constexpr BuiltInRow system_value_rows[] = {
    {ir::Op::workgroup_id, "gl_WorkGroupID"},
    {ir::Op::num_workgroups, "gl_NumWorkGroups"},
    {ir::Op::local_id, "gl_LocalInvocationID"},
    {ir::Op::global_id, "gl_GlobalInvocationID"},
    {ir::Op::local_index, "gl_LocalInvocationIndex"},
    {ir::Op::subgroup_id, "gl_SubgroupID", basic},
    {ir::Op::subgroup_lane, "gl_SubgroupInvocationID", basic},
    {ir::Op::subgroup_size, "gl_SubgroupSize", basic},
    {ir::Op::num_subgroups, "gl_NumSubgroups", basic},
    {ir::Op::subgroup_eq_mask, "gl_SubgroupEqMask", ballots},
    {ir::Op::subgroup_ge_mask, "gl_SubgroupGeMask", ballots},
    {ir::Op::subgroup_gt_mask, "gl_SubgroupGtMask", ballots},
    {ir::Op::subgroup_le_mask, "gl_SubgroupLeMask", ballots},
    {ir::Op::subgroup_lt_mask, "gl_SubgroupLtMask", ballots},
    {ir::Op::vertex_index, "gl_VertexIndex"},
    {ir::Op::instance_index, "gl_InstanceIndex"},
    {ir::Op::base_vertex, "gl_BaseVertex"},
    {ir::Op::base_instance, "gl_BaseInstance"},
    {ir::Op::frag_coord, "gl_FragCoord"},
    {ir::Op::front_facing, "gl_FrontFacing"},
    {ir::Op::sample_id, "gl_SampleID"},
    {ir::Op::sample_position, "gl_SamplePosition"},
    {ir::Op::sample_mask, "gl_SampleMaskIn[0]"},
    {ir::Op::primitive_id, "gl_PrimitiveID"},
};

// Without "subgroup" in front.
constexpr BuiltInRow subgroup_rows[] = {
    {ir::Op::elect, "Elect", basic},
    {ir::Op::vote_all, "All", vote},
    {ir::Op::vote_any, "Any", vote},
    {ir::Op::vote_equal, "AllEqual", vote},
    {ir::Op::ballot, "Ballot", ballots},
    {ir::Op::broadcast, "Broadcast", ballots},
    {ir::Op::broadcast_first, "BroadcastFirst", ballots},
    {ir::Op::inverse_ballot, "InverseBallot", ballots},
    {ir::Op::ballot_bit_extract, "BallotBitExtract", ballots},
    {ir::Op::ballot_find_lsb, "BallotFindLSB", ballots},
    {ir::Op::ballot_find_msb, "BallotFindMSB", ballots},
    {ir::Op::ballot_bit_count, "BallotBitCount", ballots},
    {ir::Op::ballot_inclusive_count, "BallotInclusiveBitCount", ballots},
    {ir::Op::ballot_exclusive_count, "BallotExclusiveBitCount", ballots},
    {ir::Op::shuffle, "Shuffle", shuffles},
    {ir::Op::shuffle_xor, "ShuffleXor", shuffles},
    {ir::Op::shuffle_up, "ShuffleUp", relative},
    {ir::Op::shuffle_down, "ShuffleDown", relative},
    {ir::Op::quad_broadcast, "QuadBroadcast", quads},
    {ir::Op::quad_swap, "QuadSwap", quads},
    {ir::Op::quad_all, "QuadAll", quad_control},
    {ir::Op::quad_any, "QuadAny", quad_control},
    {ir::Op::rotate, "Rotate", "GL_KHR_shader_subgroup_rotate"},
    {ir::Op::reduce, "", "GL_KHR_shader_subgroup_arithmetic"},
    {ir::Op::inclusive_scan, "Inclusive", "GL_KHR_shader_subgroup_arithmetic"},
    {ir::Op::exclusive_scan, "Exclusive", "GL_KHR_shader_subgroup_arithmetic"},
};

constexpr BuiltInRow combiner_rows[] = {
    {ir::Op::iadd, "Add"}, {ir::Op::fadd, "Add"}, {ir::Op::imul, "Mul"}, {ir::Op::fmul, "Mul"}, {ir::Op::imin, "Min"},
    {ir::Op::umin, "Min"}, {ir::Op::fmin, "Min"}, {ir::Op::imax, "Max"}, {ir::Op::umax, "Max"}, {ir::Op::fmax, "Max"},
    {ir::Op::iand, "And"}, {ir::Op::ior, "Or"},   {ir::Op::ixor, "Xor"},
};

const BuiltInRow* built_in_for(std::span<const BuiltInRow> rows, ir::Op op) {
  const auto found = std::ranges::find(rows, op, &BuiltInRow::op);
  return found == rows.end() ? nullptr : &*found;
}

}  // namespace

Expression FunctionWriter::write_system_value(Value id) {
  const BuiltInRow* row = built_in_for(system_value_rows, fn_.op(id));
  if (!row) return {};
  if (!row->extension.empty()) declarations_.require(row->extension);
  return variable(std::string(row->name), fn_.type(id), fn_.type(id).is_int() && ir::is_graphics(row->op));
}

Expression FunctionWriter::write_subgroup_operation(Value id) {
  const ir::Instr& instr = fn_[id];
  const Op op = instr.op;
  const BuiltInRow* row = built_in_for(subgroup_rows, op);
  if (!row) return {};
  declarations_.require(row->extension);
  if (row->extension == quad_control) declarations_.require(vote);
  std::string name(row->name);
  Arguments arguments;
  if (instr.num_srcs != 0) {
    const ir::Type type = arguments.emplace_back(operand(id, 0)).type;
    if (!type.is_bool() && type.bits != 32 && type.scalar() != ir::f64) {
      declarations_.require(
          fmt::format("GL_EXT_shader_subgroup_extended_types_{}{}", type.is_float() ? "float" : "int", type.bits));
    }
    if (op >= Op::inverse_ballot && op <= Op::ballot_exclusive_count)
      arguments[0] = make_.with_sign(arguments[0], false);
  }
  const uint64_t cluster = op == Op::rotate ? fn_[fn_.operand(id, 2)].imm : op == Op::reduce ? instr.imm : 0;
  if (instr.num_srcs > 1) {
    const ir::Instr& lane = fn_[fn_.operand(id, 1)];
    if (op == Op::quad_swap) {
      constexpr std::array directions{"Horizontal", "Vertical", "Diagonal"};
      if (lane.op != Op::constant || lane.imm > 2) unsupported("a quad swap whose direction is not a constant");
      name += directions[lane.imm];
    } else {
      arguments.push_back(lane.op == Op::constant ? make_.literal(ir::u32, lane.imm, false)
                                                  : make_.convert(operand(id, 1), ir::u32, false));
    }
  }
  if (op >= Op::reduce) {
    const BuiltInRow* combiner = built_in_for(combiner_rows, instr.combine);
    if (!combiner) unsupported(fmt::format("a subgroup {} in GLSL", ir::name_of(instr.combine)));
    name += combiner->name;
    if (instr.combine >= Op::imin && instr.combine <= Op::umax)
      arguments[0] = make_.with_sign(arguments[0], instr.combine <= Op::imax);
  }
  if (cluster != 0) {
    if (op == Op::reduce) declarations_.require("GL_KHR_shader_subgroup_clustered");
    name.insert(0, "Clustered");
    arguments.push_back(make_.literal(ir::u32, cluster, false));
  }
  Expression call = make_.call("subgroup" + name, instr.type, !arguments.empty() && arguments[0].is_signed, arguments);
  call.traits |= Trait::run_time | Trait::convergent;
  return call;
}

}  // namespace lockstep::glsl
