#include "oracle/judge/failure.h"

#include "support/activity.h"

namespace lockstep {
namespace {

class Revisitor final : public StageSink {
 public:
  Revisitor(uint32_t last, const StageVisitor& visitor) : last_(last), visit_(visitor) {}
  bool stage(std::string_view name, const Stage& stage) override {
    const uint32_t index = count_++;
    return visit_(index, name, stage) && index < last_;
  }
  void failed(std::string_view /*name*/, FindingKind /*kind*/, std::string_view /*why*/) override {}

 private:
  uint32_t last_, count_ = 0;
  const StageVisitor& visit_;
};

}  // namespace

void revisit(const StagePlace& place, const StageVisitor& visit) {
  Revisitor sink(place.stage, visit);
  try {
    (void)place.target.compile(place.test.programs[place.program], place.test.settings, sink);
  } catch (const std::exception&) {
    // In the compiler, this is the crash that is being explained, and the stages before it have been seen.
    if (is_in_own_code()) throw;
  }
}

std::optional<ir::Module> input_of_stage(const StagePlace& place) {
  std::optional<ir::Module> input;
  revisit(place, [&](uint32_t index, std::string_view /*name*/, const Stage& stage) {
    if (index + 1 == place.stage && stage.module()) input = *stage.module();
    return index + 1 < place.stage;
  });
  return input;
}

}  // namespace lockstep
