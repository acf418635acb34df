#include "oracle/reference/memory_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/ir/query.h"
#include "compiler/spirv/memory_promises.h"
#include "interpreter/tracking/alias_watch.h"
#include "interpreter/tracking/fence_watch.h"
#include "oracle/reference/addresses.h"
#include "oracle/reference/tracked_run.h"
#include "oracle/test/interface.h"

namespace lockstep {
namespace {

using graphics::Usage;
using interpreter::Declaration;
using ir::Op;

bool is_bound_at(const ir::VariableData& variable, const ir::Resource& resource) {
  return is_bound(variable) && variable.resource.set == resource.set && variable.resource.binding == resource.binding;
}

bool overlap(const Binding& a, const Binding& b) {
  return a.buffer == b.buffer && a.offset < uint64_t{b.offset} + b.size && b.offset < uint64_t{a.offset} + a.size;
}

// Whether a call's pointer arguments could reach one another's memory, or memory that the callee can name.
bool passes_shared_pointers(const ir::Module& module) {
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) {
      if (fn.op(id) != Op::call) continue;
      std::vector<ir::Variable> roots;
      for (const ir::Src& argument : fn.srcs(id)) {
        const ir::Type type = fn.type(argument.value);
        if (!type.is_pointer() || type.space == ir::Space::opaque) continue;
        const ir::Variable root = ir::root_variable(fn, argument.value);
        if (type.space != ir::Space::function || std::count(roots.begin(), roots.end(), root) != 0) return true;
        roots.push_back(root);
      }
    }
  }
  return false;
}

// One program's code, and what it promises.
class Shader {
 public:
  Shader(const ir::Module& module, const spirv::Binary& spirv, const spirv::EntryPoint& entry, Rules rules)
      : module_(&module), spirv_(spirv), has_spirv_(!spirv.words.empty() && module.language == ir::Language::vulkan) {
    // Our IR lets any two `aliased` variables overlap, and an address point anywhere. Vulkan does not.
    is_strict_ = module.language == ir::Language::vulkan && (has_spirv_ || rules == Rules::vulkan);
    uint8_t fenced = 0, always_ordered = ir::MemoryKinds::all;
    bool synchronizes = false;
    for (const ir::Function& fn : module.functions.items()) {
      for (const ir::Value id : ir::instrs(fn)) {
        synchronizes |= ir::info(fn.op(id)).traits == ir::Traits::updates && fn.op(id) != Op::copy;
        synchronizes |= fn[id].has(ir::Flag::atomic);
        if (fn.op(id) == Op::memory_barrier) fenced |= fn[id].mode;
        if (fn.op(id) != Op::barrier && fn.op(id) != Op::subgroup_barrier) continue;
        always_ordered &= fn[id].mode;
        synchronizes = true;
      }
    }
    relies_on_fences_ = (fenced & ~always_ordered) != 0;
    if (synchronizes && has_spirv_ && spirv::uses_vulkan_memory_model(spirv)) read_with_positions(entry);
  }

  const ir::Module& module() const { return readings_.empty() ? *module_ : readings_[0]; }
  bool is_strict() const { return is_strict_; }
  bool relies_on_fences() const { return relies_on_fences_ || !readings_.empty(); }
  bool needs_parameters_apart() {
    return has_spirv_ && passes_shared_pointers(*module_) && !promises().has_aliased_parameters;
  }

  size_t variables_at(const Binding& binding) const {
    return std::ranges::count_if(module_->variables.items(), [&](const ir::VariableData& variable) {
      return is_bound_at(variable, binding.resource);
    });
  }

  bool is_aliased(const Binding& binding) const {
    return std::ranges::all_of(module_->variables.items(), [&](const ir::VariableData& variable) {
      return !is_bound_at(variable, binding.resource) || variable.aliased;
    });
  }

  bool may_view_twice(const Binding& binding) {
    return !has_spirv_ || !promises().unaliased.contains({binding.resource.set, binding.resource.binding});
  }

  interpreter::FenceWatch::Orderings orderings() {
    if (readings_.empty()) return {};
    return [this](const interpreter::Origin& origin) {
      const ir::Function& fn = readings_[1].functions[origin.function];
      const bool is_known = fn.instrs.contains(origin.value) && fn[origin.value].line != 0;
      return is_known ? promises().orderings[fn[origin.value].line - 1] : spirv::Ordering();
    };
  }

