#include "oracle/formats/script_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/text/lexer.h"
#include "compiler/ir/text/numbers.h"
#include "oracle/formats/parts.h"
#include "support/files.h"

namespace lockstep::formats {

void ScriptText::skip_blanks() {
  while (true) {
    at_ = std::min(text_.find_first_not_of(" \t", at_), text_.size());
    if (at_ == text_.size() || text_[at_] != '\\') return;
    const size_t after = text_.find_first_not_of(" \t", at_ + 1);
    if (after != std::string_view::npos && text_[after] != '\n' && text_[after] != '#') return;
    next_line();
  }
}

std::string_view ScriptText::peek() {
  const auto ends_word = [](char c) { return c == ' ' || c == '\t' || c == '\n' || c == '#'; };
  skip_blanks();
  const std::string_view word =
      text_.substr(at_, std::find_if(text_.begin() + at_, text_.end(), ends_word) - text_.begin() - at_);
  return word.size() > 1 && word.back() == '\\' ? word.substr(0, word.size() - 1) : word;
}

std::string_view ScriptText::take(std::string_view what) {
  const std::string_view word = peek();
  if (word.empty()) fail_expected(what);
  at_ += word.size();
  return word;
}

bool ScriptText::accept(std::string_view word) {
  if (peek() != word) return false;
  at_ += word.size();
  return true;
}

void ScriptText::expect(std::string_view word) {
  if (!accept(word)) fail_expected(word);
}

bool ScriptText::at_number() { return peek().find_first_of("0123456789+-.") == 0; }

uint32_t ScriptText::take_u32(std::string_view what) {
  const std::optional<uint64_t> value = ir::text::parse_unsigned(peek());
  if (!value || *value > UINT32_MAX) fail_expected(what);
  take(what);
  return static_cast<uint32_t>(*value);
}

void ScriptText::expect_line_end() {
  if (!at_line_end()) fail_expected("the end of the line");
}

std::string_view ScriptText::rest_of_line() {
  skip_blanks();
  return text_.substr(at_, text_.find('\n', at_) - at_);
}

bool ScriptText::next_line() {
  at_ = std::min(text_.find('\n', at_), text_.size() - 1) + 1;
  if (at_ >= text_.size()) return false;
  ++line_;
  return true;
}

bool ScriptText::next_word_anywhere() {
  while (at_line_end()) {
    if (!next_line()) return false;
  }
  return true;
}

spirv::Source ScriptText::take_lines(bool (*ends)(std::string_view)) {
  bool more = next_line();
  const size_t start = at_;
  const uint32_t first_line = line_;
  while (more && !ends(trimmed(text_.substr(at_, text_.find('\n', at_) - at_)))) more = next_line();
  return {text_.substr(start, at_ - start), path_, first_line};
}

void ScriptText::fail(std::string_view cause) const { reject(fmt::format("{}:{}: {}", path_, line_, cause)); }

void ScriptText::fail_expected(std::string_view what) {
  const std::string_view word = peek().substr(0, 60);
  const std::string quoted = ir::text::quote(word);
  const std::string found = !word.empty()         ? '\'' + quoted.substr(1, quoted.size() - 2) + '\''
                            : at_ == text_.size() ? "the end of the file"
                                                  : "the end of the line";
  fail(fmt::format("expected {}, found {}", what, found));
}

void ScriptText::refuse(std::string_view feature) const {
  unsupported(fmt::format("{}:{}: not supported: {}", path_, line_, feature));
}

std::string ScriptText::read_named_file(std::string_view name) const {
  Result<std::string> contents = read_file(beside(path_, name));
  if (!contents) fail(contents.error().message);
  return *std::move(contents);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

bool is_among(std::string_view word, std::string_view list) {
  return !word.empty() && fmt::format(" {} ", list).find(fmt::format(" {} ", word)) != std::string::npos;
}

}  // namespace lockstep::formats
