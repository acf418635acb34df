// The IR as text; docs/internals/ir.md has the grammar. Printing numbers values in source order, so it does not depend
// on the order of past edits, and printing what was parsed gives the same text again.
#pragma once

#include <string>
#include <string_view>

#include "compiler/ir/ir.h"
#include "support/result.h"

namespace lockstep::ir {

std::string print(const Module& module);
std::string print(const Module& module, Type type);
// One instruction as it stands in `print(module)`, without indentation. For messages: it numbers the whole function.
std::string print(const Module& module, const Function& fn, Value id);

// The result is valid. `first_line` is the number of the text's first line in the file at `path`.
Result<Module> parse(std::string_view text, std::string_view path, uint32_t first_line = 1);

}  // namespace lockstep::ir
