#include "oracle/blame.h"

#include "compiler/ir/text.h"
#include "compiler/spirv/tools.h"

namespace lockstep {
namespace {

// Compiles again, and calls `visit` with each stage up to the failed one while it returns true.
template <class Visit>
void revisit(const Failure& failure, Visit visit) {
  class Sink final : public StageSink {
   public:
    Sink(uint32_t last, Visit& visitor) : last_(last), visit_(visitor) {}
    bool stage(std::string_view name, const Stage& stage) override {
      return visit_(count_, name, stage) && count_++ < last_;
    }
    void failed(std::string_view /*name*/, FindingKind /*kind*/, std::string_view /*why*/) override {}

   private:
    uint32_t last_, count_ = 0;
    Visit& visit_;
  } sink(failure.stage, visit);
  try {
    (void)failure.target.compile(failure.test.programs[failure.program], failure.test.settings, sink);
  } catch (const std::exception&) {  // The crash that is being explained; the stages before it have been seen.
  }
}

struct Snapshot {
  uint32_t index;
  std::string name;
  ir::Module module;
};

struct Allowance {
  FindingKind kind;
  std::string why;
};

// How the stage allows what went wrong, if it does.
std::optional<Allowance> allows_failure(const Failure& failure, const ir::Module& module) {
  const ReferenceModules reference(failure.test);
  std::vector<const ir::Module*> modules = reference.all();
  modules[failure.program] = &module;
  const TrackedRun run = run_tracked(failure.test, *failure.run.script, modules, failure.options);
  if (run.reference.outcome.status == Status::undefined)
    return Allowance{FindingKind::undefined, run.reference.outcome.message};
  if (run.reference.outcome.status != Status::ok || !failure.run.mismatch) return std::nullopt;
  const Mismatch& wrong = *failure.run.mismatch;
  const auto* range = range_at(run.reference.expectations[wrong.buffer], wrong.offset);
  if (range && range->bits == 8 * wrong.size && range->legal.contains(failure.run.actual, range->bits)) {
    return Allowance{FindingKind::wrong_result, "it widens the legal results to " + range->legal.to_string()};
  }
  // A float's range often grows by a correct lowering into steps that we cannot follow; a fixed word never may.
  if (!wrong.range && run.free_bytes[wrong.buffer][wrong.offset])
    return Allowance{FindingKind::undefined, "it leaves the result undefined"};
  return std::nullopt;
}

}  // namespace

void blame_first_cause(Failure& failure, Verdict& verdict) {
  std::vector<Snapshot> earlier;
  revisit(failure, [&](uint32_t index, std::string_view name, const Stage& stage) {
    if (index >= failure.stage || !stage.module()) return false;
    earlier.push_back({index, std::string(name), *stage.module()});
    return true;
  });
  // The cause is where the unbroken run of stages that allow the failure starts.
  std::optional<Allowance> allowance;
  const Snapshot* cause = nullptr;
  for (auto snapshot = earlier.rbegin(); snapshot != earlier.rend(); ++snapshot) {
    std::optional<Allowance> reason = allows_failure(failure, snapshot->module);
    if (!reason) break;
    allowance = std::move(reason);
    cause = &*snapshot;
  }
  if (!cause) return;
  verdict.kind = allowance->kind;
  verdict.rule = "a stage may not add undefined behaviour, nor allow results that its input did not";
  verdict.message = allowance->why + "; after " + verdict.blame + ", " + verdict.message;
  verdict.blame = cause->name;
  failure.stage = cause->index;
}

spirv::Binary spirv_of_failed_stage(const Failure& failure) {
  spirv::Binary binary;
  revisit(failure, [&](uint32_t index, std::string_view /*name*/, const Stage& stage) {
    if (index == failure.stage && stage.spirv()) binary = *stage.spirv();
    return true;
  });
  return binary;
}

void add_listings(const Failure& failure, Verdict& verdict) {
  const Program& program = failure.test.programs[failure.program];
  verdict.before = failure.target.is_outside() ? spirv::disassemble(program.spirv.words) : ir::print(program.module);
  revisit(failure, [&](uint32_t index, std::string_view name, const Stage& stage) {
    verdict.stage_names.emplace_back(name);
    if (index + 1 == failure.stage) verdict.before = stage.listing();
    if (index == failure.stage) verdict.after = stage.listing();
    return true;
  });
  if (verdict.stage_names.size() <= failure.stage) verdict.stage_names.push_back(verdict.blame);
}

}  // namespace lockstep
