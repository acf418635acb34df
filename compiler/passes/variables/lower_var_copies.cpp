// Turns each copy into loads and stores. A wildcard becomes one of each for every element, or a loop if the array is
// long.
#include "compiler/ir/builder.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/structure.h"
#include "compiler/passes/variables/locals.h"

namespace lockstep::passes {

using namespace ir;

namespace {

constexpr uint32_t max_unrolled_length = 32;

// A pointer, and the derefs that have yet to be applied to it. The first of those is a wildcard.
struct Path {
  Value pointer;
  std::span<const Value> rest;
};

// From the root to `pointer`.
std::vector<Value> chain_of(const Function& fn, Value pointer) {
  std::vector<Value> chain{pointer};
  while (fn.op(pointer) >= Op::deref_struct && fn.op(pointer) <= Op::deref_wildcard) {
    chain.insert(chain.begin(), pointer = fn.operand(pointer, 0));
  }
  return chain;
}

Path start(const Function& fn, std::span<const Value> chain) {
  while (chain.size() > 1 && fn.op(chain[1]) != Op::deref_wildcard) chain = chain.subspan(1);
  return {chain[0], chain.subspan(1)};
}

Path choose_element(Builder& builder, Path path, Value index) {
  Function& fn = builder.fn;
  path = {builder.flagged(builder.deref_array(path.pointer, index), Flag::partial), path.rest.subspan(1)};
  for (; !path.rest.empty() && fn.op(path.rest[0]) != Op::deref_wildcard; path.rest = path.rest.subspan(1)) {
    const Value copy = builder.emit(fn[path.rest[0]], fn.srcs(path.rest[0]));
    fn.srcs(copy)[0] = std::exchange(path.pointer, copy);
  }
  return path;
}

void emit_copy(Builder& builder, Path to, Path from) {
  Function& fn = builder.fn;
  if (to.rest.empty() || from.rest.empty()) {
    builder.store(to.pointer, builder.load(from.pointer));
    return;
  }
  const auto copy_element = [&](Value index) {
    const Path element = choose_element(builder, to, index);
    emit_copy(builder, element, choose_element(builder, from, index));
  };
  const uint32_t length = builder.module.types.length(builder.module.types.pointee(fn.type(to.pointer)));
  if (length <= max_unrolled_length) {
    for (uint32_t i = 0; i < length; ++i) copy_element(builder.word(i));
    return;
  }
  const Node loop = builder.begin_loop();
  const Value index = builder.phi(first_block(fn, loop), u32, {{builder.word(0), fn[loop].before}});
  builder.jump_if(builder.alu_imm(Op::uge, index, length), Op::jump_break);
  copy_element(index);
  add_src(fn, index, {builder.alu_imm(Op::iadd, index, 1), last_block(fn, loop)});
  builder.end(loop);
}

}  // namespace

bool lower_var_copies(Function& fn, const PassContext& ctx) {
  Builder builder(ctx.module, fn);
  bool progress = false;
  for (Value id : instrs_safe(fn)) {
    if (fn.op(id) != Op::copy) continue;
    builder.replace_at(id);
    const std::vector<Value> to = chain_of(fn, fn.operand(id, 0)), from = chain_of(fn, fn.operand(id, 1));
    emit_copy(builder, start(fn, to), start(fn, from));
    remove(fn, id);
    progress = true;
  }
  if (progress) remove_unused_derefs(fn);
  return progress;
}

}  // namespace lockstep::passes
