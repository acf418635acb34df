// Steps on all that surrounds the code: commands, settings, dispatches and inputs.
#include <algorithm>

#include "compiler/glsl/style.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/registry.h"
#include "fuzz/reduce/size.h"
#include "fuzz/reduce/steps.h"

namespace lockstep::reduce {
namespace {

// Edits of one list are applied first to last, so these count from the end, which earlier removals do not move.
template <class Items>
Edits drop_each(size_t count, Items& (*items_of)(Test&)) {
  Edits edits;
  for (size_t remaining = count; remaining > 0; --remaining) {
    edits.push_back(
        [=](Test& test) { items_of(test).erase(items_of(test).end() - static_cast<ptrdiff_t>(remaining)); });
  }
  return edits;
}

// Without fast-math flags, SPIR-V has no way to say what an instruction promises.
void drop_mode(ir::Module& module, ir::Modes mode) {
  module.modes &= static_cast<ir::Modes>(~mode);
  if (mode != ir::Mode::fast_math_flags) return;
  for (ir::FloatControls& controls : module.float_controls) controls.moves = 0;
  for (const ir::FunctionId function : module.functions.ids()) {
    ir::Function& fn = module.functions[function];
    for (const ir::Value id : ir::instrs(fn)) fn[id].imm ^= fn[id].promised_fast_math();
  }
}

}  // namespace

Edits drop_commands(const Test& test) {
  return drop_each(test.commands.size(), +[](Test& edited) -> auto& { return edited.commands; });
}

// The first half of a list runs before the lowering to scalars, and the second after it.
Edits choose_few_passes(const Test& /*test*/, const Verdict& finding) {
  using Names = std::vector<std::string>;
  const passes::Pass* blamed = passes::pass_named(finding.blame);
  const bool is_optional = blamed != nullptr && blamed->role == passes::Role::optimization;
  const std::string last = is_optional ? finding.blame : "opt_algebraic";
  Edits edits;
  for (const Names& names : {Names{"vars_to_ssa", "opt_copy_prop", last, "opt_copy_prop", "opt_constant_fold", last},
                             Names{"vars_to_ssa", last}, Names{last, last}, Names{is_optional ? last : "none"}}) {
    edits.push_back([=](Test& edited) { edited.settings.compile.passes = names; });
  }
  return edits;
}

Edits raise_pressure(const Test& /*test*/, const Verdict& finding) {
  if (!needs_pressure(finding)) return {};
  Edits edits{[](Test& edited) { edited.settings.compile.simd = 32; }};
  for (const uint32_t registers : {112U, 96U, 80U, 64U, 56U, 48U, 44U, 40U}) {
    edits.push_back([=](Test& edited) { edited.settings.compile.registers = registers; });
  }
  return edits;
}

Edits drop_passes(const Test& test) {
  Edits edits = drop_each(
      test.settings.compile.passes.size(), +[](Test& edited) -> auto& { return edited.settings.compile.passes; });
  for (Edit& edit : edits) {
    edit = [drop = std::move(edit)](Test& edited) {
      drop(edited);
      if (edited.settings.compile.passes.empty()) edited.settings.compile.passes = {"none"};  // Not the standard ones.
    };
  }
  return edits;
}

// Each trial of a long pipeline that fails runs all its prefixes, and most findings need only the blamed pass.
Edits keep_blamed_tool_pass(const Test& test, const Verdict& finding) {
  const std::vector<std::string>& passes = test.settings.tool_passes;
  const auto is_blamed = [&](const std::string& flag) {
    return flag.substr(0, flag.find('=')) == "--" + finding.blame;
  };
  const auto blamed = std::ranges::find_if(passes, is_blamed);
  if (blamed == passes.end() || passes.size() == 1) return {};
  return {[flag = *blamed](Test& edited) { edited.settings.tool_passes = {flag}; }};
}

Edits drop_tool_passes(const Test& test) {
  Edits edits =
      drop_each(test.settings.tool_passes.size(), +[](Test& edited) -> auto& { return edited.settings.tool_passes; });
  for (Edit& edit : edits) {
    edit = [drop = std::move(edit)](Test& edited) {
      if (edited.settings.tool_passes.size() > 1) drop(edited);  // An empty list asks the target to choose.
    };
  }
  return edits;
}

Edits simplify_settings(const Test& test) {
  Edits edits{
      [](Test& edited) {
        edited.settings.style = 0;
        edited.settings.spellings = spirv::all_spellings;
        if (edited.settings.glsl_spellings) edited.settings.glsl_spellings = 0;
      },
      [](Test& edited) { edited.settings.garbage_seed = 0; },
      [](Test& edited) { edited.settings.subgroup_size = 0; },
      [](Test& edited) { edited.settings.compile.simd = CompileOptions().simd; },
      [](Test& edited) { edited.settings.compile.registers = CompileOptions().registers; },
      [](Test& edited) { edited.settings.compile.compact = CompileOptions().compact; },
      [](Test& edited) { edited.settings.compile.robustness.buffers = {}; },
      [](Test& edited) { edited.settings.compile.robustness.images = {}; },
  };
  if (std::ranges::any_of(test.programs, &Program::is_vertex_shader)) edits.emplace_back(forward_vertices);
  for (const std::string& name : test.settings.compile.skipped) {
    edits.push_back([=](Test& edited) { std::erase(edited.settings.compile.skipped, name); });
  }
  for (unsigned bit = 0; bit < static_cast<unsigned>(Lower::count); ++bit) {
    if (test.settings.compile.lowers(static_cast<Lower>(bit))) continue;
    edits.push_back([=](Test& edited) { edited.settings.compile.lowerings |= 1U << bit; });
  }
  for (size_t program = 0; program < test.programs.size(); ++program) {
    edits.push_back([=](Test& edited) { edited.programs[program].module.subgroup_size = 0; });
    for (const ir::Variable id : test.programs[program].module.variables.ids()) {
      if (test.programs[program].module.variables[id].is_unsized)
        edits.push_back([=](Test& edited) { edited.programs[program].module.variables[id].is_unsized = false; });
    }
    for (unsigned bit = 0; bit < ir::Mode::count; ++bit) {
      const auto mode = static_cast<ir::Modes>(1U << bit);
      if (test.programs[program].module.has(mode))
        edits.push_back([=](Test& edited) { drop_mode(edited.programs[program].module, mode); });
    }
    for (unsigned bits : {16, 32, 64}) {
      edits.push_back([=](Test& edited) { edited.programs[program].module.controls(bits) = {}; });
    }
  }
  return edits;
}

Edits spell_plainly(const Test& test) {
  Edits edits;
  if (test.settings.style == 0) return edits;
  for (const spirv::Spelling spelling : spirv::members_of(test.settings.spellings))
    edits.push_back([=](Test& edited) { edited.settings.spellings &= ~bit_of(spelling); });
  for (const glsl::Spelling spelling : glsl::members_of(test.settings.glsl_spellings.value_or(0))) {
    edits.push_back([=](Test& edited) {
      edited.settings.glsl_spellings = edited.settings.glsl_spellings.value_or(0) & ~bit_of(spelling);
    });
  }
  return edits;
}

Edits shrink_dispatches(const Test& test) {
  Edits edits;
  for (size_t i = 0; i < test.commands.size(); ++i) {
    const auto* dispatch = std::get_if<Dispatch>(&test.commands[i]);
    if (!dispatch || dispatch->launch.draw) continue;
    const auto groups = [i](Test& edited) -> auto& { return std::get<Dispatch>(edited.commands[i]).launch.groups; };
    for (size_t axis = 0; axis < 3; ++axis) {
      edits.push_back([=](Test& edited) { groups(edited)[axis] -= groups(edited)[axis] / 2; });
    }
    edits.push_back([=](Test& edited) { groups(edited) = {1, 1, 1}; });
  }
  return edits;
}

Edits drop_addresses(const Test& test) {
  Edits edits;
  for (size_t i = 0; i < test.buffers.size(); ++i) {
    for (const AddressOf& address : test.buffers[i].addresses) {
      edits.push_back([=](Test& edited) { std::erase(edited.buffers[i].addresses, address); });
    }
  }
  return edits;
}

Edits truncate_buffers(const Test& test) {
  Edits edits;
  for (uint32_t i = 0; i < test.buffers.size(); ++i) {
    const Buffer& buffer = test.buffers[i];
    uint64_t needed = std::max(4, buffer.format.bits / 8);  // Shaders' accesses are left to the reference run.
    for (const AddressOf& address : buffer.addresses) needed = std::max<uint64_t>(needed, address.offset + 8);
    for (const Command& command : test.commands) {
      if (const auto* dispatch = std::get_if<Dispatch>(&command)) {
        for (const Binding& binding : dispatch->launch.bindings) {
          const uint64_t end = uint64_t{binding.offset} + (binding.size == Binding::to_end ? 4 : binding.size);
          if (binding.buffer == i)
            needed = std::max(needed, binding.view.usage == graphics::Usage::buffer ? end : buffer.bytes.size());
        }
      } else if (const auto* write = std::get_if<WriteBuffer>(&command); write && write->buffer == i) {
        needed = std::max(needed, write->offset + write->bytes.size());
      } else if (const auto* copy = std::get_if<CopyBuffer>(&command); copy && (copy->from == i || copy->to == i)) {
        needed = buffer.bytes.size();
      }
    }
    for (uint64_t size = std::bit_floor(buffer.bytes.size()); size >= needed; size /= 2) {
      edits.push_back([=](Test& edited) { edited.buffers[i].bytes.resize(size); });
    }
  }
  return edits;
}

Edits zero_inputs(const Test& test) {
  constexpr size_t most_pieces = 64;  // For each buffer, so that a large one does not take a trial for every word.
  Edits edits;
  for (size_t i = 0; i < test.buffers.size(); ++i) {
    const Bytes& bytes = test.buffers[i].bytes;
    const size_t piece = 4 * (1 + bytes.size() / (4 * most_pieces));
    for (size_t at = 0; at < bytes.size(); at += piece) {
      const size_t size = std::min(piece, bytes.size() - at);
      if (std::all_of(&bytes[at], &bytes[at] + size, [](uint8_t byte) { return byte == 0; })) continue;
      edits.push_back([=](Test& edited) { std::fill_n(&edited.buffers[i].bytes[at], size, 0); });
    }
  }
  return edits;
}

}  // namespace lockstep::reduce
