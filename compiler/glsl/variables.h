// Declares the module's global variables, each when it is first mentioned.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "compiler/glsl/declarations.h"

namespace lockstep::glsl {

struct Declared {
  std::string name;              // Empty for a block without an instance name.
  std::optional<Layout> layout;  // None: all its parts have the types of values.
  bool is_signed = false;        // Its integers are, whatever the style says.
};

class Variables {
 public:
  explicit Variables(Declarations& declarations);

  // A combined image that is sampled with a comparison has another type, and so a declaration of its own.
  const Declared& declared(ir::Variable variable, bool compares = false);
  void declare_outputs();  // They count even if nothing writes them.

  std::string name_of(ir::Variable variable) const;

 private:
  Declared declare_block(ir::Variable variable);
  Declared declare_varying(ir::Variable variable);
  Declared declare_built_in_output(const ir::VariableData& data);
  Declared declare_image(ir::Variable variable, bool compares);
  std::string array_of_descriptors(const ir::VariableData& data);

  Declarations& declarations_;
  const ir::Module& module_;
  Arena<ir::Variable, uint8_t> is_written_;
  std::map<std::pair<ir::Variable, bool>, Declared> declared_;
};

// "isampler2DArray" for the noun "sampler".
std::string image_type_name(ir::ImageType image, std::string_view noun, bool compares);

}  // namespace lockstep::glsl
