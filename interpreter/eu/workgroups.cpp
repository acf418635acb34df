#include "interpreter/eu/workgroups.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "compiler/eu/isa/listing.h"
#include "interpreter/eu/messages.h"
#include "interpreter/trace.h"

namespace lockstep::simulator {
namespace {

using GroupId = std::array<uint32_t, 3>;

class Dispatcher {
 public:
  Dispatcher(const Executable& executable, Dispatch& dispatch, const Grid& grid,
             const std::function<void(Thread&)>& write_payload)
      : executable_(executable), dispatch_(dispatch), grid_(grid), write_payload_(write_payload) {}

  void run(uint64_t garbage_seed) {
    Random random(garbage_seed);
    for (uint32_t z = grid_.first_group[2]; z < grid_.end_group[2]; ++z) {
      for (uint32_t y = grid_.first_group[1]; y < grid_.end_group[1]; ++y) {
        for (uint32_t x = grid_.first_group[0]; x < grid_.end_group[0]; ++x) run_workgroup({x, y, z}, random);
      }
    }
  }

 private:
  void run_workgroup(const GroupId& group, Random& random) {
    if (dispatch_.trace && dispatch_.trace->print) {
      dispatch_.trace->print(fmt::format("workgroup {} {} {}", group[0], group[1], group[2]));
    }
    dispatch_.memory.begin_workgroup();
    const auto all_channels = static_cast<uint32_t>(low_mask(grid_.simd));
    const auto barrier_id = static_cast<uint32_t>(random.next()) & barrier_id_mask;

    // A thread that ends hands its storage to the next, so without barriers one register file stays in the cache.
    size_t waiting = 0;
    for (uint32_t index = 0; index < grid_.threads; ++index) {
      if (waiting == threads_.size()) threads_.emplace_back(executable_, dispatch_);
      Thread& thread = threads_[waiting];
      thread.start(index, all_channels & (index + 1 == grid_.threads ? grid_.last_mask : ~0U), random.next());
      thread.barrier_id = barrier_id;
      write_header(thread, group);
      write_payload_(thread);
      thread.run();
      if (!thread.ended()) ++waiting;
    }
    while (waiting != 0) waiting = pass_barrier(waiting, grid_.threads);
  }

  // Returns how many threads wait at the next one.
  size_t pass_barrier(size_t waiting, size_t count) {
    const Thread& first = *std::find_if(threads_.begin(), threads_.end(), [](const Thread& t) { return !t.ended(); });
    const uint32_t site = *first.barrier_site;
    if (waiting != count) first.stop(Status::undefined, site, "it waits at a barrier, but another thread has ended");
    for (const Thread& thread : threads_) {
      // Hardware only counts arrivals, and another compiler may have copied a barrier into both arms of a branch.
      if (thread.barrier_site == site || dispatch_.device_memory) continue;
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

  void write_header(Thread& thread, const GroupId& group) const {
    auto header = thread.get<std::array<uint32_t, 8>>(Storage::grf);
    header[1] = group[0];
    header[2] = (header[2] & ~barrier_id_mask) | thread.barrier_id;
    if (!dispatch_.device_memory) header[eu::sampler_address_dword] = 0;
    // The low bits tell the live threads apart. Our own kernels are promised nothing there.
    header[5] = (dispatch_.device_memory ? thread.index : header[5] & ~scratch_offset_mask) | thread.scratch_base();
    header[6] = group[1];
    header[7] = group[2];
    thread.set(Storage::grf, header);
  }

  const Executable& executable_;
  Dispatch& dispatch_;
  const Grid& grid_;
  const std::function<void(Thread&)>& write_payload_;
  std::deque<Thread> threads_;
};

}  // namespace

Paths paths_for(const RunOptions& options) {
  if (options.trace && options.trace->print) return Paths::traced;
  return options.model == Model::usual ? Paths::fastest : Paths::general_only;
}

void begin_dispatch(const Executable& executable, Dispatch& dispatch, DispatchShape shape, const RunOptions& options) {
  shape.garbage_seed = options.garbage_seed;
  shape.agent_noun = "thread";
  shape.describe = [&executable](uint32_t site) { return executable.describe(site); };
  dispatch.memory.begin_dispatch(std::move(shape));
  dispatch.step_limit = options.step_limit;
  dispatch.trace = options.trace;
  dispatch.model = options.model;
  if (options.trace) dispatch.reached.resize(executable.code.size());
}

Outcome run_workgroups(const Executable& executable, Dispatch& dispatch, const Grid& grid, DispatchShape shape,
                       const std::function<void(Thread&)>& write_payload, const RunOptions& options) {
  LOCKSTEP_CHECK(grid.simd == 8 || grid.simd == 16 || grid.simd == 32);
  begin_dispatch(executable, dispatch, std::move(shape), options);
  return outcome_of(executable, dispatch,
                    [&] { Dispatcher(executable, dispatch, grid, write_payload).run(options.garbage_seed); });
}

Outcome outcome_of(const Executable& executable, const Dispatch& dispatch, const std::function<void()>& run) {
  try {
    run();
  } catch (const StopRun& stop) {
    return {stop.status, stop.message, dispatch.steps};
  } catch (const ErrorException& error) {
    return {error.kind == ErrorKind::unsupported ? Status::unsupported : Status::undefined, error.what()};
  }
  for (size_t site = 0; site < dispatch.reached.size(); ++site) {
    if (dispatch.reached[site]) dispatch.trace->forms.insert(form_of(executable.device, executable.code[site]));
  }
  return {.steps = dispatch.steps};
}

}  // namespace lockstep::simulator
