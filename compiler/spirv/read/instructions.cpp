// Hands each instruction to its subject; and calls.
#include "compiler/spirv/read/instructions.h"

#include <fmt/format.h>

namespace lockstep::spirv::reading {
namespace {

void read_extended(Body& body, Instruction in) {
  const std::string_view set = body.index.definition(in[3], spv::Op::OpExtInstImport).string(2);
  if (set == "GLSL.std.450") return body.define(in, read_glsl_instruction(body, in));
  if (set == "OpenCL.std") {
    if (const Value result = read_opencl_instruction(body, in); result != Value::none) body.define(in, result);
  } else if (!set.starts_with("NonSemantic.") && !set.ends_with("DebugInfo") && !set.ends_with("DebugInfo.100")) {
    unsupported(fmt::format("the instruction set {}", set));
  }
}

void read_call(Body& body, Instruction in) {
  // libclc asks the device this to choose between two forms of an algorithm.
  if (body.index.function(in[3]).block_count == 0 && body.index.linkage_name(in[3]) == "__clc_runtime_has_hw_fma32") {
    return body.define(in, body.b.boolean(true));
  }
  std::vector<Value> arguments;
  for (uint32_t i = 4; i < in.size(); ++i) arguments.push_back(body.value(in[i]));
  const Value result = call(body, body.translation.callee(body.unit, in[3], body.function_id), arguments);
  if (!body.fn.type(result).is_none()) body.define(in, result);
}

}  // namespace

void read_instruction(Body& body, Instruction in) {
  if (read_work_item_function(body, in) || read_arithmetic(body, in) || read_memory_access(body, in) ||
      read_pointer_operation(body, in) || read_composite(body, in)) {
    return;
  }
  switch (in.op()) {
    case spv::Op::OpExtInst: return read_extended(body, in);
    case spv::Op::OpFunctionCall: return read_call(body, in);
    case spv::Op::OpExpectKHR: return body.define(in, body.value(in[3]));
    case spv::Op::OpUndef:  // Read like a constant, where it is used.
    case spv::Op::OpNop:
    case spv::Op::OpLine:
    case spv::Op::OpNoLine:
    case spv::Op::OpLoopMerge:
    case spv::Op::OpSelectionMerge:
    case spv::Op::OpLifetimeStart:
    case spv::Op::OpLifetimeStop:
    case spv::Op::OpAssumeTrueKHR: return;
    default:
      if (read_synchronization(body, in) || read_subgroup_operation(body, in) || read_copy(body, in) ||
          read_fragment_operation(body, in) || read_image_operation(body, in))
        return;
      unsupported(opcode_name(in.op()));
  }
}

void read_signature(Body& body, Id function) {
  const FunctionLayout& layout = body.index.function(function);
  body.fn.result = body.result_type(layout.header);
  for (const Instruction parameter : layout.parameters) {
    if (body.result_type(parameter).is_none()) reject("a parameter cannot be void");
    body.define(parameter, body.fn.add_param(body.result_type(parameter)));
  }
  for (const Instruction parameter : layout.parameters) {
    const Id id = parameter[2];
    if (!is_passed_by_value(body.index, id)) continue;
    body.define(parameter, private_copy(body, body.pointer(id), body.unit.type(body.index.pointee_type(id))));
  }
}

Value call(Body& body, const Translation::Callee& callee, std::span<const Value> arguments) {
  const FunctionLayout& layout = callee.unit->index.function(callee.id);
  if (arguments.size() != layout.parameters.size()) reject("a call has the wrong number of arguments");
  std::vector<Src> srcs;
  for (size_t i = 0; i < arguments.size(); ++i) {
    srcs.emplace_back(body.coerce(arguments[i], callee.unit->type(layout.parameters[i][1]).value));
  }
  const Type result = callee.unit->type(layout.header[1]).value;
  return body.b.emit({.op = Op::call, .type = result, .imm = index_of(callee.function)}, srcs);
}

}  // namespace lockstep::spirv::reading
