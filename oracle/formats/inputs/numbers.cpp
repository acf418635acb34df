#include "oracle/formats/inputs/numbers.h"

#include <algorithm>
#include <numeric>

#include "compiler/ir/floats.h"

namespace lockstep::inputs {
namespace {

// Each 16 bits are a moderate half and a moderate bfloat, and so any 32 are a moderate float.
uint64_t bits_of_floats(Random& random) {
  uint64_t bits = 0;
  for (int part = 0; part < 4; ++part) {
    const uint64_t sign = random.percent(30) ? 0x8000 : 0;
    bits = bits << 16 | sign | random.between(0x3E00, 0x40FF);
  }
  return bits;
}

uint64_t some_integer(Integers style, unsigned bits, uint32_t index, uint32_t count, Random& random) {
  switch (style) {
    case Integers::usual: return bits < 32 ? random.next() : random.below(std::max(count, 64U));
    case Integers::own_index: return index;
    case Integers::small: return random.between(1, 7);
    case Integers::tiny: return random.below(3);
    case Integers::signed_small: return uint64_t{random.below(64)} - 32;
    case Integers::any_bits: return random.next();
    case Integers::float_bits: return bits_of_floats(random);
    default: return style == Integers::one ? 1 : 0;
  }
}

// Below `period`, and different for any `period` ordinals in a row.
uint32_t shuffled(uint64_t seed, uint32_t ordinal, uint32_t period) {
  std::vector<uint32_t> order(period);
  std::iota(order.begin(), order.end(), 0);
  Random(seed).shuffle(order);
  return order[ordinal % period];
}

}  // namespace

// Most have few significant bits, so that sums and products are exact in any order. Uneven ones are never ties.
double some_float(Floats style, Random& random) {
  const double sign = random.percent(50) ? -1 : 1;
  switch (style) {
    case Floats::quarters: return sign * random.between(1, 32) / 4;
    case Floats::positive: return random.between(1, 32) / 4.0;
    case Floats::fractions: return random.between(1, 15) / 16.0;
    case Floats::signed_fractions: return sign * random.between(1, 15) / 16;
    case Floats::flat:
    case Floats::uneven: return random.between(65, 1000) / 1024.0;
    case Floats::whole: return random.between(1, 8);
    case Floats::large: return random.between(9, 128);
    default: return style == Floats::one ? 1 : 0;
  }
}

uint64_t element(const Filling& filling, ir::Type scalar, uint64_t key, uint32_t index, uint32_t count) {
  if (filling.background && index != 0 && scalar.is_int()) return *filling.background;
  Random random(mix(filling.seed, key));
  if (!filling.favourites.empty() && random.percent(50)) {
    const Number& favourite = random.pick(filling.favourites);
    if (favourite.type == scalar) return favourite.bits;
  }
  if (scalar.is_bool()) return random.below(2);
  if (!scalar.is_float()) return some_integer(filling.integers, scalar.bits, index, count, random);
  if (filling.floats == Floats::flat) random = Random(mix(filling.seed, key >> 32));
  return ir::from_double(some_float(filling.floats, random), scalar.bits);
}

uint64_t parameter(Parameters style, uint64_t seed, uint32_t ordinal, uint32_t count) {
  constexpr uint64_t tile = 32;
  switch (style) {
    case Parameters::small: return 2 + shuffled(seed, ordinal, 11);
    case Parameters::ascending: return 2 + ordinal;
    case Parameters::near_count: return uint64_t{count} * (1 + ordinal % 3) + shuffled(seed, ordinal, 13);
    case Parameters::multiples: return tile * (1 + shuffled(seed, ordinal, 7));
    case Parameters::mixed:
      return parameter(Random(mix(seed, ordinal)).pick({Parameters::small, Parameters::tiny, Parameters::multiples}),
                       seed, ordinal, count);
    case Parameters::tiny: return 1 + shuffled(seed, ordinal, 3);
    case Parameters::count: return count;
    default: return style == Parameters::one ? 1 : 0;
  }
}

}  // namespace lockstep::inputs
