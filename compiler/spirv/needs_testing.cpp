#include "compiler/spirv/needs_testing.h"

#include "compiler/spirv/libclc.h"
#include "compiler/spirv/tools.h"
#include "support/files.h"
#include "support/process.h"
#include "support/skip_testing.h"

namespace lockstep::testing {

void needs_libclc() {
  if (const Result<std::string> file = spirv::find_libclc(); !file) skip_test(file.error().message);
}

// Only programs that are absent skip a test. Those that are there must work.
void needs_opencl_c() {
  needs_libclc();
  static const Result<spirv::Binary> kernel = spirv::compile_opencl({"kernel void k() {}", "this test"});
  if (!kernel && kernel.error().message.find("needs clang") != std::string::npos) skip_test(kernel.error().message);
}

void needs_ocloc() {
  if (!find_program("ocloc")) skip_test("ocloc, Intel's OpenCL compiler, is not installed");
  const TemporaryFolder folder;
  write_file(folder.file("k.cl"), "kernel void k() {}").or_throw();
  const std::vector<std::string> command{"env",   "-C",   folder.path(), "ocloc", "compile",
                                         "-file", "k.cl", "-device",     "skl"};
  if (!run_process(command, 60)->succeeded()) skip_test("this ocloc does not compile for Gen9");
}

}  // namespace lockstep::testing
