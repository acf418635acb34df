// Names and messages can hold any text. These keep it text where it would otherwise be markup or a command.
#pragma once

#include <string>
#include <string_view>

namespace lockstep {

std::string shell_word(std::string_view text);

std::string markdown_text(std::string_view text);  // For one line of a paragraph, a heading or a table's cell.
std::string markdown_block(std::string_view text, std::string_view language = {});  // A fenced block of code.

}  // namespace lockstep
