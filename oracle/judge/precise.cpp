#include "oracle/judge/precise.h"

#include <fmt/format.h>

#include "compiler/ir/floats.h"
#include "compiler/ir/walk.h"

namespace lockstep {
namespace {

using ir::Op;
using Range = interpreter::Expectation::Range;

bool has_one(const ir::Module& module, bool (*is_wanted)(const ir::Instr&)) {
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) {
      if (is_wanted(fn[id])) return true;
    }
  }
  return false;
}

bool is_exact(const ir::Instr& instr) { return instr.has(ir::Flag::exact); }

// GLSL spells it as a formula, which allows a little more than the instruction does.
bool is_remainder(const ir::Instr& instr) { return instr.op == Op::frem; }

ir::Module with_exactness(ir::Module module, bool is_wanted) {
  for (const ir::FunctionId function : module.functions.ids()) {
    ir::Function& fn = module.functions[function];
    for (const ir::Value id : ir::instrs(fn)) {
      const Op op = fn.op(id);
      if (op != Op::fadd && op != Op::fsub && op != Op::fmul) continue;
      fn[id].flags &= static_cast<ir::Flags>(~ir::Flag::exact);
      if (is_wanted) fn[id].flags |= ir::Flag::exact;
    }
  }
  return module;
}

bool forbids(const interpreter::Expectation& legal, const Range& word, uint64_t value) {
  if (const Range* own = range_at(legal, word.offset))
    return own->offset == word.offset && own->bits == word.bits && !own->legal.contains(value, word.bits);
  const unsigned size = word.bits / 8;
  return ((read_bytes(&legal.bytes[word.offset], size) ^ value) & legal.exact_mask(word.offset, size)) != 0;
}

}  // namespace

std::optional<std::string> find_lost_precise(const StagePlace& place, const Script& script, const Reference& reference,
                                             const ir::Module& output) {
  const ir::Module& input = place.test.programs[place.program].module;
  if (reference.expectations.empty() || !has_one(input, is_exact) || has_one(output, is_exact) ||
      has_one(input, is_remainder))
    return std::nullopt;
  // The precise operations may have been dead, or folded. So the flag must decide a value on both sides.
  const ReferenceModules own(place.test);
  const auto legal_results_of = [&](const ir::Module& module) {
    std::vector<const ir::Module*> modules = own.all();
    modules[place.program] = &module;
    return run_tracked(place.test, script, modules, place.options).reference;
  };
  const Reference loose = legal_results_of(output), tight = legal_results_of(with_exactness(output, true));
  const Reference without = legal_results_of(with_exactness(*own.all()[place.program], false));
  if (loose.outcome.status != Status::ok || tight.outcome.status != Status::ok || without.outcome.status != Status::ok)
    return std::nullopt;
  for (size_t buffer = 0; buffer < loose.expectations.size(); ++buffer) {
    for (const Range& word : loose.expectations[buffer].ranges) {
      if (word.legal.integers) continue;
      for (const double end : {word.legal.low, word.legal.high}) {
        const uint64_t value = ir::from_double(end, word.bits);
        if (!word.legal.contains(value, word.bits) || !forbids(reference.expectations[buffer], word, value) ||
            !forbids(tight.expectations[buffer], word, value) || forbids(without.expectations[buffer], word, value))
          continue;
        return fmt::format("the output has no NoContraction for `precise`{}byte {} of buffer {} may now be {}",
                           between_lines, word.offset, place.test.buffers[buffer].name, end);
      }
    }
  }
  return std::nullopt;
}

}  // namespace lockstep
