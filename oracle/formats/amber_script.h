// What the parts of the AmberScript reader share. Each `read_` function starts after its keyword.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "oracle/formats/data_types.h"
#include "oracle/formats/parts.h"

namespace lockstep::formats::amber {

struct Shader {
  std::string name, format, environment;
  std::string contents, path;
  uint32_t first_line = 1;
  std::optional<spirv::Binary> binary;  // Compiled when first needed, with these options.
  std::string options;
};

struct VirtualFile {
  std::string name;
  spirv::Source source;
};

struct KernelArgument {
  std::string name;  // Or else:
  uint32_t number = 0;
  uint32_t buffer = 0;
};

struct Pipeline {
  std::string name;
  std::optional<uint32_t> shader;
  spirv::EntryPoint entry;
  std::string options;
  bool full_subgroups = false;
  std::vector<Binding> bindings;
  std::vector<KernelArgument> arguments;
  Dispatch dispatch;  // Made from the rest at the pipeline's END.
};

struct Script {
  ScriptText in;
  Test test;
  std::vector<DataType> buffer_types;  // For each of the test's buffers.
  std::vector<Shader> shaders;
  std::vector<VirtualFile> files;
  std::vector<Pipeline> pipelines;
  size_t repeated_parts = 0;
};

template <class Named>
std::string take_new_name(ScriptText& in, const std::vector<Named>& items, const std::string& noun) {
  std::string name(in.take("a name for the " + noun));
  if (index_named(items, name)) in.fail("there is already a " + noun + " '" + name + "'");
  return name;
}

template <class Named>
uint32_t take_known_name(ScriptText& in, const std::vector<Named>& items, const std::string& noun) {
  const std::string name(in.take("the name of a " + noun));
  const std::optional<uint32_t> index = index_named(items, name);
  if (!index) in.fail("there is no " + noun + " '" + name + "'");
  return *index;
}

// Moves to the next word of a block that began at `first_line`; false once its END has been read.
bool continues_block(ScriptText& in, std::string_view block, uint32_t first_line);

void read_buffer(Script& script);
void read_expect(Script& script);
void read_pipeline(Script& script);
void read_derived_pipeline(Script& script);

// Hexadecimal bytes, as both script languages have them.
spirv::Binary binary_from_hex(const spirv::Source& source);

}  // namespace lockstep::formats::amber
