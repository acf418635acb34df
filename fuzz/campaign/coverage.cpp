#include "fuzz/campaign/coverage.h"

#include <algorithm>

#include "compiler/ir/walk.h"
#include "compiler/spirv/opcodes.h"
#include "compiler/spirv/words.h"
#include "fuzz/gen/facets.h"
#include "oracle/reference/reference.h"

namespace lockstep {
namespace {

using ir::Op;

constexpr uint32_t nowhere = UINT32_MAX;

// The others belong to no block, or are only made by passes.
bool can_be_in_a_test(Op op) {
  return !ir::is_blockless(op) && op != Op::deref_wildcard && (op < Op::load_at || op > Op::store_reg);
}

// Those that compute something. Several may be one IR opcode, but each has its own code in a compiler.
std::vector<spv::Op> spirv_operations() {
  std::vector<spv::Op> codes;
  const auto add = [&](const auto& table) {
    for (const auto& row : table) codes.push_back(row.code);
  };
  add(spirv::core_operations);
  add(spirv::subgroup_operations);
  add(spirv::subgroup_combiners);
  add(spirv::atomic_combiners);
  return codes;
}

void note_position(std::vector<uint32_t>& positions, uint32_t number, const std::vector<std::string>& names,
                   std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return;
  if (number >= positions.size()) positions.resize(number + 1, nowhere);
  positions[number] = static_cast<uint32_t>(found - names.begin());
}

void mark(const std::vector<uint32_t>& positions, uint32_t number, std::vector<uint8_t>& flags) {
  if (number < positions.size() && positions[number] != nowhere) flags[positions[number]] = true;
}

void mark(const std::unordered_map<std::string_view, uint32_t>& positions, std::string_view name,
          std::vector<uint8_t>& flags) {
  if (const auto entry = positions.find(name); entry != positions.end()) flags[entry->second] = true;
}

}  // namespace

CoverageNames coverage_names(const TargetKind& target) {
  CoverageNames names;
  if (target.passes) {
    for (std::string_view pass : target.passes()) names.passes.emplace_back(pass);
  }
  if (target.rules) {
    for (std::string_view rule : target.rules()) names.rules.emplace_back(rule);
  }
  for (unsigned number = 1; number < ir::op_count; ++number) {
    const auto op = static_cast<Op>(number);
    if (can_be_in_a_test(op)) names.opcodes.emplace_back(ir::name_of(op));
  }
  for (spv::Op code : spirv_operations()) names.instructions.push_back(spirv::opcode_name(code));
  for (const FacetPair pair : facet_pairs()) names.pairs.push_back(name_of(pair));
  return names;
}

CoverageProbe::CoverageProbe(const CoverageNames& names) : names_(names) {
  for (uint32_t i = 0; i < names.passes.size(); ++i) passes_.emplace(names.passes[i], i);
  for (uint32_t i = 0; i < names.rules.size(); ++i) rules_.emplace(names.rules[i], i);
  for (uint32_t op = 1; op < ir::op_count; ++op) note_position(opcodes_, op, names.opcodes, ir::op_table[op].name);
  for (spv::Op code : spirv_operations()) {
    note_position(instructions_, index_of(code), names.instructions, spirv::opcode_name(code));
  }
}

void CoverageProbe::note_contents(const Program& program, Coverage& coverage) const {
  for (ir::FunctionId id : program.module.functions.ids()) {
    const ir::Function& fn = program.module.functions[id];
    for (ir::Value value : ir::instrs(fn)) mark(opcodes_, index_of(fn.op(value)), coverage.reached.opcodes);
  }
  if (!names_.pairs.empty()) note_pairs(program.module, coverage.reached.pairs);
  if (program.spirv.words.empty()) return;
  for (const spirv::Instruction instruction : spirv::Instructions(program.spirv.words)) {
    mark(instructions_, index_of(instruction.op()), coverage.reached.instructions);
  }
}

Verdict CoverageProbe::check(const Test& test, uint64_t number, const Checker& checker, Activity& activity,
                             Coverage& coverage) const {
  for (size_t i = 0; i < aspect_names.size(); ++i) coverage.reached.all()[i]->assign(names_.all()[i]->size(), false);
  Verdict verdict =
      checker.check(test, activity,
                    {.on_stage = [&](std::string_view pass) { mark(passes_, pass, coverage.reached.passes); },
                     .on_rule = [&](std::string_view rule) { mark(rules_, rule, coverage.reached.rules); }});
  // An opcode that only occurs in tests which the target refuses is a blind spot.
  if (verdict.judgement != Judgement::pass && verdict.judgement != Judgement::finding) return verdict;
  for (const Program& program : test.programs) note_contents(program, coverage);
  if (number % sampling_period == 0 && verdict.judgement == Judgement::pass) {
    activity.enter(HarnessStage::reference);
    const Reference reference = run_reference(test, {.rules = checker.rules_for(test), .measure_live_share = true});
    if (reference.outcome.status == Status::ok) coverage.live_share = reference.live_share;
  }
  return verdict;
}

}  // namespace lockstep
