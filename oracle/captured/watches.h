// The observers of a captured dispatch's runs.
#pragma once

#include "interpreter/ir/machine.h"
#include "oracle/captured/runs.h"

namespace lockstep {

// Stops a run that comes to something which the capture lacks, since that is no fault of the shader's.
class GapWatch final : public interpreter::Observer {
 public:
  GapWatch(const capture::Recording& recording, const std::function<void()>& on_progress);

  void begin_workgroup(const interpreter::Machine& machine) override;
  void before(const interpreter::Machine& machine, const interpreter::Step& step) override;
  void after(const interpreter::Machine& /*machine*/, const interpreter::Step& /*step*/) override {}

 private:
  void require_known(const interpreter::Machine& machine, const interpreter::Step& step,
                     interpreter::Slot pointers) const;
  std::string words_for(const ir::Resource& resource) const;

  const capture::Recording& recording_;
  const std::function<void()>& on_progress_;
  std::vector<capture::AddressRange> gaps_;
  uint32_t steps_ = 0;
  bool has_gaps_ = false;
};

// Notes in a `CapturedRun` what its accesses to buffers and images do. Among the observers, it comes after the tracker.
class AccessWatch final : public interpreter::Observer {
 public:
  // For a plain run.
  AccessWatch(CapturedRun& run, const capture::Recording& recording, const std::vector<WordPlace>& asked_about);
  // `stray_reads` is what is known of a texel outside its image, where the program has not asked for robustness.
  AccessWatch(CapturedRun& run, const capture::Recording& recording, interpreter::SlotLedger& tracker,
              graphics::Doubt stray_reads);

  void begin_workgroup(const interpreter::Machine& machine) override;
  void before(const interpreter::Machine& /*machine*/, const interpreter::Step& /*step*/) override {}
  void after(const interpreter::Machine& machine, const interpreter::Step& step) override;

 private:
  void access(const interpreter::Machine& machine, const interpreter::Step& step);
  void texel(const interpreter::Machine& machine, const interpreter::Step& step, uint32_t lane);
  void note_writer(interpreter::Location place, unsigned size);

  CapturedRun& run_;
  const capture::Recording& recording_;
  Robustness robustness_ = robustness_of(recording_);
  std::set<WordPlace> asked_about_;
  interpreter::SlotLedger* tracker_ = nullptr;
  graphics::Doubt stray_reads_ = graphics::Doubt::none;
  uint64_t workgroup_ = 0;
};

}  // namespace lockstep
