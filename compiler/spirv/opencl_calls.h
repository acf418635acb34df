// The OpenCL built-ins that keep their name in the IR, because the specification allows more results than ours.
//
// The reader puts our implementation of each into a function such as `__opencl_sin`. A compiler inlines that like any
// other. The writer turns a call of it back into the built-in, and the reference run bounds the call by its name.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "compiler/ir/builder.h"

namespace lockstep::spirv {

struct OpenclCall {
  enum class Set : uint8_t { opencl_std, core };

  std::string_view name;
  uint32_t code = 0;
  // The result's type, a colon, and each argument's. All have the same number of components, except for `s`.
  //   f  the float type    s  one component of it    i  the integer type    w  32-bit integers    I  any integers
  std::string_view signature;
  char stores = 0;         // The type of a second result, which the built-in gives through a pointer.
  bool is_stored = false;  // This row stands for that result.
  Set set = Set::opencl_std;

  unsigned arity() const { return static_cast<unsigned>(signature.size() - 2); }
  bool admits(ir::Type result, std::span<const ir::Type> arguments) const;
};

std::span<const OpenclCall> opencl_calls();
const OpenclCall* opencl_call_named(std::string_view name);
const OpenclCall* opencl_call_for(uint32_t code, bool is_stored = false);  // By its number in OpenCL.std.

// The built-in that a function stands for, if it has the name of one and types that fit.
const OpenclCall* opencl_call_of(const ir::Function& callee);

struct OpenclFunction {
  ir::FunctionId id = ir::FunctionId::none;
  bool is_new = false;  // It then returns an undefined value, and may be given a better body.
};

// Finds or adds the module's function for these types. Adding one invalidates references to the module's functions.
OpenclFunction opencl_function(ir::Module& module, const OpenclCall& call, ir::Type result,
                               std::span<const ir::Type> arguments);

}  // namespace lockstep::spirv
