#include "oracle/test/script.h"

#include <algorithm>
#include <numeric>

namespace lockstep {
namespace {

Script empty_script(const Test& test) {
  return {{}, std::vector<bool>(test.buffers.size()), std::vector<bool>(test.programs.size())};
}

void append(Script& script, const Command& command) {
  script.commands.push_back(&command);
  if (const auto* expect = std::get_if<Expect>(&command)) script.has_expect |= !expect->advisory;
  if (const auto* dispatch = std::get_if<Dispatch>(&command)) {
    script.has_dispatch = script.uses_program[dispatch->program] = true;
    if (dispatch->launch.draw) script.uses_program[dispatch->launch.draw->vertex_program] = true;
  }
}

void overwrite(Bytes& bytes, uint32_t offset, const Bytes& with) {
  bytes.resize(std::max(bytes.size(), offset + with.size()));
  std::copy(with.begin(), with.end(), bytes.begin() + offset);
}

// A generated shader never stores an address, but a user's may put one anywhere.
std::vector<Binding> address_ranges(const Test& test) {
  std::vector<Binding> ranges;
  for (uint32_t i = 0; i < test.buffers.size(); ++i) {
    for (const AddressOf& address : test.buffers[i].addresses) ranges.push_back({held_addresses, i, address.offset, 8});
  }
  if (ranges.empty() || test.generated) return ranges;
  for (uint32_t i = 0; i < test.buffers.size(); ++i) ranges.push_back({held_addresses, i});
  return ranges;
}

Dispatch prepared(Dispatch dispatch, WorkMemo* after_vertices, const Test& test, const ScriptHooks& hooks,
                  const std::vector<Binding>& addresses) {
  dispatch.launch.bindings.insert(dispatch.launch.bindings.end(), addresses.begin(), addresses.end());
  dispatch.launch.robustness = test.settings.compile.robustness;
  if (!dispatch.launch.draw) return dispatch;
  dispatch.launch.draw->after_vertices = after_vertices;
  uint32_t other = dispatch.launch.draw->vertex_program;
  if (hooks.under_test == other) std::swap(dispatch.program, other);
  const Program& program = test.programs[other];
  dispatch.launch.draw->other = {hooks.module_of ? &hooks.module_of(other) : &program.module, &program.spirv,
                                 &program.entry};
  return dispatch;
}

Outcome run_dispatch(const Command& command, const Test& test, const ScriptHooks& hooks,
                     const std::vector<Binding>& addresses, Memory& memory) {
  const auto& dispatch = std::get<Dispatch>(command);
  const auto run = [&](WorkMemo* after_vertices) {
    if (addresses.empty() && !dispatch.launch.draw && test.settings.compile.robustness == Robustness())
      return hooks.dispatch(dispatch, memory);
    return hooks.dispatch(prepared(dispatch, after_vertices, test, hooks, addresses), memory);
  };
  // By an address, a shader can reach buffers that are not bound.
  if (!hooks.memos || !hooks.under_test || hooks.under_test == dispatch.program || !addresses.empty())
    return run(nullptr);
  if (dispatch.runs(*hooks.under_test)) return run(&hooks.memos->after_vertices(command));
  WorkMemo& memo = hooks.memos->of_dispatch(command);
  if (memo.repeat(memory)) return {.steps = memo.steps};
  Outcome outcome;
  memo.record(dispatch.launch, memory, [&] {
    outcome = run(nullptr);
    memo.steps = outcome.steps;
    return outcome.status == Status::ok ? std::optional(WorkMemo::Key()) : std::nullopt;
  });
  return outcome;
}

}  // namespace

std::vector<uint32_t> buffers_of(const Command& command) {
  std::vector<uint32_t> buffers;
  if (const auto* dispatch = std::get_if<Dispatch>(&command)) {
    for (const Binding& binding : dispatch->launch.bindings) buffers.push_back(binding.buffer);
  } else if (const auto* write = std::get_if<WriteBuffer>(&command)) {
    buffers = {write->buffer};
  } else if (const auto* copy = std::get_if<CopyBuffer>(&command)) {
    buffers = {copy->from, copy->to};
  } else {
    const auto& expect = std::get<Expect>(command);
    buffers = {expect.buffer, expect.other_buffer.value_or(expect.buffer)};
  }
  return buffers;
}

Script whole_script(const Test& test) {
  Script script = empty_script(test);
  script.uses_buffer.assign(test.buffers.size(), true);
  for (const Command& command : test.commands) append(script, command);
  return script;
}

std::vector<Script> independent_scripts(const Test& test) {
  // Each buffer's group. One more stands for the commands that use no buffer.
  std::vector<uint32_t> group(test.buffers.size() + 1);
  std::iota(group.begin(), group.end(), 0);
  const auto root = [&](uint32_t at) {
    while (group[at] != at) at = group[at] = group[group[at]];
    return at;
  };
  const auto join = [&](uint32_t a, uint32_t b) { group[root(a)] = root(b); };
  for (uint32_t i = 0; i < test.buffers.size(); ++i) {
    for (const AddressOf& address : test.buffers[i].addresses) join(i, address.buffer);
  }
  for (const Command& command : test.commands) {
    const std::vector<uint32_t> buffers = buffers_of(command);
    for (const uint32_t buffer : buffers) join(buffer, buffers[0]);
  }
  for (uint32_t i = 0; i < group.size(); ++i) group[i] = root(i);
  std::vector<Script> scripts;
  std::vector<uint32_t> script_groups;
  for (const Command& command : test.commands) {
    const std::vector<uint32_t> buffers = buffers_of(command);
    const uint32_t wanted = buffers.empty() ? group.back() : group[buffers[0]];
    const size_t index = std::find(script_groups.begin(), script_groups.end(), wanted) - script_groups.begin();
    if (index == scripts.size()) {
      script_groups.push_back(wanted);
      scripts.push_back(empty_script(test));
      for (size_t i = 0; i < test.buffers.size(); ++i) scripts.back().uses_buffer[i] = group[i] == wanted;
    }
    append(scripts[index], command);
  }
  return scripts;
}

std::vector<Bytes> initial_buffers(const Test& test, const Script& script, std::span<const uint64_t> addresses) {
  std::vector<Bytes> buffers(test.buffers.size());
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (!script.uses_buffer[i]) continue;
    buffers[i] = test.buffers[i].bytes;
    for (const AddressOf& address : test.buffers[i].addresses) {
      LOCKSTEP_CHECK(size_t{address.offset} + 8 <= buffers[i].size());
      write_bytes(
          &buffers[i][address.offset], 8,
          (addresses.empty() ? Memory::address_of(address.buffer) : addresses[address.buffer]) + address.within);
    }
  }
  return buffers;
}

