#include "support/quoting.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdint>

namespace lockstep {
namespace {

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }
bool is_among(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

// The length of the character that `text` starts with, if XML allows it; else 0.
size_t xml_character_length(std::string_view text) {
  const auto byte = [&](size_t i) -> uint32_t { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0; };
  if (byte(0) < 0x80) return byte(0) >= ' ' || is_among(text[0], "\t\n\r") ? 1 : 0;
  const auto length = static_cast<size_t>(std::countl_one(static_cast<uint8_t>(text[0])));
  if (length < 2 || length > 4) return 0;
  uint32_t code = byte(0) & 0x7FU >> length;
  for (size_t i = 1; i < length; ++i) {
    if (byte(i) >> 6 != 2) return 0;
    code = code << 6 | (byte(i) & 0x3F);
  }
  const bool overlong = code < (length == 2 ? 0x80U : length == 3 ? 0x800U : 0x10000U);
  const bool surrogate = code >= 0xD800 && code < 0xE000;
  return overlong || surrogate || code == 0xFFFE || code == 0xFFFF || code > 0x10FFFF ? 0 : length;
}

// A message may have been cut within a character, and a file's name may be any bytes.
std::string valid_text(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const size_t length = xml_character_length(text);
    valid += length == 0 ? "\uFFFD" : text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return valid;
}

}  // namespace

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) { return is_alphanumeric(c) || is_among(c, "_-./,:+@%"); };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  std::string word = "'";
  for (char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + '\'';
}

std::string shell_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    // Only before the command does "a=b" mean something to a shell.
    const size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    line += line.empty() ? "" : " ";
    line += shell_word(word.substr(0, equals));
    if (equals != std::string::npos) line += '=' + shell_word(word.substr(equals + 1));
  }
  return line;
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
  return valid_text(escaped);
}

std::string markdown_block(std::string_view text, std::string_view language) {
  std::string fence = "```";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fmt::format("{0}{1}\n{2}{3}{0}\n", fence, language, valid_text(text), text.ends_with('\n') ? "" : "\n");
}

std::string markdown_code(std::string_view text) {
  std::string line(text), ticks = "`";
  std::replace_if(line.begin(), line.end(), [](char c) { return std::iscntrl(static_cast<unsigned char>(c)); }, ' ');
  while (line.find(ticks) != std::string::npos) ticks += '`';
  return fmt::format("{0}{1}{2}{1}{0}", ticks, ticks.size() > 1 || line.empty() ? " " : "", valid_text(line));
}

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char c : valid_text(text))
    escaped += is_among(c, "<>&\"'") ? fmt::format("&#{};", int{c}) : std::string(1, c);
  return escaped;
}

std::string plain_word(std::string_view text) {
  constexpr size_t longest = 100;
  std::string word(text.substr(0, longest));
  std::replace_if(word.begin(), word.end(), [](char c) { return !is_alphanumeric(c) && c != '-'; }, '_');
  return word;
}

std::string uri_path(std::string_view path) {
  std::string uri;
  for (char c : path) {
    const bool plain = is_alphanumeric(c) || is_among(c, "-._~/");
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

}  // namespace lockstep
