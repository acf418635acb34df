// Blocks of shared memory that lie over each other, each with a type of its own. An invocation has the same 16 bytes in
// all of them. Vulkan then allows no other shared variable.
#include "fuzz/gen/layout.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

Type some_view(Context& c) {
  ir::TypeTable& types = c.module.types;
  const Type pair = ir::u32.vector(2);
  switch (c.random.below(c.has(Feature::int64) ? 5 : 4)) {
    case 0: return types.array(ir::u32, 4);
    case 1: return ir::u32.vector(4);
    case 2: return types.array(pair, 2);
    case 3: return types.structure({pair, ir::u32, ir::u32});
    default: return types.array(ir::u64, 2);
  }
}

Value own_part_of_new_block(Context& c) {
  const Type block = c.module.types.structure({c.module.types.array(some_view(c), c.profile.invocations())});
  const ir::Variable variable = c.module.variables.add({.type = block, .space = ir::Space::shared, .aliased = true});
  const Value owner = local_index(c);
  return element_pointer(c, c.b().deref_struct(c.b().deref_var(variable), 0), owner);
}

}  // namespace

bool overlaid_blocks(Context& c, uint32_t room) {
  if (room < 20) return false;
  std::vector<Value> views;
  for (uint32_t n = c.random.between(2, 3); n > 0; --n) views.push_back(own_part_of_new_block(c));
  overwrite(c, views.front());
  for (uint32_t n = c.random.between(0, 3); n > 0; --n) {
    const Value part = some_part(c, c.random.pick(views));
    c.random.percent(50) ? overwrite(c, part) : c.offer(load_stored(c, part));
  }
  c.offer(load_stored(c, some_part(c, views.back())));
  return true;
}

}  // namespace lockstep::gen
