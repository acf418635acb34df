// Says who is wrong in a captured dispatch: the shader, the driver, or nobody.
//
// A plain run finds races, accesses out of bounds and divergent barriers. It takes all workgroups if it can afford to.
// A tracked run, which is many times slower, gives the legal results of a sample of them. The sample includes the
// workgroups whose results differ most from the plain run's. Before the driver is blamed for a word of a sample, all
// workgroups are run after all, since one of the others may race with it.
#pragma once

#include <functional>

#include "oracle/formats/capture_reader.h"
#include "oracle/target.h"

namespace lockstep {

inline constexpr std::string_view shader_stage = "shader";  // It gets the blame for the program's own faults.

struct InquiryOptions {
  uint64_t sample = 0;  // How many workgroups to judge the results of. 0: as many as take about a second.
  // Gives the driver that made the recording, or null. It is asked only if the recording alone leaves a doubt.
  std::function<const Target*()> find_device;
  std::function<void()> on_progress;  // Called many times a second.
};

struct CapturedVerdict {
  Verdict verdict;         // Of a pass, the message says which workgroups were checked.
  uint64_t workgroup = 0;  // The index of one whose result is wrong or in doubt.
};
inline auto fields(CapturedVerdict& ruling) { return std::tie(ruling.verdict, ruling.workgroup); }

CapturedVerdict inquire_into(CapturedTest captured, const InquiryOptions& options = {});

}  // namespace lockstep
