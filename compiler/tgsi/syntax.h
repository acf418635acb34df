// One line of TGSI, taken apart but not yet given a meaning.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::tgsi {

struct Index {
  struct Address {  // ADDR[0].x
    std::string_view file;
    uint32_t index = 0;
    uint8_t channel = 0;
  };

  int32_t first = 0, last = 0;  // They differ only in a declaration.
  std::optional<Address> address;
};

struct Operand {
  std::string_view file;
  Index index;
  uint32_t buffer = 0;  // The first of two indices.
  uint32_t array = 0;
  std::array<uint8_t, 4> swizzle{0, 1, 2, 3};
  uint8_t mask = 15;  // The same letters, as a destination has them.
  bool negate = false, abs = false;
};

// Whatever has brackets is an operand, such as GENERIC[3]. The rest are words: 2D, ARRAY(1), a number.
struct Statement {
  std::string_view name;
  std::vector<Operand> operands;
  std::vector<std::string_view> words;
  bool saturates = false, is_precise = false;

  bool has(std::string_view word) const;
  const Operand& operand(size_t i) const;  // Rejects a statement that lacks it.
};

// The name is empty for a blank line. These throw errors that do not yet name the place.
void parse_statement(std::string_view line, Statement& statement);
uint32_t parse_number(std::string_view word);
std::array<uint32_t, 4> parse_immediate(const Statement& statement);

}  // namespace lockstep::tgsi
