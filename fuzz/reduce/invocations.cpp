// Steps that run fewer invocations. Cutting off the end is not enough when the one that fails is not the first, so
// two of them keep one workgroup or one invocation and let it go on seeing the ids that it had.
#include "compiler/ir/walk.h"
#include "fuzz/reduce/sites.h"

namespace lockstep::reduce {

using namespace ir;

namespace {

using Triple = std::array<uint32_t, 3>;

Triple position_in(const Triple& extent, uint32_t index) {
  return {index % extent[0], index / extent[0] % extent[1], index / extent[0] / extent[1]};
}

Value constant_triple(Builder& builder, const Triple& values) {
  return builder.vec({builder.word(values[0]), builder.word(values[1]), builder.word(values[2])});
}

// Replaces each instruction that `make` gives a value for.
void replace_system_values(Test& test, uint32_t program, const std::function<Value(Builder&, Op)>& make) {
  for_sites(test, program, [&](const Site& site) {
    for (Value id : instrs_safe(site.fn)) {
      if (!is_system_value(site.fn.op(id))) continue;
      Builder builder = site.at(before(site.fn, id));
      if (const Value made = make(builder, site.fn.op(id)); made != Value::none) site.replace(id, made);
    }
  });
}

// Those of the program's only dispatch; none if it has several.
std::optional<Triple> sole_group_counts(const Test& test, uint32_t program) {
  std::optional<Triple> groups;
  for (const Command& command : test.commands) {
    const auto* dispatch = std::get_if<Dispatch>(&command);
    if (!dispatch || dispatch->program != program) continue;
    if (groups) return std::nullopt;
    groups = dispatch->launch.groups;
  }
  return groups;
}

void pin_workgroup(Test& test, uint32_t program, const Triple& group) {
  Launch& launch = *launches_of(test, program)[0];
  const Triple size = test.programs[program].module.workgroup_size;
  replace_system_values(test, program, [&](Builder& builder, Op op) {
    if (op == Op::workgroup_id) return constant_triple(builder, group);
    if (op == Op::num_workgroups) return constant_triple(builder, launch.groups);
    if (op != Op::global_id) return Value::none;
    const Value first = constant_triple(builder, {group[0] * size[0], group[1] * size[1], group[2] * size[2]});
    return builder.alu(Op::iadd, builder.system_value(Op::local_id), first);
  });
  launch.groups = {1, 1, 1};
}

void pin_invocation(Test& test, uint32_t program, uint32_t index) {
  Triple& size = test.programs[program].module.workgroup_size;
  replace_system_values(test, program, [&](Builder& builder, Op op) {
    if (op == Op::local_index) return builder.word(index);
    return op == Op::local_id || op == Op::global_id ? constant_triple(builder, position_in(size, index)) : Value::none;
  });
  size = {1, 1, 1};
}

}  // namespace

Edits shrink_workgroups(const Test& test) {
  Edits edits;
  for (size_t program = 0; program < test.programs.size(); ++program) {
    const auto resize = [&](const Triple& size) {
      edits.push_back([=](Test& edited) { edited.programs[program].module.workgroup_size = size; });
    };
    const Module& module = test.programs[program].module;
    if (module.stage != ShaderStage::compute) continue;
    for (size_t axis = 0; axis < 3; ++axis) {
      Triple size = module.workgroup_size;
      while (size[axis] > 1) {
        size[axis] = std::bit_floor(size[axis] - 1);
        resize(size);
      }
    }
    // One more than a power of two is the least that takes a second thread or subgroup.
    for (const uint32_t count : {33U, 17U, 9U, 3U, 2U, 1U}) {
      if (count < module.invocations()) resize({count, 1, 1});
    }
  }
  return edits;
}

Edits keep_one_workgroup(const Test& test) {
  constexpr uint64_t most_groups = 64;
  Edits edits;
  for (uint32_t program = 0; program < test.programs.size(); ++program) {
    const Triple groups = sole_group_counts(test, program).value_or(Triple{1, 1, 1});
    const uint64_t count = std::min(uint64_t{groups[0]} * groups[1] * groups[2], most_groups);
    for (auto index = static_cast<uint32_t>(count); count > 1 && index-- > 0;) {
      edits.push_back([=](Test& edited) { pin_workgroup(edited, program, position_in(groups, index)); });
    }
  }
  return edits;
}

Edits keep_one_invocation(const Test& test) {
  Edits edits;
  for (uint32_t program = 0; program < test.programs.size(); ++program) {
    const uint32_t count = test.programs[program].module.invocations();
    if (count == 1 || test.programs[program].module.stage != ShaderStage::compute ||
        sole_group_counts(test, program) != Triple{1, 1, 1})
      continue;
    for (uint32_t index = count; index-- > 0;) {
      edits.push_back([=](Test& edited) { pin_invocation(edited, program, index); });
    }
  }
  return edits;
}

// The cheapest value that tells invocations apart.
Edits values_to_local_index(const Test& test) {
  return for_instructions(test, [](const Listing& listing, Value id) {
    if (listing.module.invocations() == 1 || listing.module.stage != ShaderStage::compute || listing.fn.type(id) != u32)
      return;
    listing.add(id, [=](const Site& site) { site.replace(id, site.at_start().system_value(Op::local_index)); });
  });
}

}  // namespace lockstep::reduce
