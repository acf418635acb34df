#include "capture/layer/saving.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace lockstep::capture::layer {
namespace {

// A signal handler can take no lock, so it finds the unsaved dispatches here.
std::array<std::atomic<Submission*>, most_snapshots> claims;
std::atomic<pid_t> claiming_process;  // A forked child must leave them to its parent.

bool is_empty(const Recording& recording) {
  std::array<uint32_t, 3> groups = recording.groups;
  if (recording.indirect != no_region)
    std::copy_n(recording.regions[recording.indirect].before, sizeof groups, reinterpret_cast<uint8_t*>(groups.data()));
  return std::ranges::count(groups, 0U) != 0;
}

// Safe in a signal handler.
Omission write_file(const Submission& submission, bool is_finished) {
  const Recording& recording = submission.description->recording;
  if (is_empty(recording)) return Omission::empty;
  uint64_t size = submission.header.size() + recording.module.size() + 1;
  for (const Region& region : recording.regions)
    size += is_finished && region.has_result ? 2 * region.size : region.size;
  if (tally().bytes.fetch_add(size) + size > tally().max_total) {
    tally().bytes -= size;
    return Omission::total;
  }
  const char* partial = submission.partial_path.c_str();
  const int file = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  const bool is_written = file >= 0 && write_recording(file, submission.header, recording, is_finished);
  if (file < 0 || close(file) != 0 || !is_written || rename(partial, submission.path.c_str()) != 0) {
    tally().write_error = errno;
    tally().bytes -= size;
    if (file >= 0) unlink(partial);
    return Omission::cannot_write;
  }
  ++tally().saved;
  tally().unfinished += !is_finished;
  return Omission::none;
}

void save_the_rest() {
  if (claiming_process != getpid()) return;
  for (std::atomic<Submission*>& claim : claims) {
    const Submission* submission = claim.exchange(nullptr);
    if (!submission || submission->is_repeated) continue;
    const Progress progress = submission->snapshot->progress();
    if (progress == Progress::waiting) continue;
    if (const Omission why = write_file(*submission, progress == Progress::finished); why != Omission::none)
      tally().omit(why);
  }
}

void save_and_die(int number) {
  // When a shader faults on a software driver, all of its threads may come here at once.
  static std::atomic_flag is_dying;
  while (is_dying.test_and_set()) pause();
  save_the_rest();
  std::signal(number, SIG_DFL);
  std::raise(number);  // It is delivered as the handler returns.
}

void watch_for_the_end() {
  if (claiming_process.exchange(getpid()) == getpid()) return;
  for (std::atomic<Submission*>& claim : claims) claim = nullptr;
  std::atexit(save_the_rest);
  struct sigaction ours{};
  ours.sa_handler = save_and_die;
  ours.sa_flags = SA_ONSTACK;
  sigfillset(&ours.sa_mask);
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    struct sigaction current{};
    if (sigaction(number, nullptr, &current) == 0 && current.sa_handler == SIG_DFL) sigaction(number, &ours, nullptr);
  }
}

std::string path_for(const Recording& recording) {
  constexpr size_t longest_name = 60;
  std::string name = recording.pipeline.substr(0, longest_name);
  std::ranges::replace_if(name, [](unsigned char c) { return c > 127 || (std::isalnum(c) == 0 && c != '-'); }, '_');
  std::string number = std::to_string(++tally().last_number);
  number.insert(0, 4 - std::min<size_t>(number.size(), 4), '0');
  return std::string(tally().folder.data()) + '/' + number + '-' + name + std::string(extension);
}

Omission await(const Device& device, Submission& submission) {
  Quota& quota = *submission.snapshot->state.pipeline->quota;
  if (submission.description) return Omission::repeated;
  if (quota.taken >= tally().per_pipeline) return Omission::enough;
  Description description = describe(device, *submission.snapshot);
  if (description.obstacle != Omission::none) return description.obstacle;
  ++quota.taken;
  submission.header = header_of(description.recording);
  submission.path = path_for(description.recording);
  submission.partial_path = submission.path + std::string(partial_suffix);
  submission.description = std::move(description);
  watch_for_the_end();
  submission.claim = &*std::ranges::find_if(claims, [](const auto& claim) { return claim == nullptr; });
  *submission.claim = &submission;
  return Omission::none;
}

// Returns false if the process is ending, and another thread is saving it.
bool save(Submission& submission) {
  if (!submission.description) return true;
  Submission* expected = &submission;
  if (!submission.claim->compare_exchange_strong(expected, nullptr)) return false;
  const Progress progress = submission.snapshot->progress();
  if (progress == Progress::waiting) return true;
  Recording& recording = submission.description->recording;
  recording.is_finished = progress == Progress::finished;
  trim(recording);
  submission.header = header_of(recording);
  const Omission why = submission.is_mixed ? Omission::repeated : write_file(submission, recording.is_finished);
  if (why != Omission::none) tally().omit(why);
  if (why == Omission::empty) --submission.snapshot->state.pipeline->quota->taken;
  return true;
}

}  // namespace

void note_submission(Device& device, VkQueue queue, const CommandBuffer& commands) {
  for (const auto& [why, count] : commands.omitted) {
    tally().dispatches += count;
    tally().omit(why, count);
  }
  for (const std::weak_ptr<Snapshot>& recorded : commands.snapshots) {
    const Shared<Snapshot> snapshot = recorded.lock();
    if (!snapshot) continue;
    ++tally().dispatches;
    snapshot->end_reservation();
    Shared<Submission>& submission = device.submissions[snapshot.get()];
    if (submission) {
      submission->is_repeated = true;
      submission->is_mixed |= submission->queue != queue;
    } else {
      submission = std::make_shared<Submission>(Submission{snapshot, queue});
      snapshot->set_progress(Progress::waiting);
    }
    if (const Omission why = await(device, *submission); why != Omission::none) tally().omit(why);
  }
}

void collect(Device& device, const std::function<bool(const Submission&)>& is_over) {
  std::erase_if(device.submissions, [&](const auto& entry) {
    Submission& submission = *entry.second;
    const bool is_finished = !submission.is_repeated && submission.snapshot->progress() == Progress::finished;
    return (is_finished || (is_over && is_over(submission))) && save(submission);
  });
}

}  // namespace lockstep::capture::layer
