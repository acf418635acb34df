#include "fuzz/gen/facets.h"

#include <fmt/format.h>

#include <array>

#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"

namespace lockstep {
namespace measuring {
namespace {

using ir::Op;
using ir::Value;
using enum Facet;

constexpr size_t facet_count = static_cast<size_t>(Facet::count);
constexpr unsigned longest_path = 3;

#define LOCKSTEP_FACET_NAME(name) #name,
constexpr std::array<std::string_view, facet_count> facet_names{LOCKSTEP_FACETS(LOCKSTEP_FACET_NAME)};
#undef LOCKSTEP_FACET_NAME

constexpr Facets bit_if(bool holds, Facet facet) { return holds ? bit_of(facet) : 0; }

Facets of_number(ir::Type type) {
  const ir::Type scalar = type.scalar();
  return bit_if(scalar == ir::u8, int8) | bit_if(scalar == ir::u16, int16) | bit_if(scalar == ir::u64, int64) |
         bit_if(scalar == ir::f16, float16) | bit_if(scalar == ir::f32, float32) | bit_if(scalar == ir::f64, float64) |
         bit_if(type.is_bool(), booleans) | bit_if(type.components > 1, vectors);
}

Facets of_space(ir::Space space) {
  return bit_if(space == ir::Space::function, variables) | bit_if(space == ir::Space::private_, private_variables) |
         bit_if(space == ir::Space::shared, shared_memory) | bit_if(space == ir::Space::global, addresses);
}

Facets of_node(const ir::Function& fn, ir::Node node) {
  const ir::NodeKind kind = fn[node].kind;
  return bit_if(kind == ir::NodeKind::if_, ifs) | bit_if(kind == ir::NodeKind::switch_, switches) |
         bit_if(kind == ir::NodeKind::loop, loops);
}

Facets of_branch(const ir::Function& fn, Value id) {
  const ir::Node node = fn[fn[id].block].after;
  Facets facets = of_node(fn, node);
  for (const ir::Arm arm : ir::arms(fn, node)) facets |= bit_if(fn.op(fn[fn[arm].last].last) == Op::jump_break, loops);
  return facets;
}

Facets of_instruction(const ir::Module& module, const ir::Function& fn, Value id) {
  const ir::Instr& instr = fn[id];
  const Op op = instr.op;
  const ir::Type first = instr.num_srcs > 0 ? fn.type(fn.operand(id, 0)) : ir::no_type;
  const auto is_matrix = [&](ir::Type type) { return module.types.has_shape(type, ir::Shape::matrix); };
  if (ir::is_alu(op) || op == Op::vec) {
    return of_number(op == Op::select ? instr.type : first) | of_number(instr.type) |
           bit_if(ir::is_integer_division(op), divisions) | bit_if(instr.type.is_pointer(), pointers);
  }
  if (op >= Op::matrix_times_scalar && op <= Op::matrix_inverse) return bit_of(matrices);
  if (op >= Op::ddx_fine && op <= Op::ddy_coarse) return bit_of(derivatives);
  if (ir::is_image_access(op)) return bit_of(images);
  if (ir::is_subgroup_operation(op)) return bit_of(subgroups);
  switch (op) {
    case Op::extract_dynamic:
    case Op::insert_dynamic: return bit_of(dynamic_components);
    case Op::construct:
    case Op::extract:
    case Op::insert: return bit_of(is_matrix(instr.type) || is_matrix(first) ? matrices : aggregates);
    case Op::load:
    case Op::store:
    case Op::copy: return of_space(first.space);
    case Op::atomic:
    case Op::atomic_cmpxchg: return bit_of(atomics) | of_space(first.space);
    case Op::deref_array:
      // Every test indexes a run-time array by its invocation.
      return bit_if(fn.op(fn.operand(id, 1)) != Op::constant && module.types.length(module.types.pointee(first)) != 0,
                    dynamic_indices);
    case Op::deref_offset:
    case Op::pointer_to_int: return bit_of(pointers);
    case Op::call:
    case Op::param:
    case Op::jump_return: return bit_of(calls);
    case Op::branch: return of_branch(fn, id);
    case Op::phi: {
      const ir::Node before = fn[instr.block].before;
      return of_node(fn, before != ir::Node::none ? before : ir::parent(fn, instr.block)) |
             bit_if(instr.type.is_pointer(), pointers);
    }
    default: return 0;
  }
}

// For each facet, adds those whose results reach it.
void follow_dataflow(const ir::Module& module, const ir::Function& fn, std::array<Facets, facet_count>& sources) {
  Arena<Value, Facets> own(fn.instrs.size()), reaching(fn.instrs.size());
  for (const Value param : fn.params) own[param] = of_instruction(module, fn, param);
  for (const Value id : ir::instrs(fn)) own[id] = of_instruction(module, fn, id);
  for (unsigned step = 0; step < longest_path; ++step) {
    const Arena<Value, Facets> nearer = reaching;
    for (const Value id : ir::instrs(fn)) {
      for (const ir::Src src : fn.srcs(id)) reaching[id] |= own[src.value] | nearer[src.value];
    }
  }
  for (const Value id : ir::instrs(fn)) {
    for (Facets left = own[id]; left != 0; left &= left - 1) sources[std::countr_zero(left)] |= reaching[id];
  }
}

// Only a fragment shader takes derivatives, and it gets none of these.
bool can_meet(Facet from, Facet to) {
  constexpr Facets of_compute =
      bit_of(shared_memory) | bit_of(addresses) | bit_of(pointers) | bit_of(atomics) | bit_of(subgroups);
  const Facets both = bit_of(from) | bit_of(to);
  return (both & bit_of(derivatives)) == 0 || (both & of_compute) == 0;
}

}  // namespace
}  // namespace measuring

std::span<const FacetPair> facet_pairs() {
  static const std::vector<FacetPair> all = [] {
    std::vector<FacetPair> pairs;
    for (size_t i = 0; i < measuring::facet_count * measuring::facet_count; ++i) {
      const FacetPair pair{static_cast<Facet>(i / measuring::facet_count),
                           static_cast<Facet>(i % measuring::facet_count)};
      if (measuring::can_meet(pair.from, pair.to)) pairs.push_back(pair);
    }
    return pairs;
  }();
  return all;
}

std::string name_of(FacetPair pair) {
  return fmt::format("{} to {}", measuring::facet_names[index_of(pair.from)],
                     measuring::facet_names[index_of(pair.to)]);
}

void note_pairs(const ir::Module& module, std::vector<uint8_t>& flags) {
  std::array<Facets, measuring::facet_count> sources{};
  for (const ir::FunctionId id : module.functions.ids())
    measuring::follow_dataflow(module, module.functions[id], sources);
  const std::span<const FacetPair> pairs = facet_pairs();
  flags.resize(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) flags[i] |= (sources[index_of(pairs[i].to)] & bit_of(pairs[i].from)) != 0;
}

}  // namespace lockstep
