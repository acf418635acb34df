// The recipe is a host program in C, which runs the kernel and compares the words that were wrong.
#include "oracle/targets/opencl/filing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/spirv/writer.h"
#include "oracle/targets/opencl/job.h"
#include "oracle/targets/recipes.h"
#include "oracle/targets/vulkan/filing.h"
#include "support/quoting.h"

namespace lockstep::opencl {
namespace {

constexpr std::string_view host_start = R"(#define CL_TARGET_OPENCL_VERSION 210
#include <CL/cl.h>
#include <stdio.h>
#include <string.h>
#define TRY(call) if ((error = (call))) return printf("%s: error %d\n", #call, error), 2
int main(void) {
  static char il[1 << 22];
  size_t il_size = fread(il, 1, sizeof il, stdin);
  cl_int error;
  cl_platform_id platform;
  cl_device_id device;
  TRY(clGetPlatformIDs(1, &platform, 0));
  TRY(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0));
  cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, 0, 0);
  cl_program program = clCreateProgramWithIL(context, il, il_size, 0);
)";

std::string argument_line(size_t index, const Argument& argument) {
  if (argument.kind == Argument::Kind::buffer && argument.offset != 0) unsupported("an argument is a part of a buffer");
  switch (argument.kind) {
    case Argument::Kind::buffer: return fmt::format("{}, sizeof(cl_mem), &buffer{}", index, argument.buffer);
    case Argument::Kind::null: return fmt::format("{}, sizeof(cl_mem), 0", index);
    case Argument::Kind::local: return fmt::format("{}, {}, 0", index, argument.size);
    case Argument::Kind::value: break;
  }
  return fmt::format("{}, {}, bytes{} + {}", index, argument.size, argument.buffer, argument.offset);
}

std::string launch_lines(const Job& job) {
  std::string text;
  for (size_t i = 0; i < job.arguments.size(); ++i)
    text += fmt::format("  TRY(clSetKernelArg(kernel, {}));\n", argument_line(i, job.arguments[i]));
  const auto sizes = [](const std::array<size_t, 3>& numbers) {
    return fmt::format("(size_t[]){{{}}}", fmt::join(numbers, ", "));
  };
  return text + fmt::format("  TRY(clEnqueueNDRangeKernel(queue, kernel, {}, ({}), ({}), ({}), 0, 0, 0));\n",
                            job.dimensions, sizes(job.global_offset), sizes(job.global_size), sizes(job.local_size));
}

std::string result_lines(const Test& test, const Verdict& verdict) {
  std::string text = "  TRY(clFinish(queue));\n";
  for (const WrongWord& word : verdict.words) {
    const auto buffer = std::ranges::find(test.buffers, word.buffer, &Buffer::name) - test.buffers.begin();
    text += fmt::format(R"(  {{
    unsigned long long word = 0;
    TRY(clEnqueueReadBuffer(queue, buffer{0}, CL_TRUE, {1}, {2}, &word, 0, 0, 0));
    printf("buffer{0} has 0x%llx at byte {1}\n", word);
    if (word == 0x{3:x}ull) return puts("That is the wrong result of the report."), 1;
  }}
)",
                        buffer, word.offset, std::min(word.size, 8U), word.actual);
  }
  return text + "  return 0;\n}\n";
}

std::string host_program(const Test& test, const Build& build, const Verdict& verdict) {
  std::string text(host_start);
  text += fmt::format("  TRY(clBuildProgram(program, 1, &device, \"{}\", 0, 0));\n", build.options);
  std::vector<Bytes> buffers;
  for (const Buffer& buffer : test.buffers) {
    text += fmt::format(
        "  static unsigned char bytes{0}[{1}] = {{{2}}};\n"
        "  cl_mem buffer{0} = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof bytes{0}, bytes{0}, 0);\n",
        buffers.size(), std::max<size_t>(buffer.bytes.size(), 1), fmt::join(buffer.bytes, ","));
    buffers.push_back(buffer.bytes);
  }
  std::string launches, kernel;
  for (const Command& command : test.commands) {
    if (std::holds_alternative<Expect>(command)) continue;
    const auto* dispatch = std::get_if<Dispatch>(&command);
    if (!dispatch) unsupported("the test does more than launch its kernel");
    const Job job = job_for(test.programs[0], build, dispatch->launch, buffers);
    kernel = job.kernel;
    launches += launch_lines(job);
  }
  if (plain_word(kernel) != kernel) unsupported("the kernel's name is not a plain word");
  return text + fmt::format("  cl_kernel kernel = clCreateKernel(program, \"{}\", 0);\n", kernel) + launches +
         result_lines(test, verdict);
}

bool is_pocl(std::string_view description) {
  return description.find("Portable Computing Language") != description.npos;
}
bool is_rusticl(std::string_view description) { return description.find("rusticl") != description.npos; }

}  // namespace

const Project* project_of_runtime(std::string_view description) {
  static const Project pocl{
      .name = "PoCL",
      .tracker = "https://github.com/pocl/pocl/issues",
      .repository = "pocl/pocl",
      .checklist = {
          "Add the versions of LLVM and the SPIR-V translator that your PoCL was built with; clinfo has the first.",
          "The fault may be in either of those. POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES=1 keeps the bitcode of each "
          "step."}};
  return is_pocl(description) ? &pocl : is_rusticl(description) ? mesa_project(description) : nullptr;
}

std::string_view usual_name_of_runtime(std::string_view description) {
  return is_pocl(description) ? "PoCL" : is_rusticl(description) ? "rusticl" : "";
}

Recipe runtime_recipe(const Reproduction& finding) {
  Test test = finding.test;
  if (test.programs.size() != 1) unsupported("the test has several kernels");
  Program& program = test.programs[0];
  if (program.spirv.words.empty()) program.spirv.words = spirv::write(program.module)->words;
  const Build build = build_for(program, test.settings);
  program.spirv.words = build.words;
  Recipe recipe{
      .remark =
          "host.c runs the kernel on the first device, which must take SPIR-V. `OCL_ICD_VENDORS` chooses the runtime."};
  const std::string stem = add_modules(test, recipe).at(0).stem;
  recipe.inputs.push_back({"host.c", host_program(test, build, finding.verdict)});
  recipe.commands += fmt::format("cc host.c -o host -l:libOpenCL.so.1\n./host <{}.spv\n", stem);
  return recipe;
}

}  // namespace lockstep::opencl
