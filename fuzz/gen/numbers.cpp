#include "fuzz/gen/numbers.h"

#include <algorithm>
#include <array>
#include <vector>

#include "compiler/ir/floats.h"

namespace lockstep::gen {
namespace {

uint64_t with_random_sign(Random& random, uint64_t value, unsigned bits) {
  return random.percent(45) ? value ^ sign_bit(bits) : value;
}

uint64_t with_exponent(int exponent, uint64_t fraction, unsigned bits) {
  exponent = std::clamp(exponent, ir::min_exponent(bits) - 1, ir::max_exponent(bits));
  return static_cast<uint64_t>(exponent + ir::max_exponent(bits)) << ir::fraction_bits(bits) |
         (fraction & low_mask(ir::fraction_bits(bits)));
}

// Often at or beside the point where rounding to fewer bits changes direction.
uint64_t edge_fraction(Random& random, unsigned bits, unsigned narrowed_to = 0) {
  const auto width = static_cast<unsigned>(ir::fraction_bits(bits));
  const uint64_t any = random.next();
  const auto kept = narrowed_to != 0 ? static_cast<unsigned>(ir::fraction_bits(narrowed_to))
                                     : random.pick({10U, 23U, random.below(width)});
  if (kept >= width) return random.pick<uint64_t>({0, 1, ~uint64_t{0}, any});
  const uint64_t tie = (any << 1 | 1) << (width - kept - 1);
  return random.pick<uint64_t>({0, 0, 1, ~uint64_t{0}, tie, tie + 1, tie + 1, tie - 1, tie - 1, any});
}

// Of the same sign and binade, unless that would take it to the binade's very end.
double with_edge_fraction(Random& random, double value, unsigned bits, unsigned narrowed_to) {
  const uint64_t mask = low_mask(ir::fraction_bits(bits));
  const uint64_t fraction = edge_fraction(random, bits, narrowed_to) & mask;
  if (value == 0 || fraction > mask - mask / 64) return value;
  return ir::to_double((ir::from_double(value, bits) & ~mask) | fraction, bits);
}

}  // namespace

uint64_t edge_integer(Random& random, unsigned bits) {
  const uint64_t power = uint64_t{1} << random.below(bits);
  const uint64_t boundary = uint64_t{1} << std::min(random.pick({7U, 8U, 15U, 16U, 24U, 31U, 32U, 63U}), bits - 1);
  const uint64_t any = random.next();
  uint64_t value = 0;
  switch (random.below(14)) {
    case 0:
    case 1: value = random.pick<uint64_t>({0, 0, 1, 1, 2, ~uint64_t{0}, ~uint64_t{0}}); break;
    case 2:
    case 3: value = any % 17; break;
    case 4: value = 0 - any % 17; break;
    case 5: value = power; break;
    case 6: value = random.pick({power - 1, power - 1, power + 1, 0 - power, ~power}); break;
    case 7: value = sign_bit(bits) - 1 + any % 3; break;
    case 8: value = random.pick({boundary - 1, boundary, boundary + 1, 0 - boundary}); break;
    case 9: value = random.pick({any % 100, any & (boundary - 1), boundary | (any & (boundary - 1))}); break;
    case 10: value = random.pick<uint64_t>({0xFF, 0xFFFF, 0xFFFFFFFF}) << (any % 2 * 8 * (any / 2 % (bits / 8))); break;
    case 11: {
      const uint64_t other = uint64_t{1} << any % bits, every_byte = 0x0101010101010101;
      value = random.pick({power | other, power - other, every_byte * random.pick({0x55, 0xAA, 0x0F, 0x80, 1})});
      break;
    }
    case 12:
      // Wide arithmetic is done in halves, with carries between them.
      value = bits > 8 ? edge_integer(random, bits / 2) << bits / 2 : 0;
      value |= bits > 8 ? edge_integer(random, bits / 2) : any;
      break;
    default: value = any;
  }
  return value & low_mask(bits);
}

uint64_t input_integer(Random& random, unsigned bits) {
  return random.percent(50) ? edge_integer(random, bits) : random.next() & low_mask(bits);
}

uint64_t related_integer(Random& random, uint64_t other, unsigned bits) {
  const auto count = static_cast<unsigned>(other % bits);
  const auto lowest_bit = static_cast<uint64_t>(std::countr_zero(other));
  return low_mask(bits) &
         random.pick({other, other, other, other + 1, other - 1, 0 - other, ~other, other * 2, bits - other, lowest_bit,
                      uint64_t{1} << count, low_mask(count), ~low_mask(count), low_mask(bits) >> count});
}

std::span<const uint64_t> extremes_of(ir::Type type) {
  static const auto by_kind_and_width = [] {
    std::array<std::array<std::vector<uint64_t>, 7>, 2> all;
    all[0][0] = {0, 1};
    for (const unsigned bits : {8U, 16U, 32U, 64U}) {
      const uint64_t sign = sign_bit(bits);
      all[0][std::countr_zero(bits)] = {0, 1, low_mask(bits), sign, sign - 1};
      if (bits == 8) continue;
      const uint64_t one = ir::from_double(1, bits), infinity = ir::infinity_bits(bits);
      all[1][std::countr_zero(bits)] = {0, sign, one, sign | one, infinity, sign | infinity, sign - 1};
    }
    return all;
  }();
  return by_kind_and_width[type.is_float()][std::countr_zero(type.bits)];
}

uint64_t beside(Random& random, ir::Type type, uint64_t other) {
  const uint64_t opposite = type.is_float() ? other ^ sign_bit(type.bits) : 0 - other;
  return random.pick({other, other, other, other + 1, other - 1, opposite}) & low_mask(type.bits);
}

uint64_t edge_float(Random& random, unsigned bits) {
  const uint64_t infinity = ir::infinity_bits(bits), fraction_mask = low_mask(ir::fraction_bits(bits));
  const uint64_t quiet = (fraction_mask + 1) / 2;
  uint64_t value = 0;
  switch (random.below(10)) {
    case 0: value = 0; break;
    case 1:
      value = random.pick({infinity, infinity, infinity - 1, uint64_t{1}, fraction_mask, fraction_mask + 1});
      break;
    case 2:
      value = infinity | random.pick({quiet, quiet | (random.next() & fraction_mask), uint64_t{1}, quiet - 1});
      break;
    case 3:
    case 4: value = ir::from_double(random.pick({1.0, 1.0, 0.5, 2.0, 1.5, 2.5, 3.0, 0.25, 255.0}), bits); break;
    case 5:
    case 6: {
      const int exponent =
          random.pick({-1023, -1022, -150, -149, -127, -126, -64, -25, -24, -15, -14, -1, 0,  7,  8,   10,  11,
                       15,    16,    22,   23,   24,   30,   31,  32,  51,  52,  53,  62, 63, 64, 127, 128, 1023});
      value = with_exponent(exponent, edge_fraction(random, bits), bits);
      break;
    }
    default: {
      const int exponent = static_cast<int>(random.below(16)) - 5;
      value = with_exponent(exponent, edge_fraction(random, bits), bits);
    }
  }
  return with_random_sign(random, value, bits);
}

uint64_t input_float(Random& random, unsigned bits) {
  if (random.percent(60)) return edge_float(random, bits);
  if (random.percent(15)) return random.next() & low_mask(bits);
  const int exponent = static_cast<int>(random.below(10)) - 4;
  return with_random_sign(random, with_exponent(exponent, random.next(), bits), bits);
}

uint64_t small_float(Random& random, unsigned bits, uint32_t most, unsigned scale) {
  const uint32_t one = 1U << scale;
  const uint32_t units =
      random.pick({0U, one, random.below(2 * one + 1), random.below(most + 1), random.below(most + 1)});
  return with_random_sign(random, ir::from_double(std::min(units, most) * power_of_two(-static_cast<int>(scale)), bits),
                          bits);
}

uint64_t float_within(Random& random, unsigned bits, const Domain& domain) {
  const uint64_t steps = random.percent(20) ? uint64_t{random.below(5)} << 50 : random.next() >> 12;
  double value = domain.low + (domain.high - domain.low) * (static_cast<double>(steps) * power_of_two(-52));
  if (domain.wide) {
    // A quotient or a square of two such numbers is still a normal float.
    const uint32_t reach = bits == 16 ? 4 : random.pick({4U, 55U});
    value *= power_of_two(static_cast<int>(random.below(2 * reach + 1)) - static_cast<int>(reach));
  }
  if (domain.reach != 0) {
    if (random.percent(domain.narrowed_to != 0 ? 85 : 50))
      value = with_edge_fraction(random, value, bits, domain.narrowed_to);
    value *=
        power_of_two(static_cast<int>(random.pick({domain.reach, random.below(domain.reach + 1), random.below(3)})));
  }
  return ir::from_double(value, bits);
}

}  // namespace lockstep::gen
