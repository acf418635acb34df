// The validator works out dominance for itself, so that it can catch a pass that was misled by a stale analysis.
#include "compiler/ir/validate.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"
#include "compiler/ir/validate_types.h"

namespace lockstep::ir {
namespace {

constexpr unsigned max_depth = 1000;

using Callees = std::vector<FunctionId>;

struct Failure : std::exception {
  explicit Failure(Violation what) : violation(std::move(what)) {}
  Violation violation;
};

class FunctionValidator {
 public:
  FunctionValidator(const Module& module, FunctionId id)
      : module_(module),
        id_(id),
        fn_(module.functions[id]),
        position_(fn_.instrs.size()),
        is_checked_(fn_.instrs.size()),
        facts_(fn_.blocks.size()) {}

  Callees run() {
    order_.reserve(fn_.blocks.size());
    postorder_.reserve(fn_.blocks.size());
    edges_.reserve(size_t{2} * fn_.blocks.size());
    check_arm(fn_.body, Node::none, 0);
    distant_users_.reserve(count_);
    for (const Block block : order_) check_instructions(block);
    find_edges();
    find_dominators();
    for (const Value id : distant_users_) fn_.op(id) == Op::phi ? check_phi(id) : check_uses(id);
    const Block last = last_block(fn_);
    require(fn_.result.is_none() || !reachable(last) || ends_in_jump(fn_, last), "it can end without a result");
    return std::move(callees_);
  }

 private:
  struct BlockFacts {
    bool in_tree = false;
    uint32_t first_edge = 0, edges = 0;
    uint32_t first_pred = 0, reachable_preds = 0;
    uint32_t passed_by = 0;        // The last search for a dominator that has climbed past it.
    Value named_by = Value::none;  // The last phi with a source from it.
    uint32_t rank = 0;             // In postorder, from 1; 0 if unreachable.
    Block dominator = Block::none;
    uint32_t span_start = 0, span_size = 1;  // It dominates the blocks whose start is in its span.
  };

  void require(bool condition, std::string_view problem, Value id = Value::none) const {
    if (!condition) fail(problem, id);
  }

  [[noreturn]] void fail(std::string_view problem, Value id) const {
    const std::string name = fn_.name.empty() ? "main" : fn_.name;
    if (id == Value::none) throw Failure({fmt::format("in {}: {}", name, problem)});
    const std::string_view op = fn_.op(id) < Op::count ? name_of(fn_.op(id)) : "?";
    throw Failure({fmt::format("in {}, instruction {} ({}): {}", name, position_[id], op, problem), fn_[id].line});
  }

  void check_arm(Arm arm, Node owner, unsigned depth) {
    require(depth < max_depth, "control flow is nested too deeply");
    require(fn_.arms.contains(arm) && arm != Arm::none && fn_[arm].node == owner, "an arm is not its node's");
    Node before = Node::none;
    for (Block block = fn_[arm].first;; block = fn_[before].after) {
      require(fn_.blocks.contains(block) && block != Block::none && !facts_[block].in_tree, "a broken chain of blocks");
      require(fn_[block].arm == arm && fn_[block].before == before, "a block is not linked to its neighbours");
      facts_[block].in_tree = true;
      order_.push_back(block);
      link_instructions(block);
      before = fn_[block].after;
      if (before == Node::none) return require(fn_[arm].last == block, "an arm does not end at its last block");
      require(fn_.nodes.contains(before) && fn_[before].before == block, "a node is not linked to its neighbours");
      check_node(before, depth);
    }
  }

  void check_node(Node node, unsigned depth) {
    unsigned count = 0;
    Arm previous = Arm::none;
    for (Arm arm = fn_[node].first; arm != Arm::none; previous = std::exchange(arm, fn_[arm].next), ++count) {
      check_arm(arm, node, depth + 1);
      require(fn_[arm].prev == previous, "an arm is not linked to its neighbours");
    }
    const NodeKind kind = fn_[node].kind;
    require(kind != NodeKind::none && fn_[node].last == previous, "a removed or broken node is in the tree");
    require(kind == NodeKind::if_ || kind == NodeKind::loop ? count == 2 : count >= 1, "a node lacks an arm");
  }

