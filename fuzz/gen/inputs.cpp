// Values from outside the program: members of its input buffers, and system values.
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

constexpr uint32_t max_push_bytes = 128;
constexpr uint32_t recent_values = 12;

Value load_field(Context& c, RecordKind kind, Type type, const Fill& fill) {
  Record& record = c.record(kind);
  Field field;
  for (uint32_t i = 0; i < record.members.size() && fill.kind != Fill::Kind::domain; ++i) {
    const bool is_alike = record.members[i].type == type && record.fills[i].kind == fill.kind;
    if (is_alike && record.fills[i].max == fill.max && c.random.percent(odds::inputs::reused)) field = {kind, i};
  }
  const bool is_new = field.record != kind;
  if (is_new) field = add_field(c, kind, type, fill);
  const Value load = c.b().load(field_pointer(c, field));
  if (is_new) {
    record.fills.back().function = c.frame->id;
    record.fills.back().load = load;
    c.frame->inputs.grown_to(load) = field;
  }
  if (kind == RecordKind::input && type.is_numeric()) c.input_loads.push_back({c.frame->id, load, field.member});
  Facts facts = input_facts(c, type, fill);
  facts.uniform = kind >= RecordKind::common;
  return c.know(load, facts);
}

RecordKind uniform_record(Context& c, Type type) {
  // Twice the size leaves room for alignment.
  const bool may_push = c.has(Feature::push_constants) && !type.is_aggregate() &&
                        c.record(RecordKind::push).end + 2 * c.module.types.size(type) + 8 <= max_push_bytes;
  if (may_push && c.random.percent(odds::inputs::push_constant)) return RecordKind::push;
  return c.has(Feature::uniform_buffers) ? RecordKind::uniform : RecordKind::common;
}

}  // namespace

Facts input_facts(const Context& c, Type type, const Fill& fill) {
  const bool is_small = fill.kind == Fill::Kind::small || (fill.kind == Fill::Kind::stored && !c.profile.is_strict());
  return type.is_float() && is_small ? small_facts(small_input_max(type.bits), small_input_scale) : Facts{.raw = true};
}

Value input(Context& c, Type type, const Fill& fill) {
  if (c.random.percent(c.profile.literal_percent)) {
    const Value fixed = literal(c, type, fill);
    return c.random.percent(15) ? disguised(c, fixed) : fixed;
  }
  const bool has_uniforms = c.has(Feature::uniform_buffers) || c.has(Feature::push_constants);
  uint32_t uniform_percent = has_uniforms ? odds::inputs::uniform_with_feature : odds::inputs::uniform;
  if (c.profile.dispatches > 1) uniform_percent = odds::inputs::uniform_with_two_dispatches;
  if (c.profile.aim.sweeps_chains) uniform_percent = odds::inputs::uniform;
  const bool is_uniform = c.random.percent(uniform_percent);
  return load_field(c, is_uniform ? uniform_record(c, type) : RecordKind::input, type, fill);
}

Value uniform_input(Context& c, Type type) { return load_field(c, uniform_record(c, type), type, {}); }

Value system_word(Context& c) {
  const Profile& profile = c.profile;
  const unsigned axis = c.random.below(3);
  const auto along_axis = [&](Op op, uint32_t max, bool uniform) {
    return c.know(c.b().component(c.b().system_value(op), axis), {.max = max, .uniform = uniform});
  };
  if (c.has(Feature::array_length) && c.random.percent(50)) return c.know(input_length(c), {.uniform = true});
  if (c.profile.draws()) return local_index(c);
  switch (c.random.below(7)) {
    case 0: return along_axis(Op::local_id, profile.workgroup_size[axis] - 1, false);
    case 1: return along_axis(Op::global_id, profile.workgroup_size[axis] * profile.groups[axis] - 1, false);
    case 2: return along_axis(Op::workgroup_id, profile.groups[axis] - 1, true);
    case 3:
      if (profile.is_denied("numWorkgroups")) return local_index(c);
      return along_axis(Op::num_workgroups, profile.groups[axis], true);
    case 4:
      if (!c.has(Feature::subgroups)) return local_index(c);
      c.module.subgroup_size = profile.subgroup_size;
      return c.know(c.b().system_value(Op::subgroup_lane), at_most(profile.subgroup_size - 1));
    default: return local_index(c);
  }
}

// Only a recent input qualifies: an older one has other uses, which would then be tested on few values.
Fill* restrictable(Context& c, Value integer) {
  const Field field = c.frame->inputs.grown_to(integer);
  if (field.record == RecordKind::count || index_of(integer) + recent_values < c.fn().instrs.size()) return nullptr;
  return c.random.percent(c.profile.bare_percent) ? &c.record(field.record).fills[field.member] : nullptr;
}

}  // namespace lockstep::gen
