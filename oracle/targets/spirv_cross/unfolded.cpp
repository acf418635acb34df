#include "oracle/targets/spirv_cross/unfolded.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "support/characters.h"

namespace lockstep {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// A comment, a directive, a name, a number with its suffix, or one other character.
std::string_view first_token(std::string_view text) {
  if (text.starts_with('#') || text.starts_with("//")) return text.substr(0, text.find('\n'));
  if (text.starts_with("/*")) return text.substr(0, std::min(text.find("*/", 2), text.size()) + 2);
  if (!is_word_character(text[0])) return text.substr(0, 1);
  const bool is_decimal = is_digit(text[0]) && !text.starts_with("0x");
  const auto goes_on = [&](char last, char c) {
    const bool is_sign_of_exponent = (last == 'e' || last == 'E') && (c == '+' || c == '-');
    return is_word_character(c) || (is_decimal && (c == '.' || is_sign_of_exponent));
  };
  size_t length = 1;
  while (length < text.size() && goes_on(text[length - 1], text[length])) ++length;
  return text.substr(0, length);
}

// Follows the tokens of a shader far enough to know its global constants, and where its functions are.
class Outline {
 public:
  bool may_hide(std::string_view token, std::string_view rest) const {
    if (!in_function_ || in_label_ || last_ == "." || (last_ == "[" && rest.starts_with(']'))) return false;
    return is_digit(token[0]) || constants_.contains(token);
  }

  void pass(std::string_view token) {
    if (token == "{" && braces_++ == 0) in_function_ = last_ == ")";
    if (token == "}" && --braces_ == 0) in_function_ = false;
    if (token == "case" || token == ":") in_label_ = token == "case";
    if (token == "(" || token == ")") parentheses_ += token == "(" ? 1 : -1;
    const bool is_declared = before_last_ == "const" && is_word_character(token[0]);  // const TYPE NAME
    if (is_declared && braces_ == 0 && parentheses_ == 0) constants_.insert(token);
    before_last_ = std::exchange(last_, token);
  }

 private:
  std::set<std::string_view> constants_{"true", "false", "gl_WorkGroupSize"};
  std::string_view last_, before_last_;
  int braces_ = 0, parentheses_ = 0;
  bool in_function_ = false, in_label_ = false;
};

}  // namespace

std::string with_nothing_to_fold(std::string_view glsl, const std::set<size_t>& kept_lines) {
  std::string text;
  Outline outline;
  for (size_t line = 1; !glsl.empty();) {
    const std::string_view token = first_token(glsl);
    glsl.remove_prefix(token.size());
    const bool hides = outline.may_hide(token, glsl) && !kept_lines.contains(line);
    text += hides ? fmt::format("(0, {})", token) : std::string(token);
    line += static_cast<size_t>(std::ranges::count(token, '\n'));
    if (token[0] > ' ' && token[0] != '#' && token[0] != '/') outline.pass(token);
  }
  return text;
}

}  // namespace lockstep
