#include "fuzz/gen/records.h"

#include <algorithm>

#include "fuzz/gen/contents.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

using ir::Space;

constexpr std::array<std::string_view, static_cast<size_t>(RecordKind::count)> record_names{
    "inputs", "results", "work", "exchange", "addressed", "banks", "common_inputs", "counters", "uniforms", "pushed"};
constexpr uint32_t bank_count = 2;

bool is_per_invocation(RecordKind kind) { return kind < RecordKind::common; }

Space declared_space(RecordKind kind) {
  if (kind == RecordKind::uniform) return Space::uniform;
  return kind == RecordKind::push ? Space::push : Space::storage;
}

// An OpenCL kernel sees its buffers as global memory, and takes the uniforms by value.
Space accessed_space(const Context& c, RecordKind kind) {
  return kind == RecordKind::addressed || (c.profile.is_opencl() && kind != RecordKind::uniform) ? Space::global
                                                                                                 : declared_space(kind);
}

void declare_variables(Context& c, RecordKind kind) {
  const bool aliased =
      kind == RecordKind::work && c.has(Feature::aliasing) && c.random.percent(odds::memory::aliased_buffer);
  ir::Resource resource = kind == RecordKind::push ? ir::push_constants : ir::Resource{.binding = c.bindings++};
  for (std::string_view suffix : {"", "_alias"}) {
    // To Vulkan two descriptors never alias. A kernel's arguments may, and each has a binding of its own.
    if (!suffix.empty() && c.profile.is_opencl()) resource.binding = c.bindings++;
    c.record(kind).variables.push_back(c.module.variables.add({
        .name = std::string(record_names[static_cast<size_t>(kind)]).append(suffix),
        .space = declared_space(kind),
        .resource = resource,
        .descriptors = kind == RecordKind::banks ? bank_count : 0,
        .aliased = aliased,
    }));
    if (!aliased) return;
  }
}

Value untyped_pointer(Context& c, RecordKind kind, unsigned level, ir::Instr instr,
                      std::initializer_list<ir::Src> srcs) {
  const Value id = c.b().emit(instr, srcs);
  c.record(kind).untyped.push_back({c.frame->id, id, level});
  return id;
}

Value device_address(Context& c, RecordKind kind) {
  std::optional<uint32_t>& member = c.record(kind).address_member;
  if (!member) {
    const Type type = c.profile.has_integer(64) ? ir::u64 : c.module.types.pointer(Space::global, ir::u32);
    member = add_field(c, RecordKind::common, type, {Fill::Kind::address}).member;
  }
  return c.b().load(field_pointer(c, {RecordKind::common, *member}));
}

Value buffer_pointer(Context& c, RecordKind kind, ir::Variable variable) {
  if (kind == RecordKind::addressed)
    return untyped_pointer(c, kind, 0, {.op = Op::deref_cast}, {device_address(c, kind)});
  const ir::Instr deref{.op = Op::deref_var, .imm = index_of(variable)};
  if (kind != RecordKind::banks) return untyped_pointer(c, kind, 0, deref, {});
  if (c.profile.can("shaderStorageBufferArrayNonUniformIndexing") &&
      c.random.percent(odds::memory::divergent_descriptor)) {
    return untyped_pointer(c, kind, 0, deref, {index_below(c, bank_count)});
  }
  // An index from a storage buffer is not plainly uniform.
  const bool is_fixed = c.random.percent(30) || !c.has(Feature::uniform_buffers);
  const Value bank = is_fixed ? c.b().word(c.random.below(bank_count)) : uniform_below(c, bank_count);
  return untyped_pointer(c, kind, 0, deref, {bank});
}

Value structure_pointer(Context& c, RecordKind kind, ir::Variable variable, Value owner) {
  Value pointer = buffer_pointer(c, kind, variable);
  if (c.profile.is_opencl() && kind != RecordKind::uniform) {
    pointer = untyped_pointer(c, kind, 2, {.op = Op::deref_cast}, {pointer});
    return is_per_invocation(kind) ? untyped_pointer(c, kind, 2, {.op = Op::deref_offset}, {pointer, owner}) : pointer;
  }
  if (!is_per_invocation(kind)) return pointer;
  pointer = untyped_pointer(c, kind, 1, {.op = Op::deref_struct}, {pointer});
  return untyped_pointer(c, kind, 2, {.op = Op::deref_array, .flags = ir::Flag::partial}, {pointer, owner});
}

// Made once for each function, at its start.
Value own_structure_pointer(Context& c, RecordKind kind, ir::Variable variable) {
  Value& pointer = c.frame->structures.grown_to(variable);
  if (pointer != Value::none) return pointer;
  const Value owner = is_per_invocation(kind) ? global_index(c) : Value::none;
  const ir::Cursor saved = c.b().cursor;
  c.b().cursor = owner != Value::none ? ir::after(c.fn(), owner) : c.function_start();
  pointer = structure_pointer(c, kind, variable, owner);
  c.b().cursor = saved;
  return pointer;
}

Value member_pointer(Context& c, Field field, Value structure) {
  const Type member = c.record(field.record).members[field.member].type;
  const Type type = c.module.types.pointer(accessed_space(c, field.record), member);
  return c.b().emit({.op = Op::deref_struct, .type = type, .imm = field.member}, {structure});
}

