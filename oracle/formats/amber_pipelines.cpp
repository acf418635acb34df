// Reads AmberScript's PIPELINE and DERIVE_PIPELINE. At its END a pipeline becomes a program and a list of bindings.
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "compiler/ir/graphics.h"
#include "oracle/formats/amber_script.h"
#include "oracle/formats/directives.h"
#include "oracle/test/full_screen.h"
#include "oracle/test/subgroups.h"

namespace lockstep::formats::amber {
namespace {

// A value after AS, as in "AS float 1.5".
std::pair<DataType, uint64_t> take_typed_scalar(ScriptText& in) {
  in.expect("AS");
  const std::optional<DataType> type = amber_type(in.peek(), false);
  if (!type || type->scalars() != 1) in.fail_expected("a scalar type such as uint32");
  in.take("a type");
  return {*type, take_amber_scalar(in, type->scalar)};
}

class PipelineReader {
 public:
  PipelineReader(Script& script, Pipeline pipeline) : script_(script), in_(script.in), pipeline_(std::move(pipeline)) {}

  void read() {
    in_.expect_line_end();
    for (const uint32_t line = in_.line(); continues_block(in_, "PIPELINE", line); in_.expect_line_end())
      read_statement();
    make_dispatch();
    script_.pipelines.push_back(std::move(pipeline_));
  }

 private:
  void read_statement() {
    static constexpr std::pair<std::string_view, void (PipelineReader::*)()> statements[] = {
        {"ATTACH", &PipelineReader::read_attach},
        {"BIND", &PipelineReader::read_bind},
        {"SET", &PipelineReader::read_set},
        {"SUBGROUP", &PipelineReader::read_subgroup},
        {"COMPILE_OPTIONS", &PipelineReader::read_compile_options},
        {"SHADER_OPTIMIZATION", &PipelineReader::read_optimization},
        {"FRAMEBUFFER_SIZE", &PipelineReader::read_framebuffer_size},
    };
    for (const auto& [keyword, read] : statements) {
      if (in_.accept(keyword)) return (this->*read)();
    }
    if (pipeline_.graphics && accept_graphics_state(script_, pipeline_)) return;
    in_.fail_expected("ATTACH, BIND, SET, SUBGROUP, COMPILE_OPTIONS, SHADER_OPTIMIZATION or END");
  }

  uint32_t take_shader() { return take_known_name(in_, script_.shaders, "shader"); }
  uint32_t take_buffer() { return take_known_name(in_, script_.test.buffers, "buffer"); }

  void read_framebuffer_size() {
    const uint32_t width = in_.take_u32("a width"), height = in_.take_u32("a height");
    if (pipeline_.graphics)
      std::tie(pipeline_.graphics->state.width, pipeline_.graphics->state.height) = std::pair(width, height);
  }

  void read_attach() {
    const uint32_t shader = take_shader();
    const std::optional<ir::ShaderStage> stage = in_.accept("TYPE") ? take_stage(in_) : script_.shaders[shader].stage;
    if (pipeline_.graphics.has_value() == (stage.value_or(ir::ShaderStage::compute) == ir::ShaderStage::compute)) {
      in_.fail("the shader's stage does not belong in this kind of pipeline");
    }
    const bool is_vertex = pipeline_.graphics && stage == ir::ShaderStage::vertex;
    spirv::EntryPoint& entry = is_vertex ? pipeline_.graphics->vertex_entry : pipeline_.entry;
    if (std::exchange(is_vertex ? pipeline_.graphics->vertex_shader : pipeline_.shader, shader) != shader) entry = {};
    entry.stage = stage.value_or(ir::ShaderStage::compute);
    if (in_.accept("ENTRY_POINT")) entry.name = in_.take("the name of an entry point");
    std::vector<spirv::Specialization>& constants = entry.specializations;
    while (in_.accept("SPECIALIZE")) {
      const uint32_t id = in_.take_u32("the id of a constant");
      const auto [type, bits] = take_typed_scalar(in_);
      std::erase_if(constants, [id](const spirv::Specialization& constant) { return constant.id == id; });
      constants.push_back({id, bits, type.scalar_bytes()});
    }
  }

  KernelArgument take_argument() {
    if (in_.accept("ARG_NUMBER")) return {.number = in_.take_u32("the number of an argument")};
    if (!in_.accept("ARG_NAME")) in_.fail_expected("ARG_NAME or ARG_NUMBER");
    return {.name = std::string(in_.take("the name of an argument"))};
  }

