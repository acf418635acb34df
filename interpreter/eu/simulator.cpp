// Dispatches workgroups one after another. A workgroup's threads take turns, each running to its next barrier.
#include "interpreter/eu/simulator.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "interpreter/eu/decoder.h"
#include "interpreter/eu/messages.h"
#include "interpreter/eu/thread.h"

namespace lockstep::simulator {
namespace {

using GroupId = std::array<uint32_t, 3>;

class Dispatcher {
 public:
  Dispatcher(const Program& program, const eu::KernelInterface& interface, const Launch& launch, Dispatch& dispatch)
      : program_(program), interface_(interface), launch_(launch), dispatch_(dispatch) {}

  void run(uint64_t garbage_seed) {
    dispatch_.memory.begin_dispatch({.shared_bytes = interface_.shared_bytes,
                                     .constants = interface_.constants,
                                     .garbage_seed = garbage_seed,
                                     .agent_noun = "thread",
                                     .describe = [this](uint32_t site) { return program_.describe(site); }});
    for (const ir::Resource& resource : interface_.binding_table) {
      dispatch_.surfaces.push_back(dispatch_.memory.bound(launch_, resource));
    }
    Random random(garbage_seed);
    for (uint32_t z = 0; z < launch_.groups[2]; ++z) {
      for (uint32_t y = 0; y < launch_.groups[1]; ++y) {
        for (uint32_t x = 0; x < launch_.groups[0]; ++x) run_workgroup({x, y, z}, random);
      }
    }
  }

 private:
  void run_workgroup(const GroupId& group, Random& random) {
    dispatch_.memory.begin_workgroup();
    const auto [x, y, z] = interface_.workgroup_size;
    const uint32_t invocations = x * y * z, simd = interface_.simd, count = (invocations + simd - 1) / simd;
    const auto barrier_id = static_cast<uint32_t>(random.next()) & barrier_id_mask;

    // A thread that ends hands its storage to the next, so without barriers one register file stays in the cache.
    size_t waiting = 0;
    for (uint32_t index = 0; index < count; ++index) {
      if (waiting == threads_.size()) threads_.emplace_back(program_, dispatch_);
      Thread& thread = threads_[waiting];
      thread.start(index, static_cast<uint32_t>(low_mask(std::min(simd, invocations - index * simd))), random.next());
      thread.barrier_id = barrier_id;
      write_header(thread, group);
      for (const eu::PayloadItem& item : interface_.payload) write_item(thread, item);
      thread.run();
      if (!thread.ended()) ++waiting;
    }
    while (waiting != 0) waiting = pass_barrier(waiting, count);
  }

  // Returns how many threads wait at the next one.
  size_t pass_barrier(size_t waiting, size_t count) {
    const Thread& first = *std::find_if(threads_.begin(), threads_.end(), [](const Thread& t) { return !t.ended(); });
    const uint32_t site = *first.barrier_site;
    if (waiting != count) first.stop(Status::undefined, site, "it waits at a barrier, but another thread has ended");
    for (const Thread& thread : threads_) {
      if (thread.barrier_site == site) continue;
      thread.stop(Status::undefined, *thread.barrier_site,
                  fmt::format("it waits at this barrier, but thread {} at instruction {}", first.index, site));
    }
    dispatch_.memory.barrier(ir::MemoryKinds::shared);
    for (Thread& thread : threads_) {
      thread.barrier_site.reset();
      thread.run();
      if (thread.ended()) --waiting;
    }
    return waiting;
  }

  static void write_header(Thread& thread, const GroupId& group) {
    auto header = thread.get<std::array<uint32_t, 8>>(Storage::grf);
    header[1] = group[0];
    header[2] = (header[2] & ~barrier_id_mask) | thread.barrier_id;
    header[5] = (header[5] & ~scratch_offset_mask) | thread.scratch_base();
    header[6] = group[1];
    header[7] = group[2];
    thread.set(Storage::grf, header);
  }

  void write_item(Thread& thread, const eu::PayloadItem& item) const {
    const auto write = [&](auto value) {
      LOCKSTEP_CHECK(item.offset + sizeof value <= program_.grf_bytes);
      thread.set(Storage::grf + item.offset, value);
    };
    const Memory& memory = dispatch_.memory;
    switch (item.kind) {
      case eu::PayloadKind::subgroup_id: return write(thread.index);
      case eu::PayloadKind::num_workgroups: return write(launch_.groups);
      case eu::PayloadKind::constants_address: return write(Memory::address_of(memory.constants()));
      case eu::PayloadKind::resource_size: return write(memory.bound(launch_, item.resource).value_or(Window{}).size);
      case eu::PayloadKind::resource_address: {
        const std::optional<Window> window = memory.bound(launch_, item.resource);
        return write(window ? Memory::address_of(*window) : 0);
      }
    }
  }

  const Program& program_;
  const eu::KernelInterface& interface_;
  const Launch& launch_;
  Dispatch& dispatch_;
  std::deque<Thread> threads_;
};

std::vector<eu::Inst> load(const Bytes& binary) {
  std::vector<eu::Inst> code = *decode(binary);
  for (const eu::Inst& inst : code) {
    if (!is_send(inst.op)) continue;
    // Ahead of the validator, which would call a message that we lack invalid.
    if (const auto message = unpack(inst.descriptor); !message) throw ErrorException(message.error());
  }
  if (const auto problem = validate(code, eu::Level::allocated, eu::hardware_registers)) reject(*problem);
  return code;
}

Program prepare(const eu::Kernel& kernel, std::vector<eu::Inst>& decoded) {
  if (kernel.binary.empty()) return {kernel.code, kernel.level, kernel.registers, Paths::fastest};
  decoded = load(kernel.binary);
  return {decoded, eu::Level::allocated, eu::hardware_registers, Paths::fastest};
}

}  // namespace

Outcome run(const eu::Kernel& kernel, const Launch& launch, Memory& memory, const RunOptions& options) {
  const eu::KernelInterface& interface = kernel.interface;
  LOCKSTEP_CHECK(interface.simd == 8 || interface.simd == 16 || interface.simd == 32);
  Dispatch dispatch{.memory = memory, .scratch_bytes = interface.scratch_bytes, .step_limit = options.step_limit};
  try {
    std::vector<eu::Inst> decoded;
    const Program program = prepare(kernel, decoded);
    Dispatcher(program, interface, launch, dispatch).run(options.garbage_seed);
  } catch (const StopRun& stop) {
    return {stop.status, stop.message, dispatch.steps};
  } catch (const ErrorException& error) {
    return {error.kind == ErrorKind::unsupported ? Status::unsupported : Status::undefined, error.what()};
  }
  return {.steps = dispatch.steps};
}

}  // namespace lockstep::simulator