  void link_instructions(Block block) {
    Value previous = Value::none;
    for (Value id = fn_[block].first; id != Value::none; previous = std::exchange(id, fn_[id].next)) {
      require(fn_.instrs.contains(id) && position_[id] == 0, "a broken chain of instructions");
      position_[id] = ++count_;
      const Instr& instr = fn_[id];
      require(instr.op != Op::none && instr.op < Op::count, "it was removed", id);
      require(instr.block == block && instr.prev == previous, "it is not linked to its neighbours", id);
      require(size_t{instr.first_src} + instr.num_srcs <= fn_.pool.size(), "its sources are outside the pool", id);
      require(instr.op != Op::phi || previous == Value::none || fn_.op(previous) == Op::phi, "it follows no phi", id);
      require(!is_terminator(instr.op) || instr.next == Value::none, "it does not end its block", id);
    }
    require(fn_[block].last == previous, "a block does not end at its last instruction");
  }

  void check_instructions(Block block) {
    for (const Value id : instrs(fn_, block)) {
      bool are_at_hand = fn_.op(id) != Op::phi;
      for (const Src& src : fn_.srcs(id)) {
        check_source(id, src.value);
        const Block home = fn_[src.value].block;
        are_at_hand &= home == block ? position_[src.value] < position_[id] : home == Block::none;
      }
      if (!are_at_hand) distant_users_.push_back(id);
      if (const char* problem = check_instruction(module_, id_, id)) fail(problem, id);
      if (fn_.op(id) == Op::call) callees_.push_back(fn_[id].callee());
    }
    const Value last = fn_[block].last;
    const NodeKind next = fn_[fn_[block].after].kind;
    require((fn_.op(last) == Op::branch) == (next == NodeKind::if_ || next == NodeKind::switch_),
            "a branch comes exactly before each if and switch", last);
    if (fn_.op(last) == Op::branch) check_branch(last, fn_[block].after);
    if (is_jump(fn_.op(last))) check_jump(last, block);
  }

  void check_source(Value id, Value source) {
    require(fn_.instrs.contains(source), "a source does not exist", id);
    const Instr& from = fn_[source];
    if (is_blockless(from.op)) {
      if (std::exchange(is_checked_[source], true)) return;
      if (const char* problem = check_type(module_, from.type)) fail(problem, id);
      require(from.op != Op::param || (from.imm < fn_.params.size() && fn_.params[from.imm] == source),
              "a source is no parameter of this function", id);
      return;
    }
    require(position_[source] != 0, "a source was removed or is in no block", id);
    if (from.op != Op::deref_wildcard) return;
    require(fn_.op(id) == Op::copy || (fn_.op(id) >= Op::deref_struct && fn_.op(id) <= Op::deref_wildcard),
            "only a copy may use a wildcard", id);
  }

  bool is_arm_of(Arm arm, Node node) const {
    return fn_.arms.contains(arm) && arm != Arm::none && fn_[arm].node == node && fn_.blocks.contains(fn_[arm].first) &&
           facts_[fn_[arm].first].in_tree && fn_[fn_[arm].first].arm == arm;
  }

  void check_branch(Value id, Node node) const {
    const auto srcs = fn_.srcs(id);
    require(!srcs.empty(), "it has no condition", id);
    const Type selector = fn_.type(srcs[0].value);
    if (fn_[node].kind == NodeKind::if_) return require(srcs.size() == 1 && selector == b1, "not one boolean", id);
    require(selector.is_int() && selector.components == 1, "the selector is not one integer", id);
    require(fn_[id].imm == 0 || is_arm_of(fn_[id].arm(), node), "the default is no arm of the switch", id);
    std::vector<Value> labels;
    for (const Src& label : srcs.subspan(1)) {
      require(fn_.op(label.value) == Op::constant && fn_.type(label.value) == selector, "a label does not fit", id);
      require(is_arm_of(label.target(), node), "a case is no arm of the switch", id);
      labels.push_back(label.value);
    }
    std::sort(labels.begin(), labels.end());
    require(std::adjacent_find(labels.begin(), labels.end()) == labels.end(), "two cases have one label", id);
  }

