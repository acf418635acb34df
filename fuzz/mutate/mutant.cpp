#include "fuzz/mutate/mutant.h"

#include <algorithm>
#include <bit>

#include "compiler/ir/query.h"
#include "compiler/ir/validate.h"
#include "compiler/spirv/tools.h"
#include "compiler/spirv/writer.h"
#include "fuzz/mutate/changes.h"
#include "oracle/reference/addresses.h"
#include "oracle/reference/memory_rules.h"
#include "oracle/reference/tracked_run.h"
#include "oracle/test/subgroups.h"
#include "oracle/test/write_spirv.h"

namespace lockstep::mutate {

using namespace ir;

namespace {

// The limit on a reference run's steps times its invocations. Each of some forty stages then runs for as long.
constexpr uint64_t most_work = 40'000'000;
// A mutant gets `attempts` tries. After the first `bold_attempts`, only changes that keep the meaning are made.
constexpr uint32_t bold_attempts = 12, attempts = 16;

Rules rules_of(const Checker& checker) { return checker.rules.value_or(checker.target->rules()); }

uint64_t step_limit_for(const Test& test) {
  uint32_t invocations = 16;
  for (const Program& program : test.programs) invocations = std::max(invocations, program.module.invocations());
  return most_work / invocations;
}

Reference usable_reference(const Test& test, Rules rules, uint64_t step_limit) {
  TrackedRun run = run_tracked(test, whole_script(test), ReferenceModules(test).all(), {rules, step_limit});
  const Outcome& outcome = run.reference.outcome;
  switch (outcome.status) {
    case Status::ok: break;
    case Status::undefined: unsupported("the shader is undefined: " + outcome.message);
    case Status::undecided: unsupported("the result is undecided: " + outcome.message);
    case Status::out_of_steps: unsupported("it runs for too long: " + outcome.message);
    default: unsupported(outcome.message);
  }
  std::optional<std::string> why = find_broken_memory_rule(test, whole_script(test), {rules, step_limit});
  if (!why) why = find_fixed_address(test, whole_script(test), step_limit);
  if (why) unsupported("the shader is undefined: " + *why);
  if (run.failed) unsupported("its own expected values are wrong: " + run.failed->message);
  if (run.reference.checked_words == 0)
    unsupported("nothing to check: no dispatch leaves a defined result in a buffer");
  return std::move(run.reference);
}

uint64_t hash_results(const Reference& reference, size_t buffers) {
  uint64_t hash = 0;
  for (const interpreter::Expectation& legal : std::span(reference.expectations).first(buffers)) {
    for (size_t at = 0; at < legal.bytes.size(); at += 4) {
      const auto size = static_cast<unsigned>(std::min<size_t>(4, legal.bytes.size() - at));
      const uint64_t exact = legal.exact_mask(at, size);
      hash = mix(hash, exact << 32 | (exact & read_bytes(&legal.bytes[at], size)));
    }
    for (const auto& range : legal.ranges) {
      const interpreter::FloatSet& set = range.legal;
      hash = mix(mix(hash, range.offset), set.nan + 2 * set.plus_zero + 4 * set.minus_zero + 8 * set.ends_only);
      hash = mix(mix(hash, std::bit_cast<uint64_t>(set.low)), std::bit_cast<uint64_t>(set.high));
    }
  }
  return hash;
}

bool is_expectation(const Command& command) { return std::holds_alternative<Expect>(command); }

// Drops the expected values that the rules do not fix, such as the sign of a zero. The file's author has seen them hold
// for the file, but they need not hold for a mutant under another pipeline. Checks between dispatches are dropped too,
// because the reference run describes only the final buffers.
void keep_promised_expectations(Test& test, const Reference& reference) {
  std::vector<Command>& commands = test.commands;
  const auto last_checks = std::find_if_not(commands.rbegin(), commands.rend(), is_expectation).base();
  commands.erase(std::remove_if(commands.begin(), last_checks, is_expectation), last_checks);
  const auto is_fixed = [&](uint32_t buffer, size_t offset, size_t size) {
    const std::vector<bool>& exact = reference.expectations[buffer].exact;
    if (offset + size > exact.size()) return false;
    const auto first = exact.begin() + static_cast<ptrdiff_t>(offset);
    return std::all_of(first, first + static_cast<ptrdiff_t>(size), std::identity());
  };
  const auto is_all_fixed = [&](uint32_t buffer) { return is_fixed(buffer, 0, reference.buffers[buffer].size()); };
  std::erase_if(commands, [&](const Command& command) {
    const auto* expect = std::get_if<Expect>(&command);
    if (!expect) return false;
    if (expect->other_buffer) return !is_all_fixed(expect->buffer) || !is_all_fixed(*expect->other_buffer);
    return !std::all_of(expect->numbers.begin(), expect->numbers.end(), [&](const Expect::Number& number) {
      return is_fixed(expect->buffer, number.offset, expect->format.bits / 8U);
    });
  });
}

// The reference run does not check that an address is aligned, nor that a broadcast's lane is uniform.
bool rests_on_unchecked_promise(const Module& module, const Function& fn, Value id) {
  const Op op = fn.op(id);
  if (op == Op::broadcast || op == Op::quad_broadcast) return fn.op(fn.operand(id, 1)) != Op::constant;
  if (op != Op::deref_cast) return op >= Op::load_at && op <= Op::atomic_cmpxchg_at;
  const auto alignment = [&](Type pointer) {
    const Type pointee = pointer.is_pointer() ? module.types.pointee(pointer) : no_type;
    return pointee.is_none() ? 1 : module.types.alignment(pointee) * std::max<uint32_t>(pointee.components, 1);
  };
  return alignment(fn.type(id)) > alignment(fn.type(fn.operand(id, 0)));
}

// Whether the reference run would see all the undefined behaviour that a free change could bring.
bool can_vet_free_changes(const Test& test) {
  for (const Program& program : test.programs) {
    for (const Function& fn : program.module.functions.items()) {
      for (Value id : instrs(fn)) {
        if (rests_on_unchecked_promise(program.module, fn, id)) return false;
      }
    }
  }
  return true;
}

// Deleting a pointer's definition leaves one, and dead code may use it. spirv-val lets that pass, but `OpUndef` is not
// among the instructions that SPIR-V allows to give a logical pointer, and Mesa refuses the shader.
bool uses_undefined_logical_pointer(const Module& module) {
  if (module.language != Language::vulkan) return false;
  for (const Function& fn : module.functions.items()) {
    for (Value id : instrs(fn)) {
      for (const Src& src : fn.srcs(id)) {
        const Type type = fn.type(src.value);
        if (fn.op(src.value) == Op::undef && type.is_pointer() && type.space != Space::global) return true;
      }
    }
  }
  return false;
}

// Varies the settings as a campaign does for generated tests. Some mutants keep the original's compile options, since
// the test may have been written for them.
void vary_settings(Test& test, const Study& study, Random& random) {
  Settings& settings = test.settings;
  settings.garbage_seed = random.next();
  settings.style = random.next();
  // A mutant is the same for every target, so it lacks the spellings that some cannot be blamed for.
  settings.spellings =
      spirv::all_spellings & ~(spirv::own_reader_spellings | bit_of(spirv::Spelling::specialized_lengths));
  settings.glsl_spellings.reset();
  settings.subgroup_size = study.subgroup_size;
  test.generated = !study.has_benign_race;
  if (random.percent(25)) return;
  const CompileOptions given = std::exchange(settings.compile, random_compile_options(random));
  settings.compile.robustness = given.robustness;
  settings.tool_passes.clear();
  // A workgroup of narrow threads may not fit on the GPU.
  const auto fixes_width = [&](const Program& program) {
    return pinned_subgroup_size(program.module, settings) != 0 || program.module.invocations() > 256;
  };
  if (std::any_of(test.programs.begin(), test.programs.end(), fixes_width)) settings.compile.simd = given.simd;
}

// One attempt at a mutant. It throws, as `reject` does, if the mutant turns out unfit.
class Attempt {
 public:
  Attempt(Test& test, const Study& study, const Target& target, Random& random)
      : test_(test), study_(study), random_(random), hidden_(test.programs.size()), edited_(test.programs.size()) {
    for (uint32_t i = 0; i < test.programs.size(); ++i) {
      if (target.is_device() || is_compiled_by(target, test.programs[i])) under_test_.push_back(i);
    }
  }

