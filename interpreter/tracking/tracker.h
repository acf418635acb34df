// The reference run's second half: it follows the machine and works out, for every value, which others are as legal.
// It stops the run at undefined behaviour, and where an undecided value would choose a branch or an address.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "interpreter/ir/machine.h"
#include "interpreter/tracking/alu_rules.h"
#include "interpreter/tracking/convergence.h"
#include "interpreter/tracking/shadow.h"

namespace lockstep::interpreter {

class Tracker final : public Observer, private SlotLedger {
 public:
  Tracker(Rules rules, Dialect dialect, const std::vector<Bytes>& buffers);

  // What the host does between dispatches.
  // SPIR-V promises that each access is aligned. The IR alone does not, for a member of a packed structure.
  void begin_dispatch(bool promises_alignment);
  void overwrite(uint32_t buffer, uint32_t offset, uint32_t size);
  void copy(uint32_t from, uint32_t to, uint32_t size);

  // An atomic's result is fixed only if no other invocation touches its location, which a run learns too late. While
  // this returns true, the run took such a result as exact and must be made again; the tracker is then ready for that.
  // The same goes for a robust access out of bounds, which can put earlier ones in doubt.
  bool must_start_over();

  // From now on arithmetic that is undefined, such as a division by zero, only gives an undefined value.
  void forgive_arithmetic() { forgives_arithmetic_ = true; }
  const std::string& first_forgiven() const { return first_forgiven_; }  // Where and why; empty if there was none.

  Expectation expectation(uint32_t buffer, const Bytes& bytes) const;
  bool was_written(uint32_t buffer, uint32_t offset) const { return regions_[buffer].was_written(offset); }
  uint32_t next_written(uint32_t buffer, uint32_t offset) const { return regions_[buffer].next_written(offset); }
  bool is_checked(uint32_t buffer, uint32_t offset) const;
  // Whether few enough values are legal that a wrong one would be noticed.
  bool is_decided(uint32_t buffer, uint32_t offset) const;
  bool is_decided(Slot slot, uint32_t lane) const { return is_narrow(tag(slot, lane)); }
  // Whether a compiler has been given leave to put anything there, as opposed to our having lost track.
  bool is_free(uint32_t buffer, uint32_t offset) const;

  void begin_workgroup(const Machine& machine) override;
  void before(const Machine& machine, const Step& step) override;
  void after(const Machine& machine, const Step& step) override;
  SlotLedger* ledger() override { return this; }

 private:
  // The invocations that made atomic accesses to one location.
  struct AtomicUse {
    uint32_t workgroup = 0, epoch = 0, lane = 0;
    bool writes = false;
    ir::Op op = ir::Op::none;  // Of the writes; `count` if they do not commute.
    uint64_t operand = 0;
  };
  using Contention = std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>;  // Dispatch, epoch, region, offset.

  // tracker.cpp
  Tag tag(Slot slot, uint32_t lane) const { return doubtful_[slot] ? tags_[slot][lane] : Tag::exact; }
  Operand operand(const Machine& machine, Slot slot, uint32_t lane) const;
  void set_tag(Slot slot, uint32_t lane, Tag tag);
  void make_exact(const Machine& machine, Slot slot);
  void require_decided(const Machine& machine, const Step& step, Slot slot, const char* action) const;
  void require_aligned(const Machine& machine, const Step& step) const;
  Tag accept(const Machine& machine, const Step& step, uint32_t lane, Ruling ruling);
  void alu(const Machine& machine, const Step& step);
  Tag after_moving_float(Operand value, unsigned bits);
  bool has_fixed_lanes(const Machine& machine, const Step& step) const;
  void tag_result(const Machine& machine, const Step& step);
  void subgroup(const Machine& machine, const Step& step, std::span<const uint16_t> lanes);
  void scan(const Machine& machine, const Step& step, std::span<const uint16_t> lanes);
  void collect_garbage();

