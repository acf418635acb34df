#include "reports/explain/words.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/floats.h"
#include "oracle/formats/parts.h"
#include "oracle/reference/reference.h"

namespace lockstep {
namespace {

std::string float_text(uint64_t value, unsigned bits) {
  if (bits != 16 && bits != 32 && bits != 64) return "";
  if (ir::is_nan(value, bits)) return value & sign_bit(bits) ? "-NaN" : "NaN";
  const double number = ir::to_double(value, bits);
  return bits == 64 ? fmt::format("{}", number) : fmt::format("{}", static_cast<float>(number));
}

Readings readings_of(uint64_t value, uint32_t size) {
  if (size == 0 || size > 8) return {};
  const unsigned bits = 8 * size;
  value &= low_mask(bits);
  return {fmt::format("0x{:0{}x}", value, 2 * size), fmt::format("{:0{}b}", value, bits), std::to_string(value),
          std::to_string(sign_extend(value, bits)), float_text(value, bits)};
}

bool has_doubles(const Program& program) {
  const auto& instructions = program.module.functions.items();
  return std::any_of(instructions.begin(), instructions.end(), [](const ir::Function& function) {
    const auto& all = function.instrs.items();
    return std::any_of(all.begin(), all.end(),
                       [](const ir::Instr& instr) { return instr.type.is_float() && instr.type.bits == 64; });
  });
}

WrongWord enclosing_double(const WrongWord& word, const Test& test, const Reference& reference,
                           const Verdict& finding) {
  const WrongWord unknown{.size = 0};
  const std::optional<uint32_t> buffer = formats::index_named(test.buffers, word.buffer);
  const uint32_t start = word.offset / 8 * 8;
  if (word.size != 4 || !buffer || size_t{start} + 8 > reference.expectations[*buffer].bytes.size()) return unknown;
  const interpreter::Expectation& legal = reference.expectations[*buffer];
  const bool other_half_may_be_unlisted = finding.wrong_words > finding.words.size() && &word == &finding.words.back();
  if (legal.exact_mask(start, 8) != UINT64_MAX || other_half_may_be_unlisted) return unknown;

  const uint64_t expected = read_bytes(&legal.bytes[start], 8);
  uint64_t actual = expected;
  for (const WrongWord& half : finding.words) {
    if (half.buffer != word.buffer || half.offset / 8 * 8 != start) continue;
    const unsigned shift = 8 * (half.offset - start);
    actual = (actual & ~(low_mask(32) << shift)) | half.actual << shift;
  }
  return {word.buffer, start, 8, fmt::format("0x{:016x}", expected), actual};
}

}  // namespace

Readings expected_readings(const WrongWord& word) {
  constexpr std::string_view digits = "0123456789abcdef";
  const std::string& text = word.expected;
  const bool is_bits = text.starts_with("0x") && text.size() == 2 + size_t{2} * word.size && word.size <= 8 &&
                       text.find_first_not_of(".0123456789abcdef", 2) == std::string::npos;
  if (!is_bits) return {.as_float = text};
  if (text.find('.') == std::string::npos) return readings_of(std::strtoull(text.c_str(), nullptr, 16), word.size);
  Readings partly{.hex = text};
  for (char digit : text.substr(2)) partly.binary += digit == '.' ? "...." : fmt::format("{:04b}", digits.find(digit));
  return partly;
}

Readings actual_readings(const WrongWord& word) { return readings_of(word.actual, word.size); }

std::vector<WrongWord> enclosing_doubles(const Test& test, const Verdict& finding) {
  if (finding.words.empty() || std::none_of(test.programs.begin(), test.programs.end(), has_doubles)) return {};
  const Reference reference = run_reference(test, {.rules = test.settings.rules.value_or(Rules::ieee)});
  if (reference.expectations.size() != test.buffers.size()) return {};
  std::vector<WrongWord> doubles;
  for (const WrongWord& word : finding.words) doubles.push_back(enclosing_double(word, test, reference, finding));
  return doubles;
}

}  // namespace lockstep
