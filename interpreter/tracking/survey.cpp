#include "interpreter/tracking/survey.h"

#include <algorithm>
#include <bit>

namespace lockstep::interpreter {

using Output = StepHistory::Output;

Survey::Shader::Shader(const Machine& machine)
    : stage(machine.code().module->stage),
      graph(machine.code()),
      is_sent_decided(machine.code().slots.size()),
      buffers(machine.memory().shared_region()),
      writers(machine.memory().region_count() + 1) {
  const std::vector<Step>& steps = machine.code().steps;
  history.executed.resize(steps.size());
  history.stores_read.resize(steps.size());
  history.outputs.resize(steps.size());
  for (const Step& step : steps) {
    if (is_access(step)) cell_shift = std::min<unsigned>(cell_shift, std::countr_zero(machine.access_bytes(step)));
  }
}

void Survey::begin_workgroup(const Machine& machine) {
  const auto known = std::ranges::find(shaders_, machine.code().module->stage, &Shader::stage);
  current_ = known != shaders_.end() ? &*known : &shaders_.emplace_back(machine);
}

void Survey::before(const Machine& machine, const Step& step) {
  current_->history.executed[machine.index_of_step(step)] = true;
}

void Survey::after(const Machine& machine, const Step& step) {
  if (is_access(step)) access(machine, step);
  if (step.action == Action::copy || step.action == Action::image) send(machine, machine.index_of_step(step));
}

void Survey::access(const Machine& machine, const Step& step) {
  Shader& shader = *current_;
  const uint32_t index = machine.index_of_step(step), cells = machine.access_bytes(step) >> shader.cell_shift;
  std::vector<uint32_t>& stores_read = shader.history.stores_read[index];
  uint32_t last_read = 0;
  for (const uint32_t lane : machine.active()) {
    const auto [region, offset] = machine.location(lane);
    if (region == Location::nowhere) continue;
    auto& [writers, first, end] = region == Location::frames ? shader.writers.back() : shader.writers[region];
    if (writers.empty()) {
      if (step.action == Action::load) continue;
      const size_t bytes = region == Location::frames ? size_t{machine.code().frame_bytes} * machine.invocations()
                                                      : machine.memory().whole(region).size;
      writers.resize((bytes >> shader.cell_shift) + 1);
    }
    first = std::min(first, offset >> shader.cell_shift);
    end = std::max(end, (offset >> shader.cell_shift) + cells);
    for (uint32_t& writer : std::span(writers).subspan(offset >> shader.cell_shift, cells)) {
      if (step.action != Action::store && writer != 0 && writer != std::exchange(last_read, writer) &&
          std::ranges::find(stores_read, writer - 1) == stores_read.end()) {
        stores_read.push_back(writer - 1);
      }
      if (step.action != Action::load) writer = index + 1;
    }
  }
}

void Survey::send(const Machine& machine, uint32_t index) {
  Output& output = current_->history.outputs[index];
  for (const Slot slot : current_->graph.sent(index)) {
    uint8_t& is_decided = current_->is_sent_decided[index_of(slot)];
    if (!is_decided &&
        std::ranges::any_of(machine.active(), [&](uint32_t lane) { return tracker_.is_decided(slot, lane); })) {
      is_decided = true;
      current_->history.decided_sent.push_back(slot);
    }
    output = std::max(output, is_decided ? Output::decided : Output::undecided);
  }
}

void Survey::note_outputs(Shader& shader) const {
  for (uint32_t buffer = 0; buffer < shader.buffers; ++buffer) {
    const auto& [writers, first, end] = shader.writers[buffer];
    for (uint32_t cell = first; cell < end; ++cell) {
      if (writers[cell] == 0) continue;
      Output& output = shader.history.outputs[writers[cell] - 1];
      if (output != Output::decided)
        output = tracker_.is_decided(buffer, cell << shader.cell_shift) ? Output::decided : Output::undecided;
    }
  }
}

std::vector<std::pair<ir::ShaderStage, Footprint>> Survey::end_dispatch(bool has_ended_well) {
  std::vector<std::pair<ir::ShaderStage, Footprint>> footprints;
  for (Shader& shader : shaders_) {
    if (has_ended_well) note_outputs(shader);
    footprints.emplace_back(shader.stage, shader.graph.footprint(shader.history, has_ended_well));
  }
  shaders_.clear();
  return footprints;
}

}  // namespace lockstep::interpreter
