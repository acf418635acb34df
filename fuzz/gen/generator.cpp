#include "fuzz/gen/generator.h"

#include <fmt/core.h>

#include "compiler/spirv/writer.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/ssa.h"
#include "fuzz/gen/statements.h"

namespace lockstep {
namespace gen {
namespace {

constexpr uint32_t least_size = 380, most_size = 520;  // In the unit of `Context::size`.

void generate_main(Context& c) {
  c.module.entry = c.module.functions.add({});
  Frame frame(c.module, c.module.entry);
  c.frame = &frame;
  c.fn().name = "main";
  // Among gotos, where lanes meet again is the compiler's choice.
  frame.scope.convergent = !c.has(Feature::gotos);
  // A lane that has returned cannot meet the others at a barrier.
  frame.scope.may_return = c.has(Feature::early_returns) && !c.has(Feature::shared_memory);

  Nested body(c);
  begin_function(c);
  if (c.has(Feature::private_variables)) {
    for (uint32_t n = c.random.between(1, 2); n > 0; --n) {
      const Type type = c.random.percent(50) ? some_aggregate(c, 6) : some_numeric(c);
      c.globals.push_back(new_variable(c, type, ir::Space::private_));
    }
  }
  statements(c, c.random.between(least_size, most_size));
  for (const Object& object : std::vector(c.globals)) offer_contents(c, object);
  body.close();
  output(c, read(c, frame.checksum));
  c.frame = nullptr;
}

void finish_functions(Context& c) {
  const bool flattens = c.has(Feature::gotos) && c.random.percent(85);
  for (ir::FunctionId id : c.module.functions.ids()) {
    ir::Function& fn = c.module.functions[id];
    if (flattens) flatten_to_gotos(c, fn);
    registers_to_values(c.module, fn);
    ir::compact(fn);
  }
}

}  // namespace
}  // namespace gen

Test generate(uint64_t seed, uint64_t index, const GeneratorPolicy& policy) {
  gen::Context c(mix(seed, index), policy);
  gen::draw_statement_menu(c);
  gen::generate_main(c);

  Test test{.generated = true};
  Dispatch dispatch{.launch = {.groups = c.profile.groups}};
  gen::finish_records(c, test, dispatch.launch);
  gen::finish_functions(c);
  test.commands.emplace_back(std::move(dispatch));
  test.settings = {.rules = policy.rules,
                   .subgroup_size = c.module.subgroup_size,
                   .garbage_seed = c.random.next(),
                   .style = c.random.next(),
                   .origin = fmt::format("seed {}, test {}", seed, index)};
  test.settings.compile = random_compile_options(c.random);
  if (c.module.subgroup_size != 0) test.settings.compile.simd = c.module.subgroup_size;

  Program& program = test.programs.emplace_back(Program{.name = "generated", .module = std::move(c.module)});
  if (!c.profile.is_opencl()) {
    Result<spirv::Written> written = spirv::write(program.module, test.settings.style);
    if (!written) LOCKSTEP_UNREACHABLE(written.error().message);
    program.spirv.words = std::move(written->words);
    program.entry = std::move(written->entry);
    test.features = std::move(written->features);
    test.extensions = std::move(written->extensions);
  }
  return test;
}

}  // namespace lockstep
