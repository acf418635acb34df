#include "compiler/tgsi/syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "support/result.h"

namespace lockstep::tgsi {
namespace {

constexpr uint32_t max_index = 1 << 20;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name(char c) { return is_digit(c) || c == '_' || (c >= 'A' && c <= 'Z'); }
bool is_gap(char c) { return c == ' ' || c == '\t' || c == ',' || c == '{' || c == '}'; }

template <class T, class... Base>
T number(std::string_view word, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, base...);
  if (error != std::errc() || end != word.data() + word.size())
    reject(fmt::format("'{}' is not a fitting number", word));
  return value;
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text), rest_(text) {}

  bool is_done() const { return rest_.empty(); }
  bool take(char c) { return rest_.starts_with(c) && (rest_.remove_prefix(1), true); }
  void expect(char c) {
    if (!take(c)) reject(fmt::format("'{}' lacks a '{}'", text_, c));
  }

  template <class Predicate>
  std::string_view take_while(Predicate belongs) {
    const std::string_view taken =
        rest_.substr(0, std::find_if_not(rest_.begin(), rest_.end(), belongs) - rest_.begin());
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view word() {
    take_while(is_gap);
    return take_while([](char c) { return !is_gap(c); });
  }

  Operand operand() {
    Operand result{.negate = take('-'), .abs = take('|')};
    result.file = take_while(is_name);
    expect('[');
    result.index = index();
    if (take('[')) {
      if (result.index.address) unsupported("a constant buffer that is chosen at run time");
      result.buffer = std::exchange(result.index, index()).first;
    }
    if (take('(')) result.array = count(), expect(')');
    if (take('.')) letters(result);
    if (result.abs) expect('|');
    if (!is_done()) reject(fmt::format("'{}' is not a register", text_));
    return result;
  }

 private:
  int32_t count() {
    const auto value = number<uint32_t>(take_while(is_digit));
    if (value >= max_index) reject(fmt::format("'{}' has an index of {} or more", text_, max_index));
    return static_cast<int32_t>(value);
  }

  Index index() {
    Index result;
    if (!is_done() && is_digit(rest_[0])) {
      result.first = result.last = count();
      if (take('.')) {
        expect('.');
        result.last = count();
      }
      if (result.last < result.first) reject(fmt::format("'{}' has an empty range", text_));
    } else {
      Operand address{.file = take_while(is_name)};
      expect('[');
      const auto which = static_cast<uint32_t>(count());
      expect(']');
      if (take('.')) letters(address);
      result.address = {address.file, which, address.swizzle[0]};
      result.first = result.last = take('+') ? count() : take('-') ? -count() : 0;
    }
    expect(']');
    return result;
  }

  void letters(Operand& operand) {
    const std::string_view all = take_while([](char c) { return c >= 'w' && c <= 'z'; });
    if (all.empty() || all.size() > 4) reject(fmt::format("'{}' needs one to four of x, y, z and w", text_));
    operand.mask = 0;
    for (size_t i = 0; i < 4; ++i) {
      operand.swizzle[i] = static_cast<uint8_t>(std::string_view("xyzw").find(all[std::min(i, all.size() - 1)]));
      operand.mask |= static_cast<uint8_t>(1 << operand.swizzle[i]);
    }
  }

  std::string_view text_, rest_;
};

bool remove_suffix(std::string_view& name, std::string_view suffix) {
  return name.ends_with(suffix) && (name.remove_suffix(suffix.size()), true);
}

}  // namespace

bool Statement::has(std::string_view word) const { return std::find(words.begin(), words.end(), word) != words.end(); }

const Operand& Statement::operand(size_t i) const {
  if (i >= operands.size()) reject(fmt::format("{} has too few operands", name));
  return operands[i];
}

void parse_statement(std::string_view line, Statement& statement) {
  Scanner scanner(line);
  statement.operands.clear();
  statement.words.clear();
  std::string_view word = scanner.word();
  if (word.ends_with(':')) word = scanner.word();  // Its number.
  const bool is_immediate = word.starts_with("IMM[");
  statement.name = is_immediate ? "IMM" : word;
  statement.is_precise = remove_suffix(statement.name, "_PRECISE");
  statement.saturates = remove_suffix(statement.name, "_SAT");
  if (!is_immediate) word = scanner.word();
  for (; !word.empty() && word[0] != ':'; word = scanner.word()) {  // The nesting says where a branch leads.
    if (word.find('[') == std::string_view::npos) {
      statement.words.push_back(word);
    } else {
      statement.operands.push_back(Scanner(word).operand());
    }
  }
}

uint32_t parse_number(std::string_view word) { return number<uint32_t>(word); }

std::array<uint32_t, 4> parse_immediate(const Statement& statement) {
  const std::string_view type = statement.words.empty() ? "" : statement.words[0];
  const size_t width = type.ends_with("64") ? 2 : 1;
  if (statement.words.size() < 2 || (statement.words.size() - 1) * width > 4)
    reject("an immediate has a type and up to 128 bits of numbers");
  std::array<uint32_t, 4> words{};
  for (size_t i = 0; i + 1 < statement.words.size(); ++i) {
    const std::string_view word = statement.words[i + 1];
    uint64_t bits = 0;
    if (word.starts_with("0x")) {
      bits = width == 2 ? number<uint64_t>(word.substr(2), 16) : number<uint32_t>(word.substr(2), 16);
    } else if (type == "FLT32" || type == "FLT64") {
      bits = width == 2 ? std::bit_cast<uint64_t>(number<double>(word)) : std::bit_cast<uint32_t>(number<float>(word));
    } else if (type == "INT32" || type == "INT64") {
      bits = width == 2 ? number<int64_t>(word) : number<int32_t>(word);
    } else if (type == "UINT32" || type == "UINT64") {
      bits = width == 2 ? number<uint64_t>(word) : number<uint32_t>(word);
    } else {
      reject(fmt::format("'{}' is not a type of immediate", type));
    }
    for (size_t half = 0; half < width; ++half) words[i * width + half] = static_cast<uint32_t>(bits >> 32 * half);
  }
  return words;
}

}  // namespace lockstep::tgsi