  void read_set() {
    in_.expect("KERNEL");
    KernelArgument argument = take_argument();
    const auto [type, bits] = take_typed_scalar(in_);
    const std::string name = argument.name.empty() ? std::to_string(argument.number) : argument.name;
    argument.buffer = add_typed_buffer(script_, {pipeline_.name + '.' + name, lay_out(type, {bits})}, type);
    pipeline_.arguments.push_back(std::move(argument));
  }

  void read_bind() {
    if (in_.accept("SAMPLER") || in_.accept("SAMPLER_ARRAY")) return bind_samplers();
    const bool is_array = in_.accept("BUFFER_ARRAY");
    if (!is_array && !in_.accept("BUFFER")) in_.fail_expected("BUFFER or BUFFER_ARRAY");
    std::vector<Binding> bindings{{.buffer = take_buffer()}};
    while (is_array && in_.peek() != "AS") bindings.push_back({.buffer = take_buffer()});

    std::string_view usage = "storage";
    if (in_.peek() != "KERNEL") usage = take_usage();
    if (in_.accept("KERNEL")) {
      pipeline_.arguments.push_back(take_argument());
      pipeline_.arguments.back().buffer = bindings[0].buffer;
      return;
    }
    if (usage == "push_constant") {
      bindings = {{ir::push_constants, bindings[0].buffer}};
    } else if (is_among(usage, "storage uniform storage_dynamic uniform_dynamic")) {
      read_descriptors(bindings, usage.ends_with("_dynamic"));
    } else {
      read_views(bindings, usage);
    }
    amber::bind(pipeline_.bindings, bindings);
  }

  std::string_view take_usage() {
    in_.expect("AS");
    const std::string_view usage = in_.peek();
    if (usage == "resolve") in_.refuse("multisampled images");
    if (!is_among(
            usage,
            "storage uniform storage_dynamic uniform_dynamic push_constant uniform_texel_buffer storage_texel_buffer "
            "storage_image sampled_image combined_image_sampler input_attachment color depth_stencil")) {
      in_.fail_expected("a kind of binding such as storage, uniform, push_constant, sampled_image or color");
    }
    return in_.take("a kind of buffer");
  }

  graphics::Sampler take_sampler() { return script_.samplers[take_known_name(in_, script_.samplers, "sampler")].state; }

  void bind_samplers() {
    const std::optional<uint32_t> known = index_named(script_.test.buffers, "(sampler)");
    const uint32_t empty = known ? *known : add_typed_buffer(script_, {"(sampler)"}, {});
    std::vector<Binding> bindings;
    do {
      bindings.push_back({.buffer = empty, .view = {graphics::Usage::sampler}, .sampler = take_sampler()});
    } while (!is_among(in_.peek(), "DESCRIPTOR_SET KERNEL"));
    if (in_.peek() == "KERNEL") in_.refuse("samplers in a kernel");
    read_descriptors(bindings, false);
    amber::bind(pipeline_.bindings, bindings);
  }

  void read_views(std::vector<Binding>& bindings, std::string_view usage) {
    graphics::View view;
    fields_of(view)[0].set_word(usage);
    graphics::Sampler sampler;
    if (view.usage == graphics::Usage::combined_image_sampler) {
      in_.expect("SAMPLER");
      sampler = take_sampler();
    }
    if (view.usage >= graphics::Usage::color) {
      if (!pipeline_.graphics) in_.fail("only a graphics pipeline has attachments");
      if (view.usage == graphics::Usage::color) in_.expect("LOCATION");
      const uint32_t location = view.usage == graphics::Usage::color ? in_.take_u32("a location") : 0;
      if (location >= ir::max_color_attachments) in_.refuse("more than 8 color attachments");
      bindings = {{place_in_draw(view.usage, location), bindings[0].buffer}};
    } else {
      read_descriptors(bindings, false);
    }
    if (in_.accept("BASE_MIP_LEVEL")) view.base_level = static_cast<uint8_t>(std::min(in_.take_u32("a level"), 16U));
    for (Binding& binding : bindings) {
      if (view.base_level >= script_.images[binding.buffer].levels) in_.fail("the image has no such level");
      binding.view = view;
      binding.sampler = sampler;
    }
  }

  void read_descriptors(std::vector<Binding>& bindings, bool is_dynamic) {
    in_.expect("DESCRIPTOR_SET");
    ir::Resource resource{.set = in_.take_u32("the number of a set")};
    in_.expect("BINDING");
    resource.binding = in_.take_u32("the number of a binding");
    if (is_dynamic) {
      in_.expect("OFFSET");
      add_offsets(bindings);
    }
    if (in_.accept("DESCRIPTOR_OFFSET")) add_offsets(bindings);
    const bool has_ranges = in_.accept("DESCRIPTOR_RANGE");
    for (Binding& binding : bindings) {
      if (has_ranges && !in_.accept("-1")) binding.size = in_.take_u32("a range for each buffer");
      binding.resource = resource;
      ++resource.element;
    }
  }

