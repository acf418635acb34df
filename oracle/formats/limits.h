// Limits on what a file may ask for, since a few bytes can ask for years or terabytes. docs/reference/formats.md lists
// them.
// Beyond one, a test is `unsupported`.
#pragma once

#include <string>

#include "oracle/test/test.h"

namespace lockstep::formats {

// Of one test's buffers together. A check takes up to four times as much, unless many results are inexact.
inline constexpr size_t max_buffer_bytes = size_t{256} << 20;
inline constexpr std::string_view too_many_buffer_bytes = "more than 256 MiB of buffers";

void require_modest_programs(const Test& test);    // Enough to compile them.
void require_modest_dispatches(const Test& test);  // And to run them.

}  // namespace lockstep::formats
