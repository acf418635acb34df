// Turning knobs, and the changes that look for something new.
#include "oracle/formats/inputs/editor.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/floats.h"
#include "oracle/formats/inputs/numbers.h"
#include "oracle/test/full_screen.h"

namespace lockstep::inputs {
namespace {

using Kind = Knob::Kind;

constexpr uint64_t largest_constant = 1024;  // It may be the length of an array.
constexpr uint64_t most_groups = 8, largest_side = 16, least_local_size = 4, largest_local_size = 256;
constexpr size_t most_favourites = 4;

template <class Enum>
Enum any_up_to(Enum last, Random& random) {
  return static_cast<Enum>(random.between(0, static_cast<uint32_t>(last)));
}

std::array<uint32_t, 3> usual_groups(const Subject& subject, uint32_t number) {
  const ir::Module& module = subject.program().module;
  // A vertex shader may index a table of three or four by the numbers of its vertices.
  if (module.stage == ir::ShaderStage::vertex) return {std::array{16U, 4U, 3U}[number % 3], 1, 1};
  if (module.stage == ir::ShaderStage::fragment)
    return number % 2 == 0 ? std::array{8U, 8U, 1U} : std::array{2U, 2U, 1U};
  if (subject.invocations() <= 4) return number % 2 == 0 ? std::array{5U, 3U, 2U} : std::array{2U, 2U, 2U};
  return {number == 0 && subject.invocations() <= 64 ? 2U : 1U, 1, 1};
}

}  // namespace

bool widen_workgroup(const Subject& subject, Plan& plan, Random& random) {
  using Size = std::array<uint32_t, 3>;
  const std::vector<Constant>& constants = subject.constants();
  const auto is_open = [](const Constant& constant) { return constant.axis && constant.usual <= 1; };
  if (std::ranges::none_of(constants, [&](const Constant& one) { return is_open(one) && one.axis == 0U; }))
    return false;
  const bool has_height =
      std::ranges::any_of(constants, [&](const Constant& one) { return is_open(one) && one.axis == 1U; });
  const Size size = has_height && random.percent(70) ? random.pick<Size>({{8, 8, 1}, {8, 8, 1}, {16, 16, 1}, {4, 4, 4}})
                                                     : Size{random.pick({32U, 64U, 256U}), 1, 1};
  for (size_t i = 0; i < constants.size(); ++i) {
    if (is_open(constants[i])) plan.constants[i] = size[constants[i].axis.value_or(0)];
  }
  if (subject.has_free_groups()) plan.groups = {1, 1, 1};
  return true;
}

Plan opening(const Subject& subject, uint32_t number, Random& random) {
  struct Styles {
    Parameters parameters;
    Integers integers;
    Floats floats;
  };
  static constexpr Styles first[] = {
      {Parameters::small, Integers::usual, Floats::quarters},
      {Parameters::multiples, Integers::own_index, Floats::fractions},
      {Parameters::tiny, Integers::small, Floats::uneven},
      {Parameters::near_count, Integers::float_bits, Floats::positive},
      {Parameters::one, Integers::tiny, Floats::flat},
      {Parameters::ascending, Integers::own_index, Floats::whole},
      {Parameters::count, Integers::zero, Floats::one},
      {Parameters::zero, Integers::zero, Floats::zero},
  };
  const Styles styles = number < std::size(first)
                            ? first[number]
                            : Styles{any_up_to(Parameters::one, random), any_up_to(Integers::zero, random),
                                     any_up_to(Floats::flat, random)};
  Plan plan = subject.usual_plan();
  plan.parameters = styles.parameters;
  plan.filling = {styles.integers, styles.floats, random.next()};
  if (subject.has_free_groups()) plan.groups = usual_groups(subject, number);
  if (number % 2 == 1) widen_workgroup(subject, plan, random);
  return plan;
}

Plan trimmed(const Trial& trial) {
  Plan plan = trial.plan;
  for (uint32_t buffer = 0; buffer < trial.evidence.reach.size(); ++buffer) {
    const Reach& reach = trial.evidence.reach[buffer];
    if (!reach.is_measured && !reach.falls_short) plan.edit(buffer).needed = static_cast<uint32_t>(reach.bytes);
  }
  return plan;
}

// Parameters are the likeliest to matter.
const Knob* Editor::pick(const Knobs& among) {
  std::vector<const Knob*> tickets;
  for (size_t i = 0; i < knobs_.size(); ++i) {
    if (among[i])
      tickets.insert(tickets.end(), knobs_[i].is_parameter || knobs_[i].kind != Kind::word ? 4 : 1, &knobs_[i]);
  }
  return tickets.empty() ? nullptr : random_.pick(tickets);
}

bool Editor::turn_one(const Knobs& among, Way way) {
  const Knob* knob = pick(among);
  if (knob) turn(*knob, way);
  return knob != nullptr;
}

void Editor::turn(const Knob& knob, Way way) {
  if (knob.kind == Kind::contents) return restyle(plan_.edit(knob.place.buffer).filling, way);
  if (knob.number.type.is_bool()) return assign(knob, knob.number.bits == 0);
  if (knob.number.type.is_float()) {
    const Floats style = way == Way::down ? random_.pick({Floats::fractions, Floats::uneven, Floats::zero})
                                          : any_up_to(Floats::zero, random_);
    return assign(knob, ir::from_double(some_float(style, random_), knob.number.type.bits));
  }
  uint64_t value = turned(knob, way);
  const auto is_taken = [&](const Knob& other) { return other.is_parameter && other.number.bits == value; };
  const bool keeps_apart = knob.is_parameter && way != Way::down && value % 4 != 0;
  while (keeps_apart && std::ranges::any_of(knobs_, is_taken)) ++value;
  if (knob.kind == Kind::constant && value > largest_constant) value = random_.between(2, 16);
  assign(knob, value);
}

// Constants of 0 and 1 are no knobs of a run, so nothing points to them.
void Editor::turn_constant(Way way) {
  if (plan_.constants.empty()) return;
  const uint32_t index = random_.below(plan_.constants.size());
  turn({Kind::constant, {index}, {subject_.constants()[index].type, plan_.constants[index]}}, way);
}

uint64_t Editor::turned(const Knob& knob, Way way) {
  const uint64_t now = knob.number.bits, small = random_.between(2, 9);
  if (way == Way::any && random_.percent(40)) {
    const uint64_t bytes = random_.next() & 0x03030303, any_bits = random_.next(), hinted = from_clues(knob);
    if (knob.kind == Kind::word)
      return random_.pick<uint64_t>({hinted, hinted, hinted, hinted, bytes, any_bits, 0 - small});
    return hinted;
  }
  if (way == Way::any) way = random_.pick({Way::down, Way::up});
  if (way == Way::down) {
    const uint64_t lower = random_.pick<uint64_t>({now / 2, now / 4, now - 1, small, 2, 1, 1, 0});
    return lower < now ? lower : now / 2;
  }
  const uint64_t other = other_parameter(), hinted = from_clues(knob);
  const uint64_t round = std::bit_ceil((now & 0xFFFF) + 1);
  const uint64_t higher = random_.pick<uint64_t>({now + small, 2 * now + 1, now * small, now * other, other * small,
                                                  hinted, hinted, round, 4 * round, 32 * small});
  return higher > now ? higher : now + small;
}

// Past the last if the run has not met it.
size_t Editor::index_of(const Knob& knob) const {
  const auto is_it = [&](const Knob& other) { return other.kind == knob.kind && other.place == knob.place; };
  return static_cast<size_t>(std::ranges::find_if(knobs_, is_it) - knobs_.begin());
}

// A value that means something to an operation which the knob has reached.
uint64_t Editor::from_clues(const Knob& knob) {
  const uint64_t now = knob.number.bits, few = random_.between(1, 4);
  std::vector<uint64_t> values;
  const size_t index = index_of(knob);
  for (const Clue& clue : trial_.evidence.clues) {
    for (size_t side = 0; side < 2 && index < knobs_.size() && clue.type.is_int(); ++side) {
      if (!clue.sources[side][index]) continue;
      const uint64_t other = clue.last[1 - side];
      if (clue.op == ir::Op::iand) {
        values.push_back(now ^ (other & (0 - other)) ^ (few == 1 ? other & random_.next() : 0));
      } else if (clue.op == ir::Op::ushr || clue.op == ir::Op::ishr) {
        if (side == 0) values.push_back((now & low_mask(other % 64)) | few << other % 64);
      } else if (ir::is_integer_division(clue.op)) {
        values.push_back(side == 0 ? other * few : other / (few + 1) + 1);
      } else if (clue.op != ir::Op::imul) {
        values.push_back(other + few - 1);
      }
    }
  }
  return values.empty() ? now + few : random_.pick(values);
}

uint64_t Editor::other_parameter() {
  std::vector<uint64_t> values{subject_.invocations()};
  for (const Knob& knob : knobs_) {
    if (knob.is_parameter && knob.number.type.is_int() && knob.number.bits <= largest_constant)
      values.push_back(knob.number.bits);
  }
  return random_.pick(values);
}

void Editor::assign(const Knob& knob, uint64_t value) {
  const uint32_t index = knob.place.buffer;
  const auto within = [&](uint64_t least, uint64_t most) {
    return static_cast<uint32_t>(std::clamp(value, least, most));
  };
  switch (knob.kind) {
    case Kind::word: plan_.words[knob.place] = {knob.number.type, value & low_mask(knob.number.type.bits)}; return;
    case Kind::constant: return set_constant(index, value & low_mask(knob.number.type.bits));
    case Kind::length:
      plan_.edit(index).length = within(1, largest_constant);
      plan_.edit(index).bytes = 0;
      return;
    case Kind::groups:
      if (subject_.program().is_vertex_shader()) {
        plan_.groups[index] = within(1, point_columns);
      } else if (!subject_.is_compute()) {
        plan_.groups[index] = std::bit_ceil(within(2, largest_side));
      } else {
        const bool is_large = subject_.invocations() > 16;
        plan_.groups[index] =
            within(1, is_large ? std::min<uint64_t>(knob.number.bits + 1, most_groups) : 2 * most_groups);
      }
      return;
    case Kind::local_size: {
      std::array<uint32_t, 3>& size = plan_.local_size;
      size[index] = std::bit_floor(within(index == 0 ? least_local_size : 1, index == 0 ? largest_local_size : 8));
      while (uint64_t{size[0]} * size[1] * size[2] > largest_local_size) size[0] /= 2;
      return;
    }
    case Kind::contents: return;
  }
}

void Editor::restyle(Filling& filling, Way way) {
  filling = {any_up_to(Integers::zero, random_), any_up_to(Floats::one, random_), random_.next()};
  if (way == Way::up) filling.integers = random_.pick({Integers::own_index, Integers::own_index, Integers::small});
  if (way != Way::down) return;
  filling.integers = random_.pick({Integers::small, Integers::tiny, Integers::own_index, Integers::zero});
  filling.floats = random_.pick({Floats::fractions, Floats::uneven, Floats::flat});
}

// A size that is counted in blocks gives 0 of them, until it is as large as one.
bool Editor::raise_quotient(const Knob& knob) {
  if (knob.kind != Kind::word || !knob.number.type.is_int()) return false;
  for (const Clue& clue : trial_.evidence.clues) {
    if (!clue.divides() || !clue.sources[0][index_of(knob)] || clue.last[0] >= clue.divisor()) continue;
    assign(knob, clue.divisor() * random_.between(2, 5));
    return true;
  }
  return false;
}

void Editor::flip(const Clue& clue) {
  // The numbers of invocations and the constants are in most comparisons, and seldom what decides them.
  const Knobs inputs = where(knobs_, [](const Knob& knob) { return knob.kind <= Kind::length; });
  const bool keeps_to_inputs = ((clue.sources[0] | clue.sources[1]) & inputs).any() && random_.percent(85);
  const Knobs allowed = keeps_to_inputs ? inputs : ~Knobs();
  const size_t side =
      (clue.sources[0] & allowed).none() || ((clue.sources[1] & allowed).any() && random_.percent(50)) ? 1 : 0;
  const std::array<uint64_t, 2>& operands = random_.percent(60) ? clue.last : clue.first;
  const uint64_t have = operands[side], other = operands[1 - side];
  const Knob* knob = pick(clue.sources[side] & allowed);
  if (!knob) return;
  if (have == 0 && random_.percent(70) && raise_quotient(*knob)) return;
  const bool wants_equal =
      clue.op == ir::Op::ieq || clue.op == ir::Op::ine || clue.op == ir::Op::feq || clue.op == ir::Op::fneu;
  uint64_t want = other;
  if (!wants_equal || have == other) {
    const double real = clue.type.is_float() ? ir::to_double(other, clue.type.bits) : 0;
    const double gap = std::max(std::fabs(real), 0.25) * random_.pick({-1.5, -0.5, -0.25, 0.25, 1.0});
    want = clue.type.is_float() ? ir::from_double(real + gap, clue.type.bits)
                                : other + random_.pick<uint64_t>({0, 1, 1, 2, 5, other != 0 ? ~uint64_t{0} : 3});
  }
  want &= low_mask(clue.type.bits);
  if (clue.type.is_float() && !ir::is_finite(want, clue.type.bits)) return turn(*knob, Way::any);

  if (knob->kind == Kind::contents) {
    Filling& filling = plan_.edit(knob->place.buffer).filling;
    if (random_.percent(wants_equal ? 15 : 50)) return restyle(filling, Way::any);
    if (filling.favourites.size() == most_favourites) filling.favourites.erase(filling.favourites.begin());
    return filling.favourites.push_back({clue.type, want});
  }
  const uint64_t now = knob->number.bits;
  const bool is_modest = knob->kind != Kind::constant || clue.type.is_float() || want <= largest_constant;
  if (knob->number.type == clue.type && now == have && is_modest) return assign(*knob, want);
  // The operand may be the knob plus something, or times something.
  if (clue.type.is_int() && knob->kind == Kind::word && knob->number.type.is_int() && random_.percent(50)) {
    const int64_t from = sign_extend(have, clue.type.bits), to = sign_extend(want, clue.type.bits);
    const bool scales = from > 0 && to > 0 && random_.percent(50);
    const uint64_t value =
        scales ? (now * want + have - 1) / have : now + (static_cast<uint64_t>(to) - static_cast<uint64_t>(from));
    if (wants_equal || sign_extend(value, knob->number.type.bits) >= 0) return assign(*knob, value);
  }
  if (knob->kind == Kind::word && knob->number.type.is_int() && random_.percent(60))
    return assign(*knob, from_clues(*knob));
  turn(*knob, Way::any);
}

void Editor::change_constants() {
  const Parameters style =
      random_.pick({Parameters::small, Parameters::small, Parameters::tiny, Parameters::ascending});
  const uint64_t seed = random_.next();
  for (uint32_t i = 0; i < plan_.constants.size(); ++i) {
    const Constant& constant = subject_.constants()[i];
    if (!constant.values.empty() || plan_.constants[i] != 0) continue;
    plan_.constants[i] = constant.type.is_float() ? ir::from_double(some_float(Floats::positive, random_), 32)
                                                  : parameter(style, seed, i, 0);
  }
}

// The integers that the run depends on stay as they are.
void Editor::change_contents() {
  for (const Knob& knob : knobs_) {
    if (knob.is_parameter && knob.number.type.is_int()) plan_.words.try_emplace(knob.place, knob.number);
  }
  const bool changes_integers = random_.percent(50);
  const auto draw = [&] {
    const Floats floats = any_up_to(Floats::flat, random_);
    const Integers integers = random_.pick(
        {Integers::any_bits, Integers::any_bits, Integers::signed_small, Integers::float_bits, Integers::usual});
    return Filling{integers, floats, random_.next()};
  };
  const bool are_alike = random_.percent(50);
  const Filling common = draw();
  std::set<uint32_t> buffers;
  for (const Knob& knob : knobs_) {
    if (knob.kind == Kind::contents || knob.kind == Kind::word) buffers.insert(knob.place.buffer);
  }
  for (const uint32_t buffer : buffers) {
    Filling& filling = plan_.edit(buffer).filling;
    const Integers before = filling.integers;
    filling = are_alike ? common : draw();
    if (!changes_integers) filling.integers = before;
  }
}

void Editor::change_something() {
  const Evidence& evidence = trial_.evidence;
  for (uint32_t turns = random_.pick({1U, 1U, 2U, 4U}); turns > 0; --turns) {
    if (!plan_.constants.empty() && random_.percent(15)) {
      turn_constant(Way::any);
    } else if (!random_.percent(50) || !turn_one(evidence.branches | evidence.addresses, Way::up)) {
      turn_one(~Knobs(), Way::any);
    }
  }
}

}  // namespace lockstep::inputs
