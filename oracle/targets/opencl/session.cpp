#include "oracle/targets/opencl/session.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/spirv/opencl.h"
#include "oracle/targets/opencl/translation.h"

namespace lockstep::opencl {
namespace {

void require_success(const char* call, cl_int code) {
  if (code == CL_SUCCESS) return;
  constexpr cl_int past_a_limit[] = {CL_MEM_OBJECT_ALLOCATION_FAILURE,
                                     CL_OUT_OF_RESOURCES,
                                     CL_OUT_OF_HOST_MEMORY,
                                     CL_MISALIGNED_SUB_BUFFER_OFFSET,
                                     CL_INVALID_WORK_GROUP_SIZE,
                                     CL_INVALID_WORK_ITEM_SIZE,
                                     CL_INVALID_BUFFER_SIZE};
  const std::string message = fmt::format("{} failed with error {}", call, code);
  if (std::ranges::count(past_a_limit, code) != 0) unsupported("the kernel is past a limit of the device: " + message);
  throw CallFailed(message);
}

}  // namespace

Session::Session(const Api& api, cl_device_id device)
    : api_(api),
      device_(device),
      takes_spirv_(api.describe(device).takes_spirv()),
      program_(nullptr, api.ReleaseProgram) {
  cl_int code = CL_SUCCESS;
  context_ = api.CreateContext(nullptr, 1, &device, nullptr, nullptr, &code);
  if (code == CL_SUCCESS) queue_ = api.CreateCommandQueueWithProperties(context_, device, nullptr, &code);
  if (code != CL_SUCCESS) unsupported(fmt::format("the OpenCL device cannot be opened: error {}", code));
}

void Session::build(const Build& build) {
  if (program_ && built_ == build) return;
  built_ = {};
  cl_int code = CL_SUCCESS;
  std::string options = build.options;
  if (takes_spirv_) {
    program_.reset(api_.CreateProgramWithIL(context_, build.words.data(), 4 * build.words.size(), &code));
  } else {
    const std::string bitcode = spirv::as_llvm_bitcode(for_translator(build.words)).or_throw();
    const auto* bytes = reinterpret_cast<const unsigned char*>(bitcode.data());
    const size_t size = bitcode.size();
    program_.reset(api_.CreateProgramWithBinary(context_, 1, &device_, &size, &bytes, nullptr, &code));
    options += " -x spir -spir-std=1.2";
  }
  if (code != CL_SUCCESS) unsupported(fmt::format("the runtime does not take the module: error {}", code));
  code = api_.BuildProgram(program_.get(), 1, &device_, options.c_str(), nullptr, nullptr);
  if (code == CL_SUCCESS) {
    built_ = build;
    return;
  }
  const std::string log = text_from([&](size_t size, void* to, size_t* needed) {
    return api_.GetProgramBuildInfo(program_.get(), device_, CL_PROGRAM_BUILD_LOG, size, to, needed);
  });
  unsupported(fmt::format("the build failed with error {}: {}", code, errors_in_log(log)));
}

// `memory` starts with an object for each buffer, or null.
void Session::set_arguments(cl_kernel kernel, Job& job, std::vector<Owned<cl_mem>>& memory) const {
  for (cl_uint i = 0; i < job.arguments.size(); ++i) {
    const Argument& argument = job.arguments[i];
    cl_int code = CL_SUCCESS;
    cl_mem object = argument.kind == Argument::Kind::buffer ? memory[argument.buffer].get() : nullptr;
    if (object && argument.offset != 0) {
      const cl_buffer_region region{argument.offset, argument.size};
      object = api_.CreateSubBuffer(object, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
      memory.emplace_back(object, api_.ReleaseMemObject);
      require_success("clCreateSubBuffer", code);
    }
    if (argument.kind == Argument::Kind::value) {
      const Bytes& source = job.buffers[argument.buffer];
      Bytes value(source.begin() + std::min<ptrdiff_t>(argument.offset, std::ssize(source)), source.end());
      value.resize(argument.size);
      code = api_.SetKernelArg(kernel, i, value.size(), value.data());
    } else if (argument.kind == Argument::Kind::local) {
      code = api_.SetKernelArg(kernel, i, std::max(argument.size, 1U), nullptr);
    } else {
      code = api_.SetKernelArg(kernel, i, sizeof(cl_mem), static_cast<const void*>(&object));
    }
    // A structure's size is the test's word, and need not be the kernel's.
    if (code == CL_INVALID_ARG_SIZE)
      unsupported(fmt::format("argument {} does not have the size that the kernel takes", i));
    require_success("clSetKernelArg", code);
  }
}

JobResult Session::run(Job job) {
  build(job.build);
  if (job.kernel.empty()) return {};
  cl_int code = CL_SUCCESS;
  const Owned<cl_kernel> kernel(api_.CreateKernel(program_.get(), job.kernel.c_str(), &code), api_.ReleaseKernel);
  require_success("clCreateKernel", code);

  std::vector<Owned<cl_mem>> memory;
  for (Bytes& bytes : job.buffers) {
    constexpr cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
    memory.emplace_back(bytes.empty() ? nullptr : api_.CreateBuffer(context_, flags, bytes.size(), bytes.data(), &code),
                        api_.ReleaseMemObject);
    require_success("clCreateBuffer", code);
  }
  set_arguments(kernel.get(), job, memory);
  require_success("clEnqueueNDRangeKernel",
                  api_.EnqueueNDRangeKernel(queue_, kernel.get(), job.dimensions, job.global_offset.data(),
                                            job.global_size.data(), job.local_size.data(), 0, nullptr, nullptr));
  require_success("clFinish", api_.Finish(queue_));
  for (size_t i = 0; i < job.buffers.size(); ++i) {
    Bytes& bytes = job.buffers[i];
    if (bytes.empty()) continue;
    require_success("clEnqueueReadBuffer", api_.EnqueueReadBuffer(queue_, memory[i].get(), CL_TRUE, 0, bytes.size(),
                                                                  bytes.data(), 0, nullptr, nullptr));
  }
  return {.buffers = std::move(job.buffers)};
}

}  // namespace lockstep::opencl
