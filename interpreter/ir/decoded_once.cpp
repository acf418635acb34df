#include "interpreter/ir/decoded_once.h"

#include "interpreter/ir/machine.h"

namespace lockstep::interpreter {

struct DecodedOnce::Decoded {
  Decoded(const ir::Module& module, const Launch& launch, const Memory& memory)
      : source(&module), code(decode(without_macros(module, expanded), launch, memory, false)) {}

  const ir::Module* source;
  ir::Module expanded;
  Code code;
};

Outcome DecodedOnce::run(const ir::Module& module, const Launch& launch, Memory& memory, const RunOptions& options) {
  if (launch.draw || module.stage != ir::ShaderStage::compute || options.trace)
    return interpreter::run(module, launch, memory, options);
  try {
    if (!decoded_ || decoded_->source != &module || !rebind(decoded_->code, launch, memory))
      decoded_ = std::make_shared<Decoded>(module, launch, memory);
    return Machine(decoded_->code, launch, memory, options, {}).run();
  } catch (const StopRun& stopped) {
    return {stopped.status, stopped.message};
  }
}

}  // namespace lockstep::interpreter