  void make_changes(uint32_t count, std::initializer_list<Effect> effects) {
    std::vector<const Change*> tickets;
    for (const Change& change : all_changes()) {
      if (std::count(effects.begin(), effects.end(), change.effect))
        tickets.insert(tickets.end(), change.weight, &change);
    }
    for (uint32_t tries = 4 * count; count > 0 && tries > 0; --tries) {
      if (make(*random_.pick(tickets))) --count;
    }
  }

  // Writes each edited program as SPIR-V and reads it back. The reference run then sees the same SPIR-V as the target,
  // as it does for a user's file.
  void finish() {
    for (size_t i = 0; i < test_.programs.size(); ++i) {
      if (!edited_[i]) continue;
      Program& program = test_.programs[i];
      if (uses_undefined_logical_pointer(program.module)) reject("an undefined logical pointer");
      for (FunctionId id : program.module.functions.ids()) compact(program.module.functions[id]);
      program.spirv = {};
      if (!study_.is_writable) continue;
      write_spirv(program, test_.settings.spirv_style())->add_to(test_);
      program.spirv.path = "the mutant";
      *spirv::validate(program.spirv);
      const uint32_t subgroup_size = program.module.subgroup_size;
      program.module = spirv::read(program.spirv, program.entry).or_throw();
      program.module.subgroup_size = subgroup_size;
    }
  }

 private:
  // Picks a function with odds in proportion to its size.
  FunctionId some_function(const Module& module) {
    uint32_t total = 0;
    for (FunctionId id : module.functions.ids()) total += module.functions[id].instrs.size();
    uint32_t ticket = random_.below(total);
    for (FunctionId id : module.functions.ids()) {
      if (ticket < module.functions[id].instrs.size()) return id;
      ticket -= module.functions[id].instrs.size();
    }
    return module.entry;
  }

