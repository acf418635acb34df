// Every IR pass, by name.
#pragma once

#include <span>
#include <string_view>

#include "compiler/passes/pass.h"

namespace lockstep::passes {

enum class Role : uint8_t {
  lowering,      // The pipeline decides when it runs.
  optimization,  // It may run any number of times, or never.
};

struct Pass {
  std::string_view name;
  Role role;
  analysis::Kept kept;
  FunctionPass on_function = nullptr;  // One of these two.
  ModulePass on_module = nullptr;

  constexpr Pass(std::string_view pass_name, FunctionPass run, Role pass_role, analysis::Kept keeps)
      : name(pass_name), role(pass_role), kept(keeps), on_function(run) {}
  constexpr Pass(std::string_view pass_name, ModulePass run, Role pass_role, analysis::Kept keeps)
      : name(pass_name), role(pass_role), kept(keeps), on_module(run) {}
};

std::span<const Pass> all_passes();
const Pass* pass_named(std::string_view name);  // Null if there is none.

}  // namespace lockstep::passes
