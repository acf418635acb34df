#include "reports/quoting.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace lockstep {
namespace {

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }
bool is_among(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

}  // namespace

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) { return is_alphanumeric(c) || is_among(c, "_-./,:+@%"); };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  std::string word = "'";
  for (char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + '\'';
}

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    // An underscore within a word is never emphasis, and pass names are full of them.
    const bool within_word =
        i > 0 && i + 1 < text.size() && is_alphanumeric(text[i - 1]) && is_alphanumeric(text[i + 1]);
    if (is_among(c, "\\`*[]<>|&#~$@") || (c == '_' && !within_word)) escaped += '\\';
    escaped += std::iscntrl(static_cast<unsigned char>(c)) ? ' ' : c;
  }
  return escaped;
}

std::string markdown_block(std::string_view text, std::string_view language) {
  std::string fence = "```";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fmt::format("{0}{1}\n{2}{3}{0}\n", fence, language, text, text.ends_with('\n') ? "" : "\n");
}

}  // namespace lockstep
