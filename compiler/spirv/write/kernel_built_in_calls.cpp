// A call of a function that stands for an OpenCL built-in is written as that built-in.
#include "compiler/spirv/opencl_calls.h"
#include "compiler/spirv/write/kernel_writer.h"

namespace lockstep::spirv::writing {

Id KernelWriter::write_built_in_call(ir::Value id) {
  const OpenclCall* call = opencl_call_of(module_.functions[fn_[id].callee()]);
  if (!call) return 0;
  const ir::Type floats = fn_.type(fn_.operand(id, 0));
  Words operands{type(call->stores ? floats : fn_.type(id))};
  for (const ir::Src argument : fn_.srcs(id)) operands.push_back(value(argument.value));
  if (call->set == OpenclCall::Set::core) return compute(static_cast<spv::Op>(call->code), operands);
  if (!call->stores) return call_built_in(call->code, operands);

  const Place second{assembly_.fresh(), spv::StorageClass::Function, call->stores == 'w' ? floats.of(ir::u32) : floats};
  append_result(locals_, spv::Op::OpVariable, second.pointer, {pointer_type(second), word(second.storage)});
  operands.push_back(pointer_operand(second));
  const Id returned = call_built_in(call->code, operands);
  return call->is_stored ? load_from(second) : returned;
}

}  // namespace lockstep::spirv::writing
