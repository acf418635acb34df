#include "compiler/ir/text/lexer.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "compiler/ir/text/numbers.h"
#include "support/result.h"

namespace lockstep::ir::text {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_char(char c) { return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::optional<TokenKind> kind_of_sigil(char c) {
  switch (c) {
    case '%': return TokenKind::value;
    case '@': return TokenKind::global;
    case '$': return TokenKind::reg;
    case '^': return TokenKind::label;
    default: return std::nullopt;
  }
}

}  // namespace

Lexer::Lexer(std::string_view text, std::string_view path, uint32_t first_line)
    : text_(text), path_(path), line_(first_line) {
  advance();
}

void Lexer::skip_blanks() {
  bool continued = false;
  while (at_ < text_.size()) {
    const char c = ahead();
    if (c == ';') {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (c == '\n' && continued) {
      continued = false;
      ++line_;
      line_start_ = ++at_;
    } else if (c == ' ' || c == '\t' || c == '\r' || c == '\\') {
      continued = continued || c == '\\';
      ++at_;
    } else {
      break;
    }
  }
}

void Lexer::skip_string(const Token& token) {
  for (++at_; ahead() != '"'; ++at_) {
    if (ahead() == '\\') ++at_;
    if (at_ >= text_.size() || ahead() == '\n') fail(token, "the string has no closing quote");
  }
  ++at_;
}

void Lexer::skip_number() {
  const char exponent = ahead(1) == 'x' || ahead(1) == 'X' ? 'p' : 'e';
  while (is_name_char(ahead()) || ahead() == '.') {
    const bool signed_exponent = (ahead() | 0x20) == exponent && (ahead(1) == '-' || ahead(1) == '+');
    at_ += signed_exponent ? 2 : 1;
  }
}

void Lexer::skip_name() {
  while (is_name_char(ahead())) ++at_;
}

void Lexer::advance() {
  skip_blanks();
  const size_t start = at_;
  Token token{TokenKind::end, {}, line_, static_cast<uint32_t>(at_ - line_start_ + 1)};
  const char c = ahead();
  if (at_ == text_.size()) {
    token.kind = TokenKind::end;
  } else if (c == '\n') {
    token.kind = TokenKind::newline;
    ++line_;
    line_start_ = ++at_;
  } else if (is_digit(c)) {
    token.kind = TokenKind::number;
    skip_number();
  } else if (is_name_char(c)) {
    token.kind = TokenKind::word;
    skip_name();
  } else if (c == '"') {
    token.kind = TokenKind::string;
    skip_string(token);
  } else if (const auto kind = kind_of_sigil(c)) {
    token.kind = *kind;
    ++at_;
    c == '@' && ahead() == '"' ? skip_string(token) : skip_name();
    if (at_ == start + 1) fail(token, fmt::format("a name must follow '{}'", c));
    if (c == '@' && ahead() == '.' && is_digit(ahead(1))) {
      ++at_;
      skip_name();
    }
  } else if (std::string_view("=.,:-|*()[]{}<>").find(c) != std::string_view::npos) {
    token.kind = TokenKind::punctuation;
    ++at_;
  } else {
    fail(token, fmt::format("unexpected character {}", quote(text_.substr(at_, 1))));
  }
  token.text = text_.substr(start, at_ - start);
  next_ = token;
}

Token Lexer::take() {
  const Token token = next_;
  advance();
  return token;
}

Token Lexer::peek_second() const {
  Lexer copy = *this;
  copy.advance();
  return copy.next_;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expected(fmt::format("'{}'", text));
}

Token Lexer::expect(TokenKind kind, std::string_view what) {
  if (!at(kind)) fail_expected(what);
  return take();
}

void Lexer::end_statement() {
  if (!at_statement_end()) fail_expected("the end of the line");
  skip_newlines();
}

void Lexer::skip_newlines() {
  while (at(TokenKind::newline)) advance();
}

uint64_t Lexer::take_integer(uint64_t max) {
  const Token token = expect(TokenKind::number, "a number");
  const std::optional<uint64_t> value = parse_unsigned(token.text);
  if (!value || *value > max) fail(token, fmt::format("{} is not a whole number from 0 to {}", token.text, max));
  return *value;
}

std::string Lexer::take_string() { return unquote(expect(TokenKind::string, "a quoted string").text); }

void Lexer::fail(const Token& token, std::string_view cause) const {
  reject(fmt::format("{}:{}:{}: {}", path_, token.line, token.column, cause));
}

void Lexer::fail_expected(std::string_view what) const {
  const std::string found = at(TokenKind::end)       ? "the end of the text"
                            : at(TokenKind::newline) ? "the end of the line"
                                                     : fmt::format("'{}'", next_.text.substr(0, 40));
  fail(next_, fmt::format("expected {}, found {}", what, found));
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::all_of(text.begin(), text.end(), is_name_char);
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    if (c >= ' ' && c <= '~') {
      quoted += c;
    } else {
      quoted += fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
    }
  }
  return quoted + '"';
}

std::string unquote(std::string_view quoted) {
  std::string text;
  for (size_t i = 1; i < quoted.size() && quoted[i] != '"'; ++i) {
    const bool escaped = quoted[i] == '\\' && i + 1 < quoted.size();
    if (escaped) ++i;
    uint8_t byte = 0;
    const char* digits = quoted.data() + i + 1;
    if (escaped && quoted[i] == 'x' && i + 2 < quoted.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      text += static_cast<char>(byte);
      i += 2;
    } else {
      text += quoted[i];
    }
  }
  return text;
}

}  // namespace lockstep::ir::text
