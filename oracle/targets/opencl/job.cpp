// Argument N is binding N. What kind of argument it is stands in the kernel's SPIR-V.
#include "oracle/targets/opencl/job.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "compiler/spirv/output_checks.h"
#include "compiler/spirv/words.h"
#include "oracle/targets/bound_size.h"
#include "oracle/targets/kernel_words.h"

namespace lockstep::opencl {
namespace {

using Kind = Argument::Kind;

class Signature {
 public:
  Signature(std::span<const uint32_t> words, std::string_view kernel) {
    uint32_t function = 0;
    for (const spirv::Instruction in : spirv::Instructions(words)) {
      if (in.op() == spv::Op::OpEntryPoint && in.string(3) == kernel) function = in[2];
      if (in.op() >= spv::Op::OpTypeVoid && in.op() <= spv::Op::OpTypePipe) types_[in[1]] = in;
      if (in.op() == spv::Op::OpFunction && in[2] == function) own_type_ = types_.at(in[4]);
    }
  }

  // With the size of a scalar or a vector. That of a structure is left 0.
  std::vector<Argument> arguments() const {
    std::vector<Argument> all;
    for (uint32_t i = 3; i < own_type_.size(); ++i) all.push_back(argument_of(types_.at(own_type_[i])));
    return all;
  }

 private:
  Argument argument_of(spirv::Instruction type) const {
    switch (type.op()) {
      case spv::Op::OpTypeInt:
      case spv::Op::OpTypeFloat: return {.kind = Kind::value, .size = type[2] / 8};
      case spv::Op::OpTypeVector:
        return {.kind = Kind::value, .size = types_.at(type[2])[2] / 8 * std::bit_ceil(type[3])};
      case spv::Op::OpTypePointer: {
        const auto space = type.as<spv::StorageClass>(2);
        if (space == spv::StorageClass::Workgroup) return {Kind::local};
        return {space == spv::StorageClass::Function ? Kind::value : Kind::buffer};
      }
      default: unsupported(fmt::format("this target takes no argument of an {}", spirv::opcode_name(type.op())));
    }
  }

  std::map<uint32_t, spirv::Instruction> types_;
  spirv::Instruction own_type_;
};

void give_place(const Binding* binding, const std::vector<Bytes>& buffers, Argument& argument) {
  if (!binding && argument.kind == Kind::value) unsupported("an argument of the kernel has no value");
  const uint32_t size = binding ? bound_size(*binding, buffers) : 0;
  if (size == 0 && argument.kind == Kind::buffer) argument.kind = Kind::null;
  if (argument.kind == Kind::null) return;
  argument.buffer = binding->buffer;
  argument.offset = binding->offset;
  if (argument.size == 0) argument.size = size;
}

}  // namespace

Build build_for(const Program& program, const Settings& settings) {
  std::optional<std::vector<uint32_t>> words = without_float_controls(program.spirv.words);
  if (!words) unsupported("the kernel asks for a rounding or denormal mode that OpenCL does not have");
  Build build{*std::move(words)};
  for (const std::string& option : build_options_for(program, settings)) build.options += ' ' + option;
  return build;
}

Job job_for(const Program& program, Build build, const Launch& launch, std::vector<Bytes> buffers) {
  const spirv::KernelShape& shape = program.entry.kernel;
  Job job{.build = std::move(build),
          .kernel = program.entry.name,
          .buffers = std::move(buffers),
          .dimensions = shape.dimensions};
  if (job.kernel.empty()) job.kernel = spirv::default_entry_point(job.build.words);
  job.arguments = Signature(job.build.words, job.kernel).arguments();
  for (uint32_t i = 0; i < job.arguments.size(); ++i) {
    Argument& argument = job.arguments[i];
    if (argument.kind == Kind::local) {
      argument.size = local_argument_bytes(shape, i, program.module.invocations());
    } else {
      give_place(launch.find({.binding = i}), job.buffers, argument);
    }
  }
  for (uint32_t axis = 0; axis < 3; ++axis) {
    job.global_offset[axis] = shape.global_offset[axis];
    job.local_size[axis] = program.module.workgroup_size[axis];
    job.global_size[axis] = job.local_size[axis] * launch.groups[axis];
    if (job.global_size[axis] > 1) job.dimensions = std::max(job.dimensions, axis + 1);
  }
  return job;
}

}  // namespace lockstep::opencl
