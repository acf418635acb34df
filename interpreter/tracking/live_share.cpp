#include "interpreter/tracking/live_share.h"

#include <algorithm>
#include <unordered_set>

namespace lockstep::interpreter {

void LiveShare::begin_workgroup(const Machine& machine) {
  definitions_ = Arena<Slot, uint32_t>(machine.code().slots.size());
  latest_.assign(machine.code().steps.size(), 0);
  buffers_ = machine.memory().shared_region();
}

void LiveShare::record(const Machine& machine, const Step& step) {
  const uint32_t index = machine.index_of_step(step);
  const Origin& origin = machine.code().origins[index];
  instructions_ +=
      origin.value != ir::Value::none && (origin.value != previous_.value || origin.function != previous_.function);
  previous_ = origin;
  latest_[index] = static_cast<uint32_t>(events_.size());
  events_.push_back({static_cast<uint32_t>(inputs_.size()), origin.value == ir::Value::none ? 0 : instructions_,
                     uint64_t{index_of(origin.function)} << 32 | index_of(origin.scope),
                     step.action == Action::jump && origin.value != ir::Value::none});
  for (const Slot source : step.src) inputs_.push_back(definitions_[source]);
  if (origin.guard != Origin::no_guard) inputs_.push_back(latest_[origin.guard]);
  if (step.dst == Slot::none) return;
  if (!machine.all_active() && step.action == Action::copy) inputs_.push_back(definitions_[step.dst]);
  definitions_[step.dst] = latest_[index];
}

void LiveShare::before(const Machine& machine, const Step& step) {
  if (step.action == Action::jump || step.action == Action::jump_unless) record(machine, step);
}

void LiveShare::after(const Machine& machine, const Step& step) {
  if (step.action == Action::forget) return;
  record(machine, step);
  const auto event = static_cast<uint32_t>(events_.size() - 1);
  const auto& outputs = machine.code().outputs;
  const auto is_written = [&](const std::pair<uint32_t, Slot>& output) { return output.second == step.dst; };
  if (step.op == ir::Op::image_store || step.action == Action::discard ||
      std::any_of(outputs.begin(), outputs.end(), is_written)) {
    drawing_.push_back(event);
  }
  if (step.action == Action::image && step.op != ir::Op::image_store) {
    for (const Slot result : machine.code().image_accesses[step.offset].data) definitions_[result] = event;
    definitions_[Slot::none] = 0;
  }
  if (step.action != Action::load && step.action != Action::store && step.action != Action::atomic) return;
  for (const uint32_t lane : machine.active()) {
    const Location location = machine.location(lane);
    uint32_t& writer = writers_[uint64_t{location.region} << 32 | location.offset];
    if (step.action != Action::store && writer != inputs_.back()) inputs_.push_back(writer);
    if (step.action != Action::load) writer = event;
  }
}

double LiveShare::share(const std::function<bool(uint32_t, uint32_t)>& is_checked) const {
  std::vector<bool> live(events_.size());
  for (const uint32_t event : drawing_) live[event] = true;
  for (const auto& [location, writer] : writers_) {
    const auto region = static_cast<uint32_t>(location >> 32);
    if (region < buffers_ && is_checked(region, static_cast<uint32_t>(location))) live[writer] = true;
  }
  // A jump matters once anything else in its scope does, which can make more of another scope matter.
  std::unordered_set<uint64_t> live_scopes;
  for (size_t known = ~size_t{0}; known != live_scopes.size();) {
    known = live_scopes.size();
    for (size_t i = events_.size(); i-- > 1;) {
      if (!live[i] && !(events_[i].leaves_scope && live_scopes.contains(events_[i].scope))) continue;
      live[i] = true;
      live_scopes.insert(events_[i].scope);
      const size_t end = i + 1 < events_.size() ? events_[i + 1].first_input : inputs_.size();
      for (size_t input = events_[i].first_input; input < end; ++input) live[inputs_[input]] = true;
    }
  }
  std::vector<bool> reaches(instructions_ + 1);
  for (size_t i = 1; i < events_.size(); ++i)
    reaches[events_[i].instruction] = reaches[events_[i].instruction] || live[i];
  return instructions_ == 0 ? 0
                            : static_cast<double>(std::count(reaches.begin() + 1, reaches.end(), true)) / instructions_;
}

}  // namespace lockstep::interpreter
