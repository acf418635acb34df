#include "compiler/glsl/style.h"

#include "support/random.h"

namespace lockstep::glsl {
namespace {

constexpr uint64_t salt = 0x6c736c67;  // So that the choices do not follow those of the SPIR-V writer.

uint64_t draw_for(uint64_t seed, Spelling spelling) { return mix(mix(seed, salt), static_cast<uint64_t>(spelling)); }

}  // namespace

Style::Style(uint64_t seed, Spellings allowed) : seed_(seed) {
  for (const Spelling spelling : members_of(seed == 0 ? 0 : allowed)) {
    if (draw_for(seed, spelling) % 100 < spellings::percent_of(spelling)) chosen_ |= bit_of(spelling);
  }
}

bool Style::uses(Spelling spelling, uint64_t kind) const { return uses(spelling) && draw(spelling, kind) % 100 < 50; }

uint64_t Style::draw(Spelling spelling, uint64_t kind) const { return mix(draw_for(seed_, spelling), kind); }

}  // namespace lockstep::glsl
