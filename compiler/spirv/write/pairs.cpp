// Instructions with two results, each of which is an operation of its own in the IR.
#include <algorithm>

#include "compiler/spirv/write/function_writer.h"

namespace lockstep::spirv::writing {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;

struct Row {
  std::array<Op, 2> members;
  spv::Op code = spv::Op::OpExtInst;
  GLSLstd450 in_structure = GLSLstd450Bad, through_pointer = GLSLstd450Bad;
};

constexpr Row rows[] = {
    {{Op::iadd, Op::uadd_carry}, spv::Op::OpIAddCarry},
    {{Op::isub, Op::usub_borrow}, spv::Op::OpISubBorrow},
    {{Op::imul, Op::umul_high}, spv::Op::OpUMulExtended},
    {{Op::imul, Op::imul_high}, spv::Op::OpSMulExtended},
    {{Op::fmodf_fraction, Op::ftrunc}, spv::Op::OpExtInst, GLSLstd450ModfStruct, GLSLstd450Modf},
    {{Op::frexp_sig, Op::frexp_exp}, spv::Op::OpExtInst, GLSLstd450FrexpStruct, GLSLstd450Frexp},
};

bool has_member(const Row& row, Op op) { return row.members[0] == op || row.members[1] == op; }

const Row& row_of(Op op) {
  return *std::find_if(std::begin(rows), std::end(rows), [&](const Row& row) { return has_member(row, op); });
}

bool is_unsigned(const Row& row) { return row.code != spv::Op::OpExtInst && row.code != spv::Op::OpSMulExtended; }

}  // namespace

Id FunctionWriter::member_of(Id pair, Value id) {
  const auto made = std::find_if(pairs_.begin(), pairs_.end(), [&](const Pair& one) { return one.id == pair; });
  const Row& row = row_of(fn_.op(made->first_member));
  const Type of = fn_.type(id);
  const uint32_t position = row.members[1] == fn_.op(id);
  if (!is_unsigned(row)) return compute(spv::Op::OpCompositeExtract, {type(of), pair, position});
  return from_unsigned(compute(spv::Op::OpCompositeExtract, {declarations_.unsigned_type(of), pair, position}), of);
}

// The whole part of an infinity or a NaN is left to Trunc.
Id FunctionWriter::member_of_earlier_pair(Value id) {
  if (fn_[id].has(ir::Flag::strict)) return 0;
  for (const Pair& pair : pairs_) {
    const Value earlier = pair.first_member;
    const auto srcs = fn_.srcs(id), earlier_srcs = fn_.srcs(earlier);
    if (has_member(row_of(fn_.op(earlier)), fn_.op(id)) && fn_.type(earlier).components == fn_.type(id).components &&
        std::equal(srcs.begin(), srcs.end(), earlier_srcs.begin(), earlier_srcs.end())) {
      return member_of(pair.id, id);
    }
  }
  return 0;
}

Id FunctionWriter::write_member_of_pair(Value id) {
  const Row& row = row_of(fn_.op(id));
  if (row.code == spv::Op::OpExtInst) return write_float_parts(id);
  const Type of = fn_.type(id);
  Words operands = type_and_sources(id);
  if (is_unsigned(row)) {
    operands = {declarations_.unsigned_type(of), as_unsigned(operands[1], of), as_unsigned(operands[2], of)};
  }
  operands[0] = assembly_.type(spv::Op::OpTypeStruct, {operands[0], operands[0]});
  pairs_.push_back({id, compute(row.code, operands)});
  return member_of(pairs_.back().id, id);
}

Id FunctionWriter::write_float_parts(Value id) {
  const Row& row = row_of(fn_.op(id));
  const Type of = fn_.type(id);
  const Id number = type_and_sources(id)[1], first = type(of.of(fn_.type(fn_.operand(id, 0))));
  const Id second = row.members[1] == Op::ftrunc ? first : type(of.of(ir::u32));
  if (!style_.uses(Spelling::results_through_pointers)) {
    pairs_.push_back(
        {id, extended(row.in_structure, {assembly_.type(spv::Op::OpTypeStruct, {first, second}), number})});
    return member_of(pairs_.back().id, id);
  }
  const uint32_t storage = word(spv::StorageClass::Function);
  const Id variable = add_local({assembly_.type(spv::Op::OpTypePointer, {storage, second}), storage});
  const Id result = extended(row.through_pointer, {first, number, variable});
  return fn_.op(id) == row.members[0] ? result : compute(spv::Op::OpLoad, {second, variable});
}

}  // namespace lockstep::spirv::writing
