// Derivatives, interpolation and helper invocations.
#include <fmt/format.h>

#include "compiler/ir/graphics.h"
#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

Value derivative(Body& body, Instruction in, Op op) {
  const Type type = body.numeric_result(in);
  body.set_float_flags(in, type, type);
  return checked(body, body.b.emit(op, type, {body.number(in[3])}));
}

Value width(Body& body, Instruction in, Op along_x, Op along_y) {
  const Value x = body.b.alu(Op::fabs, derivative(body, in, along_x));
  return body.b.alu(Op::fadd, x, body.b.alu(Op::fabs, derivative(body, in, along_y)));
}

}  // namespace

Value checked(Body& body, Value graphics) {
  if (const char* why = ir::check_graphics(body.b.module, body.fn, graphics)) {
    unsupported(fmt::format("this {}: {}", ir::name_of(body.fn.op(graphics)), why));
  }
  return graphics;
}

Value read_interpolation(Body& body, Instruction in, Op op) {
  const Value pointer = body.pointer(in[5]);
  const Type type = body.numeric_result(in);
  if (op == Op::interpolate_at_centroid) return checked(body, body.b.emit(op, type, {pointer}));
  return checked(body, body.b.emit(op, type, {pointer, body.number(in[6])}));
}

bool read_fragment_operation(Body& body, Instruction in) {
  switch (in.op()) {
    case spv::Op::OpDemoteToHelperInvocation: checked(body, body.b.emit(Op::demote, ir::no_type)); return true;
    case spv::Op::OpIsHelperInvocationEXT:
      body.define(in, checked(body, body.b.emit(Op::is_helper, ir::b1)));
      return true;
    case spv::Op::OpFwidthFine: body.define(in, width(body, in, Op::ddx_fine, Op::ddy_fine)); return true;
    case spv::Op::OpFwidth:
    case spv::Op::OpFwidthCoarse: body.define(in, width(body, in, Op::ddx_coarse, Op::ddy_coarse)); return true;
    default: break;
  }
  const Op op = find_operation(derivatives, in.op()).op;
  if (op != Op::none) body.define(in, derivative(body, in, op));
  return op != Op::none;
}

}  // namespace lockstep::spirv::reading
