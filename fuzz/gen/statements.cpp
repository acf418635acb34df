#include "fuzz/gen/statements.h"

#include <algorithm>

#include "fuzz/gen/memory.h"

namespace lockstep::gen {
namespace {

constexpr auto always = Feature::count;

enum class Sort : uint8_t {
  pure,
  effect,  // It has a side effect, so it cannot stand in a quiet scope.
  nests,   // It holds statements, so it needs room and depth.
};

template <class... Each>
constexpr uint32_t in(Each... theme) {
  return ((1U << static_cast<unsigned>(theme)) | ...);
}

struct StatementRow {
  Statement* build;
  Feature feature;
  Sort sort;
  uint32_t weight;
  uint32_t themes = 0;  // A bit for each theme that favours the statement.
};

using enum Theme;
constexpr uint32_t algebra = in(integers, floats, folding), any_theme = ~0U;

constexpr StatementRow statement_rows[] = {
    {compute, always, Sort::pure, 7, in(folding)},
    {recompute, always, Sort::pure, 3, in(integers, floats)},
    {declare, always, Sort::pure, 1, in(propagation)},
    {assign, always, Sort::pure, 5, in(branches, loops, pressure, propagation)},
    {rotate, always, Sort::pure, 1, in(loops, branches, propagation)},
    {long_lives, Feature::pressure, Sort::nests, 2, in(pressure)},
    {many_locals, Feature::pressure, Sort::nests, 2, in(pressure)},
    {idiom, Feature::idioms, Sort::pure, 15, algebra},
    {some_chains, always, Sort::pure, 6, algebra},
    {meeting, always, Sort::nests, 2},
    {tangle, always, Sort::pure, 3, algebra},
    {fan, always, Sort::pure, 5, in(integers, floats)},
    {constant_pairs, always, Sort::pure, 9, in(integers, floats)},
    {range_question, always, Sort::pure, 9, in(integers, floats)},
    {approximate_chain, Feature::approximate_floats, Sort::effect, 7, in(floats, folding)},
    {approximate_idiom, Feature::approximate_floats, Sort::effect, 3, in(floats, folding)},
    {approximate, Feature::approximate_floats, Sort::effect, 5, in(folding)},
    {rounding_operation, always, Sort::effect, 2, in(floats, folding)},
    {rounded_conversion, always, Sort::effect, 2, in(floats, folding)},
    {rounded_chain, Feature::approximate_floats, Sort::effect, 2, in(floats, folding)},
    {cancelling_sum, Feature::fast_math_flags, Sort::effect, 2, in(floats, folding)},
    {flushed_operation, Feature::float_controls, Sort::effect, 6, any_theme},
    {matrix_operation, Feature::matrices, Sort::effect, 3, in(folding)},
    {kernel_built_in, Feature::opencl, Sort::pure, 10, in(integers, floats)},
    {dot, Feature::vectors, Sort::pure, 2, in(floats, folding, composites)},
    {integer_dot, Feature::integer_dots, Sort::pure, 4, in(integers, folding, composites)},
    {reshuffle, Feature::vectors, Sort::pure, 2, in(folding, composites)},
    {repack, Feature::vectors, Sort::pure, 3, in(integers, folding, composites)},
    {reshape_aggregate, always, Sort::pure, 1, in(folding, composites)},
    {declare_object, always, Sort::effect, 2, in(memory, composites)},
    {access_object, always, Sort::pure, 6, in(memory, calls)},
    {copy_object, always, Sort::effect, 1, in(memory, composites)},
    {memory_across_construct, always, Sort::nests, 3, in(memory, loops)},
    {lone_writer, Feature::ifs, Sort::effect, 1, in(memory)},
    {sparse_table, Feature::arrays, Sort::effect, 2, in(memory)},
    {overlapping_accesses, Feature::aliasing, Sort::effect, 4, in(memory)},
    {aliased_accesses, Feature::aliasing, Sort::effect, 4, in(memory)},
    {overlaid_blocks, Feature::shared_blocks, Sort::effect, 2, any_theme},
    {derive_pointer, Feature::variable_pointers, Sort::effect, 3, in(memory)},
    {own_atomic, Feature::atomics, Sort::effect, 3, in(memory)},
    {float_atomic, Feature::atomics, Sort::effect, 1},
    {contended_atomic, Feature::atomics, Sort::effect, 2},
    {shared_atomics, Feature::shared_memory, Sort::nests, 2, in(barriers)},
    {exchange, Feature::shared_memory, Sort::nests, 6, in(barriers)},
    {hand_over, Feature::shared_memory, Sort::effect, 4, in(barriers, memory)},
    {tree_reduction, Feature::shared_memory, Sort::nests, 1},
    {subgroup_operation, Feature::subgroups, Sort::pure, 8, in(subgroups)},
    {branch, Feature::ifs, Sort::nests, 7, in(branches, subgroups, barriers, propagation)},
    {diamond, Feature::ifs, Sort::nests, 3, in(branches, propagation)},
    {assigned_on_one_path, Feature::ifs, Sort::nests, 1, in(branches)},
    {conditional_jump, always, Sort::pure, 6, in(branches, loops, calls, propagation)},
    {multiway_branch, Feature::switches, Sort::nests, 3, in(branches, propagation)},
    {loop, Feature::loops, Sort::nests, 10, in(loops, subgroups, propagation)},
    {phi_web, Feature::loops, Sort::nests, 5, in(branches, loops, propagation)},
    {run_once, Feature::loops, Sort::nests, 1, in(branches, calls)},
    {call, Feature::functions, Sort::nests, 5, in(calls)},
    {goto_graph, Feature::gotos, Sort::nests, 3, in(branches)},
    {fragment_input, Feature::fragments, Sort::effect, 5, any_theme},
    {write_output, Feature::fragments, Sort::effect, 1, any_theme},
    {derivative, Feature::derivatives, Sort::effect, 6, any_theme},
    {discard, Feature::discards, Sort::effect, 1, any_theme},
    {texture_lookup, Feature::images, Sort::effect, 5, any_theme},
    {storage_texel, Feature::images, Sort::effect, 1, any_theme},
    {read_attachment, Feature::input_attachments, Sort::effect, 2, any_theme},
    {vertex_input, Feature::vertices, Sort::effect, 5, any_theme},
    {write_output, Feature::vertices, Sort::effect, 2, any_theme},
    {stray_load, Feature::robustness, Sort::effect, 3, any_theme},
    {stray_store, Feature::robustness, Sort::effect, 2, any_theme},
};

bool is_allowed(const Context& c, Sort sort, uint32_t room) {
  if (sort == Sort::nests)
    return room >= odds::program::least_room_to_nest && c.scope().depth < odds::program::most_depth;
  return sort == Sort::pure || !c.scope().quiet;
}

}  // namespace

void draw_statement_menu(Context& c) {
  for (size_t i = 0; i < std::size(statement_rows); ++i) {
    if (statement_rows[i].feature != always && !c.has(statement_rows[i].feature)) continue;
    size_t factor = c.random.pick({1, 1, 2, 3});
    if (c.profile.theme != mixed) {
      const bool is_favoured = (statement_rows[i].themes & in(c.profile.theme)) != 0;
      // Half of the other rows are left out. The first one stays, because it never fails to make a statement.
      const bool stays = i == 0 || factor == 1;
      if (is_favoured) {
        factor *= odds::program::theme_factor;
      } else {
        factor = stays ? 1 : 0;
      }
    }
    c.statement_menu.insert(c.statement_menu.end(), statement_rows[i].weight * factor, static_cast<uint8_t>(i));
  }
}

void statements(Context& c, uint32_t size) {
  const uint32_t end = c.size() + size;
  if (const std::optional<Object> focus = c.scope().focus; focus && c.random.percent(odds::memory::focus_accessed))
    access(c, *focus);
  for (bool any = false; !any || c.size() < end;) {
    const StatementRow& row = statement_rows[c.random.pick(c.statement_menu)];
    const uint32_t room = end - std::min(end, c.size());
    if (is_allowed(c, row.sort, room) && row.build(c, room)) any = true;
  }
}

}  // namespace lockstep::gen
