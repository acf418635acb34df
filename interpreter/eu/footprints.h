// The bytes of registers that an instruction reads and writes, for the check of the scoreboard.
#pragma once

#include <optional>
#include <vector>

#include "interpreter/eu/executable.h"
#include "interpreter/eu/soft_float.h"

namespace lockstep::simulator {

struct Footprint {
  eu::File file = eu::File::grf;
  bool is_written = false;
  // Each channel has an address of its own, within these bounds. Some may stray, since their results are not used.
  bool is_scattered = false;
  uint32_t begin = 0, end = 0;
  UnsignedWide bytes = ~UnsignedWide{0};  // A bit for each from `begin` on. Those after the 128th are all touched.

  bool overlaps(const Footprint& other) const;
  bool operator==(const Footprint&) const = default;
};

// Whether it depends on a0 or s0.
bool has_moving_footprint(const eu::Inst& inst);

// For the commonest such instruction, a move from one address: a number that decides its footprints as it stands.
std::optional<uint32_t> footprint_key(const Thread& thread, const Step& step);

// These two append to `footprints`. The second is for a footprint that moves, just before its instruction runs.
void add_footprints(const eu::Device& device, const eu::Inst& inst, std::vector<Footprint>& footprints);
void add_footprints(const Thread& thread, const Step& step, std::vector<Footprint>& footprints);

}  // namespace lockstep::simulator