std::vector<Watch> cheapest_watches(const std::vector<bool>& is_written) {
  std::vector<Watch> watches;
  for (const bool written : is_written) watches.push_back(written ? Watch::words : Watch::writes);
  if (!watches.empty()) watches.push_back(Watch::words);
  return watches;
}

ScriptRun run_script(const Test& test, const Script& script, RacePolicy races, const ScriptHooks& hooks,
                     const std::vector<bool>& is_written) {
  std::vector<Watch> watches = cheapest_watches(is_written);
  return run_script(test, script, races, hooks, watches);
}

std::vector<Watch> closest_affordable_watches(const Test& test) {
  constexpr size_t large = size_t{1} << 20;  // The exact detector takes seven times that.
  std::vector<Watch> watches;
  for (const Buffer& buffer : test.buffers)
    watches.push_back(buffer.bytes.size() > large ? Watch::words : Watch::exact);
  return watches;
}

ScriptRun run_script(const Test& test, const Script& script, RacePolicy races, const ScriptHooks& hooks,
                     std::vector<Watch>& watches) {
  for (;;) {
    if (std::optional<ScriptRun> run = try_script(test, script, races, hooks, watches)) return *std::move(run);
  }
}

std::optional<ScriptRun> try_script(const Test& test, const Script& script, RacePolicy races, const ScriptHooks& hooks,
                                    std::vector<Watch>& watches) {
  Memory memory(initial_buffers(test, script, hooks.addresses), races);
  memory.move_regions({hooks.addresses.begin(), hooks.addresses.end()});
  for (uint32_t region = 0; region < watches.size(); ++region) memory.watch(region, watches[region]);
  const std::vector<Binding> addresses = address_ranges(test);
  ScriptRun run;
  for (const Command* command : script.commands) {
    if (std::holds_alternative<Dispatch>(*command)) {
      const uint64_t longest = run.outcome.steps;
      run.outcome = run_dispatch(*command, test, hooks, addresses, memory);
      run.outcome.steps = std::max(run.outcome.steps, longest);
      if (run.outcome.status != Status::ok) break;
    } else if (const auto* write = std::get_if<WriteBuffer>(command)) {
      overwrite(memory.buffer(write->buffer), write->offset, write->bytes);
      if (hooks.wrote) hooks.wrote(*write);
    } else if (const auto* copy = std::get_if<CopyBuffer>(command); copy && copy->from != copy->to) {
      overwrite(memory.buffer(copy->to), 0, memory.buffer(copy->from));
      if (hooks.copied) hooks.copied(*copy, memory.whole(copy->from).size);
    } else if (const auto* expect = std::get_if<Expect>(command); expect && !run.failed) {
      const Bytes* other = expect->other_buffer ? &memory.buffer(*expect->other_buffer) : nullptr;
      std::optional<FailedExpect> failed = check_expect(test, *expect, memory.buffer(expect->buffer), other);
      if (failed) failed->command = command;
      if (!expect->advisory) {
        run.failed = std::move(failed);
      } else if (failed && !run.warning) {
        run.warning = failed->message + ", which this format does not enforce";
      }
    }
  }
  if (memory.assumption_failed()) {
    for (uint32_t region = 0; region < watches.size(); ++region) watches[region] = memory.watch_needed(region);
    return std::nullopt;
  }
  if (memory.warning()) run.warning = memory.warning();
  run.buffers = memory.take_buffers();
  return run;
}

bool checks_pixels(const Test& test) {
  return std::any_of(test.commands.begin(), test.commands.end(), [](const Command& command) {
    return std::holds_alternative<Expect>(command) && std::get<Expect>(command).pixels;
  });
}

}  // namespace lockstep