  void add_offsets(std::vector<Binding>& bindings) {
    for (Binding& binding : bindings) {
      const size_t offset = size_t{binding.offset} + in_.take_u32("an offset for each buffer");
      const Buffer& buffer = script_.test.buffers[binding.buffer];
      if (offset > buffer.bytes.size())
        in_.fail(fmt::format("offset {} lies beyond the end of {}", offset, buffer.name));
      binding.offset = static_cast<uint32_t>(offset);
    }
  }

  void read_subgroup() {
    take_shader();
    for (const uint32_t line = in_.line(); continues_block(in_, "SUBGROUP", line); in_.expect_line_end()) {
      if (in_.accept("REQUIRED_SIZE")) {
        require_subgroup_size(take_subgroup_size());
        continue;
      }
      const bool is_fullness = in_.accept("FULLY_POPULATED");
      if (!is_fullness && !in_.accept("VARYING_SIZE"))
        in_.fail_expected("FULLY_POPULATED, VARYING_SIZE or REQUIRED_SIZE");
      const bool on = in_.accept("on");
      if (!on && !in_.accept("off")) in_.fail_expected("on or off");
      if (is_fullness) pipeline_.full_subgroups = on;
    }
  }

  uint32_t take_subgroup_size() {
    if (in_.accept("MIN")) return narrowest_subgroups;
    if (in_.accept("MAX")) return widest_subgroups;
    const uint32_t size = in_.take_u32("a size, MIN or MAX");
    if (size != 8 && size != 16 && size != 32) in_.refuse(fmt::format("subgroups of {}", size));
    return size;
  }

  void require_subgroup_size(uint32_t size) {
    uint32_t& pinned = script_.test.settings.subgroup_size;
    if (pinned != 0 && std::clamp(pinned, 8U, 32U) != std::clamp(size, 8U, 32U))
      in_.refuse("two subgroup sizes in one test");
    pinned = size;
  }

  // The options are for clspv. Most choose how arguments reach a Vulkan shader, which means nothing to a kernel.
  void read_compile_options() {
    take_shader();
    pipeline_.options.clear();
    for (const uint32_t line = in_.line(); continues_block(in_, "COMPILE_OPTIONS", line);) {
      const std::string_view option = in_.take("an option");
      if (is_among(option, "-pod-ubo -pod-pushconstant -cluster-pod-kernel-args -work-dim -global-offset")) continue;
      pipeline_.options += fmt::format("{} ", option);
    }
  }

  // Optimizing must not change the results, so the shader is checked as written. This one pass is meant to.
  void read_optimization() {
    take_shader();
    for (const uint32_t line = in_.line(); continues_block(in_, "SHADER_OPTIMIZATION", line);) {
      if (in_.take("a pass") == "--graphics-robust-access")
        in_.refuse("robust buffer access (--graphics-robust-access)");
    }
  }

  const spirv::Binary& compile(Shader& shader) const {
    if (shader.binary && shader.options == pipeline_.options) return *shader.binary;
    const spirv::Source source{shader.contents, shader.path, shader.first_line, script_.flags};
    shader.options = pipeline_.options;
    if (shader.format == "GLSL")
      return shader.binary.emplace(
          spirv::compile_glsl(source, shader.environment, shader.stage.value_or(ir::ShaderStage::compute)).or_throw());
    if (shader.format == "SPIRV-ASM") {
      spirv::Binary& binary = shader.binary.emplace(spirv::assemble(source, shader.environment).or_throw());
      const std::optional<uint32_t> text = index_named(script_.shaders, shader.name + std::string(amber_source_suffix));
      if (text && script_.test.settings.glsl_spellings) binary.glsl = script_.shaders[*text].contents;
      return binary;
    }
    if (shader.format == "SPIRV-HEX") return shader.binary.emplace(binary_from_hex(source));
    if (shader.format == "SPIRV-BIN")
      return shader.binary.emplace(spirv::from_bytes(shader.contents, shader.path).or_throw());
    return shader.binary.emplace(spirv::compile_opencl(source, shader.options).or_throw());
  }

