// Ingredients are numbered kind by kind, in the order of the table. Forms follow, as they are met.
#include "fuzz/probe/ingredients.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>
#include <unordered_map>

#include "compiler/glsl/style.h"
#include "compiler/ir/walk.h"
#include "fuzz/probe/forms.h"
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
    if (program.spirv.words.empty() || test.settings.glsl_spellings) continue;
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

std::vector<unsigned> glsl_spellings_in(const Test& test, Features /*features*/) {
  std::vector<unsigned> members;
  for (const glsl::Spelling spelling : glsl::members_of(test.settings.glsl_spellings.value_or(0)))
    members.push_back(index_of(spelling));
  return members;
}

void leave_out_glsl_spelling(unsigned i, GeneratorPolicy& policy) {
  policy.glsl_spellings = policy.glsl_spellings.value_or(glsl::all_spellings) & ~bit_of(static_cast<glsl::Spelling>(i));
}

constexpr Kind kinds[] = {
    {"feature", feature_names.size(), true, [](unsigned i) { return feature_names[i]; }, features_in,
     [](unsigned i, GeneratorPolicy& policy) { policy.allowed = policy.allowed.without(static_cast<Feature>(i)); }},
    {"operation", ir::op_count, false, [](unsigned i) { return ir::name_of(static_cast<ir::Op>(i)); }, operations_in,
     [](unsigned i, GeneratorPolicy& policy) { policy.avoided.push_back(static_cast<ir::Op>(i)); }},
    {"spelling", index_of(spirv::Spelling::count), true,
     [](unsigned i) { return spirv::name_of(static_cast<spirv::Spelling>(i)); }, spellings_in,
     [](unsigned i, GeneratorPolicy& policy) { policy.spellings &= ~bit_of(static_cast<spirv::Spelling>(i)); }},
    {"glsl", index_of(glsl::Spelling::count), true,
     [](unsigned i) { return glsl::name_of(static_cast<glsl::Spelling>(i)); }, glsl_spellings_in,
     leave_out_glsl_spelling},
};

constexpr std::string_view form_prefix = "form:";

std::string name_in(const Kind& kind, unsigned member) { return fmt::format("{}:{}", kind.name, kind.name_of(member)); }

struct Numbering {
  Numbering() {
    for (std::string& name : listed_ingredients()) add(std::move(name));
  }
  Ingredient add(std::string name) {
    names.push_back(std::move(name));
    return numbers[names.back()] = static_cast<Ingredient>(names.size() - 1);
  }

  std::deque<std::string> names;
  std::unordered_map<std::string, Ingredient> numbers;
};

Numbering& numbering() {
  static Numbering only;
  return only;
}

}  // namespace

const std::string& name_of(Ingredient ingredient) { return numbering().names[index_of(ingredient)]; }

std::optional<Ingredient> ingredient_named(const std::string& name) {
  if (const auto known = numbering().numbers.find(name); known != numbering().numbers.end()) return known->second;
  if (name.starts_with(fmt::format("{}Op", form_prefix)) && name.ends_with(')')) return numbering().add(name);
  return std::nullopt;
}

std::vector<std::string> listed_ingredients() {
  std::vector<std::string> names;
  for (const Kind& kind : kinds) {
    for (unsigned i = 0; i < kind.count; ++i) names.push_back(name_in(kind, i));
  }
  return names;
}

std::vector<std::string> ingredients_of(const Test& test, Features features) {
  std::vector<std::string> names = forms_of(test);
  for (const Kind& kind : kinds) {
    const std::vector<unsigned> members = kind.members_in(test, features);
    for (const unsigned member : std::set(members.begin(), members.end())) names.push_back(name_in(kind, member));
  }
  return names;
}

std::vector<std::string> forms_of(const Test& test) {
  std::set<std::string> forms;
  for (const Program& program : test.programs) forms.merge(forms_in(program.spirv.words));
  std::vector<std::string> names;
  names.reserve(forms.size());
  for (const std::string& form : forms) names.push_back(std::string(form_prefix) + form);
  return names;
}

bool is_form(Ingredient ingredient) { return name_of(ingredient).starts_with(form_prefix); }

bool is_essential(Ingredient ingredient) {
  return name_of(ingredient) == "feature:ifs" || name_of(ingredient) == "feature:loops";
}

void leave_out(Ingredient ingredient, GeneratorPolicy& policy) {
  unsigned member = index_of(ingredient);
  for (const Kind& kind : kinds) {
    if (member < kind.count) return kind.leave_out(member, policy);
    member -= kind.count;
  }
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
