#include "interpreter/eu/device.h"

#include <algorithm>

#include "interpreter/eu/unwritten.h"
#include "interpreter/eu/workgroups.h"

namespace lockstep::simulator {
namespace {

Outcome run_once(const DeviceDispatch& launch, DeviceMemory& memory, const RunOptions& options, Disturbance disturbance,
                 Journal* journal) {
  Memory shared({}, RacePolicy::ignore);
  Dispatch dispatch{.memory = shared,
                    .scratch_bytes = launch.scratch_bytes,
                    .device_memory = &memory,
                    .widens_first = launch.widens_first,
                    .journal = journal,
                    .disturbance = disturbance};
  const Executable executable(launch.device, launch.code, eu::Level::outside, launch.device.registers,
                              paths_for(options));
  const auto write_payload = [&](Thread& thread) {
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
    if (payload.size() > size_t{launch.device.registers - 1} * launch.device.register_bytes) {
      return {Status::undefined, "a thread's payload is larger than its registers"};
    }
  }
  if (!options.trace) return run_once(launch, memory, options, {}, nullptr);

  Journal stores;
  Outcome outcome = run_once(launch, memory, options, {}, &stores);
  const uint64_t digest = stores.digest();
  stores.undo();
  warn_of_unwritten(outcome, launch.device.registers, options, [&](Disturbance disturbance, const RunOptions& quiet) {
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