  // With clspv, specialization constants 0 to 2 are the local size.
  static spirv::EntryPoint kernel_entry(const spirv::EntryPoint& attached) {
    spirv::EntryPoint entry{.name = attached.name, .kernel = {.dimensions = 3}};
    for (const spirv::Specialization& constant : attached.specializations) {
      if (constant.id < 3) entry.kernel.local_size[constant.id] = static_cast<uint32_t>(constant.bits);
    }
    return entry;
  }

  Binding binding_of(const KernelArgument& argument, const ir::Module& module) const {
    for (const ir::VariableData& variable : module.variables.items()) {
      const bool is_it = argument.name.empty() ? variable.resource == ir::Resource{.binding = argument.number}
                                               : variable.name == argument.name;
      if (is_it && is_buffer(variable)) return {variable.resource, argument.buffer};
      if (is_it && variable.image.kind != ir::ImageType::Kind::none)
        return {.resource = variable.resource, .buffer = argument.buffer, .view = {usage_of(variable.image)}};
    }
    if (!argument.name.empty()) in_.fail(fmt::format("the kernel has no argument '{}'", argument.name));
    return {{.binding = argument.number}, argument.buffer};
  }

  uint32_t vertex_program(const Graphics& parts) {
    if (!parts.vertex_shader) in_.fail(fmt::format("pipeline {} has no vertex shader", pipeline_.name));
    Shader& shader = script_.shaders[*parts.vertex_shader];
    const bool is_ours = shader.format.empty();
    const uint32_t program = add_program(script_.test, shader.name, is_ours ? *shader.binary : compile(shader),
                                         is_ours ? spirv::EntryPoint() : parts.vertex_entry, pipeline_.bindings)
                                 .or_throw();
    if (!script_.test.programs[program].is_vertex_shader())
      in_.fail(fmt::format("{} is no vertex shader", shader.name));
    return program;
  }

  void make_dispatch() {
    if (pipeline_.graphics) {
      if (!pipeline_.shader && pipeline_.graphics->vertex_shader) in_.refuse("a draw without a fragment shader");
      size_attachments(script_, pipeline_);
    }
    if (!pipeline_.shader) in_.fail(fmt::format("pipeline {} has no ATTACH", pipeline_.name));
    Shader& shader = script_.shaders[*pipeline_.shader];
    const spirv::EntryPoint entry = shader.format == "OPENCL-C" ? kernel_entry(pipeline_.entry) : pipeline_.entry;
    Dispatch& dispatch = pipeline_.dispatch;
    dispatch = {add_program(script_.test, shader.name, compile(shader), entry, pipeline_.bindings).or_throw(),
                {.bindings = pipeline_.bindings}};
    if (pipeline_.graphics) dispatch.launch.draw = {pipeline_.graphics->state, vertex_program(*pipeline_.graphics)};
    const ir::Module& module = script_.test.programs[dispatch.program].module;
    for (const KernelArgument& argument : pipeline_.arguments) {
      amber::bind(dispatch.launch.bindings, {binding_of(argument, module)});
    }
    const bool is_narrow = module.workgroup_size[0] % 16 != 0;
    if (pipeline_.full_subgroups && is_narrow && script_.test.settings.subgroup_size == 0)
      require_subgroup_size(narrowest_subgroups);
  }

  Script& script_;
  ScriptText& in_;
  Pipeline pipeline_;
};

}  // namespace

void bind(std::vector<Binding>& bound, const std::vector<Binding>& bindings) {
  const ir::Resource place = bindings[0].resource;
  const bool is_descriptor = bindings[0].view.usage < graphics::Usage::color;
  std::erase_if(bound, [&](const Binding& old) {
    return is_descriptor ? old.resource.set == place.set && old.resource.binding == place.binding
                         : old.resource == place;
  });
  bound.insert(bound.end(), bindings.begin(), bindings.end());
}

void read_pipeline(Script& script) {
  ScriptText& in = script.in;
  if (in.peek() == "ray_tracing") in.refuse("ray_tracing pipelines");
  const bool draws = in.accept("graphics");
  if (!draws && !in.accept("compute")) in.fail_expected("compute or graphics");
  Pipeline pipeline{take_new_name(in, script.pipelines, "pipeline")};
  if (draws) pipeline.graphics.emplace();
  PipelineReader(script, std::move(pipeline)).read();
}

void read_derived_pipeline(Script& script) {
  std::string name = take_new_name(script.in, script.pipelines, "pipeline");
  script.in.expect("FROM");
  Pipeline pipeline = script.pipelines[take_known_name(script.in, script.pipelines, "pipeline")];
  pipeline.name = std::move(name);
  PipelineReader(script, std::move(pipeline)).read();
}

}  // namespace lockstep::formats::amber
