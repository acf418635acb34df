#include "compiler/spirv/optimizer.h"

#include <spirv-tools/optimizer.hpp>

namespace lockstep::spirv {
namespace {

class Optimizer {
 public:
  explicit Optimizer(const std::vector<std::string>& flags) {
    tool.SetMessageConsumer([this](spv_message_level_t level, const char*, const spv_position_t&, const char* text) {
      if (level <= SPV_MSG_ERROR && first_error.empty()) first_error = text;
    });
    if (!tool.RegisterPassesFromFlags(flags)) reject("spirv-opt: " + first_error);
  }

  spvtools::Optimizer tool{SPV_ENV_UNIVERSAL_1_6};  // As the program has it by default.
  std::string first_error;
};

}  // namespace

std::string optimizer_version() { return std::string("SPIRV-Tools ") + spvSoftwareVersionString(); }

Result<std::vector<std::string>> optimizer_passes(const std::vector<std::string>& flags) {
  return guarded([&] {
    std::vector<std::string> passes;
    for (const std::string& flag : flags) {
      const Optimizer optimizer({flag});
      const std::vector<const char*> names = optimizer.tool.GetPassNames();
      if (names.size() <= 1) passes.push_back(flag);
      for (size_t i = 0; names.size() > 1 && i < names.size(); ++i) passes.push_back(std::string("--") + names[i]);
    }
    return passes;
  });
}

Result<std::vector<uint32_t>> optimize(const std::vector<uint32_t>& words, const std::vector<std::string>& flags) {
  return guarded([&] {
    Optimizer optimizer(flags);
    spvtools::OptimizerOptions options;
    options.set_run_validator(false);
    std::vector<uint32_t> optimized;
    if (!optimizer.tool.Run(words.data(), words.size(), &optimized, options))
      unsupported("spirv-opt: " + optimizer.first_error);
    return optimized;
  });
}

}  // namespace lockstep::spirv
