// Prepares a copy of the module, writes the functions that its entry point reaches, and puts the declarations first.
#include "compiler/glsl/writer.h"

#include "compiler/glsl/function_writer.h"
#include "compiler/glsl/prepare.h"

namespace lockstep::glsl {
namespace {

std::string write_prepared(const ir::Module& module, Style style,
                           std::span<const spirv::Specialization> specializations) {
  Declarations declarations(module, style);
  Expressions expressions(declarations, specializations);
  Variables variables(declarations);
  std::string prototypes, definitions;
  for (const ir::FunctionId function : callees_first(module)) {
    const FunctionText text = FunctionWriter(declarations, expressions, variables, function).write();
    const std::string definition = '\n' + text.head + " {\n" + text.body + "}\n";
    if (style.uses(Spelling::prototypes)) {
      definitions.insert(0, definition);
      if (function != module.entry) prototypes += text.head + ";\n";
    } else {
      definitions += definition;
    }
  }
  variables.declare_outputs();
  return declarations.text() + prototypes + definitions;
}

}  // namespace

Result<std::string> write(const ir::Module& module, Style style,
                          std::span<const spirv::Specialization> specializations) {
  return guarded([&] { return write_prepared(prepared(module), style, specializations); });
}

}  // namespace lockstep::glsl