  void check_jump(Value id, Block block) const {
    require(fn_[block].after == Node::none, "a node follows it", id);
    const Node scope = jump_scope(fn_, block);
    const NodeKind kind = fn_[scope].kind;
    switch (fn_.op(id)) {
      case Op::jump_break: return require(kind == NodeKind::loop, "it is in no loop", id);
      case Op::jump_continue:
        while (scope != Node::none && parent(fn_, block) != scope) block = fn_[parent(fn_, block)].before;
        return require(kind == NodeKind::loop && fn_[block].arm == fn_[scope].first, "it is in no loop's body", id);
      case Op::jump_leave:
        return require(kind == NodeKind::switch_ || kind == NodeKind::region, "it is in no switch or region", id);
      case Op::jump_goto:
        return require(kind == NodeKind::region && is_arm_of(fn_[id].arm(), scope), "no arm of its region", id);
      default: return;
    }
  }

  std::span<const Block> successors(Block block) const {
    return {edges_.data() + facts_[block].first_edge, facts_[block].edges};
  }
  bool reachable(Block block) const { return facts_[block].rank != 0; }

  void find_edges() {
    for (const Block block : order_) {
      facts_[block].first_edge = static_cast<uint32_t>(edges_.size());
      append_successors(fn_, block, edges_);
      facts_[block].edges = static_cast<uint32_t>(edges_.size()) - facts_[block].first_edge;
    }
    std::vector<std::pair<Block, uint32_t>> path{{order_[0], 0}};
    while (!path.empty()) {
      const Block block = path.back().first;
      if (path.back().second == facts_[block].edges) {
        postorder_.push_back(block);
        facts_[block].rank = static_cast<uint32_t>(postorder_.size());
        path.pop_back();
      } else if (const Block next = successors(block)[path.back().second++]; facts_[next].reachable_preds++ == 0) {
        path.emplace_back(next, 0);
      }
    }
  }

  std::vector<Block> list_predecessors() {
    uint32_t count = 0;
    for (const Block block : postorder_) facts_[block].first_pred = count += facts_[block].reachable_preds;
    std::vector<Block> preds(count);
    for (size_t i = postorder_.size(); i-- > 0;) {
      for (const Block target : successors(postorder_[i])) preds[--facts_[target].first_pred] = postorder_[i];
    }
    return preds;
  }

  // A block's dominator is the nearest one that all its predecessors share. A search stops where it has been, or each
  // of a loop's many breaks would climb past all those before it.
  void find_dominators() {
    const std::vector<Block> preds = list_predecessors();
    uint32_t search = 0;
    for (bool changed = true; std::exchange(changed, false);) {
      for (size_t i = postorder_.size(); i-- > 0;) {
        BlockFacts& target = facts_[postorder_[i]];
        Block shared = Block::none;
        ++search;
        for (Block pred : std::span(preds).subspan(target.first_pred, target.reachable_preds)) {
          if (pred != order_[0] && facts_[pred].dominator == Block::none) continue;
          if (shared == Block::none) shared = pred;
          while (shared != pred && facts_[pred].passed_by != search) {
            Block& lower = facts_[shared].rank < facts_[pred].rank ? shared : pred;
            facts_[lower].passed_by = search;
            lower = facts_[lower].dominator;
          }
        }
        changed |= std::exchange(target.dominator, shared) != shared;
      }
    }
    for (const Block block : postorder_) {  // Starts are relative to the dominator's at first.
      facts_[block].span_start = facts_[facts_[block].dominator].span_size;
      facts_[facts_[block].dominator].span_size += facts_[block].span_size;
    }
    for (size_t i = postorder_.size(); i-- > 0;) {
      facts_[postorder_[i]].span_start += facts_[facts_[postorder_[i]].dominator].span_start;
    }
  }

