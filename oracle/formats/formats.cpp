#include "oracle/formats/formats.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/spirv/tools.h"
#include "compiler/tgsi/tgsi.h"
#include "oracle/formats/capture_reader.h"
#include "oracle/formats/inputs/search.h"
#include "oracle/formats/parts.h"
#include "oracle/formats/readers.h"
#include "oracle/formats/shader_names.h"
#include "oracle/test/script.h"
#include "support/files.h"

namespace lockstep {
namespace formats {
namespace {

// Files in the older VkScript are called .amber too. They start with a [section], after any comments.
Test read_amber_or_vkscript(std::string_view text, const std::string& path, const LoadOptions& options) {
  size_t at = 0;
  while ((at = text.find_first_not_of(" \t\n", at)) < text.size() && text[at] == '#') at = text.find('\n', at);
  return at < text.size() && text[at] == '[' ? read_vkscript(text, path, options) : read_amber(text, path, options);
}

Test read_assembly(std::string_view text, const std::string& path, const LoadOptions& options) {
  return bare_test(spirv::assemble({text, path}, options.environment).or_throw(), path, options);
}
Test read_binary(std::string_view bytes, const std::string& path, const LoadOptions& options) {
  return bare_test(spirv::from_bytes(bytes, path).or_throw(), path, options);
}

Test read_glsl(std::string_view text, const std::string& path, const LoadOptions& options) {
  if (is_spirv_assembly(text)) return read_assembly(text, path, options);  // SPIRV-Cross keeps it in "a.asm.comp".
  const std::optional<ir::ShaderStage> stage = stage_of_glsl(path, text, options.stage);
  if (!stage) {
    unsupported(
        fmt::format("{}:1: not supported: GLSL that is not known to be a compute, fragment or vertex shader; "
                    "--stage says which it is, as does a name that ends in .comp.glsl, .frag.glsl or .vert.glsl",
                    path));
  }
  LoadOptions compiled = options;
  compiled.entry.clear();
  const std::string function = options.entry.empty() ? "main" : options.entry;
  return bare_test(
      spirv::compile_glsl({text, path, 1, options.flags}, options.environment, *stage, function).or_throw(), path,
      compiled);
}

Test read_kernels(std::string_view text, const std::string& path, const LoadOptions& options) {
  return read_opencl(without_raw_string_marks(text), path, options);
}

Test read_ir(std::string_view text, const std::string& path, const LoadOptions& /*options*/) {
  return read_ir_script(text, path);
}

Test read_tgsi(std::string_view text, const std::string& path, const LoadOptions& /*options*/) {
  return {.path = path, .programs = {{"main", tgsi::read(text, path).or_throw()}}};
}

Test read_capture(std::string_view bytes, const std::string& path, const LoadOptions& /*options*/) {
  CapturedTest captured = read_captured(bytes, path);
  return ordinary_test(std::move(captured.test), captured.recording);
}

struct Format {
  std::string_view extension;
  Test (*read)(std::string_view contents, const std::string& path, const LoadOptions& options);
  bool is_text = true;
};

constexpr Format known_formats[] = {
    {".amber", read_amber_or_vkscript},
    {".vkscript", read_vkscript},
    {".ir", read_ir},
    {".cl", read_kernels},
    {".opencl", read_kernels},
    {".program_test", read_program_test},
    {".comp", read_glsl},
    {".spvasm", read_assembly},
    {".spv", read_binary, false},
    {capture::extension, read_capture, false},
    {".frag", read_glsl},
    {".glsl", read_glsl},
    {".tgsi", read_tgsi},
    {".vert", read_glsl},
};

const Format* format_for(std::string_view path) {
  const std::string extension = extension_of(path);
  for (const Format& format : known_formats) {
    if (format.extension == extension) return &format;
  }
  return nullptr;
}

// Code that is pasted from a web page has no-break spaces, which look the same. A quoted name keeps its own.
std::string with_plain_spaces(std::string text) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  bool is_quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    is_quoted = text[i] != '\n' && is_quoted != (text[i] == '"');
    if (!is_quoted && std::string_view(text).substr(i).starts_with(no_break_space)) text[i] = text[i + 1] = ' ';
  }
  return text;
}

Test read_contents(std::string_view contents, const std::string& path, const LoadOptions& options) {
  const Format* format = format_for(path);
  if (format == nullptr && (path == standard_input_name || (options.stage && may_be_glsl(path))))
    format = format_for(extension_by_contents(contents));
  if (format == nullptr && is_foreign_shader(path)) {
    unsupported(fmt::format("{}:1: not supported: {} shaders", path, path.substr(path.rfind('.'))));
  }
  if (format == nullptr) {
    std::string known;
    for (const Format& each : known_formats) known += fmt::format(" {}", each.extension);
    reject(fmt::format("{}: the name does not end in one of{}; for GLSL, give --stage", path, known));
  }
  if (!format->is_text) return format->read(contents, path, options);
  const std::string text = with_plain_spaces(normalize_text(contents));
  if (text.find_first_not_of(" \t\n") == std::string::npos) reject(fmt::format("{}:1: the file is empty", path));
  if (const size_t zero = text.find('\0'); zero != std::string::npos) {
    reject(fmt::format("{}:{}: a zero byte; the file must be text in UTF-8", path,
                       1 + std::count(text.data(), text.data() + zero, '\n')));
  }
  return format->read(text, path, options);
}

bool has_dispatch(const Test& test) {
  return std::any_of(test.commands.begin(), test.commands.end(),
                     [](const Command& command) { return std::holds_alternative<Dispatch>(command); });
}

template <class Parse>
Result<Test> load_with(Parse parse, const std::string& path, const LoadOptions& options) {
  if (path == "-") return parse(options.standard_input, standard_input_name, options);
  const Result<std::string> contents = read_file(path);
  return contents ? parse(*contents, path, options) : contents.error();
}

Result<Test> parse_modest_programs(std::string_view contents, const std::string& path, const LoadOptions& options) {
  return guarded([&] {
    Test test = read_contents(contents, path, options);
    require_modest_programs(test);
    if (path == options.only_file) require_use_of(options.inputs, test);
    return test;
  });
}

}  // namespace
}  // namespace formats

Result<Test> parse_test(std::string_view contents, const std::string& path, const LoadOptions& options) {
  return guarded([&] {
    Test test = formats::parse_modest_programs(contents, path, options).or_throw();
    formats::require_modest_dispatches(test);
    if (formats::has_dispatch(test) || checks_pixels(test)) return test;
    if (test.buffers.empty() && test.commands.empty()) return find_inputs(test, options.inputs);
    reject(fmt::format("{}:{}: the file ends without running a shader", path,
                       1 + std::count(contents.begin(), contents.end() - 1, '\n')));
  });
}

Result<Test> load_test(const std::string& path, const LoadOptions& options) {
  return formats::load_with(parse_test, path, options);
}

Result<Test> load_programs(const std::string& path, const LoadOptions& options) {
  return formats::load_with(formats::parse_modest_programs, path, options);
}

Result<Test> parse_programs(std::string_view contents, const std::string& path, const LoadOptions& options) {
  return guarded([&] { return formats::read_contents(contents, path, options); });
}

bool has_test_extension(std::string_view path) { return formats::format_for(path) != nullptr; }

}  // namespace lockstep
