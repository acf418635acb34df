// Follows a tracked run, to say which instructions it executed and which of them reached a decided output. Its memory
// does not grow with the length of the run.
#pragma once

#include <deque>
#include <vector>

#include "interpreter/tracking/step_graph.h"
#include "interpreter/tracking/tracker.h"
#include "support/zeroed.h"

namespace lockstep::interpreter {

// It must come after the tracker among the observers.
class Survey final : public Observer {
 public:
  explicit Survey(const Tracker& tracker) : tracker_(tracker) {}

  void begin_workgroup(const Machine& machine) override;
  void before(const Machine& machine, const Step& step) override;
  void after(const Machine& machine, const Step& step) override;

  // Of each shader that has run since the last call.
  std::vector<std::pair<ir::ShaderStage, Footprint>> end_dispatch(bool has_ended_well);

 private:
  struct Writers {
    ZeroedVector<uint32_t> steps;   // The last step to store to each cell, plus 1. Empty until there is one.
    uint32_t first = ~0U, end = 0;  // The cells that have been reached lie between these.
  };

  struct Shader {
    explicit Shader(const Machine& machine);

    ir::ShaderStage stage;
    StepGraph graph;
    StepHistory history;
    std::vector<uint8_t> is_sent_decided;  // By slot.
    uint32_t buffers;
    unsigned cell_shift = 2;       // A cell of memory is as large as the smallest access.
    std::vector<Writers> writers;  // For each region, and then the frames.
  };

  void access(const Machine& machine, const Step& step);
  void send(const Machine& machine, uint32_t index);
  void note_outputs(Shader& shader) const;

  const Tracker& tracker_;
  std::deque<Shader> shaders_;
  Shader* current_ = nullptr;
};

}  // namespace lockstep::interpreter
