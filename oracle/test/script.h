// Runs a test's commands.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "interpreter/memory.h"
#include "interpreter/work_memo.h"
#include "oracle/test/test.h"

namespace lockstep {

// A dispatch's launch gains a binding of this resource for each range that may hold a `Memory::address_of`, which a
// real device must translate. It cannot go by the value: {0xffffff00, 2} is an address, and also two common integers.
inline constexpr ir::Resource held_addresses{~0U, 1, 0};

// Commands that share no buffer with any others, so that they can be run and judged alone.
struct Script {
  std::vector<const Command*> commands;
  std::vector<bool> uses_buffer, uses_program;
  bool has_dispatch = false, has_expect = false;
};

std::vector<uint32_t> buffers_of(const Command& command);
Script whole_script(const Test& test);
std::vector<Script> independent_scripts(const Test& test);

// As the first command finds them. Those that the script does not use are empty.
std::vector<Bytes> initial_buffers(const Test& test, const Script& script, std::span<const uint64_t> addresses = {});

struct FailedExpect {
  uint32_t buffer = 0, offset = 0, size = 0;
  uint64_t actual = 0;
  std::string expected;
  std::string message;
  std::optional<uint32_t> other_buffer;  // That the expected value came from.
  const Command* command = nullptr;      // If a script ran it.
};

std::optional<FailedExpect> check_expect(const Test& test, const Expect& expect, const Bytes& bytes,
                                         const Bytes* other_bytes);

struct ScriptRun {
  Outcome outcome;                     // Of the dispatch that failed, or with the steps of the longest.
  std::optional<FailedExpect> failed;  // The first; the commands after it still run.
  std::optional<std::string> warning;
  std::vector<Bytes> buffers;
};

// What the runs of one script remember of the shaders that were not under test.
class WorkMemos {
 public:
  WorkMemo& of_dispatch(const Command& command) { return of(command, false); }
  WorkMemo& after_vertices(const Command& command) { return of(command, true); }

 private:
  WorkMemo& of(const Command& command, bool is_part) {
    return all_.try_emplace({&command, is_part}, *room_).first->second;
  }

  std::unique_ptr<size_t> room_ = std::make_unique<size_t>(size_t{48} << 20);
  std::map<std::pair<const Command*, bool>, WorkMemo> all_;
};

struct ScriptHooks {
  std::function<Outcome(const Dispatch&, Memory&)> dispatch;
  std::function<void(const WriteBuffer&)> wrote;
  std::function<void(const CopyBuffer&, uint32_t size)> copied;
  // What stands for a program as the other shader of a draw. By default its own module does.
  std::function<const ir::Module&(uint32_t program)> module_of;
  // A draw that has this vertex shader reaches `dispatch` with that as its program, and the fragment shader as the
  // other.
  std::optional<uint32_t> under_test;
  std::span<const uint64_t> addresses;  // Of the regions, if they are not to have `Memory::address_of`.
  // With this, every program but the one under test must be the same in every run, and `dispatch` may be left out for
  // one that has had the same inputs before.
  WorkMemos* memos = nullptr;
};

// A first guess at how closely each buffer, and last shared memory, must be watched for races.
std::vector<Watch> cheapest_watches(const std::vector<bool>& is_written);

// The exact detector, which saves a second run, for all but the buffers that are too large for it.
std::vector<Watch> closest_affordable_watches(const Test& test);

// One run. It gives nothing if it had to tighten `watches`.
std::optional<ScriptRun> try_script(const Test& test, const Script& script, RacePolicy races, const ScriptHooks& hooks,
                                    std::vector<Watch>& watches);

// The result does not depend on `watches`, only the time: a run that proves them too lax tightens them and starts
// again, which the hooks must allow. They then serve the next run too.
ScriptRun run_script(const Test& test, const Script& script, RacePolicy races, const ScriptHooks& hooks,
                     std::vector<Watch>& watches);
// With the cheapest watches for `is_written`; if that is empty, in one run.
ScriptRun run_script(const Test& test, const Script& script, RacePolicy races, const ScriptHooks& hooks,
                     const std::vector<bool>& is_written = {});

inline RacePolicy race_policy(const Test& test) {
  return test.generated ? RacePolicy::report : RacePolicy::allow_same_value;
}

bool checks_pixels(const Test& test);  // Then a clear alone gives something to check.

}  // namespace lockstep
