// An OpenCL runtime in a process of its own, so that it can crash or hang without taking anything else down.
#pragma once

#include <string>
#include <vector>

#include "oracle/targets/opencl/job.h"
#include "oracle/targets/side_worker.h"

namespace lockstep::opencl {

struct DeviceChoice {
  std::string device;  // Its number, or a part of its name. Empty: the first.
  std::string driver;  // An ICD file or a runtime's library. Empty: the installed ones.
};

struct DeviceInfo {
  std::string name, driver;
  std::vector<std::string> extensions, languages;  // The second has such as "SPIR-V_1.2".
  bool keeps_half_denormals = false, keeps_float_denormals = false;
  uint32_t address_bits = 0;

  bool has(std::string_view extension) const;
  bool takes_spirv() const { return !languages.empty(); }  // If not, it is given LLVM's bitcode.
};

struct JobResult {
  Status status = Status::ok;
  std::string message;
  std::vector<Bytes> buffers;
};

class Runtime {
 public:
  Runtime(DeviceChoice choice, double timeout);

  Result<std::vector<DeviceInfo>> list_devices() const;
  Result<DeviceInfo> device() const;  // The chosen one.
  JobResult run(const Job& job) const;

 private:
  DeviceChoice choice_;
  double timeout_;
  mutable SideWorker worker_;
};

// A build's log on one line, without the remarks of LLVM's optimizer. PoCL saves those up from every kernel that it has
// built, and would bury the error under them.
std::string errors_in_log(const std::string& log);

}  // namespace lockstep::opencl
