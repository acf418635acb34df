// The files of `lockstep capture`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "capture/recording.h"
#include "oracle/test/test.h"

namespace lockstep {

struct CapturedTest {
  // One program and one dispatch, with a buffer for each of the recording's regions. Its workgroups start at 0, and it
  // lacks the descriptors that are `missing`.
  Test test;
  capture::Recording recording;  // Without its module and the regions' data.
  std::vector<Bytes> results;    // For each buffer; empty where nothing changed.

  const Bytes& result(uint32_t buffer) const {
    return results[buffer].empty() ? test.buffers[buffer].bytes : results[buffer];
  }
};

bool is_captured(std::string_view path);  // By its name.

Robustness robustness_of(const capture::Recording& recording);

// As the target `vulkan` starts its description.
inline std::string device_of(const capture::Recording& recording) { return recording.device + ", " + recording.driver; }

Result<CapturedTest> load_captured(const std::string& path);

// The same dispatch as a test like any other, which knows nothing of what the device gave.
Test ordinary_test(Test test, const capture::Recording& recording);

namespace formats {

CapturedTest read_captured(std::string_view contents, const std::string& path);

}  // namespace formats
}  // namespace lockstep
