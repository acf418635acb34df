// The things that generated tests can do without. The generator can be told to leave out a feature, an operation or a
// spelling. A test with an unwanted form of instruction, or word of GLSL, is drawn again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/gen/generator.h"

namespace lockstep {

// The number means something only in this process. Between processes and in files, ingredients go by name:
// "feature:int8", "operation:imul_high", "spelling:null-constants", "glsl:increments", "form:OpSNegate(u32)",
// "word:coherent".
enum class Ingredient : uint32_t {};

const std::string& name_of(Ingredient ingredient);
std::optional<Ingredient> ingredient_named(const std::string& name);
std::vector<std::string> listed_ingredients();  // All but the forms and words, which have no end.

// `features` are those that were drawn for the test. A spelling counts if the test would differ without it.
std::vector<std::string> ingredients_of(const Test& test, Features features);
std::vector<std::string> forms_of(const Test& test);  // Those of its ingredients.
std::vector<std::string> words_of(const Test& test);  // Likewise, for a tool that starts from GLSL.
bool is_form(Ingredient ingredient);                  // A word is one too.
bool is_word(Ingredient ingredient);
bool is_essential(Ingredient ingredient);  // A compiler that refuses it is broken, and must not be helped to pass.

void leave_out(Ingredient ingredient, GeneratorPolicy& policy);  // For a form it does nothing.

// Leaves out features and spellings at random, so that about `percent` of them remain.
void thin_out(Random& random, uint32_t percent, GeneratorPolicy& policy);

}  // namespace lockstep
