// The fixed text of the HTML report. It has no script, and names no other file or address.
#pragma once

#include <string_view>

namespace lockstep::html {

extern const std::string_view page_layout;     // A Mustache template, which page.cpp fills.
extern const std::string_view finding_layout;  // Another, which finding_section.cpp fills.
extern const std::string_view style_sheet;

}  // namespace lockstep::html
