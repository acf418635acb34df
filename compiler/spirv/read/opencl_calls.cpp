// Puts each built-in of compiler/spirv/opencl_calls.h into a function of its own, and calls that.
#include "compiler/spirv/opencl_calls.h"

#include <fmt/format.h>

#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

Value implementation(Body& body, const OpenclCall& call, Type result, std::vector<Value> arguments) {
  if (call.name == "dimension") return arguments[0];
  if (call.set == OpenclCall::Set::core) {
    const bool is_signed = call.code == static_cast<uint32_t>(spv::Op::OpConvertFToS);
    return body.b.convert(is_signed ? Op::f2i : Op::f2u, result, arguments[0]);
  }
  if (!call.stores) return build_opencl_built_in(body, call.code, result, arguments);
  const Type floats = body.fn.type(arguments[0]);
  arguments.push_back(body.temporary(call.stores == 'w' ? floats.of(ir::u32) : floats, "second"));
  const Value returned = build_opencl_built_in(body, call.code, floats, arguments);
  return call.is_stored ? body.b.load(arguments.back()) : returned;
}

void define_function(Translation& translation, ir::FunctionId id, const OpenclCall& call, std::span<const Type> types) {
  Body body(translation, translation.user, id);
  body.fn.result = translation.module.functions[id].result;
  body.b.flags = ir::Flag::strict;
  std::vector<Value> parameters;
  for (const Type type : types) parameters.push_back(body.fn.add_param(type));
  body.b.emit(Op::jump_return, ir::no_type, {implementation(body, call, body.fn.result, parameters)});
  body.finish();
}

}  // namespace

Value call_opencl(Body& body, const OpenclCall& call, Type result, std::span<const Value> arguments) {
  std::vector<Type> types;
  for (const Value argument : arguments) types.push_back(body.fn.type(argument));
  if (!call.admits(result, types)) reject(fmt::format("the built-in '{}' has no form for these types", call.name));
  const auto [id, is_new] = opencl_function(body.b.module, call, result, types);
  if (is_new) define_function(body.translation, id, call, types);
  body.translation.note_call(body.function_id, id);
  // On such a call, `partial` says that it is decorated as fast math.
  const ir::Flags flags = body.b.flags == ir::Flag::strict ? 0 : ir::Flag::partial;
  const std::vector<Src> srcs(arguments.begin(), arguments.end());
  return body.b.emit({.op = Op::call, .flags = flags, .type = result, .imm = index_of(id)}, srcs);
}

Value read_opencl_call(Body& body, Instruction in, const OpenclCall& call) {
  const Type result = body.numeric_result(in);
  std::vector<Value> arguments;
  for (uint32_t i = 0; i < call.arity(); ++i) {
    const Value argument = body.number(in[5 + i]);
    const bool is_spread = body.fn.type(argument).components == 1 && result.components > 1;
    arguments.push_back(is_spread ? body.b.splat(argument, result.components) : argument);
  }
  if (call.stores) {
    const Value pointer = body.pointer(in[5 + call.arity()]);
    const Type stored = body.types.value_type(body.pointee(pointer));
    body.b.store(pointer, call_opencl(body, *opencl_call_for(call.code, true), stored, arguments));
  }
  return call_opencl(body, call, result, arguments);
}

}  // namespace lockstep::spirv::reading
