// The probe's part in values and branches.
#include "oracle/formats/inputs/probe.h"

#include <algorithm>

#include "compiler/ir/signature.h"
#include "interpreter/tracking/step_graph.h"

namespace lockstep::inputs {

using interpreter::Action;
using interpreter::Slot;
using interpreter::SlotData;
using ir::Op;

namespace {

constexpr uint64_t work_of_step = 16, work_of_decoding = 60;
constexpr uint32_t largest_stake = 1 << 16;
constexpr uint32_t visits_to_watch = 16;  // Of a step that has shown no effect yet.

// For each invocation. The tracker works hardest on floats.
uint8_t lane_work(const interpreter::Step& step) {
  if (step.action == Action::image || step.action == Action::built_in) return 100;
  if (step.action == Action::input || step.action == Action::atomic || step.action == Action::subgroup) return 20;
  if (step.action == Action::alu) return ir::alu_signature(step.op).has_floats() ? 20 : 1;
  return is_access(step) ? 4 : 1;
}

bool is_choice(Op op) { return (op >= Op::imin && op <= Op::umax) || op == Op::fmin || op == Op::fmax; }

bool leaves_clue(Op op) {
  return is_choice(op) || ir::is_integer_division(op) || op == Op::imul || op == Op::iand || op == Op::ushr ||
         op == Op::ishr || Clue{.op = op}.compares();
}

}  // namespace

Probe::Probe(const Subject& subject, const Plan& plan, const Test& test, uint64_t work_limit)
    : subject_(subject), plan_(plan), test_(test), work_limit_(work_limit), regions_(test.buffers.size() + 2) {
  evidence_.reach.resize(test.buffers.size());
}

void Probe::begin_workgroup(const Machine& machine) {
  const interpreter::Code& code = machine.code();
  evidence_.work += code.slots.size() + (uint64_t{code.frame_bytes} * machine.invocations() + code.shared_bytes) / 8;
  unsettled_ = nullptr;
  is_in_subject_ = code.module->stage == subject_.program().module.stage;
  if (is_in_subject_ && steps_.empty()) start(machine);
}

void Probe::start(const Machine& machine) {
  const interpreter::Code& code = machine.code();
  evidence_.work += work_of_decoding * code.steps.size();
  std::vector<uint32_t> parts;
  for (const uint32_t instruction : interpreter::instruction_numbers(code)) {
    const bool is_known = instruction != interpreter::no_instruction;
    if (is_known && instruction >= parts.size()) parts.resize(size_t{instruction} + 1);
    steps_.push_back({.site = {instruction, is_known ? parts[instruction]++ : 0},
                      .lane_work = lane_work(code.steps[steps_.size()])});
  }
  // Callees come after their callers, mostly.
  for (size_t i = steps_.size(); i-- > 0;) {
    const Step& step = code.steps[i];
    steps_[i].is_branch = step.action == Action::jump_unless;
    if (steps_[i].is_branch || step.action == Action::jump) steps_[i].target = step.target;
    for (uint32_t at = step.target; step.action == Action::call && at < step.limit; ++at)
      steps_[i].size = std::min(steps_[i].size + steps_[at].size, largest_stake);
  }
  frame_words_.resize(code.frame_bytes / 4 + 1);
  // The reader has folded the constants, so one is known only by its value, and not if that is a common one.
  std::map<uint64_t, Knobs> constants;
  for (uint32_t i = 0; i < plan_.constants.size() && i < max_knobs / 2; ++i) {
    const Number number{subject_.constants()[i].type, plan_.constants[i]};
    if (number.bits > 1) constants[number.bits] |= knob({Knob::Kind::constant, {i}, number});
  }
  slots_ = Arena<Slot, Knobs>(code.slots.size());
  for (const Slot slot : code.slots.ids()) {
    const auto found = constants.find(code.slots[slot].value);
    if (code.slots[slot].start == SlotData::Start::constant && found != constants.end()) slots_[slot] = found->second;
  }
}

// Empty if there is no room for another. Words leave some for the other kinds, and floats for integers.
Knobs Probe::knob(const Knob& wanted) {
  const size_t room = wanted.kind != Knob::Kind::word ? max_knobs : wanted.number.type.is_float() ? 72 : 104;
  auto found = known_knobs_.find({wanted.kind, wanted.place});
  if (found == known_knobs_.end()) {
    if (evidence_.knobs.size() >= room) return {};
    found = known_knobs_.emplace(std::pair(wanted.kind, wanted.place), evidence_.knobs.size()).first;
    evidence_.knobs.push_back(wanted);
  }
  return Knobs().set(found->second);
}

Knobs Probe::sources_of(const Step& step) const {
  return slots_[step.src[0]] | slots_[step.src[1]] | slots_[step.src[2]] | slots_[step.src[3]];
}

void Probe::before(const Machine& machine, const Step& step) {
  StepState* const state = is_in_subject_ ? &steps_[machine.index_of_step(step)] : nullptr;
  evidence_.work += work_of_step + machine.active().size() * (state ? state->lane_work : lane_work(step));
  if (evidence_.work > work_limit_) throw StopRun(Status::out_of_steps, "it runs for too long");
  if (!state) return;
  if (unsettled_) follow_loss(machine);
  unsettled_ = step.dst == Slot::none ? nullptr : state;
  last_step_ = step;
  last_site_ = state->site;
  is_overrun_ = false;
  ++state->visits;
  if (step.action == Action::jump_unless) branch(machine, step, *state);
  if (is_access(step)) note_reach(machine, step);
  if (step.action == Action::image) note_texels(machine, step);
}

void Probe::after(const Machine& machine, const Step& step) {
  if (!is_in_subject_) return;
  StepState& state = steps_[machine.index_of_step(step)];
  switch (step.action) {
    case Action::load:
    case Action::store:
    case Action::atomic: access(machine, step, state); break;
    case Action::image: image(machine, step, state); break;
    case Action::array_length: array_length(machine, step); break;
    case Action::system_value:
    case Action::input: system_value(step); break;
    default:
      if (step.action == Action::alu) alu(machine, step, state);
      if (step.action == Action::address)
        set(state.sights, Sight::effect, machine.get(step.src[1], machine.active().back()) != 0);
      if (step.dst != Slot::none) slots_[step.dst] = sources_of(step);
      return;
  }
  if (!evidence_.first_warning && machine.memory().warning()) evidence_.first_warning = trouble_at(step);
}

void Probe::branch(const Machine& machine, const Step& step, StepState& state) {
  if (!has(state.sights, Sight::yes) || !has(state.sights, Sight::no)) {
    for (const uint32_t lane : machine.active())
      set(state.sights, machine.get(step.src[0], lane) ? Sight::yes : Sight::no);
  }
  const Knobs sources = without_losses(slots_[step.src[0]]);
  evidence_.branches |= sources;
  if (sources.none() || std::ranges::count(last_branches_, sources) != 0) return;
  std::shift_right(last_branches_.begin(), last_branches_.end(), 1);
  last_branches_[0] = sources;
}

void Probe::alu(const Machine& machine, const Step& step, StepState& state) {
  const auto lanes = machine.active();
  const auto operand = [&](size_t i, uint32_t lane) {
    return step.src[i] == Slot::none ? 1 : machine.get(step.src[i], lane);
  };
  const bool is_float = ir::alu_signature(step.op).source(0) == ir::TypeClass::floating;
  const unsigned bits = step.form.source_bits;
  if (state.visits == 1 && bits > 1 && leaves_clue(step.op) && without_losses(sources_of(step)).any()) {
    steps_of_clues_.push_back(machine.index_of_step(step));
    evidence_.clues.push_back({state.site,
                               step.op,
                               is_float ? ir::float_type(bits) : ir::int_type(bits),
                               {without_losses(slots_[step.src[0]]), without_losses(slots_[step.src[1]])},
                               {operand(0, lanes.front()), operand(1, lanes.front())},
                               {operand(0, lanes.back()), operand(1, lanes.back())}});
  }
  Sights& sights = state.sights;
  if (step.form.result_bits == 1 || step.op == Op::select || is_choice(step.op)) {
    const bool can_tie = step.op >= Op::ilt && step.op <= Op::uge;
    if (has(sights, Sight::yes) && has(sights, Sight::no) && (!can_tie || has(sights, Sight::tie))) return;
    for (const uint32_t lane : lanes) {
      const uint64_t a = operand(0, lane), result = machine.get(step.dst, lane);
      const bool is_tie = a == operand(1, lane);
      set(sights, Sight::tie, can_tie && is_tie);
      if (is_choice(step.op) && is_tie) continue;
      const bool is_yes = is_choice(step.op) ? result == a : (step.op == Op::select ? a : result) != 0;
      set(sights, is_yes ? Sight::yes : Sight::no);
    }
  } else if (state.site.part == 0 && !has(sights, Sight::effect) &&
             (state.visits <= visits_to_watch || state.visits % visits_to_watch == 1)) {
    const bool converts = step.op >= Op::b2i;
    for (const uint32_t lane : {lanes.front(), lanes[lanes.size() / 3], lanes.back()}) {
      const uint64_t a = operand(0, lane), b = operand(1, lane), result = machine.get(step.dst, lane);
      const bool is_operand = !converts && (result == a || (step.src[1] != Slot::none && result == b));
      set(sights, Sight::effect, a != 0 && b != 0 && result != 0 && !is_operand);
    }
  }
}

// The next branch is taken to be the one on its result.
uint32_t Probe::stake_of(uint32_t comparison) const {
  constexpr uint32_t reach = 8;
  uint32_t at = comparison, stake = 0;
  while (at < steps_.size() && at < comparison + reach && !steps_[at].is_branch) ++at;
  if (at == steps_.size() || !steps_[at].is_branch) return 0;
  at = has(steps_[at].sights, Sight::yes) ? steps_[at].target : at + 1;
  while (at < steps_.size() && steps_[at].visits == 0 && stake < largest_stake) {
    stake += steps_[at].size;
    at = steps_[at].is_branch ? at + 1 : std::max(at + 1, steps_[at].target);
  }
  return stake;
}

void Probe::system_value(const Step& step) {
  Knobs& sources = slots_[step.dst].reset();
  const auto groups = [&](uint32_t axis) { return knob({Knob::Kind::groups, {axis}, {ir::u32, plan_.groups[axis]}}); };
  const auto axis = static_cast<uint32_t>(step.offset);
  if (step.action == Action::input && step.op == Op::none) sources = knob({Knob::Kind::contents, {vertex_attributes}});
  if (step.op == Op::vertex_index || (step.op == Op::frag_coord && axis < 2)) sources = groups(axis);
  const bool is_global = step.op == Op::workgroup_id || step.op == Op::num_workgroups || step.op == Op::global_id;
  if (is_global && subject_.has_free_groups()) sources = groups(axis);
  if ((step.op == Op::local_id || step.op == Op::global_id) && subject_.has_free_local_size())
    sources |= knob({Knob::Kind::local_size, {axis}, {ir::u32, plan_.local_size[axis]}});
}

// The tracker comes after the probe, so this waits for the next step.
void Probe::follow_loss(const Machine& machine) {
  const Step& step = last_step_;
  const interpreter::ImageAccess* access =
      step.action == Action::image ? &machine.code().image_accesses[step.offset] : nullptr;
  for (const Slot result : access ? std::span<const Slot>(access->data) : std::span(&step.dst, 1)) {
    if (result == Slot::none) continue;
    Knobs& sources = slots_[result];
    const Knobs causes = without_losses(sources);
    if (machine.ledger()->are_decided(result, machine.active())) {
      sources = causes;
    } else if (sources == causes && causes.any()) {
      uint8_t& loss = unsettled_->loss;
      if (loss == max_losses && evidence_.losses.size() < max_losses) {
        loss = static_cast<uint8_t>(evidence_.losses.size());
        const Binding* image =
            access ? machine.code().binding_at(machine.get(access->image, machine.active().front())) : nullptr;
        evidence_.losses.push_back(
            {causes, image ? std::optional(image->buffer) : std::nullopt, is_overrun_, step.action == Action::atomic});
      }
      if (loss != max_losses) sources.set(max_knobs + loss);
    }
  }
}

Trouble Probe::trouble_at(const Step& step) const {
  using Kind = Trouble::Kind;
  Trouble trouble{.site = last_site_, .last_branches = last_branches_[0] | last_branches_[1] | last_branches_[2]};
  if (steps_.empty()) return trouble;
  trouble.is_store = step.action == Action::store || step.op == Op::image_store;
  trouble.operands = sources_of(step);
  if (is_access(step)) trouble.operands = slots_[step.src[0]];
  if (step.op == Op::image_store) trouble.operands = slots_[step.src[1]] | slots_[step.src[2]];
  if (step.action == Action::alu && ir::is_integer_division(step.op)) {
    trouble.kind = Kind::divisor;
    trouble.operands = slots_[step.src[1]];
  }
  if (step.action == Action::barrier) trouble.kind = Kind::barrier;
  if (step.action == Action::address) trouble.kind = step.op == Op::deref_var ? Kind::descriptor : Kind::index;
  if (is_overrun_) trouble.kind = Kind::index;
  if (is_locating_) trouble.kind = Kind::stray_address;
  for (uint32_t i = 0; i < evidence_.losses.size(); ++i) {
    if (trouble.operands[max_knobs + i]) trouble.losses.push_back(i);
  }
  trouble.operands = without_losses(trouble.operands);
  return trouble;
}

Evidence Probe::finish() && {
  evidence_.last_step = trouble_at(last_step_);
  for (size_t i = 0; i < steps_of_clues_.size(); ++i) evidence_.clues[i].stake = stake_of(steps_of_clues_[i]);
  for (StepState& state : steps_) {
    if (state.visits == 0 || state.site.instruction == interpreter::no_instruction) continue;
    set(state.sights, Sight::run, state.site.part == 0);
    set(state.sights, Sight::crowd, state.stores > 1);
    if (state.sights.any()) evidence_.sights.emplace_back(state.site, state.sights);
  }
  return std::move(evidence_);
}

}  // namespace lockstep::inputs
