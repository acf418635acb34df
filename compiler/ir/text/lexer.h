// The tokens of the IR's text form, with one token of lookahead. A failure throws (see `reject`) with the place.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep::ir::text {

enum class TokenKind : uint8_t {
  end,
  newline,
  word,
  number,
  string,
  value,   // %name
  global,  // @name
  reg,     // $name
  label,   // ^name
  punctuation,
};

struct Token {
  TokenKind kind = TokenKind::end;
  std::string_view text;  // As written, with its sigil or quotes.
  uint32_t line = 0, column = 0;
};

class Lexer {
 public:
  Lexer(std::string_view text, std::string_view path, uint32_t first_line);

  const Token& peek() const { return next_; }
  Token peek_second() const;
  Token take();

  bool at(TokenKind kind) const { return next_.kind == kind; }
  bool at(std::string_view text) const { return next_.text == text; }
  bool accept(std::string_view text);
  void expect(std::string_view text);
  Token expect(TokenKind kind, std::string_view what);

  bool at_statement_end() const { return at(TokenKind::newline) || at(TokenKind::end) || at("}"); }
  void end_statement();
  void skip_newlines();

  uint64_t take_integer(uint64_t max);
  uint32_t take_u32() { return static_cast<uint32_t>(take_integer(UINT32_MAX)); }
  std::string take_string();

  // Reads `name=N`, if that comes next.
  template <class Integer>
  bool accept_field(std::string_view name, Integer& field) {
    if (!accept(name)) return false;
    expect("=");
    field = static_cast<Integer>(take_integer(static_cast<Integer>(~Integer{0})));
    return true;
  }

  [[noreturn]] void fail(const Token& token, std::string_view cause) const;
  [[noreturn]] void fail_expected(std::string_view what) const;

 private:
  void skip_blanks();
  void skip_string(const Token& token);
  void skip_number();
  void skip_name();
  void advance();
  char ahead(size_t distance = 0) const { return at_ + distance < text_.size() ? text_[at_ + distance] : '\0'; }

  std::string_view text_, path_;
  size_t at_ = 0, line_start_ = 0;
  uint32_t line_;
  Token next_;
};

bool is_identifier(std::string_view text);
std::string quote(std::string_view text);
std::string unquote(std::string_view quoted);  // Stops at the closing quote.

}  // namespace lockstep::ir::text
