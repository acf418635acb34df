// Reads AmberScript's top level: requirements, shaders and commands.
#include <fmt/format.h>

#include "compiler/ir/text/numbers.h"
#include "oracle/formats/amber_script.h"
#include "oracle/formats/directives.h"
#include "oracle/formats/readers.h"
#include "oracle/test/full_screen.h"
#include "support/files.h"

namespace lockstep::formats {
namespace amber {
namespace {

constexpr size_t max_commands = 100'000, max_repeated_parts = 4'000'000;

std::string_view take_file_name(ScriptText& in) {
  const std::string_view rest = in.rest_of_line();
  const size_t close = rest.find('"', 1);
  if (!rest.starts_with('"') || close == std::string_view::npos) return in.take("a file name");
  in.skip(close + 1);
  return rest.substr(1, close - 1);
}

spirv::Source take_text_block(ScriptText& in, std::string_view block) {
  in.expect_line_end();
  const uint32_t first_line = in.line();
  spirv::Source source =
      in.take_lines([](std::string_view line) { return line.substr(0, line.find_first_of(" \t#")) == "END"; });
  if (!in.accept("END")) in.fail(fmt::format("the {} of line {} has no END", block, first_line));
  return source;
}

void read_virtual_file(Script& script) {
  std::string name(take_file_name(script.in));
  script.files.push_back({std::move(name), take_text_block(script.in, "VIRTUAL_FILE")});
}

void read_shader_source(Script& script, Shader& shader) {
  ScriptText& in = script.in;
  if (in.accept("FILE")) {
    const std::string_view name = take_file_name(in);
    shader.contents = in.read_named_file(name);
    if (shader.format != "SPIRV-BIN") shader.contents = normalize_text(shader.contents);
    shader.path = beside(in.path(), name);
    return;
  }
  if (shader.format == "SPIRV-BIN") in.fail_expected("FILE");
  spirv::Source source;
  if (in.accept("VIRTUAL_FILE")) {
    const std::string_view name = take_file_name(in);
    const std::optional<uint32_t> file = index_named(script.files, name);
    if (!file) in.fail(fmt::format("there is no virtual file '{}'", name));
    source = script.files[*file].source;
  } else {
    source = take_text_block(in, "SHADER");
  }
  shader.contents = source.text;
  shader.path = source.path;
  shader.first_line = source.first_line;
}

void read_shader(Script& script) {
  ScriptText& in = script.in;
  if (is_among(in.peek(),
               "geometry tessellation_evaluation tessellation_control ray_generation any_hit "
               "closest_hit miss intersection callable task mesh")) {
    in.refuse(fmt::format("{} shaders", in.peek()));
  }
  const std::optional<ir::ShaderStage> stage = in.accept("multi") ? std::nullopt : std::optional(take_stage(in));
  Shader shader{.name = take_new_name(in, script.shaders, "shader"), .stage = stage};
  if (stage == ir::ShaderStage::vertex && in.accept("PASSTHROUGH")) {
    shader.binary = forwarding_shader({}).spirv;
    script.shaders.push_back(std::move(shader));
    return;
  }
  if (in.peek() == "HLSL") in.refuse("HLSL");
  if (!is_among(in.peek(), "GLSL SPIRV-ASM SPIRV-HEX SPIRV-BIN OPENCL-C")) {
    in.fail_expected("GLSL, SPIRV-ASM, SPIRV-HEX, SPIRV-BIN or OPENCL-C");
  }
  shader.format = in.take("a format");
  if (in.accept("TARGET_ENV")) shader.environment = in.take("an environment such as spv1.3");
  read_shader_source(script, shader);
  script.shaders.push_back(std::move(shader));
}

void read_run(Script& script) {
  ScriptText& in = script.in;
  in.accept("TIMED_EXECUTION");
  Dispatch dispatch = script.pipelines[take_known_name(in, script.pipelines, "pipeline")].dispatch;
  if (dispatch.launch.draw) {
    read_draw(script, dispatch.launch, *dispatch.launch.draw);
  } else {
    for (uint32_t& count : dispatch.launch.groups) count = in.take_u32("three counts of workgroups");
  }
  complete_views(script, dispatch.launch);
  script.test.commands.emplace_back(std::move(dispatch));
}

void read_copy(Script& script) {
  const std::vector<Buffer>& buffers = script.test.buffers;
  const uint32_t from = take_known_name(script.in, buffers, "buffer");
  script.in.expect("TO");
  const uint32_t to = take_known_name(script.in, buffers, "buffer");
  // A destination declared without contents takes the source's size.
  if (buffers[to].bytes.empty()) {
    script.test.buffers[to].bytes.resize(buffers[from].bytes.size());
    script.images[to] = script.images[from];
  }
  if (buffers[from].bytes.size() != buffers[to].bytes.size()) script.in.fail("the two buffers differ in size");
  script.test.commands.emplace_back(CopyBuffer{from, to});
}

void read_statement(Script& script);

size_t count_parts(const Command& command) {
  if (const auto* expect = std::get_if<Expect>(&command)) return expect->numbers.size();
  if (const auto* write = std::get_if<WriteBuffer>(&command)) return write->bytes.size() / 64;
  const auto* dispatch = std::get_if<Dispatch>(&command);
  return dispatch ? dispatch->launch.bindings.size() : 0;
}

void read_repeat(Script& script) {
  ScriptText& in = script.in;
  std::vector<Command>& commands = script.test.commands;
  const uint32_t count = in.take_u32("a count"), first_line = in.line();
  if (count == 0) in.fail("REPEAT needs a count above 0");
  const size_t first = commands.size();
  while (continues_block(in, "REPEAT", first_line)) {
    if (!is_among(in.peek(), "RUN COPY EXPECT CLEAR CLEAR_COLOR CLEAR_DEPTH CLEAR_STENCIL"))
      in.fail_expected("RUN, COPY, CLEAR, EXPECT or END");
    script.is_in_repeat = true;
    read_statement(script);
  }
  script.is_in_repeat = false;
  const size_t total = first + (commands.size() - first) * count;
  if (total > max_commands) in.refuse(fmt::format("more than {} commands", max_commands));
  for (size_t i = first; i < commands.size(); ++i) script.repeated_parts += count * count_parts(commands[i]);
  if (script.repeated_parts > max_repeated_parts) in.refuse("repeats of more than 4 million numbers and bindings");
  commands.reserve(total);
  for (size_t i = first; commands.size() < total; ++i) commands.push_back(commands[i]);
}

void read_engine_data(Script& script) {
  script.in.expect("ENGINE_DATA");
  script.in.expect("fence_timeout_ms");
  script.in.take_u32("a time in milliseconds");
}

void read_statement(Script& script) {
  static constexpr std::pair<std::string_view, void (*)(Script&)> statements[] = {
      {"SHADER", read_shader},
      {"VIRTUAL_FILE", read_virtual_file},
      {"BUFFER", read_buffer},
      {"PIPELINE", read_pipeline},
      {"DERIVE_PIPELINE", read_derived_pipeline},
      {"RUN", read_run},
      {"COPY", read_copy},
      {"EXPECT", read_expect},
      {"REPEAT", read_repeat},
      {"SET", read_engine_data},
      {"DEVICE_FEATURE", [](Script& s) { add_feature(s.test, std::string(s.in.take("a feature"))); }},
      {"DEVICE_EXTENSION", [](Script& s) { s.test.extensions.emplace_back(s.in.take("an extension")); }},
      {"DEVICE_PROPERTY", [](Script& s) { s.in.take("a property"); }},
      {"INSTANCE_EXTENSION", [](Script& s) { s.in.take("an extension"); }},
      {"IMAGE", read_image},
      {"SAMPLER", read_sampler},
      {"STRUCT", read_structure},
      {"CLEAR", read_clear},
      {"CLEAR_COLOR", read_clear_color},
      {"CLEAR_DEPTH", read_clear_depth},
      {"CLEAR_STENCIL", read_clear_stencil},
      {"ACCELERATION_STRUCTURE", [](Script& s) { s.in.refuse("ray tracing"); }},
  };
  for (const auto& [keyword, read] : statements) {
    if (!script.in.accept(keyword)) continue;
    read(script);
    return script.in.expect_line_end();
  }
  script.in.fail_expected("a command such as SHADER, BUFFER, PIPELINE, RUN or EXPECT");
}

void read_comment(Script& script) {
  std::string line(script.in.rest_of_line());
  if (!line.starts_with(amber_directive_prefix)) return;
  line.replace(0, amber_directive_prefix.size(), amber_directive_prefix.size(), ' ');  // Columns stay right.
  Lexer lexer(line, script.in.path(), script.in.line());
  read_directive(lexer, script.test);
}

}  // namespace

ir::ShaderStage take_stage(ScriptText& in) {
  if (in.accept("fragment")) return ir::ShaderStage::fragment;
  if (in.accept("vertex")) return ir::ShaderStage::vertex;
  if (!in.accept("compute")) in.fail_expected("compute, fragment or vertex");
  return ir::ShaderStage::compute;
}

bool continues_block(ScriptText& in, std::string_view block, uint32_t first_line) {
  if (!in.next_word_anywhere()) in.fail(fmt::format("the {} of line {} has no END", block, first_line));
  return !in.accept("END");
}

spirv::Binary binary_from_hex(const spirv::Source& source) {
  ScriptText in(source.text, source.path, source.first_line);
  std::string bytes;
  while (in.next_word_anywhere()) {
    const std::string word(in.peek());
    const std::optional<uint64_t> byte = ir::text::parse_unsigned(word.starts_with("0x") ? word : "0x" + word);
    if (!byte || *byte > UINT8_MAX) in.fail_expected("a byte such as 0x07");
    in.take("a byte");
    bytes += static_cast<char>(*byte);
  }
  return spirv::from_bytes(bytes, fmt::format("{}:{}", source.path, source.first_line)).or_throw();
}

}  // namespace amber

Test read_amber(std::string_view text, const std::string& path, const LoadOptions& options) {
  amber::Script script{.in = {text, path}, .test = {.path = path}, .flags = options.flags};
  do {
    script.in.at_line_end() ? amber::read_comment(script) : amber::read_statement(script);
  } while (script.in.next_line());
  if (script.test.commands.empty()) script.in.fail("the file ends without running a shader");
  return std::move(script.test);
}

}  // namespace lockstep::formats
