#include "compiler/ir/query.h"

#include <algorithm>

#include "compiler/ir/evaluate.h"
#include "support/random.h"

namespace lockstep::ir {
namespace {

// Where control goes when it runs off the end of an arm.
Block fall_through(const Function& fn, Arm arm) {
  const NodeData& node = fn[fn[arm].node];
  if (node.kind != NodeKind::if_ && fn[arm].next != Arm::none) return fn[fn[arm].next].first;
  return node.kind == NodeKind::loop ? fn[node.first].first : node.after;
}

template <class T>
uint64_t hash_items(uint64_t seed, const std::vector<T>& items) {
  static_assert(std::has_unique_object_representations_v<T>);
  const auto* bytes = reinterpret_cast<const uint8_t*>(items.data());
  const size_t size = items.size() * sizeof(T);
  // A sum of independent terms, so that the multiplications overlap.
  uint64_t sum = size, key = seed;
  size_t at = 0;
  for (; at + 8 <= size; at += 8) sum += scramble(read_bytes(bytes + at, 8) + (key += golden_ratio));
  if (at < size) sum += read_bytes(bytes + at, static_cast<unsigned>(size - at));
  return mix(seed, sum);
}

}  // namespace

Node enclosing(const Function& fn, Block block, NodeKind kind) {
  Node node = parent(fn, block);
  while (node != Node::none && fn[node].kind != kind) node = parent(fn, node);
  return node;
}

bool contains(const Function& fn, Node node, Block block) {
  Node around = parent(fn, block);
  while (around != Node::none && around != node) around = parent(fn, around);
  return around == node;
}

Node jump_scope(const Function& fn, Block block) {
  switch (fn.op(fn[block].last)) {
    case Op::jump_break:
    case Op::jump_continue: return enclosing(fn, block, NodeKind::loop);
    case Op::jump_leave:
    case Op::jump_goto: {
      Node node = parent(fn, block);
      while (fn[node].kind == NodeKind::if_) node = parent(fn, node);
      return node;
    }
    default: return Node::none;
  }
}

Block sole_successor(const Function& fn, Block block) {
  const Instr& last = fn[fn[block].last];
  switch (last.op) {
    case Op::jump_break:
    case Op::jump_leave: return fn[jump_scope(fn, block)].after;
    case Op::jump_continue: return fn[fn[jump_scope(fn, block)].last].first;
    case Op::jump_goto: return fn[last.arm()].first;
    case Op::jump_return:
    case Op::unreachable: return Block::none;
    default: break;
  }
  const Node after = fn[block].after;
  if (after == Node::none) return fall_through(fn, fn[block].arm);
  return fn[after].first == Arm::none ? fn[after].after : first_block(fn, after);
}

void append_successors(const Function& fn, Block block, std::vector<Block>& successors) {
  const Value last = fn[block].last;
  if (fn.op(last) != Op::branch) {
    if (const Block next = sole_successor(fn, block); next != Block::none) successors.push_back(next);
    return;
  }
  const Node node = fn[block].after;
  const bool is_if = fn[node].kind == NodeKind::if_;
  std::vector<Arm> labelled;
  for (const Src& label : fn.srcs(last).subspan(1)) labelled.push_back(label.target());
  std::ranges::sort(labelled);
  for (const Arm arm : arms(fn, node)) {
    if (is_if || fn[last].arm() == arm || std::ranges::binary_search(labelled, arm))
      successors.push_back(fn[arm].first);
  }
  if (!is_if && fn[last].arm() == Arm::none) successors.push_back(fn[node].after);
}

Value phi_source(const Function& fn, Value phi, Block pred) {
  for (const Src& src : fn.srcs(phi)) {
    if (src.pred() == pred) return src.value;
  }
  return Value::none;
}

unsigned components_read(const Function& fn, Value id, unsigned i) {
  const Instr& instr = fn[id];
  if (is_alu(instr.op)) return instr.type.components;
  if (instr.op == Op::vec) return 1;
  return takes_swizzles(instr.op) ? instr.mode : fn.type(fn.operand(id, i)).components;
}

bool is_plain(const Function& fn, Src src, unsigned components) {
  return src.tag == 0 && fn.type(src.value).components == components &&
         ((src.swizzle ^ identity_swizzle) & low_mask(4 * components)) == 0;
}

Src compose(Src outer, Src inner) {
  Src both = inner;
  for (unsigned i = 0; i < max_components; ++i) both.set_component(i, inner.component(outer.component(i)));
  both.tag = outer.tag & Src::abs ? outer.tag : inner.tag ^ outer.tag;
  return both;
}

Src trace_component(const Function& fn, Src src, unsigned i) {
  for (src = src.channel(i);;) {
    const Instr& instr = fn[src.value];
    const bool is_vec = instr.op == Op::vec;
    if (!is_vec && (instr.op != Op::mov || instr.has(Flag::saturate) || instr.type.is_aggregate())) return src;
    const uint32_t outer = src.tag;
    src = is_vec ? fn.src(src.value, src.component(0)).channel(0) : fn.src(src.value, 0).channel(src.component(0));
    src.tag = outer & Src::abs ? outer : src.tag ^ outer;
  }
}

std::optional<uint64_t> constant_component(const Function& fn, Src src, unsigned i) {
  src = trace_component(fn, src, i);
  const Instr& instr = fn[src.value];
  if (instr.op != Op::constant) return std::nullopt;
  return apply_modifiers(src, instr.imm, instr.type.bits);
}

Variable root_variable(const Function& fn, Value pointer) {
  for (;; pointer = fn.operand(pointer, 0)) {
    const Op op = fn.op(pointer);
    if (op == Op::deref_var) return fn[pointer].variable();
    if (op != Op::deref_struct && op != Op::deref_array && op != Op::deref_wildcard) return Variable::none;
  }
}

bool observes_subgroups(const Module& module) {
  for (const FunctionId id : module.functions.ids()) {
    const Function& fn = module.functions[id];
    for (const Value value : instrs(fn)) {
      const Op op = fn.op(value);
      if (is_subgroup_operation(op) || op == Op::subgroup_barrier ||
          (op >= Op::subgroup_id && op <= Op::num_subgroups) ||
          (op >= Op::inverse_ballot && op <= Op::subgroup_lt_mask)) {
        return true;
      }
    }
  }
  return false;
}

uint32_t count_instructions(const Module& module) {
  uint32_t count = 0;
  for (const FunctionId id : module.functions.ids()) {
    for ([[maybe_unused]] const Value value : instrs(module.functions[id])) ++count;
  }
  return count;
}

uint64_t hash(const Module& module) {
  uint64_t sum = mix(index_of(module.entry), uint64_t{module.shared_bytes} << 32 | module.scratch_bytes);
  for (const Variable id : module.variables.ids()) {
    const VariableData& variable = module.variables[id];
    sum = mix(sum, std::bit_cast<uint64_t>(variable.type));
    sum = mix(sum, uint64_t{index_of(variable.owner)} << 8 | static_cast<uint8_t>(variable.space));
  }
  for (const FunctionId id : module.functions.ids()) {
    const Function& fn = module.functions[id];
    // Only what is in a block: a pass may intern a constant and then decide to change nothing.
    uint64_t code = 0;
    for (const Value value : instrs(fn)) {
      for (const uint64_t word : std::bit_cast<std::array<uint64_t, 6>>(fn[value])) code = (code + word) * golden_ratio;
      for (const Src& src : fn.srcs(value)) {
        code = (code + (uint64_t{src.tag} << 32 | index_of(src.value))) * golden_ratio + src.swizzle;
      }
      code ^= code >> 29;
    }
    sum = hash_items(hash_items(hash_items(mix(sum, code), fn.blocks.items()), fn.nodes.items()), fn.arms.items());
  }
  return sum;
}

}  // namespace lockstep::ir
