// Chooses the SIMD width from an estimate of register pressure, which is much cheaper than compiling twice.
#include <algorithm>

#include "compiler/eu/select/select.h"
#include "compiler/eu/select/selector.h"
#include "compiler/ir/walk.h"
#include "support/result.h"

namespace lockstep::eu {
namespace {

constexpr unsigned overhead_registers = 16;  // The payload, and the temporaries that selection adds.

struct Interval {
  uint32_t first = 0, last = 0;
  int32_t bytes = 0;
  void include(uint32_t position) {
    if (first == 0) first = position;
    last = position;
  }
};

int32_t lane_bytes(ir::Type type) {
  return static_cast<int32_t>(std::max(type.component_bytes(), 2U) * type.components);
}

// The most bytes that one lane holds at once, taking each value to live from its first mention to its last.
uint32_t peak_lane_bytes(const ir::Function& fn) {
  std::vector<Interval> intervals(fn.instrs.size() + fn.regs.size());
  uint32_t position = 0;
  for (ir::Value id : ir::instrs(fn)) {
    const ir::Instr& instr = fn[id];
    Interval& result = intervals[index_of(id)];
    result.include(++position);
    result.bytes = lane_bytes(instr.type);
    for (const ir::Src& src : fn.srcs(id)) intervals[index_of(src.value)].include(position);
    if (instr.op != ir::Op::load_reg && instr.op != ir::Op::store_reg) continue;
    const ir::RegData& reg = fn.regs[instr.reg()];
    Interval& variable = intervals[fn.instrs.size() + instr.imm];
    variable.include(position);
    variable.bytes = lane_bytes(reg.type) * static_cast<int32_t>(std::clamp(reg.length, 1U, max_searched_array));
  }
  std::vector<int32_t> change(position + 1);
  for (const Interval& interval : intervals) {
    change[interval.first] += interval.bytes;
    change[interval.last] -= interval.bytes;
  }
  int32_t held = 0, peak = 0;
  for (int32_t bytes : change) peak = std::max(peak, held += bytes);
  return static_cast<uint32_t>(peak);
}

unsigned widest_that_fits(const ir::Module& module, uint32_t registers) {
  const uint32_t bytes = peak_lane_bytes(module.main());
  for (unsigned simd : {32U, 16U}) {
    const bool fits = bytes * simd / register_bytes + overhead_registers <= registers;
    if (fits && (simd == 16 || module.stage == ir::ShaderStage::compute) && module.invocations() > simd / 2)
      return simd;
  }
  return 8;
}

}  // namespace

unsigned choose_simd(const ir::Module& module, const CompileOptions& options) {
  if (module.subgroup_size > 16 && module.stage != ir::ShaderStage::compute)
    unsupported("SIMD32 fragment and vertex programs");
  if (module.subgroup_size != 0) return module.subgroup_size;
  if (module.stage == ir::ShaderStage::vertex) return 8;
  unsigned simd = options.simd != 0 ? options.simd : widest_that_fits(module, options.registers);
  if (module.stage != ir::ShaderStage::compute) return std::min(simd, 16U);
  while (module.invocations() > max_workgroup_threads * simd) simd *= 2;
  return simd;
}

}  // namespace lockstep::eu
