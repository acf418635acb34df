#include "oracle/captured/excerpts.h"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/ir/interpreter.h"
#include "oracle/captured/runs.h"
#include "oracle/reference/memory_rules.h"
#include "oracle/reference/tracked_run.h"
#include "oracle/test/interface.h"

namespace lockstep {
namespace {

// In steps of single invocations: for dozens of stages, and for a single run on a device.
constexpr uint64_t budget_for_stages = 1'000'000, budget_for_a_device = 30'000'000;

Launch& launch_of(Test& test) { return std::get<Dispatch>(test.commands[0]).launch; }

Outcome run_once(const Test& test) {
  const ReferenceModules modules(test);
  const auto dispatch = [&](const Dispatch& command, Memory& memory) {
    return interpreter::run(modules(0), command.launch, memory);
  };
  return run_script(test, whole_script(test), RacePolicy::ignore, {.dispatch = dispatch}).outcome;
}

uint64_t cost_of_one_workgroup(Test& test) {
  launch_of(test).only_groups = {Workgroup{}};
  const uint64_t cost = run_once(test).steps * lanes_of(test);
  launch_of(test).only_groups.clear();
  return std::max<uint64_t>(cost, 1);
}

// A device wants every element of an array bound, though the shader uses none that the program left empty.
void fill_arrays(Test& test) {
  Launch& launch = launch_of(test);
  for (const ir::VariableData& variable : test.programs[0].module.variables.items()) {
    const auto first = std::ranges::find_if(launch.bindings, [&](const Binding& one) {
      return one.resource.set == variable.resource.set && one.resource.binding == variable.resource.binding;
    });
    if (!is_bound(variable) || first == launch.bindings.end()) continue;
    Binding filler = *first;
    for (filler.resource.element = 0; filler.resource.element < variable.descriptors; ++filler.resource.element) {
      if (!launch.find(filler.resource)) launch.bindings.push_back(filler);
    }
  }
}

// A shader that works in place reads through one binding what it then overwrites through another.
void give_each_binding_a_buffer(Test& test) {
  std::set<uint32_t> taken;
  for (Binding& binding : launch_of(test).bindings) {
    if (taken.insert(binding.buffer).second) continue;
    Buffer copy = test.buffers[binding.buffer];
    copy.name += fmt::format("_{}", test.buffers.size());
    binding.buffer = static_cast<uint32_t>(test.buffers.size());
    test.buffers.push_back(std::move(copy));
  }
}

bool has_storage_image(Test& test) {
  return std::ranges::any_of(launch_of(test).bindings, [](const Binding& binding) {
    return binding.view.usage == graphics::Usage::storage_image;
  });
}

// Takes away what programs commonly get away with, and the oracle does not allow.
void make_defined(Test& test) {
  Robustness::Level& images = test.settings.compile.robustness.images;
  if (images == Robustness::Level::none && has_storage_image(test) && run_once(test).status == Status::undefined)
    images = Robustness::Level::safe;
  if (find_broken_memory_rule(test, whole_script(test), {.checks_fences = false})) give_each_binding_a_buffer(test);
  fill_arrays(test);
}

}  // namespace

std::optional<std::string> cut_down(Test& test) {
  Workgroup& counts = launch_of(test).groups;
  const uint64_t total = count_workgroups(counts),
                 most = std::max<uint64_t>(budget_for_stages / cost_of_one_workgroup(test), 1);
  while (count_workgroups(counts) > most) *std::ranges::max_element(counts) /= 2;
  make_defined(test);
  if (count_workgroups(counts) == total) return std::nullopt;
  return fmt::format("only a sample is checked: the first {} of its {} workgroups", count_workgroups(counts), total);
}

std::vector<Test> excerpts_of(const CapturedTest& captured, uint64_t workgroup) {
  const capture::Recording& recording = captured.recording;
  std::vector<Test> excerpts;
  const auto add = [&](const std::function<void(Test&)>& edit) {
    Test test = captured.test;
    launch_of(test).only_groups.clear();  // These three are as an inquiry has left them.
    test.settings.compile.robustness = robustness_of(recording);
    test.programs[0].module.subgroup_size = 0;
    if (guarded([&] { return edit(test), make_defined(test), Done(); })) excerpts.push_back(std::move(test));
  };
  // The finding may need the shader's own SPIR-V, which only the second keeps.
  if (count_workgroups(recording.groups) > 1) {
    add([&](Test& test) {
      capture::Recording alone = recording;
      alone.first_group = {};
      test = ordinary_test(std::move(test), alone);
      renumber_workgroups(test, 0, workgroup_at(workgroup, recording.first_group, recording.groups), recording.groups);
      launch_of(test).groups = {1, 1, 1};
    });
  }
  add([&](Test& test) {
    test = ordinary_test(std::move(test), recording);
    const uint64_t most = std::max<uint64_t>(budget_for_a_device / cost_of_one_workgroup(test), 1);
    if (count_workgroups(recording.groups) <= most) return;
    const Workgroup as_far_as = workgroup_at(workgroup, {1, 1, 1}, recording.groups);
    launch_of(test).groups = count_workgroups(as_far_as) <= most ? as_far_as : Workgroup{1, 1, 1};
  });
  return excerpts;
}

}  // namespace lockstep
