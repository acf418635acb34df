#include "fuzz/reduce/schedule.h"

#include "fuzz/reduce/tidy.h"

namespace lockstep::reduce {
namespace {

template <Edits (*List)(const Test&)>
Edits of(const Test& test, const Verdict& /*finding*/) {
  return List(test);
}

// An edit that adds a buffer costs an address, and may pay only once that is shared with the others.
template <Edits (*List)(const Test&)>
Edits in_one_buffer(const Test& test, const Verdict& /*finding*/) {
  Edits edits = List(test);
  for (Edit& edit : edits) {
    edit = [first = std::move(edit)](Test& edited) {
      first(edited);
      repair(edited);
      sweep_code(edited);
      sweep_resources(edited);
      merge_all_buffers(edited);
    };
  }
  return edits;
}

Edits sweep(const Test& /*test*/) { return {sweep_code}; }

constexpr uint8_t batched = Step::batched, drastic = Step::drastic, around_code = Step::around_code,
                  own_compiler = Step::own_compiler;

// The cheap and drastic come first.
constexpr Step steps[] = {
    {"keep the blamed pass", keep_blamed_tool_pass, drastic | around_code},
    {"sweep", of<sweep>, drastic},
    {"drop the tool's passes", of<drop_tool_passes>, batched | drastic | around_code},
    {"drop commands", of<drop_commands>, batched | drastic | around_code},
    {"shrink dispatches", of<shrink_dispatches>, drastic | around_code},
    {"shrink draws", of<shrink_draws>, drastic | around_code},
    {"raise register pressure", raise_pressure, drastic | around_code | own_compiler},
    {"delete effects", of<delete_effects>, batched | drastic},
    {"delete empty arms", of<delete_empty_arms>, batched | drastic},
    {"delete nodes", of<delete_nodes>, batched | drastic},
    {"zero values", of<zero_values>, batched | drastic},
    {"keep one workgroup", of<keep_one_workgroup>},
    {"halve points", of<halve_points>},
    {"halve draws", of<halve_draws>},
    {"draws to dispatches", of<draws_to_dispatches>},
    {"shrink workgroups", of<shrink_workgroups>},
    {"simplify settings", of<simplify_settings>, batched},
    {"spell plainly", of<spell_plainly>, batched},
    {"choose fewer passes", choose_few_passes, around_code | own_compiler},
    {"output one value", of<output_one_value>},
    {"replace nodes by arms", of<replace_nodes_by_arms>},
    {"keep one invocation", of<keep_one_invocation>},
    {"simplify with passes", of<simplify_with_passes>},
    {"values to constants", of<values_to_constants>},
    {"values to inputs", of<values_to_inputs>},
    {"bypass values", of<bypass_values>, batched},
    {"bypass values further", of<bypass_values_far>},
    {"take jumps", of<take_jumps>},
    {"delete jumps", of<delete_jumps>},
    {"delete cases", of<delete_cases>},
    {"delete arms", of<delete_arms>},
    {"redirect stores", of<redirect_stores>},
    {"output one component", of<output_one_component>},
    {"narrow vectors", of<narrow_vectors>},
    {"shorten vectors", of<shorten_vectors>},
    {"shrink aggregates", of<shrink_aggregates>},
    {"use 32 bits", of<use_32_bits>},
    {"values to the local index", of<values_to_local_index>},
    {"reuse values", of<reuse_values>},
    {"simplify operands", of<simplify_operands>},
    {"drop guards", of<drop_guards>, batched},
    {"simplify conditions", of<simplify_conditions>},
    {"share addresses", of<share_addresses>},
    {"merge buffers", of<merge_buffers>},
    {"output one value, in one buffer", in_one_buffer<output_one_value>},
    {"values to inputs, in one buffer", in_one_buffer<values_to_inputs>},
    {"redirect stores, to one buffer", in_one_buffer<redirect_stores>},
    {"drop passes", of<drop_passes>, batched | around_code | own_compiler},
    {"drop addresses", of<drop_addresses>, batched | around_code},
    {"truncate buffers", of<truncate_buffers>, around_code},
    {"zero inputs", of<zero_inputs>, batched | around_code},
};

}  // namespace

std::span<const Step> all_steps() { return steps; }

}  // namespace lockstep::reduce
