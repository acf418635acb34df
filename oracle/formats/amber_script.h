// What the parts of the AmberScript reader share. Each `read_` function starts after its keyword.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "oracle/formats/data_types.h"
#include "oracle/formats/fields.h"
#include "oracle/formats/parts.h"

namespace lockstep::formats::amber {

struct Shader {
  std::string name, format, environment;  // PASSTHROUGH has no format.
  std::string contents, path;
  uint32_t first_line = 1;
  std::optional<spirv::Binary> binary;  // Compiled when first needed, with these options.
  std::string options;
  std::optional<ir::ShaderStage> stage;  // None for `multi`.
};

struct NamedSampler {
  std::string name;
  graphics::Sampler state;
};

struct Structure {
  struct Member {
    std::string type;
    std::optional<uint32_t> offset;
  };

  std::string name;
  std::optional<uint32_t> stride;
  std::vector<Member> members;
};

// What only a graphics pipeline has.
struct Graphics {
  graphics::DrawState state{.width = 250, .height = 250};
  std::optional<uint32_t> vertex_shader;
  spirv::EntryPoint vertex_entry;
  std::array<float, 4> clear_color{};
  float clear_depth = 1;
  uint32_t clear_stencil = 0;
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
  std::optional<Graphics> graphics;
  Dispatch dispatch;  // Made from the rest at the pipeline's END.
};

struct Script {
  ScriptText in;
  Test test;
  std::vector<DataType> buffer_types;  // For each of the test's buffers.
  std::vector<graphics::View> images;  // Likewise: its size and levels, if it is an image.
  std::vector<NamedSampler> samplers;
  std::vector<Structure> structures;
  std::vector<Shader> shaders;
  std::vector<VirtualFile> files;
  std::vector<Pipeline> pipelines;
  size_t repeated_parts = 0, cleared_bytes = 0;
  bool is_in_repeat = false;
  spirv::BuildFlags flags;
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

ir::ShaderStage take_stage(ScriptText& in);

uint32_t add_typed_buffer(Script& script, Buffer buffer, const DataType& type);
void resize_image(Script& script, uint32_t buffer, std::array<uint32_t, 3> size);

void read_buffer(Script& script);
void read_image(Script& script);
void read_structure(Script& script);
void read_expect(Script& script);
void read_pipeline(Script& script);
void read_derived_pipeline(Script& script);

// amber_draws.cpp
void read_sampler(Script& script);
bool accept_graphics_state(Script& script, Pipeline& pipeline);  // A statement of a graphics pipeline.
void size_attachments(Script& script, Pipeline& pipeline);
void read_clear(Script& script);
void read_clear_color(Script& script);
void read_clear_depth(Script& script);
void read_clear_stencil(Script& script);
void read_draw(Script& script, Launch& launch, graphics::DrawState& state);  // After RUN and its pipeline.
void complete_views(Script& script, Launch& launch);  // With the sizes that the images have by now.

// Replaces what a parent pipeline or an earlier line bound in the same place.
void bind(std::vector<Binding>& bound, const std::vector<Binding>& bindings);

// Hexadecimal bytes, as both script languages have them.
spirv::Binary binary_from_hex(const spirv::Source& source);

}  // namespace lockstep::formats::amber
