// Changes to control flow. Each works under a `Surgery`, which rebuilds the phis afterwards.
#include "compiler/analysis/cfg.h"
#include "compiler/ir/query.h"
#include "compiler/passes/control/surgery.h"
#include "fuzz/mutate/changes.h"

namespace lockstep::mutate {

using namespace ir;
using passes::Surgery;

namespace {

Hint some_hint(Random& random) { return random.pick({Hint::none, Hint::none, Hint::prefer, Hint::avoid}); }

// Consecutive instructions and nodes of one arm, cut out. `builder` stands where they were.
class Excerpt {
 public:
  explicit Excerpt(const Site& site) : surgery(site.module, site.fn), builder(site.at(site.some_place())) {
    const Function& fn = site.fn;
    const Cursor from = builder.cursor;
    const analysis::Cfg cfg(fn);
    Block last = from.block;
    while (cfg.reachable(next_sibling(fn, last)) && site.random.percent(60)) last = next_sibling(fn, last);
    const Cursor to = site.some_place_from(last == from.block ? from : after_phis(fn, last));
    home_ = fn[from.block].arm;
    rest_ = surgery.cut(to);
    builder.cursor = {from.block};
    const bool is_empty = to.block == from.block && to.ahead_of == from.ahead_of;
    piece = surgery.cut(is_empty ? builder.cursor : from);
  }

  // Whether a jump leads from it to a node around it, which a new loop or switch would capture.
  bool escapes() const {
    const Function& fn = surgery.fn;
    for (Block block : blocks(fn, piece)) {
      const Op last = fn.op(fn[block].last);
      if (last >= Op::jump_break && last <= Op::jump_goto && jump_scope(fn, block) == Node::none) return true;
    }
    return false;
  }

  void put_back() { surgery.append(home_, piece); }
  void reattach_rest() { surgery.append(home_, std::exchange(rest_, Arm::none)); }
  bool close() {
    if (rest_ != Arm::none) reattach_rest();
    surgery.close();
    return true;
  }

  Surgery surgery;
  Builder builder;
  Arm piece = Arm::none;

