// Stops a dispatch in which two invocations use one location on either side of a barrier that does not order them.
// The race detector lets any fence count for the whole workgroup at the next barrier. Here a fence covers only what its
// own invocation did before it, and the Vulkan memory model's flags and scopes count.
#pragma once

#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "compiler/spirv/memory_promises.h"
#include "interpreter/ir/machine.h"

namespace lockstep::interpreter {

class FenceWatch final : public Observer {
 public:
  using Orderings = std::function<spirv::Ordering(const Origin&)>;

  // Without `orderings` the model is GLSL's, in which a fence before a barrier needs none after it.
  // That also holds for a module that a tool has `upgraded` from that model.
  explicit FenceWatch(Orderings orderings = {}, bool upgraded = false)
      : orderings_(std::move(orderings)), barriers_acquire_(upgraded || !orderings_) {}

  void begin_workgroup(const Machine& machine) override;
  void before(const Machine& /*machine*/, const Step& /*step*/) override {}
  void after(const Machine& machine, const Step& step) override;

 private:
  struct Event {
    uint64_t time = 0;  // 0: none.
    uint32_t lane = 0, step = 0;
    bool writes = false;
    spirv::Ordering ordering;
    uint64_t value = 0;  // Of a plain write.
  };
  struct Cell {
    Event write;
    std::map<uint32_t, Event> reads, atomics;  // The last of each invocation.
  };
  // A barrier, with the times of an invocation's last fences before it.
  struct Offer {
    uint64_t barrier = 0, released = 0, made_available = 0;
  };
  // Of one invocation, for one kind of memory, as far as they reach the other invocations of some scope.
  struct Fences {
    uint64_t released = 0, made_available = 0, acquired = 0, made_visible = 0;
    std::vector<Offer> offers;
  };

  // The atomics on one location of a buffer, in all workgroups so far.
  struct AtomicHistory {
    uint32_t first_workgroup = 0;
    bool writes = false, is_narrow = false;
  };

  spirv::Reach reach_between(uint32_t lane, uint32_t other) const;
  size_t fences_for(bool is_shared, spirv::Reach reach) const {
    return 2 * is_shared + (reach != spirv::Reach::subgroup);
  }
  void require_scope_for_dispatch(const Machine& machine, const Step& step, uint64_t location, const Event& event);
  spirv::Ordering ordering_of(const Machine& machine, const Step& step) const;
  void synchronize(const Machine& machine, const Step& step);
  void access(const Machine& machine, const Step& step);
  void access_texels(const Machine& machine, const Step& step);
  void note(const Machine& machine, const Step& step, Cell& cell, const Event& event, bool is_shared);
  const char* what_is_missing(const Event& earlier, const Event& later, bool is_shared) const;  // Null if nothing.

  Orderings orderings_;
  bool barriers_acquire_;
  uint64_t now_ = 0, last_barrier_ = 0;
  uint32_t granule_ = 4, subgroup_size_ = 1, workgroup_ = 0;
  bool has_narrow_atomics_ = false;  // Narrower than the workgroup.
  std::unordered_map<uint64_t, AtomicHistory> atomics_;
  std::array<std::vector<Fences>, 4> fences_;  // By `fences_for`, and then by invocation.
  std::unordered_map<uint64_t, Cell> cells_;   // By region and offset.
};

}  // namespace lockstep::interpreter
