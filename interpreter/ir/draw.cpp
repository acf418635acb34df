#include "interpreter/ir/draw.h"

#include "support/check.h"

namespace lockstep::interpreter {

bool InterpretedShader::writes_memory() const {
  return std::any_of(code_.steps.begin(), code_.steps.end(), [](const Step& step) { return step.skips_helpers; });
}

Outcome draw(const ir::Module& shader, const Launch& launch, Memory& memory, const RunOptions& options,
             std::span<Observer* const> observers) {
  LOCKSTEP_CHECK(launch.draw->other.module != nullptr);
  const bool is_vertex = shader.stage == ir::ShaderStage::vertex;
  const ir::Module& vertex_shader = is_vertex ? shader : *launch.draw->other.module;
  const ir::Module& fragment_shader = is_vertex ? *launch.draw->other.module : shader;
  graphics::Ledger* ledger = nullptr;
  for (Observer* observer : observers) ledger = ledger ? ledger : observer->ledger();
  try {
    InterpretedShader vertex(vertex_shader, launch, memory, options, observers);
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
