// The registers of the command streamer, and the arithmetic that MI_MATH does on them.
#pragma once

#include <cstdint>
#include <map>

namespace lockstep::intel {

// By their addresses. One that has not been written is 0.
class StreamerRegisters {
 public:
  uint32_t& operator[](uint32_t address) { return values_[address]; }
  void calculate(uint32_t instruction);  // One dword of an MI_MATH. It may call it `unsupported`.

 private:
  uint64_t read(uint32_t operand);

  std::map<uint32_t, uint32_t> values_;
  uint64_t a_ = 0, b_ = 0, result_ = 0;
  bool carry_ = false;
};

}  // namespace lockstep::intel