 private:
  const spirv::MemoryPromises& promises() {
    if (!promises_) promises_ = spirv::memory_promises(spirv_);
    return *promises_;
  }

  void read_with_positions(const spirv::EntryPoint& entry) {
    spirv::Binary numbered{spirv_.words, spirv_.path, std::vector<uint32_t>(promises().orderings.size())};
    std::iota(numbered.lines.begin(), numbered.lines.end(), 1);
    readings_.push_back(spirv::read(spirv_, entry).or_throw());
    readings_.push_back(spirv::read(numbered, entry).or_throw());
    readings_[0].subgroup_size = module_->subgroup_size;
  }

  const ir::Module* module_;
  const spirv::Binary& spirv_;
  bool has_spirv_, is_strict_ = false, relies_on_fences_ = false;
  std::optional<spirv::MemoryPromises> promises_;
  // Under the Vulkan memory model: the module, and its twin whose lines are the positions of SPIR-V instructions.
  std::vector<ir::Module> readings_;
};

class MemoryRules {
 public:
  MemoryRules(const Test& test, const MemoryRuleOptions& options) : test_(test), options_(options), modules_(test) {
    shaders_.reserve(test.programs.size());
    for (uint32_t i = 0; i < test.programs.size(); ++i) {
      const Program& program = test.programs[i];
      const bool is_replaced = options.stage && i == options.program;
      shaders_.emplace_back(is_replaced ? *options.stage->module() : modules_(i),
                            is_replaced ? *options.stage->spirv() : program.spirv, program.entry, options.rules);
    }
  }

  std::optional<std::string> check(const Script& script) {
    const bool needs_run = std::ranges::any_of(script.commands, [&](const Command* command) {
      const auto* dispatch = std::get_if<Dispatch>(command);
      return dispatch && (may_overlap(*dispatch) || watches_fences(*dispatch) || watches_parameters(*dispatch));
    });
    if (!needs_run) return std::nullopt;
    const ScriptHooks hooks{
        .dispatch = std::bind_front(&MemoryRules::run, this),
        .module_of = [&](uint32_t program) -> const ir::Module& { return shaders_[program].module(); }};
    Outcome outcome = run_script(test_, script, RacePolicy::ignore, hooks).outcome;
    return outcome.status == Status::undefined ? std::optional(std::move(outcome.message)) : std::nullopt;
  }

 private:
  Shader& shader_of(const Dispatch& dispatch, ir::ShaderStage stage) {
    return shaders_[stage == ir::ShaderStage::vertex ? dispatch.launch.draw->vertex_program : dispatch.program];
  }

  static std::vector<ir::ShaderStage> stages_of(const Dispatch& dispatch) {
    if (!dispatch.launch.draw) return {ir::ShaderStage::compute};
    return {ir::ShaderStage::vertex, ir::ShaderStage::fragment};
  }

  bool may_alias(const Dispatch& dispatch, const Declaration& a, const Declaration& b) {
    if (!a.stage || a.stage != b.stage) return false;
    Shader& shader = shader_of(dispatch, *a.stage);
    if (!a.binding || !b.binding) return !shader.is_strict();
    if (a.binding == b.binding) return shader.may_view_twice(*a.binding);
    return !shader.is_strict() && shader.is_aliased(*a.binding) && shader.is_aliased(*b.binding);
  }

  // Every way in which the dispatch could reach a buffer, with that buffer.
  std::vector<std::pair<Declaration, uint32_t>> declarations_of(const Dispatch& dispatch) {
    std::vector<std::pair<Declaration, uint32_t>> all;
    for (const Binding& binding : dispatch.launch.bindings) {
      if (binding.view.usage >= Usage::color) all.emplace_back(Declaration{&binding}, binding.buffer);
    }
    for (const ir::ShaderStage stage : stages_of(dispatch)) {
      const Shader& shader = shader_of(dispatch, stage);
      for (const Binding& binding : dispatch.launch.bindings) {
        if (binding.view.usage == Usage::sampler) continue;
        all.insert(all.end(), shader.variables_at(binding), {{&binding, stage}, binding.buffer});
      }
      for (const uint32_t buffer : addressed_buffers(test_)) all.emplace_back(Declaration{nullptr, stage}, buffer);
    }
    return all;
  }

