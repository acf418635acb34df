#include "oracle/excuse/lane_order.h"

#include <algorithm>
#include <set>

#include "compiler/ir/builder.h"
#include "compiler/ir/query.h"
#include "oracle/check.h"
#include "oracle/reference/addresses.h"
#include "oracle/reference/compare.h"
#include "oracle/test/subgroups.h"
#include "oracle/test/write_spirv.h"

namespace lockstep {
namespace {

using ir::Op;
using ir::Value;

constexpr uint64_t most_invocations = 1 << 22;

// A buffer in which each invocation of one dispatch leaves its place among the subgroups of its workgroup.
struct Places {
  uint32_t buffer = 0, workgroup_size = 0;
};

bool uses(const ir::Module& module, Op op) {
  for (const ir::Function& fn : module.functions.items()) {
    for (const Value id : ir::instrs(fn)) {
      if (fn.op(id) == op) return true;
    }
  }
  return false;
}

Value flattened(ir::Builder& b, Value position, Value width, Value height) {
  const Value plane = b.alu(Op::imul, b.component(position, 2), height);
  const Value row = b.alu(Op::iadd, plane, b.component(position, 1));
  const Value start = b.alu(Op::imul, row, width);
  return b.alu(Op::iadd, start, b.component(position, 0));
}

// A driver may choose the order by whether the shader reads the local index, so this reads it only if that is so.
void report_place(ir::Module& module, ir::Resource resource) {
  const bool has_index = uses(module, Op::local_index);
  const ir::Type type = module.types.structure({module.types.array(ir::u32, 0, 4)});
  const ir::Variable places = module.variables.add({.type = type, .space = ir::Space::storage, .resource = resource});
  ir::Function& fn = module.main();
  ir::Builder b(module, fn, ir::after_phis(fn, ir::first_block(fn)));
  const Value own = has_index
                        ? b.system_value(Op::local_index)
                        : flattened(b, b.system_value(Op::local_id), fn.constant(ir::u32, module.workgroup_size[0]),
                                    fn.constant(ir::u32, module.workgroup_size[1]));
  const Value counts = b.system_value(Op::num_workgroups);
  const Value width = b.component(counts, 0), height = b.component(counts, 1);
  const Value group = flattened(b, b.system_value(Op::workgroup_id), width, height);
  const Value index = b.alu(Op::iadd, b.alu_imm(Op::imul, group, module.invocations()), own);
  const Value subgroup = b.system_value(Op::subgroup_id);
  const Value first = b.alu(Op::imul, subgroup, b.system_value(Op::subgroup_size));
  const Value place = b.alu(Op::iadd, first, b.system_value(Op::subgroup_lane));
  b.store(b.deref_array(b.deref_struct(b.deref_var(places), 0), index), place);
}

bool has_lanes(const Program& program) {
  const ir::Module& module = program.module;
  return module.stage == ir::ShaderStage::compute && module.invocations() > 1 && ir::observes_subgroups(module);
}

ir::Resource unused_resource(const Test& test) {
  ir::Resource unused;
  for (const Command& command : test.commands) {
    const auto* dispatch = std::get_if<Dispatch>(&command);
    if (!dispatch) continue;
    for (const Binding& binding : dispatch->launch.bindings) {
      if (binding.resource.set == 0) unused.binding = std::max(unused.binding, binding.resource.binding + 1);
    }
  }
  return unused;
}

std::vector<Places> add_probes(Test& test) {
  const ir::Resource resource = unused_resource(test);
  std::vector<Places> all;
  for (Command& command : test.commands) {
    auto* dispatch = std::get_if<Dispatch>(&command);
    if (!dispatch || !has_lanes(test.programs[dispatch->program])) continue;
    const uint32_t size = test.programs[dispatch->program].module.invocations();
    const auto [x, y, z] = dispatch->launch.groups;
    const uint64_t count = uint64_t{x} * y * z * size;
    if (count > most_invocations) unsupported("too many invocations to probe");
    all.push_back({static_cast<uint32_t>(test.buffers.size()), size});
    dispatch->launch.bindings.push_back({resource, all.back().buffer});
    test.buffers.push_back({"places", Bytes(4 * count)});
  }
  for (Program& program : test.programs) {
    if (!has_lanes(program)) continue;
    report_place(program.module, resource);
    write_spirv(program, test.settings.spirv_style()).or_throw();
  }
  return all;
}

// Two invocations in one place are no other order, but a bug.
bool is_another_order(const Bytes& bytes, uint32_t workgroup_size) {
  for (size_t first = 0; first < bytes.size() / 4; first += workgroup_size) {
    std::set<uint64_t> places;
    bool is_usual = true;
    for (size_t index = 0; index < workgroup_size; ++index) {
      const uint64_t place = read_bytes(&bytes[4 * (first + index)], 4);
      is_usual &= place == index;
      places.insert(place);
    }
    if (!is_usual && places.size() == workgroup_size) return true;
  }
  return false;
}

}  // namespace

LaneOrder probe_lane_order(const Test& test, const Target& target, Rules rules) {
  if (std::ranges::none_of(test.programs, has_lanes)) return LaneOrder::not_the_cause;
  Test probe = test;
  const Result<std::vector<Places>> added = guarded([&] { return add_probes(probe); });
  if (!added) return LaneOrder::unknown;
  const Execution run = execute(probe, target);
  const bool has_ended = run.verdict.judgement == Judgement::pass || run.verdict.kind == FindingKind::wrong_result;
  if (!has_ended) return LaneOrder::unknown;
  for (const Places& places : *added) {
    if (is_another_order(run.buffers[places.buffer], places.workgroup_size)) return LaneOrder::other;
  }
  Reference reference = run_reference(probe, {rules});
  free_bytes_from_addresses(probe, whole_script(probe), reference);
  const bool is_still_wrong =
      run.verdict.judgement == Judgement::finding || !find_mismatches(reference, run.buffers).empty();
  return is_still_wrong ? LaneOrder::not_the_cause : LaneOrder::unknown;
}

}  // namespace lockstep
