// The text of a shader that is being written: its declarations, gathered as they are needed, and its instructions.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/ir/ir.h"

namespace lockstep::tgsi {

// Where a number lies: one channel of a register, or two for 64 bits.
struct Place {
  std::string reg;
  unsigned channel = 0, width = 1;

  std::string destination() const;
  std::string source() const;  // In every position.
};

std::string mask_text(unsigned mask);

class Listing {
 public:
  uint32_t temporaries(uint32_t count);                 // Gives the first.
  std::pair<uint32_t, uint32_t> array(uint32_t count);  // The first, and the array's number.
  Place temporary(unsigned width = 1);
  Place immediate(uint64_t bits, unsigned width = 1);
  std::string immediate_row(const std::array<int32_t, 3>& numbers);  // In one register.
  // "FILE[index]". `rest` follows it in the declaration, and the last one given holds.
  std::string declare(std::string_view file, uint32_t index, std::string rest = {});
  std::string system_value(ir::Op op);

  uint32_t add(std::string_view opcode, std::initializer_list<std::string_view> operands = {});  // Gives its number.
  void append(std::string_view operand);  // To the latest instruction.
  void aim_here(uint32_t branch);         // At the next instruction.

  std::string text(const ir::Module& module) const;

  unsigned depth = 0;

 private:
  std::map<std::pair<unsigned, uint32_t>, std::string> declarations_;
  std::vector<ir::Op> system_values_;
  std::vector<std::pair<uint32_t, uint32_t>> arrays_;  // The first and the count.
  uint32_t temporaries_ = 0;
  std::vector<uint32_t> words_;
  std::array<std::unordered_map<uint64_t, uint32_t>, 2> immediates_;  // Positions in `words_`, by width.
  std::vector<std::string> code_;
};

}  // namespace lockstep::tgsi