void assign_types(Context& c, RecordKind kind) {
  ir::TypeTable& types = c.module.types;
  const Record& record = c.record(kind);
  const uint32_t stride = record.stride();
  const Type structure = types.structure_at(record.members, stride);
  std::array<Type, 3> levels{structure, structure, structure};
  if (is_per_invocation(kind)) {
    levels[1] = types.array(structure, 0, stride);
    levels[0] = types.structure_at({{levels[1], 0}});
  }
  for (ir::Variable variable : record.variables) c.module.variables[variable].type = levels[0];
  for (const Record::Pointer& pointer : record.untyped) {
    ir::Instr& instr = c.module.functions[pointer.function][pointer.value];
    const Space space = instr.op == Op::deref_var ? declared_space(kind) : accessed_space(c, kind);
    instr.type = types.pointer(space, levels[pointer.level]);
    if (instr.op == Op::deref_offset) instr.imm = stride;
  }
}

Launch bind_new_buffers(Context& c, Test& test, std::string_view suffix) {
  Launch launch{.groups = c.profile.groups};
  uint32_t addressed_buffer = 0;
  for (size_t k = 0; k < record_names.size(); ++k) {
    const auto kind = static_cast<RecordKind>(k);
    const Record& record = c.record(kind);
    if (record.members.empty()) continue;
    const uint32_t count = is_per_invocation(kind) ? c.profile.invocations() * c.profile.group_count() : 1;
    for (uint32_t bank = 0; bank < (kind == RecordKind::banks ? bank_count : 1); ++bank) {
      const auto buffer = static_cast<uint32_t>(test.buffers.size());
      const std::string number = kind == RecordKind::banks ? std::to_string(bank) : "";
      test.buffers.push_back(
          {.name = std::string(record_names[k]).append(number).append(suffix), .bytes = contents(c, kind, count)});
      for (ir::Variable variable : record.variables) {
        ir::Resource resource = c.module.variables[variable].resource;
        resource.element = bank;
        if (!launch.find(resource)) launch.bindings.push_back({.resource = resource, .buffer = buffer});
      }
      if (kind == RecordKind::addressed) addressed_buffer = buffer;
    }
    if (const std::optional<uint32_t> member = c.record(RecordKind::addressed).address_member;
        member && kind == RecordKind::common) {
      Buffer& common = test.buffers.back();
      write_bytes(&common.bytes[record.members[*member].offset], 8, 0);
      common.addresses.push_back({record.members[*member].offset, addressed_buffer});
    }
  }
  return launch;
}

// Each invocation is a set of inputs, but a dispatch tries only one value of a uniform input. It costs little to run
// a program without loops again.
bool gains_by_second_dispatch(Context& c) {
  size_t uniforms = 0;
  for (const RecordKind kind : {RecordKind::common, RecordKind::uniform, RecordKind::push})
    uniforms += c.record(kind).members.size();
  for (const ir::Function& fn : c.module.functions.items()) {
    if (std::ranges::count(fn.nodes.items(), ir::NodeKind::loop, &ir::NodeData::kind) != 0) return false;
  }
  return uniforms >= 4 && c.random.percent(odds::launch::second_short_dispatch);
}

}  // namespace

Field add_field(Context& c, RecordKind kind, Type type, const Fill& fill) {
  Record& record = c.record(kind);
  if (record.members.empty() && kind != RecordKind::addressed) declare_variables(c, kind);
  const Layout layout = lay_out(c, type, declared_space(kind) == Space::uniform);
  record.members.push_back({layout.type, align_up(record.end, layout.alignment)});
  record.fills.push_back(fill);
  record.end = record.members.back().offset + c.module.types.size(layout.type);
  record.alignment = std::max(record.alignment, layout.alignment);
  return {kind, static_cast<uint32_t>(record.members.size() - 1)};
}

Value field_pointer(Context& c, Field field, Value owner) {
  const RecordKind kind = field.record;
  const std::vector<ir::Variable>& variables = c.record(kind).variables;
  const ir::Variable variable = variables.empty() ? ir::Variable::none : c.bulk.pick(variables);
  if (owner == Value::none && (kind == RecordKind::addressed || kind == RecordKind::banks)) owner = global_index(c);
  const Value structure =
      owner == Value::none ? own_structure_pointer(c, kind, variable) : structure_pointer(c, kind, variable, owner);
  return member_pointer(c, field, structure);
}

Value field_pointer_through(Context& c, Field field, uint32_t which) {
  const std::vector<ir::Variable>& variables = c.record(field.record).variables;
  return member_pointer(c, field, own_structure_pointer(c, field.record, variables[which % variables.size()]));
}

Value input_length(Context& c) {
  const RecordKind kind = c.has(Feature::descriptor_arrays) ? RecordKind::banks : RecordKind::input;
  if (c.record(kind).members.empty()) add_field(c, kind, ir::u32);
  const Value buffer = buffer_pointer(c, kind, c.record(kind).variables[0]);
  const Value array = untyped_pointer(c, kind, 1, {.op = Op::deref_struct}, {buffer});
  return c.b().emit(Op::array_length, ir::u32, {array});
}

void finish_records(Context& c, Test& test) {
  for (size_t k = 0; k < record_names.size(); ++k) {
    if (!c.records[k].members.empty()) assign_types(c, static_cast<RecordKind>(k));
  }
  const bool runs_twice = c.profile.dispatches > 1 || gains_by_second_dispatch(c);
  for (uint32_t n = 0; n < (runs_twice ? 2 : 1); ++n) {
    test.commands.emplace_back(Dispatch{.launch = bind_new_buffers(c, test, n == 0 ? "" : "_again")});
  }
}

}  // namespace lockstep::gen
