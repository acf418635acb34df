#include "fuzz/reduce/sites.h"

#include <algorithm>
#include <map>

#include "compiler/ir/query.h"

namespace lockstep::reduce {

using namespace ir;

namespace {

class Slicer {
 public:
  explicit Slicer(Builder& builder) : builder_(builder), fn_(builder.fn) {}

  Src slice(Src channel, unsigned depth = 0) {
    constexpr unsigned deepest = 16;
    const Src traced = trace_component(fn_, channel, 0);
    const Value id = traced.value;
    const bool has_scalar_form = is_alu(fn_.op(id)) || fn_.op(id) == Op::load;
    if (fn_.type(id).components == 1 || !has_scalar_form || depth == deepest) return traced;

    Value& scalar = made_[{id, traced.component(0)}];
    if (scalar == Value::none) scalar = scalar_form(id, traced.component(0), depth);
    Src result = Src(scalar).channel(0);
    result.tag = traced.tag;
    return result;
  }

 private:
  // Each goes beside its vector: further down, a load could see a later store.
  Value scalar_form(Value id, unsigned i, unsigned depth) {
    Builder beside(builder_.module, fn_, before(fn_, id));
    if (fn_.op(id) == Op::load) return beside.load(beside.deref_element(fn_.operand(id, 0), i));
    std::vector<Src> srcs;
    for (unsigned k = 0; k < fn_[id].num_srcs; ++k) srcs.push_back(slice(fn_.src(id, k).channel(i), depth + 1));
    Instr instr = fn_[id];
    instr.type = instr.type.scalar();
    return beside.emit(instr, srcs);
  }

  Builder& builder_;
  Function& fn_;
  std::map<std::pair<Value, unsigned>, Value> made_;
};

}  // namespace

Builder Site::at_start() const { return at(after_phis(fn, first_block(fn))); }

Builder Site::after(Value id) const {
  return at(fn.op(id) == Op::phi ? after_phis(fn, fn[id].block) : ir::after(fn, id));
}

void Site::replace(Value old, Value with) const {
  if (old == with) return;
  for (Src& src : fn.pool) {
    if (src.value == old) src.value = with;
  }
  remove(fn, old);
}

void Site::hoist(Value id) const {
  if (is_blockless(fn.op(id))) return;
  move(fn, at_start().cursor, id);
  for (const Src& src : fn.srcs(id)) hoist(src.value);
}

Value Site::zero(Type type) const { return type.is_numeric() ? at_start().constant(type, 0) : fn.undef(type); }

Listing::Listing(const Test& test, uint32_t program, FunctionId function, Edits& edits)
    : module(test.programs[program].module),
      fn(module.functions[function]),
      program_(program),
      function_(function),
      edits_(edits) {}

void Listing::add(std::function<void(const Site&)> edit) const {
  edits_.push_back([program = program_, function = function_, edit = std::move(edit)](Test& test) {
    Module& edited = test.programs[program].module;
    edit({test, program, edited, edited.functions[function]});
  });
}

void Listing::add(Value id, std::function<void(const Site&)> edit) const {
  add([id, edit = std::move(edit)](const Site& site) {
    if (site.fn.op(id) != Op::none) edit(site);
  });
}

void Listing::add(Node node, std::function<void(const Site&)> edit) const {
  add([node, edit = std::move(edit)](const Site& site) {
    if (site.fn[node].kind != NodeKind::none) edit(site);
  });
}

Edits for_functions(const Test& test, const std::function<void(const Listing&)>& list) {
  Edits edits;
  for (uint32_t program = 0; program < test.programs.size(); ++program) {
    for (FunctionId function : test.programs[program].module.functions.ids()) list({test, program, function, edits});
  }
  return edits;
}

Edits for_instructions(const Test& test, const std::function<void(const Listing&, Value)>& list) {
  return for_functions(test, [&](const Listing& listing) {
    for (Value id : instrs(listing.fn)) list(listing, id);
  });
}

void for_sites(Test& test, uint32_t program, const std::function<void(const Site&)>& edit) {
  Module& module = test.programs[program].module;
  for (FunctionId function : module.functions.ids()) edit({test, program, module, module.functions[function]});
}

bool is_fixed_address(const Function& fn, Value id) {
  const auto is_fixed = [&](const Src& src) {
    return fn.op(src.value) == Op::constant || is_fixed_address(fn, src.value);
  };
  const auto srcs = fn.srcs(id);
  return (is_deref(fn.op(id)) || is_system_value(fn.op(id))) && std::all_of(srcs.begin(), srcs.end(), is_fixed);
}

bool is_bound_at(const VariableData& variable, const Resource& resource) {
  if (variable.space == Space::push) return resource == push_constants;
  return (variable.space == Space::storage || variable.space == Space::uniform || variable.space == Space::opaque) &&
         variable.resource.set == resource.set && variable.resource.binding == resource.binding;
}

std::vector<Launch*> launches_of(Test& test, uint32_t program) {
  std::vector<Launch*> launches;
  for (Command& command : test.commands) {
    auto* dispatch = std::get_if<Dispatch>(&command);
    if (dispatch && dispatch->runs(program)) launches.push_back(&dispatch->launch);
  }
  return launches;
}

Value scalar_slice(Builder& builder, Value vector, unsigned i) {
  return builder.read(Slicer(builder).slice(Src(vector).channel(i)), 1);
}

}  // namespace lockstep::reduce
