// Steps that make types plainer, each throughout a program.
#include <algorithm>
#include <set>

#include "compiler/ir/query.h"
#include "fuzz/reduce/reshape.h"
#include "fuzz/reduce/sites.h"

namespace lockstep::reduce {

using namespace ir;

namespace {

using Plans = std::vector<Reshape>;

Edits for_plans(const Test& test, Plans (*list)(const Module&)) {
  Edits edits;
  for (uint32_t program = 0; program < test.programs.size(); ++program) {
    for (const Reshape& plan : list(test.programs[program].module)) {
      edits.push_back([=](Test& edited) { reshape(edited, program, plan); });
    }
  }
  return edits;
}

// The types of values and variables and of all their parts, outer ones last.
std::vector<Type> types_in(const Module& module) {
  std::vector<Type> found;
  const std::function<void(Type)> add = [&](Type type) {
    if (std::find(found.begin(), found.end(), type) != found.end()) return;
    if (type.is_pointer() || type.is_aggregate()) {
      add(module.types.info(type).element);
      for (const Member& member : module.types.info(type).members) add(member.type);
    }
    found.push_back(type);
  };
  for (const VariableData& variable : module.variables.items()) add(variable.type);
  for (const Function& fn : module.functions.items()) {
    for (Value id : instrs(fn)) add(fn.type(id));
  }
  return found;
}

// The elements of aggregates of this shape that the code asks for by number.
std::vector<uint32_t> elements_named(const Module& module, Type aggregate) {
  std::set<uint32_t> named;
  for (const Function& fn : module.functions.items()) {
    for (Value id : instrs(fn)) {
      const Op op = fn.op(id);
      if (op != Op::deref_struct && op != Op::deref_array && op != Op::extract) continue;
      const Type whole = fn.type(fn.operand(id, 0));
      if (!module.types.same_shape(op == Op::extract ? whole : module.types.pointee(whole), aggregate)) continue;
      const std::optional<uint64_t> index = op == Op::deref_array ? constant_component(fn, fn.src(id, 1)) : fn[id].imm;
      const uint32_t length = module.types.length(aggregate);
      if (index && (length == 0 || *index < length)) named.insert(static_cast<uint32_t>(*index));
    }
  }
  return {named.begin(), named.end()};
}

void add_aggregate_plans(const Module& module, Type type, Plans& plans) {
  constexpr uint32_t most_singles = 8;
  const uint32_t length = module.types.length(type);
  const bool is_structure = module.types.has_shape(type, Shape::structure);
  const auto keep = [&](const std::vector<uint32_t>& elements, bool unwrap = false) {
    if (!elements.empty()) plans.push_back({.aggregate = type, .elements = elements, .unwrap = unwrap});
  };
  const auto range = [](uint32_t begin, uint32_t end) {
    std::vector<uint32_t> elements;
    for (; begin < end; ++begin) elements.push_back(begin);
    return elements;
  };
  if (is_structure && length <= most_singles) {
    for (uint32_t dropped = 0; dropped < length; ++dropped) {
      std::vector<uint32_t> others = range(0, length);
      std::erase(others, dropped);
      keep(others);
    }
  }
  keep(range(0, length - length / 2));
  if (is_structure) keep(range(length / 2, length));
  const std::vector<uint32_t> named = elements_named(module, type);
  keep(named);
  const uint32_t choices = std::min(is_structure ? length : 1, most_singles);
  if (named.size() > most_singles) return;
  for (const uint32_t element : named.empty() ? range(0, choices) : named) keep({element}, true);
}

Plans aggregate_plans(const Module& module) {
  Plans plans;
  std::vector<Type> shapes;
  for (const Type type : types_in(module)) {
    if (!type.is_aggregate() || module.types.has_shape(type, Shape::strided_vector)) continue;
    if (std::any_of(shapes.begin(), shapes.end(), [&](Type other) { return module.types.same_shape(type, other); }))
      continue;
    shapes.push_back(type);
    add_aggregate_plans(module, type, plans);
  }
  return plans;
}

Plans vector_plans(const Module& module) {
  uint32_t longest = 0;
  for (const Type type : types_in(module)) longest = std::max<uint32_t>(longest, type.components);
  Plans plans;
  for (uint32_t i = longest; longest > 2 && i-- > 1;) plans.push_back({.components = {i - 1, i}});
  for (uint32_t i = longest; longest > 1 && i-- > 0;) plans.push_back({.components = {i}});
  return plans;
}

Plans width_plans(const Module& module) {
  const std::vector<Type> present = types_in(module);
  const auto occurs = [&](Type scalar) {
    return std::any_of(present.begin(), present.end(), [&](Type type) { return type.scalar() == scalar; });
  };
  Plans plans;
  // A bit cast ties the integer and the float of a width together.
  for (const std::vector<Type>& scalars : {std::vector{u8}, {u16}, {f16}, {u64}, {f64}, {u16, f16}, {u64, f64}}) {
    if (std::all_of(scalars.begin(), scalars.end(), occurs)) plans.push_back({.scalars = scalars});
  }
  return plans;
}

}  // namespace

Edits shrink_aggregates(const Test& test) { return for_plans(test, aggregate_plans); }
Edits shorten_vectors(const Test& test) { return for_plans(test, vector_plans); }
Edits use_32_bits(const Test& test) { return for_plans(test, width_plans); }

}  // namespace lockstep::reduce
