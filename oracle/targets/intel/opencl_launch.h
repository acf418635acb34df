// Does for a kernel of a zebin what an OpenCL runtime would: binds its arguments, lays out its payload and runs it.
#pragma once

#include "compiler/eu/isa/device.h"
#include "compiler/spirv/reader.h"
#include "interpreter/memory.h"
#include "oracle/targets/intel/zebin.h"

namespace lockstep::intel {

class OpenclKernel {
 public:
  // Code that the simulator lacks is `unsupported`, and illegal code is `bad_input`.
  static Result<OpenclKernel> load(const eu::Device& device, const Zebin& zebin, std::string_view name);

  const eu::Device& device() const { return *device_; }
  const std::vector<eu::Inst>& code() const { return code_; }
  // Argument N is binding N.
  Outcome run(const spirv::KernelShape& shape, const Launch& launch, Memory& memory, const RunOptions& options) const;

 private:
  const eu::Device* device_ = nullptr;
  ZebinKernel kernel_;
  Bytes constants_;
  std::vector<eu::Inst> code_;
};

}  // namespace lockstep::intel
