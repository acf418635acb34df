// Steps that cut a program in two at a value, with a new buffer on the cut. Storing the value there makes all that
// follows it dead; loading what it used to be makes all that precedes it dead.
#include "fuzz/reduce/probes.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/query.h"
#include "oracle/check.h"
#include "oracle/reference/addresses.h"

namespace lockstep::reduce {

using namespace ir;

namespace {

// A new buffer with one value of a numeric type for each invocation of a workgroup.
class Probe {
 public:
  Probe(const Site& site, Type type, std::string_view role)
      : site_(site), type_(type), stored_(type.is_bool() ? type.of(u32) : type) {
    Module& module = site.module;
    const uint32_t stride = std::bit_ceil(module.types.size(stored_));
    const Type contents = is_indexed() ? module.types.array(stored_, module.invocations(), stride) : stored_;
    const Resource resource = unused_resource();
    const std::string name = unused_name(role);
    variable_ = module.variables.add(
        {.name = name, .type = module.types.structure({contents}), .space = Space::storage, .resource = resource});
    buffer_ = static_cast<uint32_t>(site.test.buffers.size());
    site.test.buffers.push_back({.name = name, .bytes = Bytes(align_up(stride * module.invocations(), 4))});
    for (Launch* launch : launches_of(site.test, site.program)) launch->bindings.push_back({resource, buffer_});
  }

  uint32_t buffer() const { return buffer_; }

  Value store(Builder& builder, Value value) const {
    const Value stored = type_.is_bool() ? builder.convert(Op::b2i, u32, value) : value;
    return builder.store(pointer(builder), stored);
  }

  Value load(Builder& builder) const {
    const Value loaded = builder.load(pointer(builder));
    return type_.is_bool() ? builder.alu_imm(Op::ine, loaded, 0) : loaded;
  }

 private:
  bool is_indexed() const { return site_.module.invocations() > 1; }

  // A fragment's is its place in a tile of 8 by 8 pixels.
  Value invocation_index(Builder& builder) const {
    if (site_.module.stage == ShaderStage::compute) return builder.system_value(Op::local_index);
    if (site_.module.stage == ShaderStage::vertex)
      return builder.alu_imm(Op::iand, builder.emit(Op::vertex_index, u32), batch_lanes - 1);
    const Value pixel = builder.convert(Op::f2u, u32, builder.read(builder.emit(Op::frag_coord, f32.vector(4)), 2));
    const Value row = builder.alu_imm(Op::imul, builder.component(pixel, 1), 8);
    return builder.alu_imm(Op::iand, builder.alu(Op::iadd, row, builder.component(pixel, 0)), batch_lanes - 1);
  }

  Value pointer(Builder& builder) const {
    const Value member = builder.deref_struct(builder.deref_var(variable_), 0);
    return is_indexed() ? builder.deref_array(member, invocation_index(builder)) : member;
  }

  Resource unused_resource() const {
    std::vector<Resource> taken = site_.module.resources;
    for (const VariableData& variable : site_.module.variables.items()) {
      if (variable.space == Space::storage || variable.space == Space::uniform || variable.space == Space::opaque)
        taken.push_back(variable.resource);
    }
    for (const Launch* launch : launches_of(site_.test, site_.program)) {
      for (const Binding& binding : launch->bindings) taken.push_back(binding.resource);
    }
    Resource resource;
    while (std::find(taken.begin(), taken.end(), resource) != taken.end()) ++resource.binding;
    return resource;
  }

  std::string unused_name(std::string_view role) const {
    const std::vector<Buffer>& buffers = site_.test.buffers;
    for (unsigned number = 0;; ++number) {
      std::string name = fmt::format("{}{}", role, number);
      if (std::none_of(buffers.begin(), buffers.end(), [&](const Buffer& other) { return other.name == name; }))
        return name;
    }
  }

