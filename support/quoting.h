// Names and messages can hold any text. These keep it text where it would otherwise be markup or a command.
// In Markdown and XML, bytes that are not UTF-8, or that XML forbids, become U+FFFD.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

std::string shell_word(std::string_view text);
std::string shell_line(const std::vector<std::string>& words);

std::string markdown_text(std::string_view text);  // For one line of a paragraph, a heading or a table's cell.
std::string markdown_block(std::string_view text, std::string_view language = {});  // A fenced block of code.
// A span of code. An issue tracker links "@name", "#12" and addresses even where they are escaped, but not here.
std::string markdown_code(std::string_view text);

// For content and attributes of HTML and XML.
std::string xml_text(std::string_view text);

// For a title or a search: only letters, digits, '-' and '_'.
std::string plain_word(std::string_view text);
// For a relative address. Slashes stay.
std::string uri_path(std::string_view path);

}  // namespace lockstep
