// Ingredients are numbered kind by kind, in the order of the table.
#include "fuzz/probe/ingredients.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/walk.h"
#include "oracle/test/write_spirv.h"

namespace lockstep {
namespace {

struct Kind {
  std::string_view name;
  unsigned count;
  bool is_thinned_out;
  std::string_view (*name_of)(unsigned member);
  std::vector<unsigned> (*members_in)(const Test& test, Features features);
  void (*leave_out)(unsigned member, GeneratorPolicy& policy);
};

std::vector<unsigned> features_in(const Test& /*test*/, Features features) {
  std::vector<unsigned> members;
  for (unsigned i = 0; i < feature_names.size(); ++i) {
    if (features.has(static_cast<Feature>(i))) members.push_back(i);
  }
  return members;
}

std::vector<unsigned> operations_in(const Test& test, Features /*features*/) {
  std::vector<unsigned> members;
  for (const Program& program : test.programs) {
    for (const ir::Function& fn : program.module.functions.items()) {
      for (const ir::Value id : ir::instrs(fn)) members.push_back(index_of(fn.op(id)));
    }
  }
  return members;
}

std::vector<unsigned> spellings_in(const Test& test, Features /*features*/) {
  std::vector<unsigned> members;
  for (const Program& program : test.programs) {
    if (program.spirv.words.empty()) continue;
    Program respelled = program;
    const auto words_in = [&](spirv::Style style) {
      return write_spirv(respelled, style) ? respelled.spirv.words : std::vector<uint32_t>();
    };
    const spirv::Style style = test.settings.spirv_style();
    const std::vector<uint32_t> usual = words_in(style);
    for (const spirv::Spelling spelling : spirv::members_of(test.settings.spellings)) {
      if (words_in(style.without(spelling)) != usual) members.push_back(index_of(spelling));
    }
  }
  return members;
}

constexpr Kind kinds[] = {
    {"feature", feature_names.size(), true, [](unsigned i) { return feature_names[i]; }, features_in,
     [](unsigned i, GeneratorPolicy& policy) { policy.allowed = policy.allowed.without(static_cast<Feature>(i)); }},
    {"operation", ir::op_count, false, [](unsigned i) { return ir::name_of(static_cast<ir::Op>(i)); }, operations_in,
     [](unsigned i, GeneratorPolicy& policy) { policy.avoided.push_back(static_cast<ir::Op>(i)); }},
    {"spelling", index_of(spirv::Spelling::count), true,
     [](unsigned i) { return spirv::name_of(static_cast<spirv::Spelling>(i)); }, spellings_in,
     [](unsigned i, GeneratorPolicy& policy) { policy.spellings &= ~bit_of(static_cast<spirv::Spelling>(i)); }},
};

struct Member {
  const Kind& kind;
  unsigned index;
};

Member member_of(Ingredient ingredient) {
  const Kind* kind = kinds;
  unsigned index = index_of(ingredient);
  while (index >= kind->count) index -= kind++->count;
  return {*kind, index};
}

}  // namespace

std::vector<Ingredient> all_ingredients() {
  std::vector<Ingredient> all;
  for (const Kind& kind : kinds) {
    for (unsigned i = 0; i < kind.count; ++i) all.push_back(static_cast<Ingredient>(all.size()));
  }
  return all;
}

std::string name_of(Ingredient ingredient) {
  const auto [kind, index] = member_of(ingredient);
  return fmt::format("{}:{}", kind.name, kind.name_of(index));
}

std::optional<Ingredient> ingredient_named(std::string_view name) {
  for (const Ingredient ingredient : all_ingredients()) {
    if (name_of(ingredient) == name) return ingredient;
  }
  return std::nullopt;
}

std::vector<Ingredient> ingredients_of(const Test& test, Features features) {
  std::vector<Ingredient> all;
  unsigned first = 0;
  for (const Kind& kind : kinds) {
    for (const unsigned member : kind.members_in(test, features))
      all.push_back(static_cast<Ingredient>(first + member));
    first += kind.count;
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

void leave_out(Ingredient ingredient, GeneratorPolicy& policy) {
  const auto [kind, index] = member_of(ingredient);
  kind.leave_out(index, policy);
}

void thin_out(Random& random, uint32_t percent, GeneratorPolicy& policy) {
  const Features allowed = policy.allowed;
  for (const Kind& kind : kinds) {
    for (unsigned i = 0; kind.is_thinned_out && i < kind.count; ++i) {
      if (!random.percent(percent)) kind.leave_out(i, policy);
    }
  }
  // It decides the test's language.
  if (allowed.has(Feature::opencl)) policy.allowed = policy.allowed.with(Feature::opencl);
}

}  // namespace lockstep
