// The things that the generator can leave out of a test: its features, its operations and the ways to spell it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/gen/generator.h"

namespace lockstep {

enum class Ingredient : uint16_t {};

std::vector<Ingredient> all_ingredients();
std::string name_of(Ingredient ingredient);  // "feature:int8", "operation:imul_high", "spelling:null-constants".
std::optional<Ingredient> ingredient_named(std::string_view name);

// Sorted. `features` are those that were drawn for the test. A spelling counts if the test would differ without it.
std::vector<Ingredient> ingredients_of(const Test& test, Features features);

void leave_out(Ingredient ingredient, GeneratorPolicy& policy);

// Leaves out features and spellings at random, so that about `percent` of them remain.
void thin_out(Random& random, uint32_t percent, GeneratorPolicy& policy);

}  // namespace lockstep
