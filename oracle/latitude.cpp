#include "oracle/latitude.h"

#include <fmt/core.h>

#include <set>

#include "compiler/ir/text.h"
#include "compiler/spirv/tighten.h"
#include "compiler/spirv/writer.h"
#include "oracle/subgroups.h"

namespace lockstep {
namespace {

// Each invocation writes its place among the subgroups, at its local index.
Test lane_probe(const ir::Module& like, uint32_t subgroup_size) {
  constexpr std::string_view text = R"(
      variable @places storage [u32] binding=0
      %index = local_index
      %subgroup = subgroup_id
      %size = subgroup_size
      %lane = subgroup_lane
      %first = imul %subgroup, %size
      %place = iadd %first, %lane
      store @places[%index], %place
  )";
  Test probe{.buffers = {{"places", Bytes(size_t{4} * like.invocations())}},
             .programs = {{"probe", *ir::parse(text, "the lane probe")}},
             .commands = {Dispatch{.launch = {.bindings = {Binding{}}}}},
             .settings = {.subgroup_size = subgroup_size}};
  Program& program = probe.programs[0];
  program.module.workgroup_size = like.workgroup_size;
  program.spirv.words = spirv::write(program.module)->words;
  return probe;
}

// The reference run fills subgroups in the order of the local index. Two invocations in one place are no other order,
// but a bug.
bool fills_subgroups_otherwise(const Target& target, const ir::Module& module, const Settings& settings) {
  if (!ir::observes_subgroups(module)) return false;
  const Execution run = execute(lane_probe(module, pinned_subgroup_size(module, settings)), target);
  if (run.verdict.judgement != Judgement::pass) return false;
  std::set<uint64_t> places;
  bool in_order = true;
  for (size_t index = 0; index < module.invocations(); ++index) {
    const uint64_t place = read_bytes(&run.buffers[0][4 * index], 4);
    in_order &= place == index;
    places.insert(place);
  }
  return !in_order && places.size() == module.invocations();
}

Verdict excused(const Verdict& finding, std::string_view reason) {
  return {.judgement = Judgement::inconclusive,
          .stages = finding.stages,
          .message = fmt::format("{}: after {}, {}", reason, finding.blame, finding.message),
          .warnings = finding.warnings};
}

}  // namespace

Verdict allow_for_latitude(Verdict verdict, const Test& test, const Target& target, const CheckOptions& options) {
  const bool is_our_judgement = verdict.kind == FindingKind::wrong_result || verdict.kind == FindingKind::undefined ||
                                verdict.kind == FindingKind::hang;
  if (!is_our_judgement || !target.is_outside() || target.rules() != Rules::vulkan || verdict.blame == "reference") {
    return verdict;
  }
  Test tight = test;
  std::string_view freedom;
  for (Program& program : tight.programs) {
    if (verdict.kind == FindingKind::wrong_result && fills_subgroups_otherwise(target, program.module, test.settings)) {
      return excused(verdict, "the device does not fill subgroups in the order of the local index, and need not");
    }
    if (const auto removed = spirv::tighten(program.spirv)) freedom = *removed;
  }
  if (freedom.empty()) return verdict;
  Verdict again = check(tight, target, options);
  if (again.judgement != Judgement::finding)
    return excused(verdict, fmt::format("the shader's {} may allow it", freedom));
  again.warnings.push_back(fmt::format("the finding is for the shader without its {}", freedom));
  return again;
}

}  // namespace lockstep
