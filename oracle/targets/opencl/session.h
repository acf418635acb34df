// Builds and runs kernels on one device, inside the runtime's process.
#pragma once

#include <memory>

#include "oracle/targets/opencl/api.h"

namespace lockstep::opencl {

class Session {
 public:
  Session(const Api& api, cl_device_id device);

  // A kernel that the device turns down, or has no room for, is `unsupported`.
  JobResult run(Job job);

 private:
  template <class Handle>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

  void build(const Build& build);
  void set_arguments(cl_kernel kernel, Job& job, std::vector<Owned<cl_mem>>& memory) const;

  const Api& api_;
  cl_device_id device_;
  bool takes_spirv_;
  cl_context context_ = nullptr;  // These two end with the process.
  cl_command_queue queue_ = nullptr;
  Build built_;
  Owned<cl_program> program_;
};

// A call that may fail only if the runtime is at fault.
struct CallFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace lockstep::opencl
