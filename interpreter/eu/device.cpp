#include "interpreter/eu/device.h"

#include <algorithm>
#include <bit>

#include "interpreter/eu/scoreboard.h"
#include "interpreter/eu/textures.h"
#include "interpreter/eu/unwritten.h"
#include "interpreter/eu/workgroups.h"

namespace lockstep::simulator {
namespace {

// A stray indirect address wraps around, so the file's size is a power of two.
uint32_t registers_of(const DeviceDispatch& launch) {
  return std::bit_ceil(std::max(launch.registers, launch.device.registers));
}

// What differs from Gen9 in r0, sr0 and msg0.
void write_later_header(const DeviceDispatch& launch, Thread& thread) {
  auto header = thread.get<std::array<uint32_t, 8>>(Storage::grf);
  if (launch.device.generation == eu::Generation::gen12) {
    thread.barrier_id = header[2] & 0x7F000000;
  } else {
    header[0] = launch.indirect_data;
    header[2] = launch.grid.threads << 24 | thread.index;
    header[5] = launch.scratch_surface | thread.index;
    thread.barrier_id = launch.grid.threads * 0x01010000;
  }
  thread.set(Storage::grf, header);
  // sr0.0 and msg0.0 say where in the GPU the thread runs. These bits of sr0 have a meaning in every generation.
  thread.set(Storage::state, (thread.index & 7) | (thread.index >> 3 & 3) << 4 | thread.index >> 5 << 8);
  thread.set(Storage::message, thread.index >> 5);
}

Outcome run_once(const DeviceDispatch& launch, DeviceMemory& memory, const RunOptions& options, Disturbance disturbance,
                 Journal* journal) {
  Memory shared({}, RacePolicy::ignore);
  Dispatch dispatch{.memory = shared,
                    .scratch_bytes = launch.scratch_bytes,
                    .device_memory = &memory,
                    .widens_first = launch.widens_first,
                    .general_state_base = launch.general_state_base,
                    .simd = launch.grid.simd,
                    .journal = journal,
                    .disturbance = disturbance};
  const Executable executable(launch.device, launch.code, eu::Level::outside, registers_of(launch), paths_for(options));
  Textures textures(memory, launch.sampler_states);
  dispatch.textures = &textures;
  std::optional<Scoreboard> scoreboard;
  if (executable.has_scoreboard()) dispatch.scoreboard = &scoreboard.emplace(executable);
  const auto write_payload = [&](Thread& thread) {
    thread.set(Storage::grf + 4 * eu::sampler_address_dword, launch.sampler_states);
    if (launch.device.generation > eu::Generation::gen9) write_later_header(launch, thread);
    const Bytes& payload = launch.payloads[thread.index];
    std::copy(payload.begin(), payload.end(), thread.bytes + Storage::grf + launch.device.register_bytes);
  };
  return run_workgroups(executable, dispatch, launch.grid, {.shared_bytes = launch.shared_bytes}, write_payload,
                        options);
}

}  // namespace

Grid grid_of(const std::array<uint32_t, 3>& groups, uint32_t invocations, uint32_t simd) {
  const uint32_t threads = (invocations + simd - 1) / simd;
  return {{}, groups, simd, threads, static_cast<uint32_t>(low_mask(invocations - (threads - 1) * simd))};
}

Outcome run(const DeviceDispatch& launch, DeviceMemory& memory, const RunOptions& options) {
  LOCKSTEP_CHECK(launch.payloads.size() == launch.grid.threads);
  for (const Bytes& payload : launch.payloads) {
    if (payload.size() > size_t{registers_of(launch) - 1} * launch.device.register_bytes) {
      return {Status::undefined, "a thread's payload is larger than its registers"};
    }
  }
  if (!options.trace) return run_once(launch, memory, options, {}, nullptr);

  Journal stores;
  Outcome outcome = run_once(launch, memory, options, {}, &stores);
  const uint64_t digest = stores.digest();
  stores.undo();
  warn_of_unwritten(outcome, registers_of(launch), options, [&](Disturbance disturbance, const RunOptions& quiet) {
    Journal others;
    const bool differs =
        run_once(launch, memory, quiet, disturbance, &others).status != Status::ok || others.digest() != digest;
    others.undo();
    return differs;
  });
  stores.redo();
  return outcome;
}

}  // namespace lockstep::simulator
