// One reader for each format of tests. Each takes normalized text, and throws its errors (see `reject`).
#pragma once

#include <string>
#include <string_view>

#include "oracle/formats/load_options.h"
#include "oracle/test/test.h"

namespace lockstep::formats {

Test read_amber(std::string_view text, const std::string& path, const LoadOptions& options);
Test read_vkscript(std::string_view text, const std::string& path, const LoadOptions& options);

// These two give a test without commands for a bare module or bare kernels.
Test read_ir_script(std::string_view text, const std::string& path);
Test read_opencl(std::string_view text, const std::string& path, const LoadOptions& options);

Test read_program_test(std::string_view text, const std::string& path,
                       const LoadOptions& options);  // piglit's header in a file of its own.

}  // namespace lockstep::formats
