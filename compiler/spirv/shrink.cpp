#include "compiler/spirv/shrink.h"

#include <array>
#include <cstddef>
#include <spirv-tools/libspirv.hpp>

#include "compiler/spirv/tools.h"

// SPIRV-Tools installs this library without its header, so here is what we call. A release that changes one of these
// signatures fails to link.
namespace spvtools::reduce {

// NOLINTBEGIN(readability-identifier-naming)
class Reducer {
 public:
  explicit Reducer(spv_target_env environment);
  ~Reducer();
  Reducer(const Reducer&) = delete;
  Reducer& operator=(const Reducer&) = delete;

  void SetMessageConsumer(MessageConsumer consumer);
  void SetInterestingnessFunction(std::function<bool(const std::vector<uint32_t>&, uint32_t)> function);
  void AddDefaultReductionPasses();
  int Run(const std::vector<uint32_t>& in, std::vector<uint32_t>* out, spv_const_reducer_options options,
          spv_validator_options validator_options);

 private:
  [[maybe_unused]] std::array<std::max_align_t, 64> members_;  // Room for the library's, which take 120 bytes.
};
// NOLINTEND(readability-identifier-naming)

}  // namespace spvtools::reduce

namespace lockstep::spirv {

void shrink(const std::vector<uint32_t>& words,
            const std::function<bool(const std::vector<uint32_t>&)>& is_interesting) {
  constexpr uint32_t most_steps = 100'000;
  spvtools::reduce::Reducer reducer(SPV_ENV_UNIVERSAL_1_6);
  reducer.AddDefaultReductionPasses();
  reducer.SetMessageConsumer([](spv_message_level_t, const char*, const spv_position_t&, const char*) {});
  // The library validates by the universal rules, and Vulkan's are stricter.
  reducer.SetInterestingnessFunction([&](const std::vector<uint32_t>& candidate, uint32_t /*step*/) {
    return validate({candidate}) && is_interesting(candidate);
  });
  spvtools::ReducerOptions options;
  options.set_step_limit(most_steps);
  spvtools::ValidatorOptions validator_options;
  validator_options.SetSkipBlockLayout(true);
  validator_options.SetAllowLocalSizeId(true);
  std::vector<uint32_t> result;
  reducer.Run(words, &result, options, validator_options);
}

}  // namespace lockstep::spirv
