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

// Before legalization, DXC passes a pointer of any storage class and layout for a parameter of the Function class. The
// callee is then translated for those very pointers. Gives nothing if it will do as it is declared.
std::vector<Type> parameters_for(Body& body, Id callee, std::span<const Value> arguments) {
  const std::vector<Instruction>& declared = body.index.function(callee).parameters;
  if (body.index.is_kernel || declared.size() != arguments.size()) return {};
  std::vector<Type> types;
  bool differs = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type given = body.fn.type(arguments[i]), wanted = body.result_type(declared[i]);
    const bool is_other_kind = given != wanted && given.is_pointer() && wanted.is_pointer() &&
                               body.types.same_shape(body.types.pointee(given), body.types.pointee(wanted));
    types.push_back(is_other_kind ? given : wanted);
    differs |= is_other_kind;
  }
  return differs ? types : std::vector<Type>();
}

// A false assumption is undefined behaviour.
void read_assumption(Body& body, Instruction in) {
  const Value holds = body.number(in[1]);
  if (body.fn.type(holds) != ir::b1) reject("an assumption must be a boolean");
  const ir::Node node = body.b.begin_if(holds);
  body.b.begin_else(node);
  body.b.jump(Op::unreachable);
  body.b.end(node);
}

void read_call(Body& body, Instruction in) {
  // libclc asks the device this to choose between two forms of an algorithm.
  if (body.index.function(in[3]).block_count == 0 && body.index.linkage_name(in[3]) == "__clc_runtime_has_hw_fma32") {
    return body.define(in, body.b.boolean(true));
  }
  std::vector<Value> arguments;
  for (uint32_t i = 4; i < in.size(); ++i) arguments.push_back(body.value(in[i]));
  const auto callee =
      body.translation.callee(body.unit, in[3], body.function_id, parameters_for(body, in[3], arguments));
  const Value result = call(body, callee, arguments);
  if (!body.fn.type(result).is_none()) body.define(in, result);
}

}  // namespace

void read_instruction(Body& body, Instruction in) {
  if (body.index.is_kernel && body.index.has(spv::Capability::GenericPointer) && read_generic_operation(body, in))
    return;
  if (read_work_item_function(body, in) || read_arithmetic(body, in) || read_memory_access(body, in) ||
      read_pointer_operation(body, in) || read_composite(body, in)) {
    return;
  }
  switch (in.op()) {
    case spv::Op::OpExtInst: return read_extended(body, in);
    case spv::Op::OpFunctionCall: return read_call(body, in);
    case spv::Op::OpExpectKHR: return body.define(in, body.value(in[3]));
    case spv::Op::OpAssumeTrueKHR: return read_assumption(body, in);
    case spv::Op::OpUndef:  // Read like a constant, where it is used.
    case spv::Op::OpNop:
    case spv::Op::OpLine:
    case spv::Op::OpNoLine:
    case spv::Op::OpLoopMerge:
    case spv::Op::OpSelectionMerge:
    case spv::Op::OpLifetimeStart:
    case spv::Op::OpLifetimeStop: return;
    default:
      if (in.op() == recent::OpExtInstWithForwardRefsKHR) return read_extended(body, in);
      if (read_synchronization(body, in) || read_subgroup_operation(body, in) || read_copy(body, in) ||
          read_fragment_operation(body, in) ||
          (body.index.is_kernel ? read_kernel_image_operation : read_image_operation)(body, in))
        return;
      unsupported(opcode_name(in.op()));
  }
}

void read_signature(Body& body, const Translation::Callee& function) {
  const FunctionLayout& layout = body.index.function(function.id);
  body.fn.result = body.result_type(layout.header);
  for (size_t i = 0; i < layout.parameters.size(); ++i) {
    if (function.parameter(i).is_none()) reject("a parameter cannot be void");
    body.define(layout.parameters[i], body.fn.add_param(function.parameter(i)));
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
    srcs.emplace_back(body.coerce(arguments[i], callee.parameter(i)));
  }
  const Type result = callee.unit->type(layout.header[1]).value;
  return body.b.emit({.op = Op::call, .type = result, .imm = index_of(callee.function)}, srcs);
}

}  // namespace lockstep::spirv::reading
