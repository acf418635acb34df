// TGSI, Gallium's register-based IR, in its text form. docs/internals/tgsi.md has the dialect.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "compiler/ir/ir.h"
#include "support/result.h"

namespace lockstep::tgsi {

// What Gallium keeps beside a shader's text. Without an entry, index N of a file is binding N of the set noted here.
struct Interface {
  using Bindings = std::map<uint32_t, ir::Resource>;
  Bindings buffers, constants, views, images;  // Sets 0, 1, 2 and 3.
  Bindings samplers;                           // Of the views that are not combined with theirs.
  uint32_t shared_bytes = 32768, private_bytes = 1024;
};

struct Written {
  std::string text;
  Interface interface;
};

// `lowered` is what the pass pipeline made of `source`, which still has the types of its images. What TGSI cannot
// express is unsupported, by name.
Result<Written> write(const ir::Module& lowered, const ir::Module& source);

Result<ir::Module> read(std::string_view text, std::string_view path, const Interface& interface = {});

}  // namespace lockstep::tgsi
