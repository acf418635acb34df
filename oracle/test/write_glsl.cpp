#include "oracle/test/write_glsl.h"

#include "compiler/glsl/writer.h"
#include "compiler/spirv/environment.h"

namespace lockstep {

Result<spirv::ShaderText> glsl_for(const Program& program, const Settings& settings) {
  return guarded([&] {
    if (program.spirv.words.empty()) unsupported("this target takes Vulkan shaders, and the test has only IR");
    spirv::ShaderText shader{program.spirv.glsl, program.module.stage,
                             spirv::minor_version({}, spirv::environment_of(program.spirv.words))};
    if (!shader.text.empty()) return shader;
    shader.text = glsl::write(spirv::read(program.spirv, program.entry).or_throw(),
                              {settings.style, glsl_spellings_of(settings)}, program.entry.specializations)
                      .or_throw();
    return shader;
  });
}

uint64_t glsl_spellings_of(const Settings& settings) {
  return glsl::Style(settings.style, settings.glsl_spellings.value_or(glsl::all_spellings)).chosen();
}

}  // namespace lockstep
