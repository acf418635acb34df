#include "interpreter/eu/executable.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/eu/isa/listing.h"
#include "interpreter/eu/alu.h"
#include "interpreter/eu/branches.h"
#include "interpreter/eu/fragments.h"
#include "interpreter/eu/messages.h"
#include "interpreter/eu/scoreboard.h"
#include "interpreter/eu/thread.h"
#include "interpreter/eu/tracing.h"
#include "interpreter/eu/vector_plan.h"
#include "interpreter/eu/vector_steps.h"

namespace lockstep::simulator {
namespace {

const Step* run_nop(Thread&, const Step* step) { return step + 1; }

const Step* run_off_the_end(Thread& thread, const Step* step) {
  thread.stop(Status::undefined, step->site, "it runs past the end of the code");
}

}  // namespace

Handler general_handler(eu::Opcode op) {
  if (is_alu(op)) return run_alu;
  if (is_send(op)) return run_send;
  if (op == eu::Opcode::pln) return run_plane;
  if (op == eu::Opcode::call) return run_call;
  if (op == eu::Opcode::ret) return run_return;
  if (is_branch(op)) return run_branch;
  if (op == eu::Opcode::sync) return run_sync;
  return op == eu::Opcode::wait ? run_wait : run_nop;
}

Executable::Executable(const eu::Device& its_device, std::span<const eu::Inst> instructions, eu::Level code_level,
                       uint32_t registers, Paths paths)
    : device(its_device),
      code(instructions),
      level(code_level),
      grf_bytes(registers * device.register_bytes),
      places(code.size() + 1) {
  for (uint32_t site = 0; site < code.size(); ++site) {
    if (!is_branch(code[site].op)) continue;
    const std::optional<uint32_t> target = parking_site(code[site], site);
    if (target && places[*target] == 0) places[*target] = place_count++;
  }

  const bool vectorize = paths == Paths::fastest && vector_steps();
  steps.reserve(2 * code.size());
  entries.reserve(code.size() + 1);
  immediates.reserve(code.size());
  for (uint32_t site = 0; site < code.size(); ++site) {
    const eu::Inst& inst = code[site];
    entries.push_back(static_cast<uint32_t>(steps.size()));
    if (places[site] != 0) steps.push_back({.run = run_wake, .site = site, .index = places[site]});
    if (has_scoreboard() && has_moving_footprint(inst))
      steps.push_back({.run = run_locate, .site = site, .channels = Channels(inst)});
    if (paths != Paths::traced && inst.op == eu::Opcode::sync && inst.sync != eu::SyncFunction::bar) continue;
    if (vectorize && is_alu(inst.op) && plan_vector_steps(*this, site)) continue;
    Step& step = steps.emplace_back();
    step.run = paths == Paths::traced ? run_traced : general_handler(inst.op);
    step.site = site;
    step.channels = Channels(inst);
    if (const std::optional<uint32_t> target = is_branch(inst.op) ? parking_site(inst, site) : std::nullopt)
      step.index = places[*target];
    if (is_send(inst.op) && !has_late_descriptor(inst)) {
      step.index = static_cast<uint32_t>(messages.size());
      messages.push_back(device.unpack(inst).or_throw());
    }
  }
  entries.push_back(static_cast<uint32_t>(steps.size()));
  steps.push_back({.run = run_off_the_end, .site = static_cast<uint32_t>(code.size() - 1)});
}

bool Executable::runs_in_halves(const eu::Inst& inst) const {
  if (level != eu::Level::allocated || inst.exec_size == 1) return false;
  const unsigned channel_bytes =
      std::max(execution_type_size(inst), inst.dst.region.horizontal * size_of(inst.dst.type));
  return inst.exec_size * channel_bytes > device.register_bytes;
}

std::string Executable::describe(uint32_t site) const {
  return fmt::format("instruction {} `{}`", site, eu::to_string(device, code[site]));
}

}  // namespace lockstep::simulator
