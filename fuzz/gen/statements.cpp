#include "fuzz/gen/statements.h"

#include <algorithm>

#include "fuzz/gen/memory.h"

namespace lockstep::gen {
namespace {

constexpr auto always = Feature::count;

enum class Sort : uint8_t {
  pure,
  effect,  // Not in a quiet scope.
  nests,   // It holds statements, so it needs room and depth.
};

struct Row {
  Statement* build;
  Feature feature;
  Sort sort;
  uint32_t weight;
};

constexpr Row rows[] = {
    {compute, always, Sort::pure, 8},
    {recompute, always, Sort::pure, 3},
    {declare, always, Sort::pure, 1},
    {assign, always, Sort::pure, 6},
    {rotate, always, Sort::pure, 1},
    {pressure, Feature::pressure, Sort::nests, 2},
    {idiom, Feature::idioms, Sort::pure, 18},
    {approximate_idiom, Feature::approximate_floats, Sort::effect, 3},
    {approximate, Feature::approximate_floats, Sort::effect, 5},
    {rounding_operation, always, Sort::effect, 2},
    {matrix_operation, Feature::matrices, Sort::effect, 3},
    {kernel_built_in, Feature::opencl, Sort::pure, 10},
    {dot, Feature::vectors, Sort::pure, 2},
    {reshape_aggregate, always, Sort::pure, 1},
    {declare_object, always, Sort::effect, 2},
    {access_object, always, Sort::pure, 7},
    {copy_object, always, Sort::effect, 1},
    {memory_across_construct, always, Sort::nests, 3},
    {alias_words, Feature::aliasing, Sort::effect, 3},
    {derive_pointer, Feature::variable_pointers, Sort::effect, 3},
    {own_atomic, Feature::atomics, Sort::effect, 3},
    {float_atomic, Feature::atomics, Sort::effect, 1},
    {contended_atomic, Feature::atomics, Sort::effect, 2},
    {shared_atomics, Feature::shared_memory, Sort::nests, 2},
    {exchange, Feature::shared_memory, Sort::nests, 7},
    {tree_reduction, Feature::shared_memory, Sort::nests, 1},
    {subgroup_operation, Feature::subgroups, Sort::pure, 8},
    {branch, Feature::ifs, Sort::nests, 9},
    {conditional_jump, always, Sort::pure, 6},
    {multiway_branch, Feature::switches, Sort::nests, 3},
    {loop, Feature::loops, Sort::nests, 8},
    {call, Feature::functions, Sort::nests, 5},
    {goto_graph, Feature::gotos, Sort::nests, 3},
};

constexpr uint32_t max_depth = 4, least_room_to_nest = 16;

bool is_allowed(const Context& c, Sort sort, uint32_t room) {
  if (sort == Sort::nests) return room >= least_room_to_nest && c.scope().depth < max_depth;
  return sort == Sort::pure || !c.scope().quiet;
}

}  // namespace

void draw_statement_menu(Context& c) {
  for (size_t i = 0; i < std::size(rows); ++i) {
    if (rows[i].feature != always && !c.has(rows[i].feature)) continue;
    c.statement_menu.insert(c.statement_menu.end(), size_t{rows[i].weight} * c.random.pick({1, 1, 2, 3}),
                            static_cast<uint8_t>(i));
  }
}

void statements(Context& c, uint32_t size) {
  const uint32_t end = c.size() + size;
  if (const std::optional<Object> focus = c.scope().focus; focus && c.random.percent(60)) access(c, *focus);
  for (bool any = false; !any || c.size() < end;) {
    const Row& row = rows[c.random.pick(c.statement_menu)];
    const uint32_t room = end - std::min(end, c.size());
    any |= is_allowed(c, row.sort, room) && row.build(c, room);
  }
}

}  // namespace lockstep::gen
