// Ingredients are numbered kind by kind, in the order of the table. Forms follow, as they are met.
#include "fuzz/probe/ingredients.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <set>
#include <span>
#include <unordered_map>

#include "compiler/glsl/style.h"
#include "compiler/ir/walk.h"
#include "compiler/spirv/writer.h"
#include "fuzz/probe/forms.h"
#include "oracle/test/write_glsl.h"
#include "support/characters.h"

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

// Adds those of the group without which a test would differ. Few do, so several are taken away at once.
void add_those_that_count(std::span<const spirv::Spelling> group,
                          const std::function<bool(spirv::Spellings)>& differs_without,
                          std::vector<unsigned>& members) {
  constexpr size_t parts = 4;
  spirv::Spellings set = 0;
  for (const spirv::Spelling spelling : group) set |= bit_of(spelling);
  if (set == 0 || !differs_without(set)) return;
  if (group.size() == 1) return members.push_back(index_of(group[0]));
  const size_t step = (group.size() + parts - 1) / parts;
  for (size_t at = 0; at < group.size(); at += step)
    add_those_that_count(group.subspan(at, std::min(step, group.size() - at)), differs_without, members);
}

std::vector<unsigned> spellings_in(const Test& test, Features /*features*/) {
  std::vector<unsigned> members;
  const spirv::Style style = test.settings.spirv_style();
  std::vector<spirv::Spelling> allowed = spirv::members_of(test.settings.spellings);
  // The others count only if they are chosen anew for each kind of construct.
  const auto unlikely = std::ranges::stable_partition(allowed, [&](spirv::Spelling one) { return style.uses(one); });
  for (const Program& program : test.programs) {
    if (program.spirv.words.empty() || test.settings.glsl_spellings) continue;
    const auto written_without = [&](spirv::Spellings set) {
      spirv::Style narrowed = style;
      for (const spirv::Spelling spelling : spirv::members_of(set)) narrowed = narrowed.without(spelling);
      Result<spirv::Written> written = spirv::write(program.module, narrowed);
      return written ? std::move(written->words) : std::vector<uint32_t>();
    };
    const auto differs = [&, usual = written_without(0)](spirv::Spellings set) {
      return written_without(set) != usual;
    };
    add_those_that_count({allowed.begin(), unlikely.begin()}, differs, members);
    add_those_that_count(unlikely, differs, members);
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

constexpr std::string_view form_prefix = "form:", word_prefix = "word:";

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
  const bool names_a_word = name.starts_with(word_prefix) && name.size() > word_prefix.size() &&
                            std::ranges::all_of(name.substr(word_prefix.size()), is_word_character);
  return names_a_word ? std::optional(numbering().add(name)) : std::nullopt;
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
  if (test.settings.glsl_spellings) std::ranges::move(words_of(test), std::back_inserter(names));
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

std::vector<std::string> words_of(const Test& test) {
  std::set<std::string> words;
  for (const Program& program : test.programs) {
    if (const Result<spirv::ShaderText> shader = glsl_for(program, test.settings)) words.merge(words_in(shader->text));
  }
  std::vector<std::string> names;
  names.reserve(words.size());
  for (const std::string& word : words) names.push_back(std::string(word_prefix) + word);
  return names;
}

bool is_form(Ingredient ingredient) { return name_of(ingredient).starts_with(form_prefix) || is_word(ingredient); }

bool is_word(Ingredient ingredient) { return name_of(ingredient).starts_with(word_prefix); }

bool is_essential(Ingredient ingredient) {
  constexpr std::string_view essentials[] = {"feature:ifs", "feature:loops", "word:if",   "word:else",
                                             "word:for",    "word:while",    "word:break"};
  return std::ranges::count(essentials, name_of(ingredient)) != 0;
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
