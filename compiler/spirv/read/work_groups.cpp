// OpenCL's work-group functions. The IR has none, so each call gets an array in shared memory, and barriers.
#include <fmt/format.h>

#include "compiler/ir/evaluate.h"
#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

class WorkGroup {
 public:
  WorkGroup(ir::Builder& b, Type type)
      : b_(b),
        size_(b.module.invocations()),
        own_(b.system_value(Op::local_index)),
        values_(b.deref_var(
            b.module.variables.add({"work_group_values", b.module.types.array(type, size_), ir::Space::shared}))) {}

  // The `value` of the work-item with that linear id.
  Value exchange(Value value, Value index) {
    b_.store(b_.deref_array(values_, own_), value);
    b_.barrier(ir::MemoryKinds::shared);
    const Value other = b_.load(b_.deref_array(values_, index));
    b_.barrier(ir::MemoryKinds::shared);
    return other;
  }

  Value combine(Op op, Value value, spv::GroupOperation how) {
    // A loop, so that the instructions are the same for every size.
    const Value first = b_.word(0), rounds = b_.word(static_cast<uint32_t>(std::bit_width(size_ - 1))),
                one = b_.word(1);
    value = build_loop(b_, first, rounds, one, value, [&](Value round, Value so_far) {
      const Value distance = b_.alu(Op::ishl, one, round);
      const Value joined = b_.alu(op, from_earlier(so_far, distance), so_far);
      return b_.select(b_.alu(Op::ult, own_, distance), so_far, joined);
    });
    if (how == spv::GroupOperation::InclusiveScan) return value;
    if (how == spv::GroupOperation::Reduce) return exchange(value, b_.word(size_ - 1));
    if (how != spv::GroupOperation::ExclusiveScan) unsupported("this kind of work-group operation");
    const Type type = b_.fn.type(value);
    const Value earlier = from_earlier(value, one), identity = b_.constant(type, ir::identity_of(op, type.bits));
    return b_.select(b_.alu_imm(Op::ieq, own_, 0), identity, earlier);
  }

 private:
  // Or from the first, where there is none so far back.
  Value from_earlier(Value value, Value distance) {
    return exchange(value, b_.alu(Op::isub, b_.alu(Op::umax, own_, distance), distance));
  }

  ir::Builder& b_;
  uint32_t size_;
  Value own_, values_;
};

Value linear_id(ir::Builder& b, Value given) {
  const Value id = b.convert(Op::u2u, ir::u32, given);
  Value linear = b.word(0);
  for (unsigned axis = std::min<unsigned>(b.fn.type(id).components, 3); axis-- > 0;) {
    linear = b.alu_imm(Op::imul, linear, b.module.workgroup_size[axis]);
    linear = b.alu(Op::iadd, linear, b.component(id, axis));
  }
  return linear;
}

}  // namespace

Value read_work_group_function(Body& body, Instruction in, Op op) {
  ir::Builder& b = body.b;
  const Type type = body.numeric_result(in);
  const bool votes = op == Op::vote_all || op == Op::vote_any;
  const Value value = body.number(in[votes || op == Op::broadcast ? 4 : 5]);
  if (body.fn.type(value) != type || type.is_bool() != votes)
    reject(fmt::format("{} has an operand of the wrong type", opcode_name(in.op())));
  if (op == Op::broadcast) {
    const Value from = linear_id(b, body.number(in[5]));
    return WorkGroup(b, type).exchange(value, from);
  }
  if (votes) {
    const Value vote = b.convert(Op::b2i, ir::u32, value);
    const Op join = op == Op::vote_all ? Op::iand : Op::ior;
    return b.alu_imm(Op::ine, WorkGroup(b, ir::u32).combine(join, vote, spv::GroupOperation::Reduce), 0);
  }
  body.set_float_flags(in, type, type);
  b.flags &= ir::Flag::preserve;  // OpenCL leaves the order of the additions open.
  return WorkGroup(b, type).combine(op, value, in.as<spv::GroupOperation>(4));
}

}  // namespace lockstep::spirv::reading
