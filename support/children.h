// The processes below this one: what they use, and how all of them are ended.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace lockstep {

struct ProcessState {
  pid_t id = 0;
  bool is_asleep = false;    // It waits for something other than a processor, a disk or SIGCONT.
  bool is_runnable = false;  // It has a processor, or waits for one.
  double cpu_seconds = 0;    // With those of the children that it has waited for.
  uint64_t resident_bytes = 0;
};

ProcessState state_of(pid_t id);                  // Only its first thread says whether it is asleep or runnable.
std::vector<ProcessState> family_of(pid_t root);  // It and its descendants, parents first, with all their threads.
ProcessState total_of(const std::vector<ProcessState>& family);

bool kill_and_wait(pid_t child);  // False if we may not signal it.

// While this is on, a descendant whose parent ends becomes a child of this process, where `end_strays` finds it. It is
// only for a process that starts no children of other kinds than those of process.h and worker.h. A forked process
// calls it anew. The children that the process has by then are always left alone.
void adopt_orphans(bool on);
void spare_child(pid_t child);
void stop_sparing_child(pid_t child);

// Kills all children but the spared ones, and their descendants, and waits for them. Without `adopt_orphans` it does
// nothing.
void end_strays();
// The same for all children but one. A signal handler may call it.
void end_children_except(pid_t survivor);

// Whether it is a signal that people and systems send to stop a program, and not one that a program's fault raises.
bool is_sent_from_outside(int signal);

// Whether this process may have less memory than we allow a compiler.
bool is_memory_limited();

inline constexpr uint64_t compiler_memory_limit = uint64_t{4} << 30;

}  // namespace lockstep