  bool may_overlap(const Dispatch& dispatch) {
    if (!options_.checks_aliasing) return false;
    if (!shaders_[dispatch.program].module().resources.empty()) return false;  // Lowered code has no declarations.
    auto all = declarations_of(dispatch);
    std::ranges::stable_sort(all, {}, [](const auto& one) { return one.second; });
    for (size_t i = 0; i < all.size(); ++i) {
      for (size_t j = i + 1; j < all.size() && all[j].second == all[i].second; ++j) {
        const Declaration &a = all[i].first, &b = all[j].first;
        if ((!a.binding || !b.binding || overlap(*a.binding, *b.binding)) && !may_alias(dispatch, a, b)) return true;
      }
    }
    return false;
  }

  bool watches_fences(const Dispatch& dispatch) {
    return options_.checks_fences && !dispatch.launch.draw && shaders_[dispatch.program].relies_on_fences();
  }

  bool watches_parameters(const Dispatch& dispatch) {
    return options_.checks_aliasing && std::ranges::any_of(stages_of(dispatch), [&](ir::ShaderStage stage) {
             return shader_of(dispatch, stage).needs_parameters_apart();
           });
  }

  // A kernel's pointers are plain addresses, which do not tell the argument that they came from.
  std::optional<std::string> find_broken_restrict(const Dispatch& dispatch, const std::vector<Bytes>& before,
                                                  Memory& memory) {
    const auto all = declarations_of(dispatch);
    for (size_t i = 0; i < all.size(); ++i) {
      for (size_t j = i + 1; j < all.size(); ++j) {
        const Binding *a = all[i].first.binding, *b = all[j].first.binding;
        if (!a || !b || !overlap(*a, *b) || may_alias(dispatch, all[i].first, all[j].first)) continue;
        if (before[a->buffer] == memory.buffer(a->buffer)) continue;
        return fmt::format("arguments {} and {} overlap in a buffer that the kernel writes, and one is restrict",
                           a->resource.binding, b->resource.binding);
      }
    }
    return std::nullopt;
  }

  Outcome run(const Dispatch& dispatch, Memory& memory) {
    Shader& shader = shaders_[dispatch.program];
    const bool overlaps = may_overlap(dispatch), is_kernel = shader.module().language == ir::Language::opencl;
    std::optional<interpreter::AliasWatch> aliases;
    interpreter::ParameterWatch parameters;
    interpreter::FenceWatch fences(shader.orderings(),
                                   !spirv::uses_vulkan_memory_model(test_.programs[dispatch.program].spirv));
    std::vector<interpreter::Observer*> observers;
    std::vector<Bytes> before;
    if (overlaps && is_kernel) {
      for (uint32_t i = 0; i < memory.shared_region(); ++i) before.push_back(memory.buffer(i));
    } else if (overlaps) {
      try {
        aliases.emplace(dispatch.launch, memory,
                        [&](const Declaration& a, const Declaration& b) { return may_alias(dispatch, a, b); });
      } catch (const StopRun& stopped) {
        return {stopped.status, stopped.message};
      }
      observers.push_back(&*aliases);
    }
    if (watches_parameters(dispatch)) observers.push_back(&parameters);
    if (watches_fences(dispatch)) observers.push_back(&fences);
    Outcome outcome = interpreter::run_observed(shader.module(), dispatch.launch, memory,
                                                {test_.settings.garbage_seed, options_.step_limit}, observers);
    const auto broken = overlaps && is_kernel ? find_broken_restrict(dispatch, before, memory) : std::nullopt;
    return broken ? Outcome{Status::undefined, *broken} : outcome;
  }

  const Test& test_;
  const MemoryRuleOptions& options_;
  ReferenceModules modules_;
  std::vector<Shader> shaders_;
};

}  // namespace

std::optional<std::string> find_broken_memory_rule(const Test& test, const Script& script,
                                                   const MemoryRuleOptions& options) {
  return MemoryRules(test, options).check(script);
}

}  // namespace lockstep
