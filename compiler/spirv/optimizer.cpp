#include "compiler/spirv/optimizer.h"

#include <algorithm>
#include <charconv>
#include <spirv-tools/optimizer.hpp>

#include "compiler/spirv/validation.h"

namespace lockstep::spirv {
namespace {

constexpr std::string_view keep_bindings = "--preserve-bindings", keep_constants = "--preserve-spec-constants",
                           keep_interface = "--preserve-interface", id_bound = "--max-id-bound=";

// Older releases have no such parameter.
template <class Tool>
bool register_passes(Tool& tool, const std::vector<std::string>& passes, bool keeps_interface) {
  if constexpr (requires { tool.RegisterPassesFromFlags(passes, true); }) {
    return tool.RegisterPassesFromFlags(passes, keeps_interface);
  } else {
    if (keeps_interface) reject(std::string("spirv-opt: the one that is built in has no ").append(keep_interface));
    return tool.RegisterPassesFromFlags(passes);
  }
}

// The library takes passes by their flags, but leaves the other flags to the program.
class LinkedOptimizer {
 public:
  explicit LinkedOptimizer(const std::vector<std::string>& flags) {
    tool.SetMessageConsumer([this](spv_message_level_t level, const char*, const spv_position_t&, const char* text) {
      if (level <= SPV_MSG_ERROR && first_error.empty()) first_error = text;
    });
    options.set_run_validator(false);
    std::vector<std::string> passes;
    for (const std::string& flag : flags) {
      if (!take_option(flag)) passes.push_back(flag);
    }
    if (!register_passes(tool, passes, std::ranges::count(flags, keep_interface) != 0))
      reject("spirv-opt: " + first_error);
  }

  spvtools::Optimizer tool{SPV_ENV_UNIVERSAL_1_6};  // As the program has it by default.
  spvtools::OptimizerOptions options;
  std::string first_error;

 private:
  bool take_option(const std::string& flag) {
    if (flag == keep_bindings) {
      options.set_preserve_bindings(true);
    } else if (flag == keep_constants) {
      options.set_preserve_spec_constants(true);
    } else if (flag.starts_with(environment_flag)) {
      spv_target_env environment{};
      if (!spvParseTargetEnv(&flag[environment_flag.size()], &environment))
        reject("spirv-opt: " + flag + " names no environment that it knows");
      tool.SetTargetEnv(environment);
    } else if (flag.starts_with(id_bound)) {
      constexpr uint32_t least = 0x3FFFFF;
      uint32_t bound = 0;
      std::from_chars(&flag[id_bound.size()], flag.data() + flag.size(), bound);
      if (bound < least) reject("spirv-opt: " + flag + " needs a number of at least " + std::to_string(least));
      options.set_max_id_bound(bound);
    } else {
      return flag == keep_interface;
    }
    return true;
  }
};

}  // namespace

bool is_optimizer_option(std::string_view flag) {
  return flag == keep_bindings || flag == keep_constants || flag == keep_interface || flag.starts_with(id_bound) ||
         flag.starts_with(environment_flag) || flag.starts_with("--loop-peeling-threshold=");
}

Result<std::vector<std::string>> optimizer_pass_names(const std::vector<std::string>& flags) {
  return guarded([&] {
    const LinkedOptimizer optimizer(flags);
    const std::vector<const char*> names = optimizer.tool.GetPassNames();
    return std::vector<std::string>(names.begin(), names.end());
  });
}

Result<std::vector<uint32_t>> optimize(const std::vector<uint32_t>& words, const std::vector<std::string>& flags) {
  return guarded([&] {
    LinkedOptimizer optimizer(flags);
    std::vector<uint32_t> optimized;
    if (!optimizer.tool.Run(words.data(), words.size(), &optimized, optimizer.options))
      unsupported("spirv-opt: " + optimizer.first_error);
    return optimized;
  });
}

}  // namespace lockstep::spirv
