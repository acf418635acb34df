#include "compiler/eu/backend_testing.h"

#include <fmt/format.h>

#include "compiler/eu/isa/listing.h"
#include "compiler/ir/text.h"
#include "interpreter/eu/simulator.h"
#include "interpreter/ir/interpreter.h"

namespace lockstep::eu::testing {
namespace {

Launch launch_of(const Dispatch& dispatch) {
  return {.groups = {dispatch.groups, 1, 1}, .bindings = {{{0, 0, 0}, 0}, {{0, 1, 0}, 1}}};
}

Memory memory_of(const Dispatch& dispatch) { return Memory({dispatch.input, Bytes(buffer_bytes)}); }

class StageRunner : public Observer {
 public:
  StageRunner(const Dispatch& dispatch, const OutputCheck& check) : dispatch_(dispatch), check_(check) {}

  bool changed(std::string_view pass, const Kernel& kernel) override {
    Memory memory = memory_of(dispatch_);
    const Outcome outcome = simulator::run(kernel, launch_of(dispatch_), memory, {.step_limit = 1'000'000});
    const std::string why = outcome.status == Status::ok ? check_(memory.buffer(1)) : "stopped: " + outcome.message;
    if (!why.empty()) invalid(pass, why + "\n" + listing(*kernel.device, kernel.code));
    return why.empty();
  }

  void invalid(std::string_view pass, std::string_view why) override { complaint = fmt::format("{}: {}", pass, why); }

  std::string complaint;

 private:
  const Dispatch& dispatch_;
  const OutputCheck& check_;
};

}  // namespace

ir::Module parse_lowered(const std::string& text) {
  return ir::parse("resource set=0 binding=0\nresource set=0 binding=1\n" + text, "test.ir").or_throw();
}

Bytes random_bytes(uint64_t seed) {
  Bytes bytes(buffer_bytes);
  Random(seed).fill(bytes.data(), bytes.size());
  return bytes;
}

Checked check_stages(const ir::Module& module, const CompileOptions& options, const Dispatch& dispatch,
                     const OutputCheck& check) {
  StageRunner runner(dispatch, check);
  Result<Compiled> compiled = compile(module, options, {}, runner);
  if (!compiled) return {compiled.error().message, {}};
  return {runner.complaint, *std::move(compiled)};
}

Checked check_against_interpreter(const ir::Module& module, const CompileOptions& options, const Dispatch& dispatch) {
  Memory memory = memory_of(dispatch);
  const Outcome outcome = interpreter::run(module, launch_of(dispatch), memory);
  if (outcome.status != Status::ok) return {"the interpreter stopped: " + outcome.message, {}};
  const Bytes& expected = memory.buffer(1);
  if (expected == Bytes(buffer_bytes)) return {"the module writes no output", {}};
  return check_stages(module, options, dispatch, [&](const Bytes& output) -> std::string {
    if (output == expected) return "";
    uint32_t at = 0;
    while (read_bytes(&output[at], 4) == read_bytes(&expected[at], 4)) at += 4;
    return fmt::format("byte {} on holds {:#x}, not {:#x}", at, read_bytes(&output[at], 4),
                       read_bytes(&expected[at], 4));
  });
}

}  // namespace lockstep::eu::testing
