#include "interpreter/eu/simulator.h"

#include "interpreter/eu/decoder.h"
#include "interpreter/eu/fragments.h"
#include "interpreter/eu/vertices.h"
#include "interpreter/eu/workgroups.h"

namespace lockstep::simulator {
namespace {

void write_item(Thread& thread, const Launch& launch, const eu::PayloadItem& item) {
  const auto write = [&](auto value) {
    LOCKSTEP_CHECK(item.offset + sizeof value <= thread.executable.grf_bytes);
    thread.set(Storage::grf + item.offset, value);
  };
  const Memory& memory = thread.dispatch.memory;
  switch (item.kind) {
    case eu::PayloadKind::subgroup_id: return write(thread.index);
    case eu::PayloadKind::num_workgroups: return write(launch.groups);
    case eu::PayloadKind::constants_address: return write(Memory::address_of(memory.constants()));
    case eu::PayloadKind::resource_size: return write(memory.bound(launch, item.resource).value_or(Window{}).size);
    case eu::PayloadKind::resource_address: {
      const std::optional<Window> window = memory.bound(launch, item.resource);
      return write(window ? Memory::address_of(*window) : 0);
    }
    default: return;  // A fragment thread's or a vertex thread's.
  }
}

Outcome run_once(const Executable& executable, const eu::KernelInterface& interface, const Launch& launch,
                 Memory& memory, const RunOptions& options, Disturbance disturbance) {
  Dispatch dispatch{.memory = memory,
                    .scratch_bytes = interface.scratch_bytes,
                    .disturbance = disturbance,
                    .robustness = launch.robustness};
  for (const ir::Resource& resource : interface.binding_table) {
    dispatch.surfaces.push_back(memory.bound(launch, resource));
    dispatch.bindings.push_back(launch.find(resource));
  }
  const auto [x, y, z] = interface.workgroup_size;
  const auto write_payload = [&](Thread& thread) {
    for (const eu::PayloadItem& item : interface.payload) write_item(thread, launch, item);
  };
  if ((interface.is_fragment || interface.is_vertex) != launch.draw.has_value())
    return {Status::undefined, "a draw needs a fragment or a vertex program, and only a draw takes one"};
  if (launch.draw)
    return (interface.is_vertex ? draw_vertices : draw_fragments)(executable, interface, dispatch, launch,
                                                                  write_payload, options);
  return run_workgroups(executable, dispatch, grid_of(launch.groups, x * y * z, interface.simd),
                        {.shared_bytes = interface.shared_bytes, .constants = interface.constants}, write_payload,
                        options);
}

}  // namespace

Outcome run(const eu::Kernel& kernel, const Launch& launch, Memory& memory, const RunOptions& options) {
  if (kernel.binary.empty()) return PlannedOnce().run(kernel, kernel.code, launch, memory, options);
  const Result<std::vector<eu::Inst>> decoded = load(*kernel.device, kernel.binary, eu::Level::allocated);
  if (decoded) return PlannedOnce().run(kernel, *decoded, launch, memory, options);
  return {decoded.error().kind == ErrorKind::unsupported ? Status::unsupported : Status::undefined,
          decoded.error().message};
}

Outcome PlannedOnce::run(const eu::Kernel& kernel, std::span<const eu::Inst> code, const Launch& launch, Memory& memory,
                         const RunOptions& options) {
  const eu::Level level = kernel.binary.empty() ? kernel.level : eu::Level::allocated;
  const uint32_t registers = kernel.binary.empty() ? kernel.registers : kernel.device->registers;
  const auto run_with = [&](Memory& on, const RunOptions& how, Disturbance disturbance) {
    const Paths paths = paths_for(how);
    std::shared_ptr<const Executable> executable = paths == Paths::fastest ? fastest_ : nullptr;
    if (!executable) executable = std::make_shared<Executable>(*kernel.device, code, level, registers, paths);
    if (paths == Paths::fastest) fastest_ = executable;
    return run_once(*executable, kernel.interface, launch, on, how, disturbance);
  };
  if (!options.trace) return run_with(memory, options, {});

  const Memory before = memory;
  Outcome outcome = run_with(memory, options, {});
  const std::vector<Bytes> outputs = Memory(memory).take_buffers();
  warn_of_unwritten(outcome, registers, options, [&](Disturbance disturbance, const RunOptions& quiet) {
    Memory other = before;
    return run_with(other, quiet, disturbance).status != Status::ok || other.take_buffers() != outputs;
  });
  return outcome;
}

}  // namespace lockstep::simulator
