#include "interpreter/eu/unwritten.h"

#include <fmt/format.h>

#include "interpreter/eu/thread.h"
#include "interpreter/trace.h"

namespace lockstep::simulator {
namespace {

constexpr std::array<std::string_view, 4> other_places{"a flag", "a0", "the accumulator", "scratch space"};

std::span<uint8_t> bytes_of(Thread& thread, uint32_t place) {
  const uint32_t register_bytes = thread.device().register_bytes;
  const uint32_t registers = thread.executable.grf_bytes / register_bytes;
  if (place < registers) return {thread.bytes + Storage::grf + size_t{place} * register_bytes, register_bytes};
  const std::array<std::span<uint8_t>, other_places.size()> others{{
      {thread.bytes + Storage::flags, size_t{4} * thread.device().flag_registers},
      {thread.bytes + Storage::address, thread.bytes + Storage::flags},
      {reinterpret_cast<uint8_t*>(thread.accumulator.data()), sizeof thread.accumulator},
      thread.scratch,
  }};
  return others[place - registers];
}

std::string name_of(uint32_t place, uint32_t registers) {
  return place < registers ? fmt::format("r{}", place) : std::string(other_places[place - registers]);
}

}  // namespace

void disturb(Thread& thread, Disturbance disturbance) {
  for (uint32_t place = disturbance.first; place < disturbance.end; ++place) {
    for (uint8_t& byte : bytes_of(thread, place)) byte = static_cast<uint8_t>(~byte);
  }
}

void warn_of_unwritten(const Outcome& outcome, uint32_t registers, const RunOptions& options,
                       const std::function<bool(Disturbance, const RunOptions&)>& changes_output) {
  constexpr uint64_t most_steps = 5'000'000;  // Repeating a longer run could pass the time limit.
  if (outcome.status != Status::ok || outcome.steps > most_steps) return;
  const RunOptions quiet{options.garbage_seed, 2 * outcome.steps + 1000};
  Disturbance suspects{0, registers + static_cast<uint32_t>(other_places.size())};
  if (!changes_output(suspects, quiet)) return;
  // Search for the shortest prefix of the places that changes the output. Its last place is a culprit, even where only
  // two places together have an effect, which testing each half alone would miss.
  while (suspects.end - suspects.first > 1) {
    const uint32_t middle = (suspects.first + suspects.end) / 2;
    if (changes_output({0, middle}, quiet)) {
      suspects.end = middle;
    } else {
      suspects.first = middle;
    }
  }
  options.trace->warnings.push_back(
      fmt::format("what {} holds before it is written reaches an output", name_of(suspects.first, registers)));
}

void Journal::Store::swap() {
  const uint64_t current = read_bytes(bytes, size);
  write_bytes(bytes, size, other_value);
  other_value = current;
}

void Journal::note(uint8_t* bytes, unsigned size) { stores_.push_back({bytes, size, read_bytes(bytes, size)}); }

uint64_t Journal::digest() const {
  uint64_t digest = 0;
  for (const Store& store : stores_)
    digest += mix(reinterpret_cast<uintptr_t>(store.bytes), read_bytes(store.bytes, store.size));
  return digest;
}

void Journal::undo() {
  for (auto store = stores_.rbegin(); store != stores_.rend(); ++store) store->swap();
}

void Journal::redo() {
  for (Store& store : stores_) store.swap();
}

}  // namespace lockstep::simulator
