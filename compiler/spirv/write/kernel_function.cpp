// A kernel function's parameters, blocks and calls.
#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/ir/query.h"
#include "compiler/spirv/write/kernel_writer.h"

namespace lockstep::spirv::writing {

using ir::Block;
using ir::Op;
using ir::Space;
using ir::Value;
using ir::Variable;

namespace {

bool is_bound(Space space) { return space == Space::storage || space == Space::uniform || space == Space::opaque; }

void pass_by_value(Assembly& assembly, Id parameter) {
  assembly.decorate(parameter, spv::Decoration::FuncParamAttr, {word(spv::FunctionParameterAttribute::ByVal)});
}

}  // namespace

std::vector<Variable> kernel_arguments(const Declarations& declarations) {
  std::vector<Variable> arguments, locals;
  for (Variable variable : declarations.module.variables.ids()) {
    const ir::VariableData& data = declarations.module.variables[variable];
    if (data.type.is_none()) continue;
    if (data.space == Space::shared && declarations.style.uses(Spelling::local_arguments)) locals.push_back(variable);
    if (!is_bound(data.space)) continue;
    arguments.resize(std::max<size_t>(arguments.size(), data.resource.binding + 1));
    arguments[data.resource.binding] = variable;
  }
  arguments.insert(arguments.end(), locals.begin(), locals.end());
  return arguments;
}

std::vector<Variable> KernelWriter::carried_variables() const {
  std::vector<Variable> carried;
  for (Variable variable : module_.variables.ids()) {
    const ir::VariableData& data = module_.variables[variable];
    const bool is_argument =
        is_bound(data.space) || (data.space == Space::shared && style_.uses(Spelling::local_arguments));
    if (!data.type.is_none() && (is_argument || data.space == Space::private_)) carried.push_back(variable);
  }
  return carried;
}

// The pointee gives the alignment, and of a structure by value the size too.
Id KernelWriter::argument_type(Variable variable) {
  const ir::VariableData& data = module_.variables[variable];
  if (data.space == Space::opaque) return kernel_image_type(variable);
  if (data.space == Space::shared) return pointer_type({0, spv::StorageClass::Workgroup, ir::u64});
  if (data.space != Space::uniform) return pointer_type({0, spv::StorageClass::CrossWorkgroup, ir::u8});
  const uint32_t size = module_.types.size(data.type), unit = 1U << std::countr_zero(size | 8);
  const Id units =
      assembly_.type(spv::Op::OpTypeArray, {type(ir::int_type(8 * unit)), declarations_.unsigned_word(size / unit)});
  return assembly_.type(spv::Op::OpTypePointer,
                        {word(spv::StorageClass::Function), assembly_.type(spv::Op::OpTypeStruct, {units})});
}

Words KernelWriter::write_head() {
  Words signature{type(fn_.result)}, parameters;
  const auto add_parameter = [&](Id of) {
    const Id id = assembly_.fresh();
    signature.push_back(of);
    append_result(parameters, spv::Op::OpFunctionParameter, id, {of});
    return id;
  };
  for (Value param : fn_.params) ids_[param] = add_parameter(type(fn_.type(param)));

  const bool is_entry = function_ == module_.entry;
  const std::vector<Variable> by_position = is_entry ? kernel_arguments(declarations_) : std::vector<Variable>();
  Words arguments;
  for (Variable variable : by_position) {
    arguments.push_back(add_parameter(argument_type(variable)));
    if (module_.variables[variable].space == Space::uniform) pass_by_value(assembly_, arguments.back());
    const ir::VariableData& data = module_.variables[variable];
    if (data.space == Space::storage && !data.aliased && style_.uses(Spelling::restricted_arguments))
      assembly_.decorate(arguments.back(), spv::Decoration::FuncParamAttr,
                         {word(spv::FunctionParameterAttribute::NoAlias)});
  }
  for (Variable variable : carried_variables()) {
    const ir::VariableData& data = module_.variables[variable];
    const Id wanted = data.space == Space::opaque ? kernel_image_type(variable)
                                                  : pointer_type({0, kernel_storage_class(data.space), data.type});
    if (!is_entry) {
      local_ids_[variable] = add_parameter(wanted);
    } else if (data.space == Space::private_) {
      address_of(variable);
    } else {
      const size_t position = data.space == Space::shared
                                  ? std::find(by_position.begin(), by_position.end(), variable) - by_position.begin()
                                  : data.resource.binding;
      const Id argument = arguments[position];
      assembly_.name(argument, data.name);
      local_ids_[variable] =
          wanted == signature[1 + position] ? argument : compute(spv::Op::OpBitcast, {wanted, argument});
      if (data.space == Space::storage && style_.uses(Spelling::held_pointers, data.resource.binding))
        local_ids_[variable] = through_structure(local_ids_[variable], wanted);
      if (data.space == Space::opaque && style_.uses(Spelling::image_variables))
        local_ids_[variable] = through_variable(local_ids_[variable], wanted);
    }
  }

  Id id = declarations_.function(function_);
  assembly_.name(id, is_entry ? assembly_.entry_name() : std::string_view(fn_.name));
  if (is_entry && style_.uses(Spelling::forwarding_entry)) {
    const Id twin = assembly_.fresh();
    write_forwarder(std::exchange(id, twin), twin, signature);
  }
  Words head;
  append_result(head, spv::Op::OpFunction, id, {signature[0], 0, assembly_.type(spv::Op::OpTypeFunction, signature)});
  head.insert(head.end(), parameters.begin(), parameters.end());
  return head;
}

void KernelWriter::write_forwarder(Id id, Id twin, const Words& signature) {
  Words words, call{signature[0], twin};
  append_result(words, spv::Op::OpFunction, id, {signature[0], 0, assembly_.type(spv::Op::OpTypeFunction, signature)});
  for (Variable variable : kernel_arguments(declarations_)) {
    call.push_back(assembly_.fresh());
    append_result(words, spv::Op::OpFunctionParameter, call.back(), {argument_type(variable)});
    if (module_.variables[variable].space == Space::uniform) pass_by_value(assembly_, call.back());
  }
  append(words, spv::Op::OpLabel, {assembly_.fresh()});
  append_result(words, spv::Op::OpFunctionCall, assembly_.fresh(), call);
  append(words, spv::Op::OpReturn, {});
  append(words, spv::Op::OpFunctionEnd, {});
  assembly_.add_function(words, {});
}

// Reverse postorder, since a block must follow its dominators, which the arms of a region need not.
std::vector<Block> KernelWriter::order_blocks() {
  struct Visit {
    Block block;
    std::vector<Block> successors;
  };
  std::vector<Block> order;
  std::vector<Visit> path;
  const auto enter = [&](Block block) {
    const Id label = assembly_.fresh();
    plan_[block] = {.entry = label, .exit = label, .reachable = true, .exits = true};
    ir::append_successors(fn_, block, path.emplace_back(Visit{block}).successors);
  };
  for (enter(ir::first_block(fn_)); !path.empty();) {
    std::vector<Block>& successors = path.back().successors;
    if (successors.empty()) {
      order.push_back(path.back().block);
      path.pop_back();
      continue;
    }
    const Block next = successors.back();
    successors.pop_back();
    if (!plan_[next].reachable) enter(next);
  }
  std::reverse(order.begin(), order.end());
  return order;
}

void KernelWriter::write() {
  const std::vector<Block> order = order_blocks();
  begin_block(plan_[order[0]].entry);
  splits_ = style_.uses(Spelling::split_blocks);
  const size_t first_instruction = body_.size();
  const Words head = write_head();
  for (Block block : order) {
    if (block != order[0]) begin_block(plan_[block].entry);
    for (Value id : ir::instrs(fn_, block)) {
      if (fn_.op(id) == Op::phi) {
        write_graph_phi(id);
      } else if (!ir::is_terminator(fn_.op(id))) {
        ids_[id] = perhaps_split(id, write_instruction(id));
      }
    }
    if (label_ != plan_[block].exit) last_labels_[plan_[block].exit] = label_;
    write_terminator(block);
  }
  finish_body();
  body_.insert(body_.begin() + static_cast<ptrdiff_t>(first_instruction), locals_.begin(), locals_.end());
  assembly_.add_function(head, body_, style_.uses(Spelling::callees_first));
}

void KernelWriter::write_graph_phi(Value phi) { ids_[phi] = compute(spv::Op::OpPhi, phi_operands(phi)); }

Id KernelWriter::write_kernel_call(Value id) {
  if (const Id result = write_built_in_call(id)) return result;
  Words operands{type(fn_.type(id)), declarations_.function(fn_[id].callee())};
  for (ir::Src argument : fn_.srcs(id)) operands.push_back(value(argument.value));
  for (Variable variable : carried_variables()) operands.push_back(local_ids_[variable]);
  return compute(spv::Op::OpFunctionCall, operands);
}

// As llvm-spirv writes get_global_id and its kin.
Id KernelWriter::load_sizes(spv::BuiltIn which) {
  constexpr ir::Type sizes = ir::u64.vector(3);
  Words parts{type(sizes)};
  for (uint32_t axis = 0; axis < 3; ++axis) {
    const Id whole = compute(spv::Op::OpLoad, {type(sizes), declarations_.built_in(which, sizes)});
    parts.push_back(
        compute(spv::Op::OpVectorExtractDynamic, {type(ir::u64), whole, declarations_.unsigned_word(axis)}));
  }
  return compute(spv::Op::OpCompositeConstruct, parts);
}

// The linear id is x + width * (y + height * z).
Id KernelWriter::write_global_id_from_linear() {
  const Id size = type(ir::u64), extent = load_sizes(spv::BuiltIn::GlobalSize);
  Id rest = compute(spv::Op::OpLoad, {size, declarations_.built_in(spv::BuiltIn::GlobalLinearId, ir::u64)});
  Words parts{type(ir::u64.vector(3))};
  for (uint32_t axis = 0; axis < 2; ++axis) {
    const Id length = compute(spv::Op::OpCompositeExtract, {size, extent, axis});
    const Id low = compute(spv::Op::OpUConvert, {type(ir::u32), rest});
    const Id divisor = compute(spv::Op::OpUConvert, {type(ir::u32), length});
    parts.push_back(compute(spv::Op::OpUConvert, {size, compute(spv::Op::OpUMod, {type(ir::u32), low, divisor})}));
    rest = compute(spv::Op::OpUConvert, {size, compute(spv::Op::OpUDiv, {type(ir::u32), low, divisor})});
  }
  parts.push_back(rest);
  return compute(spv::Op::OpCompositeConstruct, parts);
}

// Ids are of type size_t. SubgroupSize would count only the lanes that a partial subgroup has.
Id KernelWriter::write_work_item_value(const ir::Instr& instr) {
  const ir::Type declared = instr.op <= Op::local_index ? instr.type.of(ir::u64) : instr.type;
  const spv::BuiltIn which =
      instr.op == Op::subgroup_size ? spv::BuiltIn::SubgroupMaxSize : find_row(system_values, instr.op)->code;
  using spv::BuiltIn;
  const auto combined = [&](spv::Op op, Id first, BuiltIn second) {
    return compute(op, {type(declared), first, load_sizes(second)});
  };
  Id result = 0;
  if (declared.components == 1 || !style_.uses(Spelling::work_item_functions)) {
    result = compute(spv::Op::OpLoad, {type(declared), declarations_.built_in(which, declared)});
  } else if (instr.op == Op::num_workgroups) {
    result = combined(spv::Op::OpUDiv, load_sizes(BuiltIn::GlobalSize), BuiltIn::WorkgroupSize);
  } else if (instr.op == Op::global_id && style_.uses(Spelling::work_item_functions, 1)) {
    result = write_global_id_from_linear();
  } else if (instr.op == Op::global_id) {
    result = combined(spv::Op::OpISub, load_sizes(which), BuiltIn::GlobalOffset);
  } else {
    result = load_sizes(which);
  }
  return resized(result, declared, instr.type);
}

Id KernelWriter::write_instruction(Value id) {
  const ir::Instr& instr = fn_[id];
  if (ir::is_alu(instr.op)) return write_kernel_operation(id);
  if (instr.op == Op::deref_var && instr.type.space == Space::opaque) return 0;  // Its users name the argument.
  if (ir::is_deref(instr.op)) return write_deref(id);
  if (ir::is_image_access(instr.op)) return write_kernel_image_access(id);
  if (instr.op == Op::local_index && style_.uses(Spelling::work_group_functions) && is_reached_by_all(id))
    return through_work_group_functions(write_work_item_value(instr));
  if (ir::is_system_value(instr.op)) return write_work_item_value(instr);
  if (instr.has(ir::Flag::atomic) || instr.op == Op::atomic || instr.op == Op::atomic_cmpxchg)
    return write_atomic(id, pointer_operand(place_of(fn_.operand(id, 0))));
  if (const Id result = write_group_instruction(id)) return result;
  switch (instr.op) {
    case Op::pointer_to_int: return compute(spv::Op::OpConvertPtrToU, {type(ir::u64), operand(id, 0)});
    case Op::load:
      if (const Id copied = write_load_by_async_copy(id)) return copied;
      return load_from(place_of(fn_.operand(id, 0)));
    case Op::store: write_store(id); return 0;
    case Op::copy: write_kernel_copy(id); return 0;
    case Op::fcross: return write_cross_product(id);
    case Op::call: return write_kernel_call(id);
    default: return FunctionWriter::write_instruction(id);
  }
}

}  // namespace lockstep::spirv::writing
