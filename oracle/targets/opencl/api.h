// The OpenCL loader, which is opened at run time so that lockstep starts without one.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "oracle/targets/opencl/runtime.h"
#include "support/files.h"

namespace lockstep::opencl {

// clang-format off
#define LOCKSTEP_OPENCL_FUNCTIONS(X)                                                                                  \
  X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo) X(CreateContext)                              \
  X(CreateCommandQueueWithProperties) X(CreateProgramWithIL) X(CreateProgramWithBinary) X(BuildProgram)               \
  X(GetProgramBuildInfo) X(ReleaseProgram) X(CreateKernel) X(ReleaseKernel) X(SetKernelArg) X(CreateBuffer)           \
  X(CreateSubBuffer) X(ReleaseMemObject) X(EnqueueNDRangeKernel) X(EnqueueReadBuffer) X(Finish)
// clang-format on

struct Api {
  explicit Api(const std::string& driver);  // As in `DeviceChoice`.

  DeviceInfo describe(cl_device_id device) const;

#define LOCKSTEP_MEMBER(name) decltype(&cl##name) name = nullptr;
  LOCKSTEP_OPENCL_FUNCTIONS(LOCKSTEP_MEMBER)
#undef LOCKSTEP_MEMBER

  TemporaryFolder scratch;
  std::vector<cl_device_id> devices;  // Those that can be given SPIR-V.
};

// From one of OpenCL's queries, with the size, the place and the place for the size still to be given.
template <class Query>
std::string text_from(Query query) {
  size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return "";
  std::string text(size, '\0');
  query(size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

}  // namespace lockstep::opencl
