// Functions and calls. A function is generated at its first call. Either it assumes nothing of its caller and may be
// called again from anywhere, or it inherits the caller's uniform control flow, so that it can hold barriers.
#include <algorithm>

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

using ir::Space;

Type some_value_type(Context& c) {
  return c.random.percent(odds::functions::aggregate) ? some_aggregate(c, 6) : some_numeric(c);
}

Type some_result_type(Context& c) {
  if (c.random.percent(odds::functions::returns_checksum)) return ir::u32;
  return c.random.percent(odds::functions::returns_nothing) ? ir::no_type : some_value_type(c);
}

Type some_parameter_type(Context& c) {
  if (c.has(Feature::variable_pointers) && c.random.percent(odds::functions::buffer_pointer)) {
    return c.module.types.pointer(c.profile.is_opencl() ? Space::global : Space::storage, ir::u32);
  }
  const Type type = some_value_type(c);
  return c.random.percent(odds::functions::by_reference) ? c.module.types.pointer(Space::function, type) : type;
}

void add_parameters(Context& c) {
  for (uint32_t n = odds::functions::parameters.draw(c.random); n > 0; --n) {
    // Two pointers of one type may be to one variable.
    const bool repeats = !c.fn().params.empty() && c.random.percent(odds::functions::repeated_parameter_type);
    const Type type = repeats ? c.type(c.fn().params.back()) : some_parameter_type(c);
    const Value param = c.fn().add_param(type);
    if (type.is_pointer()) {
      c.frame->objects.push_back({.pointer = param});
    } else {
      c.offer(c.know(param, c.stored_facts(type)));
    }
  }
}

ir::FunctionId new_function(Context& c, uint32_t size, bool inherits) {
  Frame* const caller = c.frame;
  const ir::FunctionId id = c.module.functions.add({});
  Frame frame(c.module, id);
  frame.scope = {.uniform = inherits && c.is_uniform_flow(),
                 .convergent = inherits && c.scope().convergent,
                 .repeats = !inherits || c.scope().repeats,
                 .depth = std::max(c.scope().depth, 1U),
                 .weight = c.scope().weight * (inherits ? 1 : 2)};
  frame.scope.may_return = c.has(Feature::early_returns) && !(frame.scope.uniform && c.profile.needs_all_lanes());
  // Vulkan does not promise that lanes which return apart take part together in the caller's subgroup operations.
  frame.scope.may_return &= c.profile.rules == Rules::ieee || !c.has(Feature::subgroups);
  c.frame = &frame;
  c.fn().name = "f" + std::to_string(index_of(id));
  c.fn().result = some_result_type(c);

  Nested body(c);
  add_parameters(c);
  begin_function(c);
  for (const Object& pointed_to : std::vector(frame.objects)) access(c, pointed_to);
  statements(c, size);
  body.close();
  leave_function(c);
  c.frame = caller;
  if (!inherits) c.reusable.push_back(id);
  return id;
}

Value argument(Context& c, Type type) {
  if (!type.is_pointer()) return storable(c, operand(c, type, 0));
  if (type.space != Space::function) {
    const Value words = field_pointer(c, add_field(c, RecordKind::work, c.module.types.array(ir::u32, 2)));
    return element_pointer(c, words, index_below(c, 2));
  }
  const Type held = c.module.types.pointee(type);
  for (const Object& object : c.frame->objects) {
    if (object.pointer != Value::none && c.type(object.pointer) == type) return object.pointer;
    const ir::VariableData& data = c.module.variables[object.variable];
    if (data.space == Space::function && data.type == held && c.random.percent(80)) return object_pointer(c, object);
  }
  c.frame->objects.push_back(new_variable(c, held, Space::function));
  return object_pointer(c, c.frame->objects.back());
}

}  // namespace

void begin_function(Context& c) {
  c.frame->checksum = new_local(c, ir::u32);
  write(c, c.frame->checksum, c.b().word(c.random.below(4)));
  declare_local(c, some_numeric(c));
}

void leave_function(Context& c) {
  const Type result = c.fn().result;
  const Value checksum = read(c, c.frame->checksum);
  if (result == ir::u32) {
    c.b().emit(Op::jump_return, ir::no_type, {c.scope().depth > 1 ? combined(c, checksum) : checksum});
    return;
  }
  output(c, checksum);
  if (result.is_none()) {
    c.b().jump(Op::jump_return);
  } else {
    c.b().emit(Op::jump_return, ir::no_type, {storable(c, operand(c, result, 1))});
  }
}

bool call(Context& c, uint32_t room) {
  ir::FunctionId callee = ir::FunctionId::none;
  // Each call is inlined, so calling a function again is allowed only in code that does not run often.
  if (!c.reusable.empty() && c.scope().weight <= 3 && c.random.percent(odds::functions::called_again)) {
    callee = c.random.pick(c.reusable);
  } else if (c.module.functions.size() <= max_functions && room >= 30) {
    const bool inherits = c.random.percent(odds::functions::inherits);
    callee = new_function(c,
                          c.random.between(10, std::min(room - 15, inherits ? odds::functions::most_inheriting_size
                                                                            : odds::functions::most_size)),
                          inherits);
  } else {
    return false;
  }
  const ir::Function& function = c.module.functions[callee];
  std::vector<ir::Src> arguments;
  for (Value param : function.params) arguments.emplace_back(argument(c, function.type(param)));
  const Value result = c.b().emit({.op = Op::call, .type = function.result, .imm = index_of(callee)}, arguments);
  if (!function.result.is_none()) c.offer(c.know(result, c.stored_facts(function.result)));
  return true;
}

}  // namespace lockstep::gen