  // tracker_built_ins.cpp
  Tag built_in(const Machine& machine, const Step& step, uint32_t lane);

  // tracker_memory.cpp
  bool is_narrow(Tag tag) const;
  Shadow& shadow_of(Location location) {
    return location.region == Location::frames ? frames_ : regions_[location.region];
  }
  Tag tag_at(uint32_t buffer, uint32_t offset) const { return static_cast<Tag>(regions_[buffer].at(offset)->tag); }
  Tag load_tag(Location location, unsigned size);
  void store_tag(Location location, unsigned size, Tag tag);
  void access(const Machine& machine, const Step& step);
  void atomic(const Machine& machine, const Step& step, uint32_t lane);
  bool is_contended(Location location, uint32_t lane, ir::Op op, uint64_t operand);
  void forget(const Machine& machine, const Step& step);

  // tracker_halves.cpp
  using Halves = std::array<Tag, 2>;  // The low one first.
  Halves halves_in(Slot slot, uint32_t lane) const;
  Halves halves_of_result(const Machine& machine, const Step& step, uint32_t lane);
  void follow_halves(const Machine& machine, const Step& step);
  void store_halves(Slot slot, uint32_t lane, Location place);

  // tracker_bounds.cpp
  bool is_settled_by_bounds(const Machine& machine, const Step& step, uint32_t lane);
  Tag stray_load(const Machine& machine, const Step& step, uint32_t lane);
  void lose_buffer(uint32_t buffer) override;

  // tracker_graphics.cpp
  bool is_loose() const override { return rules_ != Rules::ieee; }
  graphics::Known doubt_at(uint32_t buffer, uint32_t offset, unsigned size, bool is_float) override;
  void note(uint32_t buffer, uint32_t offset, unsigned size, bool is_float, const graphics::Known& value) override;
  graphics::Known doubt_in(Slot slot, uint32_t lane) const override;
  bool are_decided(Slot slot, std::span<const uint16_t> lanes) const override;
  void note_slot(Slot slot, uint32_t lane, const graphics::Known& value) override;
  graphics::Known known_of(Tag tag) const;
  Tag tag_of(const graphics::Known& value, unsigned bits, bool is_float);

  Rules rules_;
  Dialect dialect_;
  std::map<std::tuple<unsigned, double, double>, Tag> code_ranges_;  // An image has few, each many times.
  Facts facts_;
  size_t collect_at_ = size_t{1} << 20;
  Arena<Slot, std::vector<Tag>> tags_;
  Arena<Slot, uint8_t> doubtful_;                         // Whether any lane's tag may be other than exact.
  std::unordered_map<Slot, std::vector<Halves>> halves_;  // They count only in a lane whose tag is `unknown`.
  uint32_t lanes_ = 0;
  std::optional<Convergence> convergence_;  // If the rules leave it open and the code can tell.
  std::array<uint8_t, 3> moves_{};          // By float width, the `FastMath::specials` that a move may lose.
  bool has_fast_math_flags_ = false, has_whole_quads_ = false;

  size_t buffer_count_;
  std::vector<Shadow> regions_;
  Shadow frames_;

  uint32_t dispatch_ = 0, workgroup_ = 0, epoch_ = 0;
  std::map<std::pair<uint32_t, uint32_t>, AtomicUse> atomic_uses_;
  std::set<Contention> contended_;

  using Touch = std::tuple<uint32_t, uint32_t, uint32_t, uint64_t>;  // Workgroup, lane, region, byte.
  std::set<Touch> stray_stores_, beside_stray_loads_;
  std::set<std::pair<uint32_t, uint32_t>> lost_buffers_;  // With their dispatch first.
  bool found_overrun_ = false;

  bool promises_alignment_ = false, forgives_arithmetic_ = false;
  std::string first_forgiven_;
  bool trusted_an_atomic_ = false, found_contention_ = false;
};

}  // namespace lockstep::interpreter
