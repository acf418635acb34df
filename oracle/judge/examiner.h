// Learns from a reference run which results of a test are legal, and then says of any one stage whether it keeps to
// them.
#pragma once

#include <deque>

#include "oracle/judge/failure.h"
#include "oracle/judge/step_limits.h"

namespace lockstep {

// How sure to be that a stage which runs for long never ends.
enum class Certainty : uint8_t { suspicion, proof };

struct Examination {
  Verdict verdict;
  FailedRun run;

  // Of a wrong result.
  const Reference* reference = nullptr;
  std::vector<Bytes> buffers;
  std::vector<Mismatch> mismatches;
};

class Examiner {
 public:
  Examiner(const Test& test, const Target& target, const ReferenceOptions& options);

  // Makes the reference runs. Anything but a pass settles the test's verdict, and no stage can then be examined. Of
  // made-up inputs, a set that is undefined or undecided is only set aside, as long as another is left.
  Verdict learn();
  bool runs(uint32_t program) const;                         // Whether any set that is left does.
  void set_aside(uint32_t program, const std::string& why);  // The sets that run it.
  // Why a set was set aside. `for_whole_shader`: only if none of its shader's is left.
  std::optional<std::string> doubt(bool for_whole_shader) const;
  Thoroughness thoroughness() const;
  bool has_something_to_check() const { return has_something_to_check_; }

  Examination examine(const StagePlace& place, std::string_view name, const Stage& stage, Certainty certainty);

  // Whether the failure's script fails on this stage with other contents of unwritten storage.
  bool fails_on_other_garbage(const Failure& failure, const Stage& stage);

  const ReferenceModules& modules() const { return modules_; }

 private:
  // One independent script and what its stages must give.
  struct Part {
    Script script;
    Reference reference;
    RacePolicy races = RacePolicy::report;
    std::vector<Watch> watches;  // What the runs so far have needed.
    StepLimits limits;
    std::optional<std::string> doubt;  // Why it is set aside.
    WorkMemos memos;
  };

  // How a run differs from the first, on the usual garbage and the simulator's usual model.
  struct Variation {
    uint64_t garbage = 0;
    Model model = Model::usual;
  };

  Verdict learn(Part& part, std::optional<FailedExpect> unmet);
  void apply_memory_rules(Part& part) const;

  ScriptRun run_plain(Part& part, const StagePlace& place, const Stage* stage, uint64_t step_limit,
                      Variation variation) const;
  ScriptRun run_to_end(Part& part, const StagePlace& place, const Stage& stage, Certainty certainty) const;
  Examination examine(Part& part, const StagePlace& place, std::string_view name, const Stage& stage,
                      Certainty certainty) const;
  bool rests_on_model(const Stage& stage, const ScriptRun& run) const;
  std::optional<std::vector<Bytes>> run_under(Model model, Part& part, const StagePlace& place, const Stage& stage,
                                              uint64_t steps) const;
  Verdict examine_legal_run(const Part& part, const StagePlace& place, std::string_view name, const Stage& stage,
                            const ScriptRun& run) const;
  Reference reference_at(const Part& part, const FailedExpect& unmet) const;
  Verdict unmet_expectation(const Part& part, std::string_view name, const FailedExpect& unmet) const;

  const Test& test_;
  const Target& target_;
  ReferenceOptions options_;
  ReferenceModules modules_;
  std::deque<Part> parts_;
  bool has_something_to_check_ = false;
};

}  // namespace lockstep
