// Reads AmberScript's PIPELINE and DERIVE_PIPELINE. At its END a pipeline becomes a program and a list of bindings.
#include <fmt/core.h>

#include <algorithm>

#include "oracle/formats/amber_script.h"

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
    in_.fail_expected("ATTACH, BIND, SET, SUBGROUP, COMPILE_OPTIONS, SHADER_OPTIMIZATION or END");
  }

  uint32_t take_shader() { return take_known_name(in_, script_.shaders, "shader"); }
  uint32_t take_buffer() { return take_known_name(in_, script_.test.buffers, "buffer"); }

  void read_framebuffer_size() {
    in_.take_u32("a width");
    in_.take_u32("a height");
  }

  void read_attach() {
    const uint32_t shader = take_shader();
    if (pipeline_.shader != shader) pipeline_.entry = {};
    pipeline_.shader = shader;
    if (in_.accept("TYPE")) in_.expect("compute");
    if (in_.accept("ENTRY_POINT")) pipeline_.entry.name = in_.take("the name of an entry point");
    std::vector<spirv::Specialization>& constants = pipeline_.entry.specializations;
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
    argument.buffer = add_buffer(script_.test, {pipeline_.name + '.' + name, lay_out(type, {bits}), type.scalar});
    script_.buffer_types.push_back(type);
    pipeline_.arguments.push_back(std::move(argument));
  }

  void read_bind() {
    if (is_among(in_.peek(), "SAMPLER SAMPLER_ARRAY")) in_.refuse("samplers");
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
    } else {
      read_descriptors(bindings, usage.ends_with("_dynamic"));
    }
    bind(pipeline_.bindings, bindings);
  }

  std::string_view take_usage() {
    in_.expect("AS");
    const std::string_view usage = in_.peek();
    if (is_among(usage, "uniform_texel_buffer storage_texel_buffer")) in_.refuse("texel buffers");
    if (is_among(usage, "storage_image sampled_image combined_image_sampler color depth_stencil resolve")) {
      in_.refuse("images");
    }
    if (!is_among(usage, "storage uniform storage_dynamic uniform_dynamic push_constant")) {
      in_.fail_expected("storage, uniform, storage_dynamic, uniform_dynamic or push_constant");
    }
    return in_.take("a kind of buffer");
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

  // Replaces what a parent pipeline or an earlier line bound in the same place.
  static void bind(std::vector<Binding>& bound, const std::vector<Binding>& bindings) {
    const ir::Resource place = bindings[0].resource;
    std::erase_if(bound, [&](const Binding& old) {
      return old.resource.set == place.set && old.resource.binding == place.binding;
    });
    bound.insert(bound.end(), bindings.begin(), bindings.end());
  }

  void read_subgroup() {
    take_shader();
    for (const uint32_t line = in_.line(); continues_block(in_, "SUBGROUP", line); in_.expect_line_end()) {
      if (in_.accept("REQUIRED_SIZE")) {
        require_subgroup_size(in_.accept("MIN") ? 8 : in_.accept("MAX") ? 32 : in_.take_u32("a size, MIN or MAX"));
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

  void require_subgroup_size(uint32_t size) {
    uint32_t& pinned = script_.test.settings.subgroup_size;
    if (size != 8 && size != 16 && size != 32) in_.refuse(fmt::format("subgroups of {}", size));
    if (pinned != 0 && pinned != size) in_.refuse("two subgroup sizes in one test");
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
    const spirv::Source source{shader.contents, shader.path, shader.first_line};
    shader.options = pipeline_.options;
    if (shader.format == "GLSL") return shader.binary.emplace(*spirv::compile_glsl(source, shader.environment));
    if (shader.format == "SPIRV-ASM") return shader.binary.emplace(*spirv::assemble(source, shader.environment));
    if (shader.format == "SPIRV-HEX") return shader.binary.emplace(binary_from_hex(source));
    if (shader.format == "SPIRV-BIN") return shader.binary.emplace(*spirv::from_bytes(shader.contents, shader.path));
    return shader.binary.emplace(*spirv::compile_opencl(source, shader.options));
  }

  // With clspv, specialization constants 0 to 2 are the local size.
  static spirv::EntryPoint kernel_entry(const spirv::EntryPoint& attached) {
    spirv::EntryPoint entry{.name = attached.name, .kernel = {.dimensions = 3}};
    for (const spirv::Specialization& constant : attached.specializations) {
      if (constant.id < 3) entry.kernel.local_size[constant.id] = static_cast<uint32_t>(constant.bits);
    }
    return entry;
  }

  ir::Resource resource_of(const KernelArgument& argument, const ir::Module& module) const {
    if (argument.name.empty()) return {.binding = argument.number};
    for (const ir::VariableData& variable : module.variables.items()) {
      if (is_buffer(variable) && variable.name == argument.name) return variable.resource;
    }
    in_.fail(fmt::format("the kernel has no argument '{}'", argument.name));
  }

  void make_dispatch() {
    if (!pipeline_.shader) in_.fail(fmt::format("pipeline {} has no ATTACH", pipeline_.name));
    Shader& shader = script_.shaders[*pipeline_.shader];
    const spirv::EntryPoint entry = shader.format == "OPENCL-C" ? kernel_entry(pipeline_.entry) : pipeline_.entry;
    Dispatch& dispatch = pipeline_.dispatch;
    dispatch = {*add_program(script_.test, shader.name, compile(shader), entry), {.bindings = pipeline_.bindings}};
    const ir::Module& module = script_.test.programs[dispatch.program].module;
    for (const KernelArgument& argument : pipeline_.arguments) {
      bind(dispatch.launch.bindings, {{resource_of(argument, module), argument.buffer}});
    }
    const bool is_narrow = module.workgroup_size[0] % 16 != 0;
    if (pipeline_.full_subgroups && is_narrow && script_.test.settings.subgroup_size == 0) require_subgroup_size(8);
  }

  Script& script_;
  ScriptText& in_;
  Pipeline pipeline_;
};

}  // namespace

void read_pipeline(Script& script) {
  ScriptText& in = script.in;
  if (is_among(in.peek(), "graphics ray_tracing")) in.refuse(fmt::format("{} pipelines", in.peek()));
  in.expect("compute");
  PipelineReader(script, {take_new_name(in, script.pipelines, "pipeline")}).read();
}

void read_derived_pipeline(Script& script) {
  std::string name = take_new_name(script.in, script.pipelines, "pipeline");
  script.in.expect("FROM");
  Pipeline pipeline = script.pipelines[take_known_name(script.in, script.pipelines, "pipeline")];
  pipeline.name = std::move(name);
  PipelineReader(script, std::move(pipeline)).read();
}

}  // namespace lockstep::formats::amber
