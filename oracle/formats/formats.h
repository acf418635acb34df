// Tests in and out of files; docs/reference/formats.md describes each format. What a release writes, every later one
// reads.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/formats/load_options.h"
#include "oracle/test/test.h"
#include "support/result.h"

namespace lockstep {

// The format follows from the extension and the contents. A bare shader, which has no dispatch of its own, gets
// made-up inputs from inputs/search.h.
Result<Test> load_test(const std::string& path, const LoadOptions& options = {});
// The same for contents in memory. Files that they name are looked for beside `path`.
Result<Test> parse_test(std::string_view contents, const std::string& path, const LoadOptions& options = {});
// For compiling only: runs nothing, so a bare shader comes with its programs and no buffers or commands.
Result<Test> load_programs(const std::string& path, const LoadOptions& options = {});
Result<Test> parse_programs(std::string_view contents, const std::string& path, const LoadOptions& options = {});

// Whether `load_test` knows the extension; for picking the tests out of a folder.
bool has_test_extension(std::string_view path);

// Reading what these wrote gives the same test. AmberScript needs Vulkan SPIR-V for every program; the IR's text form
// holds any test, with each program's `module` in place of its SPIR-V.
Result<std::string> write_amber(const Test& test);
std::string write_ir_test(const Test& test);

// ".amber" if AmberScript can hold the test, else ".ir"; and the test in that format.
std::string_view extension_for(const Test& test);
std::string write_test(const Test& test);

// Whether the IR's form of a generated test says to write its SPIR-V again. A compute shader without images is in that
// form only by choice, to leave its SPIR-V out.
bool ir_text_keeps_spirv(const ir::Module& module);

}  // namespace lockstep
