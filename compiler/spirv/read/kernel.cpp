// The entry function of an OpenCL kernel. Argument N is binding N of set 0.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

using ir::Space;

Value declare(Body& body, Id parameter, uint32_t number, Space space, Type type) {
  // Any two pointers may overlap, unless they are `restrict`.
  const auto no_alias = static_cast<uint32_t>(spv::FunctionParameterAttribute::NoAlias);
  const bool restricted = body.index.decoration(parameter, spv::Decoration::FuncParamAttr, no_alias).has_value();
  const std::string_view name = body.index.name(parameter);
  return body.b.deref_var(
      body.b.module.variables.add({.name = name.empty() ? fmt::format("argument{}", number) : std::string(name),
                                   .type = type,
                                   .space = space,
                                   .resource = {.binding = space == Space::shared ? 0 : number},
                                   .aliased = space == Space::storage && !restricted}));
}

Value fetch_argument(Body& body, Instruction parameter, uint32_t number) {
  ir::Builder& b = body.b;
  const Id id = parameter[2];
  const Type type = body.result_type(parameter);
  if (type.is_none()) reject("a parameter cannot be void");
  if (!type.is_pointer()) return b.load(declare(body, id, number, Space::uniform, body.unit.type(parameter[1]).memory));

  if (type.space == Space::opaque) {
    const Value image = declare(body, id, number, Space::opaque, ir::u32);
    b.module.variables[b.fn[image].variable()].image = image_of_argument(body.translation, id);
    return image;
  }

  const Type element = body.types.pointee(type);
  const TypeEntry& pointee = body.unit.type(body.index.pointee_type(id));
  const uint32_t stride = std::max(pointee.size, 1U);
  if (type.space == Space::global) {
    return b.emit(Op::deref_cast, type,
                  {declare(body, id, number, Space::storage, body.types.array(element, 0, stride))});
  }
  if (type.space == Space::shared) {
    const std::vector<uint32_t>& sizes = body.translation.entry.kernel.local_bytes;
    const uint32_t length = number < sizes.size() ? align_up(sizes[number], stride) / stride : b.module.invocations();
    if (length == 0) return b.fn.constant(type, 0);
    const Value array = declare(body, id, number, Space::shared, body.types.array(element, length, stride));
    return b.deref_array(array, b.word(0));
  }
  if (!is_passed_by_value(body.index, id)) reject("a kernel cannot take a pointer to private memory");
  return private_copy(body, declare(body, id, number, Space::uniform, element), pointee);
}

// llvm-spirv gives each kernel a twin that only calls it, and whose parameters have no names.
Id behind_forwarder(const Index& index, Id kernel) {
  const FunctionLayout& layout = index.function(kernel);
  if (layout.block_count != 1) return kernel;
  const BasicBlock& block = index.block(layout.first_block);
  const Instruction in = block.label.next();
  if (in.op() != spv::Op::OpFunctionCall || in.next().op() != spv::Op::OpReturn ||
      in.size() != 4 + layout.parameters.size()) {
    return kernel;
  }
  for (uint32_t i = 0; i < layout.parameters.size(); ++i) {
    if (in[4 + i] != layout.parameters[i][2]) return kernel;
  }
  return in[3];
}

}  // namespace

void build_kernel_entry(Translation& translation, Id kernel) {
  kernel = behind_forwarder(translation.index, kernel);
  ir::Module& module = translation.module;
  module.entry = module.functions.add({});
  module.main().name = "main";
  Body body(translation, translation.user, module.entry);
  body.move_to(translation.index.position(kernel));
  std::vector<Value> arguments;
  for (const Instruction parameter : translation.index.function(kernel).parameters) {
    arguments.push_back(fetch_argument(body, parameter, static_cast<uint32_t>(arguments.size())));
  }
  call(body, translation.callee(translation.user, kernel, module.entry), arguments);
  body.finish();
}

}  // namespace lockstep::spirv::reading
