// Reads the words of AmberScript, VkScript and piglit's header. In all three a statement is a line, `#` starts a
// comment, and a `\` at the end continues the line. A failure throws (see `reject`) with the file and the line.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "compiler/spirv/tools.h"
#include "support/result.h"

namespace lockstep::formats {

class ScriptText {
 public:
  ScriptText(std::string_view text, std::string path, uint32_t first_line = 1)
      : text_(text), path_(std::move(path)), line_(first_line) {}

  std::string_view peek();  // The next word of the line; empty at its end.
  std::string_view take(std::string_view what);
  bool accept(std::string_view word);
  void expect(std::string_view word);
  bool at_number();
  uint32_t take_u32(std::string_view what);

  bool at_line_end() { return peek().empty(); }
  void expect_line_end();
  std::string_view rest_of_line();  // As it stands, with any comment. It is not consumed.
  void skip(size_t characters) { at_ += characters; }
  bool next_line();           // False at the end of the text.
  bool next_word_anywhere();  // Skips line ends and comments; the same.

  // The lines after this one, up to the first for which `ends` holds, which is then the current line. At the end of
  // the text the current line is empty.
  spirv::Source take_lines(bool (*ends)(std::string_view trimmed_line));

  uint32_t line() const { return line_; }
  const std::string& path() const { return path_; }

  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_expected(std::string_view what);
  [[noreturn]] void refuse(std::string_view feature) const;

  std::string read_named_file(std::string_view name) const;  // Relative to the script.

 private:
  void skip_blanks();

  std::string_view text_;
  std::string path_;
  size_t at_ = 0;
  uint32_t line_;
};

std::string_view trimmed(std::string_view text);

// Whether `word` is one of the words of `list`, which has spaces between them.
bool is_among(std::string_view word, std::string_view list);

}  // namespace lockstep::formats
