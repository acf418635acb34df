// What one run of a plan tells the search.
#pragma once

#include <array>
#include <bitset>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "compiler/ir/opcodes.h"
#include "oracle/formats/inputs/plan.h"

namespace lockstep::inputs {

// Something that a plan chooses, and that the run has met.
struct Knob {
  enum class Kind : uint8_t {
    word,        // A number that all invocations have read from one place.
    contents,    // Of a buffer or an image, or `vertex_attributes`.
    length,      // Of a buffer's run-time array.
    constant,    // `place.buffer` is its entry in `Plan::constants`,
    groups,      // or the axis.
    local_size,  // Of a kernel.
  };

  Kind kind = Kind::word;
  Place place;
  Number number;              // Its value. Of contents, only the type.
  uint32_t instruction = 0;   // The first to read a word.
  bool is_parameter = false;  // A word whose place the shader does not compute.
};

inline constexpr size_t max_knobs = 128, max_losses = 64;
// A set of a run's knobs, such as those that a value was computed from. The bits past `max_knobs` are for its losses.
using Knobs = std::bitset<max_knobs + max_losses>;
inline Knobs without_losses(const Knobs& set) { return set << max_losses >> max_losses; }

Knobs where(const std::vector<Knob>& knobs, const auto& predicate) {
  Knobs found;
  for (size_t i = 0; i < knobs.size(); ++i) found[i] = predicate(knobs[i]);
  return found;
}

// One step of one instruction, the same under every plan.
struct Site {
  uint32_t instruction = 0, part = 0;
  auto operator<=>(const Site&) const = default;
};

// What a step has been seen to do. Each lets a run notice faults that it would miss otherwise.
enum class Sight : uint8_t {
  run,
  yes,  // A comparison or a condition was true, or a minimum took its first operand,
  no,
  tie,       // or the two were equal.
  effect,    // A result was none of its operands, and none of them was 0.
  negative,  // A loaded number had its top bit set.
  crowd,     // Several invocations stored.
  count,
};
using Sights = std::bitset<static_cast<size_t>(Sight::count)>;

// An operation on values that come from knobs. It shows what those are compared with, divided by or masked with.
struct Clue {
  Site site;
  ir::Op op = ir::Op::none;
  ir::Type type;  // Of the operands.
  std::array<Knobs, 2> sources;
  std::array<uint64_t, 2> first{}, last{};  // The operands in two invocations, the first time.
  uint32_t stake = 0;  // The steps that did not run because a branch on the result always went one way.

  bool divides() const { return op == ir::Op::udiv || op == ir::Op::idiv || op == ir::Op::ushr || op == ir::Op::ishr; }
  uint64_t divisor() const { return op == ir::Op::ushr || op == ir::Op::ishr ? uint64_t{1} << last[1] % 64 : last[1]; }
  bool compares() const { return (op >= ir::Op::ieq && op <= ir::Op::uge) || (op >= ir::Op::feq && op <= ir::Op::fge); }
};

// A step that has made an undecided value from decided ones, such as a quotient of two differences that may be 0.
struct Loss {
  Knobs causes;
  std::optional<uint32_t> image;  // The buffer of one that it has read.
  bool is_outside = false;        // Of that image.
  bool is_atomic = false;
};

// Why a run did not end well, or why it has a warning.
struct Trouble {
  enum class Kind : uint8_t { other, index, descriptor, stray_address, race, divisor, barrier, slow };

  Kind kind = Kind::other;
  Site site;
  bool is_store = false;
  bool is_between_workgroups = false;  // Of a race.
  Knobs operands;
  std::vector<uint32_t> losses;  // Behind the operands.
  Knobs last_branches;           // Those that the last few conditions came from.
};

// How far a run has gone into a buffer or an image, or has tried to.
struct Reach {
  uint64_t bytes = 0;
  std::array<uint32_t, 3> texels{};
  uint8_t levels = 1;
  bool falls_short = false, is_measured = false;  // The shader went past its end, or asked for its length.
  bool compares = false;
};

struct Evidence {
  std::vector<Knob> knobs;
  std::vector<Clue> clues;
  std::vector<Loss> losses;  // In the order of the run.
  std::vector<std::pair<Site, Sights>> sights;
  std::vector<Reach> reach;              // By buffer.
  Knobs branches;                        // Those that any condition came from,
  Knobs addresses;                       // and any place that was stored to.
  Trouble last_step;                     // Which is the trouble if the run was stopped.
  std::optional<Trouble> first_warning;  // Of a race of equal values.
  bool leaves_image = false;
  uint64_t work = 0;  // See `Probe`.
};

}  // namespace lockstep::inputs
