// The files that a GLSL shader includes, and the places that glslang's log names in them.
#pragma once

#include <glslang/Public/ShaderLang.h>

#include <map>
#include <optional>
#include <string>

#include "compiler/spirv/tools.h"

namespace lockstep::spirv {

// Looks for "name" beside the file that includes it, and then as for <name>: in the folders of -I.
class GlslIncludes final : public glslang::TShader::Includer {
 public:
  static constexpr const char* main_name = "<the shader>";  // What glslang is told that the source is called.

  explicit GlslIncludes(const Source& source) : source_(source) {}

  IncludeResult* includeLocal(const char* name, const char* includer, size_t depth) override;
  IncludeResult* includeSystem(const char* name, const char* includer, size_t depth) override;
  void releaseInclude(IncludeResult* result) override;

  // Why a file that exists was refused. An error cannot be thrown through glslang.
  const std::optional<Error>& refusal() const { return refusal_; }

  struct Message {
    std::string place;  // "a.comp:12"
    std::string text;
    std::string line;  // What the source has there.
  };
  // From a line of the log without its "ERROR: ", such as "a.glsl:12: 'x' : undeclared identifier".
  Message parse_message(std::string_view logged) const;

 private:
  IncludeResult* open(const std::string& path, size_t depth);

  const Source& source_;
  std::map<std::string, std::string, std::less<>> texts_;  // By path.
  std::optional<Error> refusal_;
};

}  // namespace lockstep::spirv
