#include "interpreter/ir/draw.h"

#include "interpreter/graphics/vertex_shader.h"

namespace lockstep::interpreter {

bool InterpretedShader::writes_memory() const {
  return std::any_of(code_.steps.begin(), code_.steps.end(), [](const Step& step) { return step.skips_helpers; });
}

Outcome draw(const ir::Module& fragment_shader, const Launch& launch, Memory& memory, const RunOptions& options,
             std::span<Observer* const> observers) {
  graphics::Ledger* ledger = nullptr;
  for (Observer* observer : observers) ledger = ledger ? ledger : observer->ledger();
  try {
    InterpretedShader vertex(launch.draw->vertex_shader->module, launch, memory, options, observers);
    InterpretedShader fragment(fragment_shader, launch, memory, options, observers);
    const auto steps = [&] { return vertex.steps() + fragment.steps(); };
    try {
      graphics::draw(
          launch, memory,
          {std::ref(vertex), std::ref(fragment), fragment_shader.early_fragment_tests, fragment.writes_memory()},
          ledger);
    } catch (const StopRun& stopped) {
      return {stopped.status, stopped.message, steps()};
    }
    return {.steps = steps()};
  } catch (const StopRun& stopped) {
    return {stopped.status, stopped.message};
  }
}

}  // namespace lockstep::interpreter
