// One launch of a kernel, in the terms of OpenCL's API.
#pragma once

#include <array>
#include <string>
#include <tuple>
#include <vector>

#include "oracle/test/test.h"

namespace lockstep::opencl {

struct Build {
  std::vector<uint32_t> words;
  std::string options;
  bool operator==(const Build&) const = default;
};

struct Argument {
  enum class Kind : uint8_t { buffer, null, local, value };
  Kind kind = Kind::null;
  uint32_t buffer = 0, offset = 0;  // Where a buffer or a value lies.
  uint32_t size = 0;
};

struct Job {
  Build build;
  std::string kernel;  // Empty: it is only built.
  std::vector<Argument> arguments;
  std::vector<Bytes> buffers;
  uint32_t dimensions = 1;
  std::array<size_t, 3> global_offset{}, global_size{}, local_size{};
};

// These two call what OpenCL cannot be given `unsupported`.
Build build_for(const Program& program, const Settings& settings);
Job job_for(const Program& program, Build build, const Launch& launch, std::vector<Bytes> buffers);

inline auto fields(Build& build) { return std::tie(build.words, build.options); }
inline auto fields(Job& job) {
  auto& [a, b, c, d, e, f, g, h] = job;
  return std::tie(a, b, c, d, e, f, g, h);
}

}  // namespace lockstep::opencl
