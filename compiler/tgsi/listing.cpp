#include "compiler/tgsi/listing.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/tgsi/opcodes.h"

namespace lockstep::tgsi {
namespace {

constexpr std::string_view letters = "xyzw";
// In the order of their declarations.
constexpr std::array<std::string_view, 10> files{"IN",    "SV",     "OUT",    "SAMP",  "SVIEW",
                                                 "IMAGE", "BUFFER", "MEMORY", "CONST", "ADDR"};

}  // namespace

std::string mask_text(unsigned mask) {
  if (mask == 15) return {};
  std::string text = ".";
  for (unsigned c = 0; c < 4; ++c) {
    if (mask >> c & 1) text += letters[c];
  }
  return text;
}

std::string Place::destination() const { return reg + mask_text(static_cast<unsigned>(low_mask(width)) << channel); }

std::string Place::source() const {
  std::string text = reg + '.';
  for (unsigned c = 0; c < 4; ++c) text += letters[channel + c % width];
  return text;
}

uint32_t Listing::temporaries(uint32_t count) { return std::exchange(temporaries_, temporaries_ + count); }

std::pair<uint32_t, uint32_t> Listing::array(uint32_t count) {
  arrays_.emplace_back(temporaries(count), count);
  return {arrays_.back().first, static_cast<uint32_t>(arrays_.size())};
}

Place Listing::temporary(unsigned width) { return {fmt::format("TEMP[{}]", temporaries(1)), 0, width}; }

Place Listing::immediate(uint64_t bits, unsigned width) {
  const auto [entry, is_new] =
      immediates_[width - 1].try_emplace(bits, align_up(static_cast<uint32_t>(words_.size()), width));
  if (is_new) words_.resize(entry->second);
  for (unsigned i = 0; is_new && i < width; ++i) words_.push_back(static_cast<uint32_t>(bits >> 32 * i));
  return {fmt::format("IMM[{}]", entry->second / 4), entry->second % 4, width};
}

std::string Listing::immediate_row(const std::array<int32_t, 3>& numbers) {
  words_.resize(align_up(static_cast<uint32_t>(words_.size()), 4));
  words_.insert(words_.end(), numbers.begin(), numbers.end());
  return fmt::format("IMM[{}]", words_.size() / 4);
}

std::string Listing::declare(std::string_view file, uint32_t index, std::string rest) {
  const auto rank = static_cast<unsigned>(std::find(files.begin(), files.end(), file) - files.begin());
  declarations_[{rank, index}] = std::move(rest);
  return fmt::format("{}[{}]", file, index);
}

std::string Listing::system_value(ir::Op op) {
  const auto index =
      static_cast<uint32_t>(std::find(system_values_.begin(), system_values_.end(), op) - system_values_.begin());
  if (index == system_values_.size()) system_values_.push_back(op);
  for (const NamedOp& row : system_values()) {
    if (row.op == op) return declare("SV", index, fmt::format(", {}", row.name));
  }
  return {};
}

uint32_t Listing::add(std::string_view opcode, std::initializer_list<std::string_view> operands) {
  std::string& line = code_.emplace_back(2 * size_t{depth}, ' ').append(opcode);
  for (const std::string_view& operand : operands)
    line.append(&operand == operands.begin() ? " " : ", ").append(operand);
  return static_cast<uint32_t>(code_.size() - 1);
}

void Listing::append(std::string_view operand) { code_.back().append(", ").append(operand); }

void Listing::aim_here(uint32_t branch) { code_[branch] += fmt::format(" :{}", code_.size()); }

std::string Listing::text(const ir::Module& module) const {
  std::string text = "FRAG\n";
  if (module.stage == ir::ShaderStage::compute) {
    const auto [x, y, z] = module.workgroup_size;
    text = fmt::format("COMP\n{0}WIDTH {1}\n{0}HEIGHT {2}\n{0}DEPTH {3}\n", "PROPERTY CS_FIXED_BLOCK_", x, y, z);
  }
  if (module.early_fragment_tests) text += "PROPERTY FS_EARLY_DEPTH_STENCIL 1\n";
  for (const auto& [key, rest] : declarations_)
    text += fmt::format("DCL {}[{}]{}\n", files[key.first], key.second, rest);
  uint32_t next = 0;
  const auto declare_up_to = [&](uint32_t end, const std::string& rest) {
    if (end > next) text += fmt::format("DCL TEMP[{}..{}]{}\n", std::exchange(next, end), end - 1, rest);
  };
  for (size_t i = 0; i < arrays_.size(); ++i) {
    declare_up_to(arrays_[i].first, {});
    declare_up_to(arrays_[i].first + arrays_[i].second, fmt::format(", ARRAY({}), LOCAL", i + 1));
  }
  declare_up_to(temporaries_, {});
  const auto word = [&](size_t i) { return i < words_.size() ? words_[i] : 0; };
  for (size_t i = 0; i < words_.size(); i += 4)
    text += fmt::format("IMM[{}] UINT32 {{{}, {}, {}, {}}}\n", i / 4, word(i), word(i + 1), word(i + 2), word(i + 3));
  for (size_t i = 0; i < code_.size(); ++i) text += fmt::format("{:3}: {}\n", i, code_[i]);
  return text;
}

}  // namespace lockstep::tgsi