 private:
  Arm home_ = Arm::none, rest_ = Arm::none;
};

bool is_writable(const Site& site, Value pointer) {
  const Type type = site.fn.type(pointer);
  if (!type.is_pointer() || type.space == Space::uniform || type.space == Space::push) return false;
  const bool is_table = type.space == Space::global && root_variable(site.fn, pointer) != Variable::none;
  for (Value link = pointer; is_deref(site.fn.op(link)) && site.fn.op(link) != Op::deref_var;) {
    if (site.fn.op(link) == Op::deref_wildcard) return false;
    link = site.fn.operand(link, 0);
  }
  return !is_table && site.module.types.pointee(type).is_numeric();
}

// Stores that would ruin the result if they ran.
void add_mischief(const Site& site, Builder& builder) {
  for (uint32_t n = site.random.below(3); n > 0; --n) {
    const Value pointer = site.some_available(builder.cursor, [&](Value id) { return is_writable(site, id); });
    if (pointer == Value::none) return;
    builder.store(pointer, site.some_value(builder, site.module.types.pointee(site.fn.type(pointer))));
  }
}

// The jumps that may end the block. Their target must be reachable already: code after an endless loop may lack a
// return of the function's result, so it must stay unreachable.
std::vector<Op> possible_jumps(const Function& fn, Block block) {
  const analysis::Cfg cfg(fn);
  std::vector<Op> jumps;
  if (fn.result.is_none() || fn.result.is_numeric()) jumps.push_back(Op::jump_return);
  Node around = parent(fn, block);
  while (fn[around].kind == NodeKind::if_) around = parent(fn, around);
  if (fn[around].kind == NodeKind::switch_ && cfg.reachable(fn[around].after)) jumps.push_back(Op::jump_leave);
  const Node loop = enclosing(fn, block, NodeKind::loop);
  if (loop == Node::none) return jumps;
  while (parent(fn, block) != loop) block = fn[parent(fn, block)].before;
  if (fn[block].arm != fn[loop].first) return {};  // SPIR-V has no way out of the middle of a continue construct.
  if (cfg.reachable(fn[loop].after)) jumps.insert(jumps.end(), 2, Op::jump_break);
  if (cfg.reachable(fn[fn[loop].last].first)) jumps.insert(jumps.end(), 2, Op::jump_continue);
  return jumps;
}

void add_jump(const Site& site, Builder& builder, Op jump) {
  if (jump == Op::jump_return && !site.fn.result.is_none()) {
    builder.emit(jump, no_type, {site.some_value(builder, site.fn.result)});
  } else {
    builder.jump(jump);
  }
}

// A condition that may differ among invocations, or between executions of the same code.
Value live_condition(const Site& site, Builder& builder) {
  if (site.random.percent(40)) return site.some_value(builder, b1);
  const Value left = site.random.percent(40) ? builder.system_value(Op::local_index) : site.some_value(builder, u32);
  const Value right = site.some_value(builder, u32);
  return builder.alu(site.random.pick({Op::ult, Op::ige, Op::ieq, Op::ine}), left, right);
}

// Leaves the builder in an arm that never runs.
void begin_dead_arm(const Site& site, Builder& builder) {
  const bool truth = site.random.percent(30);
  const Node node = builder.begin_if(site.opaque_truth(builder, truth));
  if (truth) builder.begin_else(node);
}

bool add_dead_block(const Site& site) {
  Surgery surgery(site.module, site.fn);
  Builder builder = site.at(site.some_place());
  const std::vector<Op> jumps = possible_jumps(site.fn, builder.cursor.block);
  begin_dead_arm(site, builder);
  add_mischief(site, builder);
  if (!jumps.empty() && site.random.percent(75)) add_jump(site, builder, site.random.pick(jumps));
  surgery.close();
  return true;
}

bool add_live_jump(const Site& site) {
  Surgery surgery(site.module, site.fn);
  Builder builder = site.at(site.some_place());
  const std::vector<Op> jumps = possible_jumps(site.fn, builder.cursor.block);
  if (!jumps.empty()) {
    builder.begin_if(live_condition(site, builder));
    add_jump(site, builder, site.random.pick(jumps));
  }
  surgery.close();
  return !jumps.empty();
}

bool put_in_if(const Site& site, Excerpt& excerpt) {
  const bool truth = site.random.percent(70);
  const Node node = excerpt.builder.begin_if(site.opaque_truth(excerpt.builder, truth));
  site.fn[node].hint = some_hint(site.random);
  excerpt.surgery.append(truth ? site.fn[node].first : site.fn[node].last, excerpt.piece);
  excerpt.builder.enter(truth ? site.fn[node].last : site.fn[node].first);
  add_mischief(site, excerpt.builder);
  return excerpt.close();
}

bool put_in_counted_loop(const Site& site, Excerpt& excerpt, uint32_t trips) {
  Builder& builder = excerpt.builder;
  const Reg counter = excerpt.surgery.temporary(u32);
  const uint32_t first = site.random.below(3);
  builder.store_reg(counter, builder.word(first));
  const Value end = site.opaque_or_literal(builder, u32, first + trips);
  const auto test = [&] { builder.jump_if(builder.alu(Op::uge, builder.load_reg(counter), end), Op::jump_break); };
  const bool tests_first = site.random.percent(60);
  const Node loop = builder.begin_loop();
  site.fn[loop].hint = some_hint(site.random);
  if (tests_first) test();
  excerpt.surgery.append(site.fn[loop].first, excerpt.piece);
  builder.begin_continue(loop);
  builder.store_reg(counter, builder.alu_imm(Op::iadd, builder.load_reg(counter), 1));
  if (!tests_first) test();
  return excerpt.close();
}

bool wrap_in_if(const Site& site) {
  Excerpt excerpt(site);
  return put_in_if(site, excerpt);
}

bool wrap_in_loop(const Site& site) {
  Excerpt excerpt(site);
  if (excerpt.escapes()) return put_in_if(site, excerpt);
  if (site.random.percent(50)) return put_in_counted_loop(site, excerpt, 1);
  Builder& builder = excerpt.builder;
  const Node loop = builder.begin_loop();
  excerpt.surgery.append(site.fn[loop].first, excerpt.piece);
  if (site.random.percent(40)) {
    builder.enter(site.fn[loop].first);
    builder.jump(Op::jump_break);
  } else {
    builder.begin_continue(loop);
    builder.jump_if(site.opaque_truth(builder, true), Op::jump_break);
  }
  return excerpt.close();
}

bool wrap_in_switch(const Site& site) {
  Excerpt excerpt(site);
  if (excerpt.escapes()) return put_in_if(site, excerpt);
  Builder& builder = excerpt.builder;
  const uint32_t selector = site.random.below(8);
  const Node node = builder.begin_switch(site.opaque_or_literal(builder, u32, selector));
  if (site.random.percent(60)) {
    builder.begin_case(node, {selector + 1});
    add_mischief(site, builder);
    if (site.random.percent(50)) builder.jump(Op::jump_leave);
  }
  const Arm live = site.random.percent(50) ? builder.begin_case(node, {selector}) : builder.begin_case(node, {}, true);
  excerpt.surgery.append(live, excerpt.piece);
  return excerpt.close();
}

// Whether the arm may be put under a divergent condition. Not if the module uses subgroups, since Vulkan does not
// promise that a subgroup reconverges.
bool may_diverge(const Site& site, Arm arm) {
  for (Block block : blocks(site.fn, arm)) {
    for (Value id : instrs(site.fn, block)) {
      const Traits traits = info(site.fn.op(id)).traits;
      if (traits == Traits::sync || traits == Traits::call || is_jump(site.fn.op(id))) return false;
    }
  }
  return !observes_subgroups(site.module);
}

bool copy_into_both_arms(const Site& site) {
  const bool diverges = site.random.percent(60) && !observes_subgroups(site.module);
  Excerpt excerpt(site);
  Builder& builder = excerpt.builder;
  const Value condition =
      diverges && may_diverge(site, excerpt.piece)
          ? builder.alu_imm(Op::ine, builder.alu_imm(Op::iand, builder.system_value(Op::local_index), 5), 0)
          : site.opaque_truth(builder, site.random.percent(50));
  const Node node = builder.begin_if(condition);
  excerpt.surgery.append(site.fn[node].first, excerpt.piece);
  excerpt.reattach_rest();
  excerpt.surgery.seal({&node, 1});
  passes::CloneMap map;
  const Arm copy = excerpt.surgery.clone(site.fn, site.fn[node].first, map);
  excerpt.surgery.append(site.fn[node].last, copy);
  return excerpt.close();
}

Node some_node(const Site& site, NodeKind kind) {
  const analysis::Cfg cfg(site.fn);
  std::vector<Node> nodes;
  for (Block block : cfg.order()) {
    if (site.fn[site.fn[block].after].kind == kind) nodes.push_back(site.fn[block].after);
  }
  return nodes.empty() ? Node::none : site.random.pick(nodes);
}

bool swap_arms(const Site& site) {
  Function& fn = site.fn;
  const Node node = some_node(site, NodeKind::if_);
  if (node == Node::none) return false;
  Surgery surgery(site.module, fn);
  const Value inverse = site.at(before(fn, branch_of(fn, node))).alu(Op::inot, condition(fn, node));
  fn.srcs(branch_of(fn, node))[0] = inverse;
  const Arm then_code = surgery.cut(fn[node].first), else_code = surgery.cut(fn[node].last);
  surgery.append(fn[node].first, else_code);
  surgery.append(fn[node].last, then_code);
  surgery.close();
  return true;
}

bool change_hint(const Site& site) {
  const Node node = some_node(site, site.random.pick({NodeKind::loop, NodeKind::loop, NodeKind::if_}));
  if (node == Node::none) return false;
  site.fn[node].hint = site.fn[node].hint == Hint::prefer ? Hint::avoid : Hint::prefer;
  return true;
}

bool guard_code(const Site& site) {
  Excerpt excerpt(site);
  const Node node = excerpt.builder.begin_if(live_condition(site, excerpt.builder));
  excerpt.surgery.append(site.fn[node].first, excerpt.piece);
  return excerpt.close();
}

bool repeat_code(const Site& site) {
  Excerpt excerpt(site);
  if (!excerpt.escapes() && site.random.percent(70))
    return put_in_counted_loop(site, excerpt, site.random.between(2, 5));
  passes::CloneMap map;
  const Arm copy = excerpt.surgery.clone(site.fn, excerpt.piece, map);
  excerpt.surgery.append(site.fn[excerpt.builder.cursor.block].arm, copy);
  excerpt.put_back();
  return excerpt.close();
}

bool delete_code(const Site& site) {
  Excerpt excerpt(site);
  excerpt.surgery.discard(excerpt.piece);
  return excerpt.close();
}

bool keep_one_arm(const Site& site) {
  const Node node = some_node(site, NodeKind::if_);
  if (node == Node::none) return false;
  Surgery surgery(site.module, site.fn);
  surgery.replace(node, surgery.cut(site.random.percent(50) ? site.fn[node].first : site.fn[node].last));
  surgery.close();
  return true;
}

constexpr Change flow_table[] = {
    {"add_dead_block", Effect::keeps_meaning, 14, add_dead_block},
    {"wrap_in_if", Effect::keeps_meaning, 6, wrap_in_if},
    {"wrap_in_loop", Effect::keeps_meaning, 10, wrap_in_loop},
    {"wrap_in_switch", Effect::keeps_meaning, 4, wrap_in_switch},
    {"copy_into_both_arms", Effect::keeps_meaning, 5, copy_into_both_arms},
    {"swap_arms", Effect::keeps_meaning, 3, swap_arms},
    {"change_hint", Effect::keeps_meaning, 3, change_hint},
    {"add_live_jump", Effect::changes_code, 5, add_live_jump},
    {"guard_code", Effect::changes_code, 3, guard_code},
    {"repeat_code", Effect::changes_code, 7, repeat_code},
    {"delete_code", Effect::changes_code, 2, delete_code},
    {"keep_one_arm", Effect::changes_code, 2, keep_one_arm},
};

}  // namespace

std::span<const Change> flow_changes() { return flow_table; }

}  // namespace lockstep::mutate
