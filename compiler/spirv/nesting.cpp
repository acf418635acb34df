// A walk from the entry must meet every block once, and leave each construct only by its merge block, a break or a
// continue. No block has two roles, such as the merge block of two constructs.
#include "compiler/spirv/nesting.h"

#include <algorithm>
#include <map>
#include <set>

namespace lockstep::spirv {
namespace {

class NestingWalk {
 public:
  explicit NestingWalk(const Arena<ir::Block, FlowBlock>& blocks) : blocks_(blocks), is_taken_(blocks.size()) {}

  bool run() {
    enter(entry, {});
    return fits_ && walked_ + 1 == blocks_.size();
  }

 private:
  using Block = ir::Block;
  using Exit = FlowBlock::Exit;
  static constexpr Block entry{1}, none = Block::none;
  static constexpr unsigned max_depth = 500;

  struct Scope {
    Block end = none;  // The merge block of the if that it is an arm of.
    Block break_to = none, continue_to = none, leave_to = none;
    bool is_in_continue = false;
    // Directly in a continue construct, its loop's header; directly in a case, what the switch's cases fall into.
    Block header = none;
    const std::map<Block, Block>* cases = nullptr;
    unsigned depth = 0;

    bool is_exit(Block block) const {
      return block == end || block == break_to || block == continue_to || block == leave_to;
    }
    Scope inner() const { return {none, break_to, continue_to, leave_to, is_in_continue, none, nullptr, depth + 1}; }
  };

  void require(bool condition) { fits_ &= condition; }
  void take(Block block) { require(!std::exchange(is_taken_[block], true)); }

  // Follows an edge, and walks on to the end of the arm.
  void enter(Block block, const Scope& scope) {
    if (scope.is_exit(block)) return;
    take(block);
    walk(block, scope);
  }

  // From a block that has been taken. Returns the case that the arm falls into, if any.
  Block walk(Block block, const Scope& scope) {
    require(scope.depth < max_depth);
    while (fits_) {
      ++walked_;
      const FlowBlock& current = blocks_[block];
      if (current.merge != none) {
        take(current.merge);
        current.latch != none ? walk_loop(block, scope) : walk_selection(current, scope);
        block = current.merge;
        continue;
      }
      if (ends_continue_construct(current, scope)) break;
      if (current.exit == Exit::branch && scope.cases && scope.cases->contains(current.targets[0]))
        return current.targets[0];
      block = way_on(current, scope);
      if (block == none) break;
      take(block);
    }
    return none;
  }

  bool ends_continue_construct(const FlowBlock& block, const Scope& scope) const {
    if (scope.header == none) return false;
    const std::array exits{scope.header, blocks_[scope.header].merge};
    return block.exit == Exit::branch
               ? block.targets[0] == scope.header
               : block.exit == Exit::conditional && std::ranges::is_permutation(block.targets, exits);
  }

  // The one target that does not leave the arm, if there is one.
  Block way_on(const FlowBlock& block, const Scope& scope) {
    require(block.exit != Exit::switch_ && (block.exit != Exit::leaves_function || !scope.is_in_continue));
    Block next = none;
    for (const Block target : block.targets) {
      if (!scope.is_exit(target)) require(std::exchange(next, target) == none);
    }
    return next;
  }

  void walk_loop(Block header, const Scope& scope) {
    const FlowBlock& loop = blocks_[header];
    require(header != entry && loop.exit != Exit::leaves_function);
    take(loop.latch);
    const Scope body{none, loop.merge, loop.latch, none, scope.is_in_continue, none, nullptr, scope.depth + 1};
    if (const Block first = way_on(loop, body); first != none) enter(first, body);
    walk(loop.latch, {.is_in_continue = true, .header = header, .depth = scope.depth + 2});
  }

  void walk_selection(const FlowBlock& header, const Scope& scope) {
    if (header.exit == Exit::switch_) return walk_switch(header, scope);
    require(header.exit == Exit::conditional);
    Scope arm = scope.inner();
    arm.end = header.merge;
    for (const Block target : header.targets) enter(target, arm);
  }

  void walk_switch(const FlowBlock& header, const Scope& scope) {
    const Block default_case = header.targets[0];
    const std::span<const Block> listed = std::span(header.targets).subspan(1);
    std::map<Block, Block> next_listed, falls_to;
    for (size_t i = 0; i < listed.size(); ++i) {
      const Block next = i + 1 < listed.size() ? listed[i + 1] : none;
      if (listed[i] != header.merge && next != listed[i]) require(next_listed.emplace(listed[i], next).second);
    }
    for (const Block target : header.targets) {
      if (target != header.merge && falls_to.emplace(target, none).second) take(target);
    }
    Scope arm = scope.inner();
    arm.leave_to = header.merge;
    arm.cases = &falls_to;
    for (auto& [from, to] : falls_to) to = walk(from, arm);

    // A case falls only into the next in the list. A default that is not listed may stand between any two.
    std::set<Block> fallen_into;
    for (const auto& [from, to] : falls_to) {
      if (to == none) continue;
      require(to != from && fallen_into.insert(to).second);
      if (!next_listed.contains(from)) continue;
      const Block landing = to == default_case && !next_listed.contains(to) ? falls_to.at(to) : to;
      require(landing == none || landing == next_listed.at(from));
    }
  }

  const Arena<Block, FlowBlock>& blocks_;
  Arena<Block, uint8_t> is_taken_;
  uint32_t walked_ = 0;
  bool fits_ = true;
};

}  // namespace

bool nests_plainly(const Arena<ir::Block, FlowBlock>& blocks) { return NestingWalk(blocks).run(); }

}  // namespace lockstep::spirv
