#include "reports/explain/glsl.h"

#include <fmt/format.h>

#include "compiler/glsl/writer.h"
#include "compiler/spirv/writer.h"
#include "oracle/targets/spirv_cross/translator.h"

namespace lockstep {

Result<GlslListing> glsl_of(const Test& test) {
  return guarded([&] {
    GlslListing listing{.is_what_failed = test.settings.glsl_spellings.has_value()};
    std::string_view writer = "lockstep";
    for (const Program& program : test.programs) {
      if (program.module.language != ir::Language::vulkan) unsupported("an OpenCL kernel has no form in GLSL");
      listing.is_what_failed &= !program.spirv.glsl.empty();
      Result<std::string> text = listing.is_what_failed ? program.spirv.glsl : glsl::write(program.module);
      if (!text) {
        writer = "SPIRV-Cross";
        text = cross_compile(program.spirv.words.empty() ? spirv::write(program.module)->words : program.spirv.words);
      }
      if (test.programs.size() > 1) listing.text += fmt::format("// {}\n", program.name);
      listing.text += text.or_throw();
    }
    listing.origin = listing.is_what_failed
                         ? "The very text that was compiled."
                         : fmt::format("From {}, for reading. Compiled again, it need not show the finding.", writer);
    return listing;
  });
}

}  // namespace lockstep