  const Site& site_;
  Type type_, stored_;
  Variable variable_;
  uint32_t buffer_;
};

bool writes_a_buffer(const Function& fn, Value id) {
  const Op op = fn.op(id);
  if (op == Op::store_at) return fn[id].space >= Space::storage;
  const bool writes = op == Op::store || op == Op::copy || op == Op::atomic || op == Op::atomic_cmpxchg;
  return writes && fn.type(fn.operand(id, 0)).space >= Space::storage;
}

void make_sole_output(const Site& site, Value id, std::optional<unsigned> component) {
  Builder builder = site.after(id);
  const Value value = component ? scalar_slice(builder, id, *component) : id;
  const Value store = Probe(site, site.fn.type(value), "result").store(builder, value);
  for_sites(site.test, site.program, [&](const Site& other) {
    for (Value write : instrs_safe(other.fn)) {
      const bool is_new = &other.fn == &site.fn && write == store;
      if (!is_new && writes_a_buffer(other.fn, write)) remove(other.fn, write);
    }
  });
}

Edits for_numeric_values(const Test& test, const std::function<void(const Site&, Value)>& edit) {
  return for_instructions(test, [&](const Listing& listing, Value id) {
    if (listing.fn.type(id).is_numeric()) listing.add(id, [=](const Site& site) { edit(site, id); });
  });
}

// Private and shared memory cannot be moved as buffers can, to see what changes.
bool comes_from_local_address(const Function& fn, Value id) {
  std::vector<Value> sources{id};
  for (size_t i = 0; i < sources.size(); ++i) {
    if (fn.op(sources[i]) == Op::load) continue;
    for (const Src& src : fn.srcs(sources[i])) {
      const Type type = fn.type(src.value);
      if (fn.op(sources[i]) == Op::pointer_to_int && type.space != Space::global) return true;
      if (type.is_numeric() && std::ranges::count(sources, src.value) == 0) sources.push_back(src.value);
    }
  }
  return false;
}

Edits earliest_first(Edits edits) {
  std::reverse(edits.begin(), edits.end());
  return edits;
}

}  // namespace

Bytes values_had(const Site& site, Value id) {
  if (comes_from_local_address(site.fn, id)) unsupported("the value comes from the address of a variable");
  Test copy = site.test;
  for (Program& program : copy.programs) program.spirv = {};
  Module& module = copy.programs[site.program].module;
  const auto function = static_cast<FunctionId>(&site.fn - site.module.functions.items().data());
  const Site in_copy{copy, site.program, module, module.functions[function]};
  const Probe probe(in_copy, site.fn.type(id), "probe");
  Builder builder = in_copy.after(id);
  probe.store(builder, id);
  Execution execution = execute(copy, Executor::ir);
  if (execution.verdict.judgement != Judgement::pass) unsupported(execution.verdict.message);
  const std::vector<std::vector<bool>> from_addresses = bytes_from_addresses(copy, whole_script(copy));
  if (!from_addresses.empty() && std::ranges::count(from_addresses[probe.buffer()], true) != 0)
    unsupported("the value comes from an address, which a device would choose otherwise");
  return std::move(execution.buffers[probe.buffer()]);
}

void replace_by_input(const Site& site, Value id, Bytes values) {
  const Probe probe(site, site.fn.type(id), "input");
  Bytes& bytes = site.test.buffers[probe.buffer()].bytes;
  values.resize(bytes.size());
  bytes = std::move(values);
  Builder builder = site.after(id);
  site.replace(id, probe.load(builder));
}

void redirect_store(const Site& site, Value id) {
  const Value value = site.fn.operand(id, 1);
  Builder builder = site.after(id);
  Probe(site, site.fn.type(value), "result").store(builder, value);
  remove(site.fn, id);
}

Edits output_one_value(const Test& test) {
  return earliest_first(
      for_numeric_values(test, [](const Site& site, Value id) { make_sole_output(site, id, std::nullopt); }));
}

Edits output_one_component(const Test& test) {
  return earliest_first(for_instructions(test, [](const Listing& listing, Value id) {
    const Type type = listing.fn.type(id);
    if (!type.is_numeric() || type.components == 1) return;
    for (unsigned i = 0; i < type.components; ++i) {
      listing.add(id, [=](const Site& site) { make_sole_output(site, id, i); });
    }
  }));
}

Edits redirect_stores(const Test& test) {
  return for_instructions(test, [](const Listing& listing, Value id) {
    const Function& fn = listing.fn;
    const bool has_value = fn.op(id) == Op::store || fn.op(id) == Op::store_at || fn.op(id) == Op::atomic;
    if (!has_value || !fn.type(fn.operand(id, 1)).is_numeric()) return;
    listing.add(id, [=](const Site& site) { redirect_store(site, id); });
  });
}

Edits values_to_constants(const Test& test) {
  return for_numeric_values(test, [](const Site& site, Value id) {
    const Bytes bytes = values_had(site, id);
    const Type type = site.fn.type(id);
    const size_t size = type.component_bytes();
    std::vector<Value> components;
    for (size_t i = 0; i < type.components; ++i) {
      components.push_back(site.fn.constant(type.scalar(), read_bytes(&bytes[i * size], type.component_bytes())));
    }
    site.replace(id, components.size() == 1 ? components[0] : site.at_start().vec(components));
  });
}

Edits values_to_inputs(const Test& test) {
  return for_numeric_values(test, [](const Site& site, Value id) { replace_by_input(site, id, values_had(site, id)); });
}

}  // namespace lockstep::reduce
