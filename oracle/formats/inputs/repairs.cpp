// The changes that back away from undefined behaviour, from an undecided branch, and from a run that is too long.
#include <algorithm>

#include "oracle/formats/inputs/editor.h"

namespace lockstep::inputs {
namespace {

using Kind = Knob::Kind;

constexpr uint32_t most_bytes_for_fixed_index = 1 << 21;  // No knob can bring that nearer.
constexpr uint32_t many_descriptors = 64;
constexpr uint32_t most_bytes_for_all = 1 << 15;  // A shader's buffers tend to be of one size.

}  // namespace

std::optional<Plan> with_room(const Trial& trial) {
  Plan plan = trial.plan;
  const Knobs words = where(trial.evidence.knobs,
                            [](const Knob& knob) { return knob.kind == Kind::word || knob.kind == Kind::contents; });
  const uint64_t most_bytes =
      (trial.evidence.last_step.operands & words).none() ? most_bytes_for_fixed_index : max_array_bytes;
  bool has_grown = false;
  for (uint32_t buffer = 0; buffer < trial.evidence.reach.size(); ++buffer) {
    const Reach& reach = trial.evidence.reach[buffer];
    const Storage had = plan.at(buffer);
    if (reach.compares && !had.compares) plan.edit(buffer).compares = has_grown = true;
    if (reach.levels > had.levels) {
      plan.edit(buffer).levels = reach.levels;
      has_grown = true;
    }
    if (!reach.falls_short) continue;
    if (reach.bytes > had.bytes && reach.bytes <= most_bytes && reach.texels == std::array<uint32_t, 3>{}) {
      const auto bytes = static_cast<uint32_t>(
          std::min(4 * reach.bytes, std::max<uint64_t>(max_array_bytes, reach.bytes + reach.bytes / 4)));
      plan.edit(buffer).bytes = bytes;
      plan.least_bytes = std::max(plan.least_bytes, std::min(bytes, most_bytes_for_all));
      has_grown = true;
    }
    std::array<uint32_t, 3> texels = had.texels;
    uint64_t count = 1;
    for (size_t axis = 0; axis < 3; ++axis) {
      if (reach.texels[axis] > texels[axis]) texels[axis] = std::bit_ceil(reach.texels[axis]);
      count *= std::max(texels[axis], axis < 2 ? 8U : 1U);
    }
    if (texels == had.texels || count > max_texels) continue;
    plan.edit(buffer).texels = texels;
    has_grown = true;
  }
  return has_grown ? std::optional(std::move(plan)) : std::nullopt;
}

void Editor::repair() {
  if (!trial_.trouble) return;
  const Trouble& trouble = *trial_.trouble;
  switch (trouble.kind) {
    case Trouble::Kind::race: return repair_race(trouble);
    case Trouble::Kind::slow: return repair_slowness(trouble);
    case Trouble::Kind::stray_address:
      if (make_address(trouble)) return;
      return repair_overrun(trouble);
    case Trouble::Kind::descriptor:
      if (random_.percent(50) && std::exchange(plan_.descriptors, many_descriptors) != many_descriptors) return;
      return repair_overrun(trouble);
    case Trouble::Kind::index: return repair_overrun(trouble);
    case Trouble::Kind::divisor:
      if (trouble.operands.none() && random_.percent(40) && widen_workgroup(subject_, plan_, random_)) return;
      if (trouble.operands.none() || random_.percent(10)) {
        change_constants();
        if (plan_.constants == trial_.plan.constants) turn_constant(Way::up);
      }
      turn_one(trouble.operands, random_.percent(65) ? Way::up : Way::down);
      return;
    case Trouble::Kind::barrier:
    case Trouble::Kind::other: break;
  }
  if (!trouble.losses.empty() && random_.percent(70)) {
    const uint32_t loss = random_.percent(50) ? trouble.losses[0] : random_.pick(trouble.losses);
    if (repair_loss(trial_.evidence.losses[loss])) return;
  }
  // Any one invocation can stop the run, so fewer of them are likelier to get through.
  if (trouble.kind == Trouble::Kind::other && random_.percent(30)) shrink_dispatch();
  const uint32_t roll = random_.below(100);
  if (roll < 10 && trial_.outcome.status == Status::undecided) return change_contents();
  if (roll < 30 && trouble.operands.count() > 1) return turn_half(trouble.operands, Way::any);
  if (roll >= 30 && roll < 40 && !plan_.constants.empty()) return turn_constant(Way::any);
  const bool blames_branch = trouble.kind == Trouble::Kind::barrier || trouble.operands.none() || roll >= 80;
  if (blames_branch ? !turn_one(trouble.last_branches, Way::any) : !turn_one(trouble.operands, Way::any))
    change_something();
}

void Editor::rescue() {
  const std::vector<Loss>& losses = trial_.evidence.losses;
  // A tile in shared memory is filled only by a workgroup of its own size.
  if (random_.percent(20) && widen_workgroup(subject_, plan_, random_)) return;
  if (losses.empty() || !repair_loss(random_.percent(50) ? losses[0] : random_.pick(losses))) change_contents();
}

bool Editor::repair_loss(const Loss& loss) {
  // It does not matter which texel a sampler takes, if they are all alike.
  if (loss.image && !loss.is_outside && plan_.at(*loss.image).filling.floats != Floats::flat && random_.percent(40)) {
    plan_.edit(*loss.image).filling = {.floats = Floats::flat, .seed = random_.next()};
    return true;
  }
  if (loss.is_atomic && random_.percent(80)) return single_out();
  if (random_.percent(25)) turn_half(loss.causes, Way::any);
  return turn_one(loss.causes, loss.is_outside ? Way::down : Way::any);
}

// Tries for inputs that let only one invocation past the conditions, and so to an atomic that then has a fixed result.
bool Editor::single_out() {
  shrink_dispatch();
  const Knob* knob = pick(trial_.evidence.branches);
  if (!knob) return false;
  if (knob->kind != Kind::contents) {
    assign(*knob, random_.pick<uint64_t>({1, 1, 0}));
    return true;
  }
  Filling& filling = plan_.edit(knob->place.buffer).filling;
  const uint64_t background = random_.pick<uint64_t>({0, ~uint64_t{0}, from_clues(*knob)});
  restyle(filling, Way::down);
  filling.background = background;
  return true;
}

// Two invocations have one address. So a stride is too small, or a bound lets too many through.
void Editor::repair_race(const Trouble& trouble) {
  if (const std::vector<size_t> axes = idle_axes(subject_, trial_); !axes.empty() && random_.percent(90)) {
    for (const size_t axis : axes) plan_.groups[axis] = 1;
    return;
  }
  const Knobs shape =
      where(knobs_, [](const Knob& knob) { return knob.kind == Kind::groups || knob.kind == Kind::local_size; });
  Knobs factors;
  for (const Clue& clue : trial_.evidence.clues) {
    for (size_t side = 0; side < 2 && clue.op == ir::Op::imul; ++side) {
      if ((clue.sources[side] & shape).none()) factors |= clue.sources[side];
    }
  }
  const uint32_t roll = random_.below(100);
  if (roll < 45 && turn_one(trouble.operands & factors, Way::up)) return;
  if (roll < 60 && turn_one(trouble.operands & ~shape, Way::up)) return;
  if (roll < 75 && turn_one(trouble.operands, Way::any)) return;
  if (roll >= 92 && !plan_.constants.empty()) return turn_constant(Way::any);
  if (!turn_one(trial_.evidence.branches | (trouble.operands & shape), Way::down)) change_something();
}

// An index is too large, or a difference has gone below 0.
void Editor::repair_overrun(const Trouble& trouble) {
  const uint32_t roll = random_.below(100);
  if (roll < 15 && trouble.operands.count() > 3) return turn_half(trouble.operands, Way::down);
  if (roll < 60 && turn_one(trouble.operands, Way::down)) return;
  if (roll < 75 && turn_one(trouble.operands, Way::any)) return;
  if (roll >= 92 && !plan_.constants.empty()) return turn_constant(Way::any);
  if (!turn_one(random_.percent(60) ? trouble.last_branches : trial_.evidence.branches, Way::down)) change_something();
}

void Editor::turn_half(const Knobs& among, Way way) {
  for (size_t i = 0; i < knobs_.size(); ++i) {
    if (among[i] && random_.percent(50)) turn(knobs_[i], way);
  }
}

void Editor::shrink_dispatch() {
  const bool is_fragment = subject_.program().module.stage == ir::ShaderStage::fragment;
  if (subject_.has_free_groups()) plan_.groups = is_fragment ? std::array{2U, 2U, 1U} : std::array{1U, 1U, 1U};
}

void Editor::repair_slowness(const Trouble& trouble) {
  if (random_.percent(85)) shrink_dispatch();
  for (size_t i = 0; i < knobs_.size(); ++i) {
    if (!trouble.last_branches[i]) continue;
    if (knobs_[i].kind == Kind::length) {
      assign(knobs_[i], random_.between(3, 9));
    } else if (random_.percent(50)) {
      turn(knobs_[i], Way::down);
    }
  }
  if (random_.percent(50)) turn_one(trial_.evidence.branches, Way::down);
}

// A shader may take an address as one integer of 64 bits, or as two of 32.
bool Editor::make_address(const Trouble& trouble) {
  std::vector<Place> places;
  for (size_t i = 0; i < knobs_.size(); ++i) {
    const Knob& knob = knobs_[i];
    if (!trouble.operands[i] || knob.kind != Kind::word || !knob.number.type.is_int() || knob.place.offset % 8 != 0)
      continue;
    places.insert(places.end(), knob.number.type.bits == 64 ? 8 : 1, knob.place);
  }
  if (places.empty() || subject_.program().module.language == ir::Language::opencl) return false;
  plan_.addresses.push_back(random_.pick(places));
  return true;
}

}  // namespace lockstep::inputs
