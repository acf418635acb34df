#include "interpreter/eu/thread.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "interpreter/eu/scoreboard.h"

namespace lockstep::simulator {
namespace {

// A file of virtual registers can be large, so only its start is random and the rest repeats that. The period is not a
// multiple of the register size, so that the repeats do not line up with registers.
void fill_with_garbage(uint8_t* bytes, size_t size, Random& random, GarbageSource& source) {
  constexpr size_t period = 8 * 257;
  source.fill(bytes, std::min(size, period), random);
  for (size_t at = period; at < size; at += period) std::memcpy(bytes + at, bytes, std::min(period, size - at));
}

// Vector steps touch whole vectors, so up to a slot's worth of bytes past an operand.
size_t storage_lines(const Executable& executable) {
  const size_t size =
      executable.immediates_offset() + executable.immediates.size() * sizeof(uint64_t) + Storage::slot_bytes;
  return size / sizeof(Thread::CacheLine) + 1;
}

}  // namespace

Thread::Thread(const Executable& its_executable, Dispatch& its_dispatch)
    : executable(its_executable),
      dispatch(its_dispatch),
      storage(new CacheLine[storage_lines(executable)]),
      bytes(reinterpret_cast<uint8_t*>(storage.get())),
      scratch(dispatch.scratch_bytes) {
  uint8_t* immediates = bytes + executable.immediates_offset();
  std::fill(bytes, bytes + Storage::grf, 0);
  std::fill(immediates, bytes + storage_lines(executable) * sizeof(CacheLine), 0);
  std::copy_n(reinterpret_cast<const uint8_t*>(executable.immediates.data()),
              executable.immediates.size() * sizeof(uint64_t), immediates);
}

void Thread::start(uint32_t index_in_workgroup, uint32_t dispatch_mask, uint64_t garbage_seed) {
  index = index_in_workgroup;
  active = callers = dispatch_mask;
  parked.assign(executable.place_count, 0);
  resume = executable.entry(0);
  run_start = 0;
  barrier_site.reset();

  garbage = Random(garbage_seed);
  GarbageSource& source = dispatch.garbage_source;
  source.fill(bytes, Storage::control, garbage);
  source.fill(accumulator.data(), sizeof(uint64_t) * 32 * device().accumulators, garbage);
  fill_with_garbage(bytes + Storage::grf, executable.grf_bytes, garbage, source);
  fill_with_garbage(scratch.data(), scratch.size(), garbage, source);
  disturb(*this, dispatch.disturbance);
  std::fill(bytes + Storage::control, bytes + Storage::null, 0);
  if (dispatch.scoreboard) dispatch.scoreboard->start(index);
  set(Storage::state + 8, std::array{dispatch_mask, dispatch_mask});
}

void Thread::run() {
  const Step* step = std::exchange(resume, nullptr);
  while (step != nullptr) step = step->run(*this, step);
}

uint32_t Thread::combined_predicate(const Step& step) const {
  using eu::Predicate;
  const eu::Inst& inst = executable.code[step.site];
  if (inst.predicate >= Predicate::any) {
    const uint32_t own = (predicate(step.channels) ^ step.channels.inverted) & step.channels.all;
    const bool holds = inst.predicate == Predicate::any ? own != 0 : own == step.channels.all;
    return (holds ? ~0U : 0) ^ step.channels.inverted;
  }
  const auto mode = static_cast<unsigned>(inst.predicate);
  const bool needs_all = mode % 2 != 0;
  const auto flags = get<std::array<uint32_t, 2>>(Storage::flags);
  uint32_t combined = 0;
  if (inst.predicate <= Predicate::allv) {
    combined = needs_all ? flags[0] & flags[1] : flags[0] | flags[1];
  } else {
    const unsigned group_size = 1U << (mode / 2 - 1);
    for (unsigned first = 0; first < 32; first += group_size) {
      const auto group = static_cast<uint32_t>(low_mask(group_size) << first);
      const uint32_t set_bits = flags[inst.flag / 2] & group;
      if (needs_all ? set_bits == group : set_bits != 0) combined |= group;
    }
  }
  return (combined >> (step.channels.first_flag_bit % 32)) ^ step.channels.inverted;
}

void Thread::count_steps(uint32_t site, uint32_t target) {
  if (dispatch.scoreboard) dispatch.scoreboard->jump(index, site, target);
  if (dispatch.trace) std::fill(dispatch.reached.begin() + run_start, dispatch.reached.begin() + site + 1, true);
  dispatch.steps += site + 1 - run_start;
  run_start = target;
  if (dispatch.steps > dispatch.step_limit) stop(Status::out_of_steps, site, "the step limit is reached");
}

void Thread::stop(Status status, uint32_t site, std::string_view why) const {
  throw StopRun(status, fmt::format("thread {} at {}: {}", index, executable.describe(site), why));
}

}  // namespace lockstep::simulator
