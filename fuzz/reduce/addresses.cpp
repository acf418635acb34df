// Steps that spend fewer instructions on finding data, which is most of what a small test does.
#include <algorithm>

#include "compiler/ir/query.h"
#include "fuzz/reduce/sites.h"

namespace lockstep::reduce {

using namespace ir;

namespace {

bool are_alike(const Function& fn, Value a, Value b) {
  const auto one = fn.srcs(a), other = fn.srcs(b);
  return fn.op(a) == fn.op(b) && fn.type(a) == fn.type(b) && fn[a].imm == fn[b].imm &&
         std::equal(one.begin(), one.end(), other.begin(), other.end());
}

void share(const Site& site) {
  std::vector<Value> seen, all;
  for (Value id : instrs(site.fn)) all.push_back(id);
  for (Value id : all) {
    if (!is_fixed_address(site.fn, id)) continue;
    const auto twin =
        std::find_if(seen.begin(), seen.end(), [&](Value other) { return are_alike(site.fn, id, other); });
    if (twin == seen.end()) {
      seen.push_back(id);
    } else {
      site.hoist(*twin);
      site.replace(id, *twin);
    }
  }
}

// A storage buffer that one variable alone sees, whole and as a structure.
struct SoleView {
  Variable variable;
  uint32_t buffer;
  bool ends_open;  // In a run-time array.
};

std::vector<SoleView> sole_views(const Test& test) {
  const auto* dispatch = test.commands.size() == 1 ? std::get_if<Dispatch>(test.commands.data()) : nullptr;
  if (!dispatch) return {};
  const Module& module = test.programs[dispatch->program].module;
  const std::vector<Binding>& bindings = dispatch->launch.bindings;
  std::vector<SoleView> found;
  for (const Binding& binding : bindings) {
    const auto shares = [&](const Binding& other) { return other.buffer == binding.buffer; };
    std::vector<Variable> bound;
    for (Variable id : module.variables.ids()) {
      if (is_bound_at(module.variables[id], binding.resource)) bound.push_back(id);
    }
    if (bound.size() != 1 || binding.offset != 0 || std::count_if(bindings.begin(), bindings.end(), shares) != 1)
      continue;
    const VariableData& variable = module.variables[bound[0]];
    const bool is_plain = variable.space == Space::storage && variable.descriptors == 0;
    if (!is_plain || !module.types.has_shape(variable.type, Shape::structure) ||
        module.types.length(variable.type) == 0)
      continue;
    const Type last = module.types.info(variable.type).members.back().type;
    found.push_back({bound[0], binding.buffer, last.is_aggregate() && module.types.length(last) == 0});
  }
  return found;
}

// The members of `back` follow those of `front`.
void merge(Test& test, const SoleView& front, const SoleView& back) {
  const uint32_t program = std::get<Dispatch>(test.commands[0]).program;
  Module& module = test.programs[program].module;
  VariableData& variable = module.variables[front.variable];
  std::vector<Member> members = module.types.info(variable.type).members;
  const std::vector<Member> added = module.types.info(module.variables[back.variable].type).members;
  const auto is_scalar = [](const Member& member) { return member.type.components == 1; };
  const bool all_scalars = std::all_of(added.begin(), added.end(), is_scalar) && is_scalar(members.back());
  const uint32_t boundary = all_scalars ? module.types.alignment(module.variables[back.variable].type) : 32;
  const uint32_t base = align_up(module.types.size(variable.type), boundary);
  const size_t first_added = members.size();
  for (const Member& member : added) members.push_back({member.type, base + member.offset});
  variable.type = module.types.structure_at(std::move(members));
  variable.name = "data";

  Buffer& buffer = test.buffers[front.buffer];
  const Buffer& tail = test.buffers[back.buffer];
  buffer.name = variable.name;
  buffer.bytes.resize(base);
  buffer.bytes.insert(buffer.bytes.end(), tail.bytes.begin(), tail.bytes.end());
  std::erase_if(buffer.addresses, [&](const AddressOf& address) { return address.offset + 8 > base; });
  for (const AddressOf& address : tail.addresses)
    buffer.addresses.push_back({base + address.offset, address.buffer, address.within});

  for_sites(test, program, [&](const Site& site) {
    Function& fn = site.fn;
    const auto names = [&](Value id, Variable named) {
      return fn.op(id) == Op::deref_var && fn[id].variable() == named;
    };
    for (Value id : instrs(fn)) {
      if (fn.op(id) == Op::deref_struct && names(fn.operand(id, 0), back.variable)) fn[id].imm += first_added;
    }
    for (Value id : instrs(fn)) {
      if (!names(id, front.variable) && !names(id, back.variable)) continue;
      fn[id].imm = index_of(front.variable);
      fn[id].type = module.types.pointer(Space::storage, variable.type);
    }
    share(site);
  });
  module.variables[back.variable] = {};
}

}  // namespace

Edits share_addresses(const Test& test) {
  return for_functions(test, [](const Listing& listing) { listing.add(share); });
}

Edits merge_buffers(const Test& test) {
  Edits edits;
  const std::vector<SoleView> views = sole_views(test);
  for (const SoleView& back : views) {
    for (const SoleView& front : views) {
      if (front.ends_open || &front == &back || (&front > &back && !back.ends_open)) continue;
      edits.push_back([=](Test& edited) { merge(edited, front, back); });
    }
  }
  return edits;
}

void merge_all_buffers(Test& test) {
  for (Edits edits = merge_buffers(test); !edits.empty(); edits = merge_buffers(test)) edits[0](test);
}

}  // namespace lockstep::reduce