  bool available_at_end(Value value, Block block) const {
    const Block home = fn_[value].block;
    return home == Block::none || !reachable(block) ||
           (reachable(home) && facts_[block].span_start - facts_[home].span_start < facts_[home].span_size);
  }

  void check_uses(Value id) const {
    const Block block = fn_[id].block;
    for (const Src& src : fn_.srcs(id)) {
      require(fn_[src.value].block == block ? position_[src.value] < position_[id] : available_at_end(src.value, block),
              "a source does not dominate it", id);
    }
  }

  void check_phi(Value id) {
    const Block block = fn_[id].block;
    const auto srcs = fn_.srcs(id);
    uint32_t reachable_preds = 0;
    for (size_t i = 0; i < srcs.size(); ++i) {
      const Block pred = srcs[i].pred();
      require(facts_.contains(pred) && std::count(successors(pred).begin(), successors(pred).end(), block) == 1,
              "a source comes from no predecessor", id);
      require(std::exchange(facts_[pred].named_by, id) != id, "two sources come from one predecessor", id);
      require(available_at_end(srcs[i].value, pred), "a source does not dominate its predecessor", id);
      reachable_preds += reachable(pred);
    }
    require(reachable_preds == facts_[block].reachable_preds, "a predecessor has no source", id);
    require(block != order_[0], "it is in the first block", id);
  }

  const Module& module_;
  FunctionId id_;
  const Function& fn_;
  Arena<Value, uint32_t> position_;   // In source order, from 1; 0 if in no block.
  Arena<Value, uint8_t> is_checked_;  // Of values that are in no block, such as constants.
  Arena<Block, BlockFacts> facts_;
  std::vector<Block> order_, postorder_, edges_;
  std::vector<Value> distant_users_;  // Whether their sources dominate them cannot be told within their block.
  Callees callees_;
  uint32_t count_ = 0;
};

enum class Visit : uint8_t { never, begun, finished };

bool recurses(const Arena<FunctionId, Callees>& callees, FunctionId id, Arena<FunctionId, Visit>& visits) {
  if (visits[id] != Visit::never) return visits[id] == Visit::begun;
  visits[id] = Visit::begun;
  for (const FunctionId callee : callees[id]) {
    if (recurses(callees, callee, visits)) return true;
  }
  visits[id] = Visit::finished;
  return false;
}

const char* check_module(const Module& module) {
  if (module.entry == FunctionId::none || !module.functions.contains(module.entry)) return "there is no entry point";
  if (!module.main().params.empty() || !module.main().result.is_none()) return "the entry point takes or gives values";
  for (const uint32_t size : module.workgroup_size) {
    if (size == 0 || size > max_invocations) return "the workgroup size is out of range";
  }
  if (module.invocations() > max_invocations) return "the workgroup has more than 1024 invocations";
  const uint32_t subgroup = module.subgroup_size;
  if (subgroup != 0 && subgroup != 8 && subgroup != 16 && subgroup != 32) return "the subgroup size is not 8, 16 or 32";
  if (subgroup == 32 && module.stage == ShaderStage::fragment) return "a subgroup has at most 16 fragments";
  for (const Variable id : module.variables.ids()) {
    if (const char* problem = check_type(module, module.variables[id].type)) return problem;
    if (const char* problem = check_graphics(module, module.variables[id])) return problem;
  }
  return nullptr;
}

}  // namespace

std::optional<Violation> validate(const Module& module) {
  if (const char* problem = check_module(module)) return Violation{problem};
  Arena<FunctionId, Callees> callees(module.functions.size());
  try {
    for (const FunctionId id : module.functions.ids()) callees[id] = FunctionValidator(module, id).run();
  } catch (const Failure& failure) {
    return failure.violation;
  }
  Arena<FunctionId, Visit> visits(module.functions.size());
  for (const FunctionId id : module.functions.ids()) {
    if (recurses(callees, id, visits)) return Violation{"a function calls itself"};
  }
  return std::nullopt;
}

}  // namespace lockstep::ir
