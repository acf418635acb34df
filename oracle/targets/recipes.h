// The steps that the recipes of several targets have in common.
#pragma once

#include "oracle/target_kind.h"

namespace lockstep {

struct AssembledModule {
  std::string stem;  // Of its files.
  std::string environment;
};

// Adds the assembly of each shader, and the commands that assemble it.
std::vector<AssembledModule> add_modules(const Test& test, Recipe& recipe);

// Adds the command that shows the finding in a file of SPIR-V, if it is one that shows there.
void add_inspection(const Verdict& verdict, std::string_view binary, Recipe& recipe);
void add_wrong_word(const Verdict& verdict, Recipe& recipe);  // To the remark, if there is one.

// Whether an EXPECT line checks a wrong word. Those lines hold only the words that Vulkan fixes exactly.
bool amber_sees_it(const Test& test, const Verdict& verdict);

std::string amber_command(const Test& test, std::string_view file);  // For a test that AmberScript holds.

}  // namespace lockstep
