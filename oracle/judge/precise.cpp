#include "oracle/judge/precise.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/walk.h"

namespace lockstep {
namespace {

size_t count_exact(const ir::Module& module) {
  size_t count = 0;
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) count += fn[id].has(ir::Flag::exact);
  }
  return count;
}

ir::Module with_all_exact(ir::Module module) {
  using ir::Op;
  for (const ir::FunctionId function : module.functions.ids()) {
    ir::Function& fn = module.functions[function];
    for (const ir::Value id : ir::instrs(fn)) {
      const Op op = fn.op(id);
      if (op == Op::fadd || op == Op::fsub || op == Op::fmul) fn[id].flags |= ir::Flag::exact;
    }
  }
  return module;
}

bool fixes(const Reference& reference, size_t buffer, const interpreter::Expectation::Range& word) {
  const Bytes& exact = reference.expectations[buffer].exact;
  return std::all_of(&exact[word.offset], &exact[word.offset] + word.bits / 8, [](uint8_t one) { return one != 0; });
}

}  // namespace

std::optional<std::string> find_lost_precise(const StagePlace& place, const Script& script, const Reference& reference,
                                             const ir::Module& output) {
  // What a user's GLSL must mean is glslang's reading, which marks more operations than it has to.
  const size_t wanted = count_exact(place.test.programs[place.program].module);
  if (count_exact(output) >= (place.test.generated ? wanted : std::min<size_t>(wanted, 1))) return std::nullopt;
  if (reference.expectations.empty()) return std::nullopt;

  const ReferenceModules own(place.test);
  const auto legal_results_of = [&](const ir::Module& module) {
    std::vector<const ir::Module*> modules = own.all();
    modules[place.program] = &module;
    return run_tracked(place.test, script, modules, place.options).reference;
  };
  const Reference loose = legal_results_of(output);
  if (loose.outcome.status != Status::ok) return std::nullopt;
  std::optional<Reference> tight;
  for (size_t buffer = 0; buffer < loose.expectations.size(); ++buffer) {
    for (const interpreter::Expectation::Range& word : loose.expectations[buffer].ranges) {
      if (word.legal.integers || word.legal.low >= word.legal.high || !fixes(reference, buffer, word)) continue;
      if (!tight) tight = legal_results_of(with_all_exact(output));
      if (tight->outcome.status != Status::ok) return std::nullopt;
      if (!fixes(*tight, buffer, word)) continue;
      return fmt::format(
          "the output lacks a NoContraction that `precise` calls for{}byte {} of buffer {} may now be {}",
          between_lines, word.offset, place.test.buffers[buffer].name, word.legal.to_string());
    }
  }
  return std::nullopt;
}

}  // namespace lockstep
