#include "oracle/captured/doubts.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/spirv/tighten.h"
#include "oracle/targets/vulkan/pipeline_rules.h"
#include "oracle/test/interface.h"

namespace lockstep {

std::string freedom_of_driver(const CapturedTest& captured, bool is_sample) {
  const Program& program = captured.test.programs[0];
  const capture::Recording& recording = captured.recording;
  const bool may_stray = is_sample && captured.test.settings.compile.robustness.buffers == Robustness::Level::safe;
  for (const Binding& binding : std::get<Dispatch>(captured.test.commands[0]).launch.bindings) {
    const ir::Resource place{binding.resource.set, binding.resource.binding};
    for (const ir::VariableData& variable : program.module.variables.items()) {
      if (is_bound(variable) && variable.resource == place && !vulkan::fits(variable, binding.view))
        return fmt::format("set {} binding {} lacks the kind or the format that the shader declares", place.set,
                           place.binding);
    }
    if (may_stray && binding.view.usage == graphics::Usage::storage_texel_buffer)
      return "another workgroup may write outside a texel buffer, and so anywhere in it";
  }
  const bool has_levels =
      std::ranges::any_of(recording.descriptors, [](const capture::Descriptor& one) { return one.image.levels > 1; });
  for (const capture::Descriptor& one : recording.descriptors) {
    if (one.sampler.is_anisotropic) return "anisotropic filtering is the driver's own affair";
    if (one.sampler.mipmap_mode != 0 && has_levels) return "filtering between levels is not modelled";
  }
  if (recording.has_overlapping_views) return "two views of one image overlap";
  if (ir::observes_subgroups(program.module)) return "a driver chooses which invocations share a subgroup";
  spirv::Binary binary = program.spirv;
  const std::optional<std::string_view> freedom = spirv::tighten(binary);
  return freedom ? fmt::format("the shader's {} may allow it", *freedom) : "";
}

}  // namespace lockstep