  bool make(const Change& change) {
    const uint32_t program = under_test_[random_.below(under_test_.size())];
    Module& module = test_.programs[program].module;
    const bool made =
        change.apply({test_, program, module, module.functions[some_function(module)], random_, hidden_[program]});
    if (change.effect == Effect::changes_inputs) return made;
    edited_[program] = true;
    if (const std::optional<Violation> violation = validate(module)) reject(violation->message);
    return made;
  }

  Test& test_;
  const Study& study_;
  Random& random_;
  std::vector<uint32_t> under_test_;  // The programs that the target sees.
  std::vector<HiddenWords> hidden_;   // For each program.
  std::vector<bool> edited_;
};

struct Recipe {
  uint32_t preserving = 0, free = 0;  // How many changes of each kind.
};

Recipe draw_recipe(Random& random) {
  const uint32_t most = random.pick({2U, 6U, 12U, 24U});
  const uint32_t preserving = random.between(1, most), free = random.pick({1U, 1U, 2U, 3U, 5U});
  return random.pick<Recipe>({{preserving, 0}, {preserving, 0}, {preserving, free}, {preserving, free}, {0, free}});
}

}  // namespace

const std::vector<Change>& all_changes() {
  static const std::vector<Change> changes = [] {
    std::vector<Change> all;
    for (auto table : {flow_changes(), synonym_changes(), free_changes()})
      all.insert(all.end(), table.begin(), table.end());
    return all;
  }();
  return changes;
}

std::optional<uint64_t> meaning_of(const Test& test, size_t buffers, Rules rules, uint64_t step_limit) {
  const Result<uint64_t> hash =
      guarded([&] { return hash_results(usable_reference(test, rules, step_limit), buffers); });
  return hash ? std::optional(*hash) : std::nullopt;
}

Result<Study> study(const Test& test, const Checker& checker) {
  return guarded([&] {
    Test settled = test;
    settled.settings = checker.target->settle(test);
    Study found;
    // The subgroup size is pinned, because it would otherwise follow the SIMD width, which mutants vary.
    for (const Program& program : test.programs) {
      const uint32_t size = pinned_subgroup_size(program.module, settled.settings);
      if (size != 0 && program.module.subgroup_size == 0) settled.settings.subgroup_size = size;
    }
    found.subgroup_size = settled.settings.subgroup_size;
    const Reference reference = usable_reference(settled, rules_of(checker), step_limit_for(test));
    found.steps = reference.outcome.steps;
    found.meaning = hash_results(reference, test.buffers.size());
    found.has_benign_race = !reference.warnings.empty();
    found.is_writable = std::all_of(test.programs.begin(), test.programs.end(), [](const Program& program) {
      return static_cast<bool>(spirv::write(program.module));
    });
    return found;
  });
}

Test make_mutant(const Test& original, const Study& study, uint64_t seed, const Checker& checker, Activity& activity) {
  const Rules rules = rules_of(checker);
  const bool may_edit_code = study.is_writable || !checker.target->limits().needs_spirv;
  const bool may_be_free = can_vet_free_changes(original);
  // Deleting a loop's exit is a common change, and must not cost the whole of the usual limit.
  const uint64_t step_limit = std::min(8 * study.steps + 20'000, 2 * step_limit_for(original));
  Random random(seed);
  Test base = original;
  base.settings.rules = rules;
  vary_settings(base, study, random);
  base.settings = checker.target->settle(base);

  Recipe recipe = draw_recipe(random);
  for (uint32_t number = 0; number < attempts; ++number) {
    if (!may_be_free || number >= bold_attempts) recipe = {std::max(recipe.preserving, 1U), 0};
    if (number % 4 == 3) recipe.free = (recipe.free + 1) / 2;
    activity.enter(HarnessStage::generator);
    Test test = base;
    const Result<Done> made = guarded([&] {
      Attempt attempt(test, study, *checker.target, random);
      if (may_edit_code) {
        attempt.make_changes(recipe.preserving, {Effect::keeps_meaning});
        attempt.make_changes(recipe.free, {Effect::changes_code, Effect::changes_inputs});
      } else if (may_be_free) {
        attempt.make_changes(recipe.preserving + recipe.free, {Effect::changes_inputs});
      }
      attempt.finish();
      return Done{};
    });
    if (!made) continue;
    activity.enter(HarnessStage::reference);
    if (recipe.free == 0 && may_edit_code) {
      const Result<Reference> reference = guarded([&] { return usable_reference(test, rules, step_limit); });
      if (reference && hash_results(*reference, original.buffers.size()) == study.meaning) {
        keep_promised_expectations(test, *reference);
        return test;
      }
    }
    std::erase_if(test.commands, is_expectation);
    if (meaning_of(test, 0, rules, step_limit)) return test;
  }
  std::erase_if(base.commands, is_expectation);
  return base;
}

}  // namespace lockstep::mutate
