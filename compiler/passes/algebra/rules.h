// Algebraic rules, as data. docs/internals/algebra.md explains the language and what a rule may assume about floats.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace lockstep::passes {

// What an inexact rule may change. It is not applied where that has been asked for.
struct Fp {
  static constexpr uint8_t specials = 1;       // NaNs, infinities and the sign of zero: not with `Flag::preserve`.
  static constexpr uint8_t denormals = 2;      // Whether a denormal is flushed: not with `Denormals::flush`.
  static constexpr uint8_t rounded_value = 4;  // Not with `Flag::exact`.
  static constexpr uint8_t anything = specials | denormals | rounded_value;
};

// Exact unless it says otherwise: both sides give the same bits, except that a computed NaN may be any NaN.
struct Rule {
  std::string_view name, pattern, replacement;
  std::array<std::string_view, 3> guards{};  // Formulas that range analysis must show to be true.
  uint8_t changes = 0;

  constexpr Rule when(std::string_view first, std::string_view second = {}, std::string_view third = {}) const {
    return {name, pattern, replacement, {first, second, third}, changes};
  }
  constexpr Rule inexact(uint8_t what) const { return {name, pattern, replacement, guards, what}; }
};

constexpr Rule rule(std::string_view name, std::string_view pattern, std::string_view replacement) {
  return {name, pattern, replacement};
}

// Of the rules for one opcode, the first that matches is applied.
std::span<const Rule> integer_rules();
std::span<const Rule> bit_rules();
std::span<const Rule> comparison_rules();
std::span<const Rule> select_rules();
std::span<const Rule> float_rules();
std::span<const Rule> conversion_rules();

}  // namespace lockstep::passes
