#include "compiler/passes/samples_testing.h"

#include <cmath>

#include "compiler/ir/floats.h"

namespace lockstep::testing {

using namespace ir;

namespace {

uint64_t integer_sample(unsigned bits, Random& random) {
  const uint64_t power = uint64_t{1} << random.below(bits);
  switch (random.below(8)) {
    case 0: return random.pick<uint64_t>({0, 1, ~uint64_t{0}, sign_bit(bits), sign_bit(bits) - 1});
    case 1: return random.pick<uint64_t>({0, 8, 16, 24, 31, 32, 33, 63, 64, 255});
    case 2: return random.below(9);
    case 3: return power;
    case 4: return 0 - power;
    case 5: return power + random.below(3) - 1;
    case 6: return random.next() & (power - 1);
    default: return random.next();
  }
}

uint64_t float_size_sample(unsigned bits, Random& random) {
  const uint64_t infinity = infinity_bits(bits), normal = uint64_t{1} << fraction_bits(bits);
  switch (random.below(8)) {
    case 0: return random.pick<uint64_t>({0, 0, 1, normal - 1, normal, infinity - 1, infinity, infinity + 1, ~0ULL});
    case 1: return from_double(random.pick({0.0, 0.5, 1.0, 1.0, 2.0}), bits);
    case 2: return from_double(random.below(40) / 4.0, bits);
    case 3: return from_double(std::ldexp(1, static_cast<int>(random.below(100)) - 30), bits) + random.below(3) - 1;
    case 4: return random.next() & (4 * normal - 1);
    // Around a tie between halves.
    case 5: return from_double((2049 + 2 * random.below(1000)) / 64.0, bits) + random.below(3) - 1;
    case 6: return from_double(random.below(1 << 30) / 0x1p28, bits);
    default: return random.next();
  }
}

}  // namespace

std::vector<Type> types_in(TypeClass of) {
  std::vector<Type> types{b1, u8, u16, u32, u64, f16, f32, f64};
  std::erase_if(types, [&](Type type) { return !admits(of, type); });
  return types;
}

uint64_t sample(Type type, Random& random) {
  if (!type.is_float()) return integer_sample(type.bits, random) & low_mask(type.bits);
  const uint64_t size = float_size_sample(type.bits, random) & low_mask(type.bits - 1);
  return random.percent(40) ? size | sign_bit(type.bits) : size;
}

std::vector<Module> modules_with_each_float_control() {
  std::vector<Module> modules(4);
  for (size_t i = 0; i < modules.size(); ++i) {
    modules[i].float_controls.fill(
        {i & 2 ? Rounding::toward_zero : Rounding::unspecified, i & 1 ? Denormals::flush : Denormals::unspecified});
    modules[i].entry = modules[i].functions.add({});
  }
  return modules;
}

}  // namespace lockstep::testing
