// A SPIR-V module as words. Every access is checked, and `reject`s what is not there.
#pragma once

#include <cstdint>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <string_view>

#include "compiler/spirv/reader.h"

namespace lockstep::spirv {

inline constexpr uint32_t header_words = 5;

std::string opcode_name(spv::Op op);  // "OpIAdd"

class Instruction {
 public:
  Instruction() = default;
  explicit Instruction(const uint32_t* words) : words_(words) {}

  spv::Op op() const { return static_cast<spv::Op>(words_[0] & spv::OpCodeMask); }
  uint32_t size() const { return words_[0] >> spv::WordCountShift; }
  std::span<const uint32_t> words() const { return {words_, size()}; }
  Instruction next() const { return Instruction(words_ + size()); }  // There must be one.
  bool operator==(const Instruction&) const = default;               // The same place in a module.

  // Word 0 holds the opcode, as in the specification.
  uint32_t operator[](uint32_t i) const {
    if (i >= size()) too_short();
    return words_[i];
  }
  template <class Enum>
  Enum as(uint32_t i) const {
    return static_cast<Enum>((*this)[i]);
  }
  uint32_t word_or(uint32_t i, uint32_t absent) const { return i < size() ? words_[i] : absent; }
  std::string_view string(uint32_t i) const;

 private:
  [[noreturn]] void too_short() const;

  static constexpr uint32_t nop = 1 << spv::WordCountShift;
  const uint32_t* words_ = &nop;
};

// For range-for over a module. It checks the header, and that each instruction ends inside the module.
class Instructions {
 public:
  struct End {};

  explicit Instructions(std::span<const uint32_t> module);
  Instructions begin() const { return *this; }
  End end() const { return {}; }
  bool operator==(End) const { return rest_.empty(); }
  Instruction operator*() const {
    const Instruction first(rest_.data());
    if (first.size() == 0 || first.size() > rest_.size()) bad_length();
    return first;
  }
  void operator++() { rest_ = rest_.subspan((**this).size()); }

 private:
  [[noreturn]] void bad_length() const;

  std::span<const uint32_t> rest_;
};

struct SourceLine {
  std::string_view file;
  uint32_t number = 0;  // 0 if unknown.
};
SourceLine source_line(const Binary& binary, uint32_t instruction);  // By `Binary::lines`.

// "a.comp:12", or "a.spv: instruction 40" where lines are unknown. Instructions count from 0.
std::string location(const Binary& binary, uint32_t instruction);

// Makes a compiler's output independent of where its source lay: OpLine goes into `Binary::lines`, and the source
// text, file names and debugger information go. `line_offset` is added to the lines of the main file.
Binary without_debug_info(std::span<const uint32_t> words, const std::string& path, uint32_t line_offset,
                          std::string_view main_file);

}  // namespace lockstep::spirv
