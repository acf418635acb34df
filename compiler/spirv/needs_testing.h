// What only some tests need. Each call skips the running test, and says why, if this machine lacks the thing.
#pragma once

namespace lockstep::testing {

void needs_libclc();
void needs_opencl_c();  // clang, llvm-spirv and libclc.
void needs_ocloc();     // One that compiles for Gen9.

}  // namespace lockstep::testing
