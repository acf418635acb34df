// The header of piglit's OpenCL program tests: a [config] section and [test] sections of "key: value" lines.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "oracle/formats/data_types.h"

namespace lockstep::formats::piglit {

struct Argument {
  uint32_t line = 0, index = 0;
  bool is_output = false, is_null = false;
  DataType type;
  size_t length = 1;  // In elements.
  std::vector<uint64_t> scalars;
  Expect::Tolerance tolerance;
};

// One [test]. It starts as a copy of the defaults in [config].
struct Section {
  uint32_t line = 0;
  std::string kernel;
  uint32_t dimensions = 1;
  std::array<uint32_t, 3> global_size{1, 1, 1}, local_size{}, global_offset{};  // A local size of 0 is ours to choose.
  bool must_fail = false;
  std::vector<Argument> arguments;
};

struct Header {
  std::string build_options;
  std::string source_path, source;  // From program_source_file.
  std::vector<Section> tests;
};

// What is there for another device, or only to test the build, is `unsupported`.
Header read_header(ScriptText in);

}  // namespace lockstep::formats::piglit
