#include "oracle/formats/formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "compiler/spirv/tools.h"
#include "compiler/tgsi/tgsi.h"
#include "oracle/formats/parts.h"
#include "oracle/formats/readers.h"
#include "oracle/formats/shader_names.h"
#include "oracle/test/script.h"
#include "support/files.h"

namespace lockstep {
namespace formats {
namespace {

// Files in the older VkScript are called .amber too. They start with a [section], after any comments.
Test read_amber_or_vkscript(std::string_view text, const std::string& path) {
  size_t at = 0;
  while ((at = text.find_first_not_of(" \t\n", at)) < text.size() && text[at] == '#') at = text.find('\n', at);
  return at < text.size() && text[at] == '[' ? read_vkscript(text, path) : read_amber(text, path);
}

Test read_assembly(std::string_view text, const std::string& path) {
  return bare_test(spirv::assemble({text, path}).or_throw(), path);
}
Test read_binary(std::string_view bytes, const std::string& path) {
  return bare_test(spirv::from_bytes(bytes, path).or_throw(), path);
}

template <ir::ShaderStage Stage>
Test read_glsl_of(std::string_view text, const std::string& path) {
  return bare_test(spirv::compile_glsl({text, path}, {}, Stage).or_throw(), path);
}

Test read_glsl_of_any_stage(std::string_view text, const std::string& path) {
  const std::optional<ir::ShaderStage> stage = stage_of_glsl(path, text);
  if (!stage) {
    unsupported(
        fmt::format("{}:1: not supported: GLSL that is not known to be a compute, fragment or vertex shader; "
                    "a name that ends in .comp.glsl, .frag.glsl or .vert.glsl says which it is",
                    path));
  }
  return bare_test(spirv::compile_glsl({text, path}, {}, *stage).or_throw(), path);
}

Test read_tgsi(std::string_view text, const std::string& path) {
  return {.path = path, .programs = {{"main", tgsi::read(text, path).or_throw()}}};
}

struct Format {
  std::string_view extension;
  Test (*read)(std::string_view contents, const std::string& path);
  bool is_text = true;
};

constexpr Format known_formats[] = {
    {".amber", read_amber_or_vkscript},
    {".vkscript", read_vkscript},
    {".ir", read_ir_script},
    {".cl", read_opencl},
    {".program_test", read_program_test},
    {".comp", read_glsl_of<ir::ShaderStage::compute>},
    {".spvasm", read_assembly},
    {".spv", read_binary, false},
    {".frag", read_glsl_of<ir::ShaderStage::fragment>},
    {".glsl", read_glsl_of_any_stage},
    {".tgsi", read_tgsi},
    {".vert", read_glsl_of<ir::ShaderStage::vertex>},
};

const Format* format_for(std::string_view path) {
  std::string extension(path.substr(std::min(path.rfind('.'), path.size())));
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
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

Test read_contents(std::string_view contents, const std::string& path) {
  const Format* format = format_for(path);
  if (format == nullptr && is_foreign_shader(path)) {
    unsupported(fmt::format("{}:1: not supported: {} shaders", path, path.substr(path.rfind('.'))));
  }
  if (format == nullptr) {
    std::string known;
    for (const Format& each : known_formats) known += fmt::format(" {}", each.extension);
    reject(fmt::format("{}: the name does not end in one of{}", path, known));
  }
  if (!format->is_text) return format->read(contents, path);
  const std::string text = with_plain_spaces(normalize_text(contents));
  if (text.find_first_not_of(" \t\n") == std::string::npos) reject(fmt::format("{}:1: the file is empty", path));
  if (const size_t zero = text.find('\0'); zero != std::string::npos) {
    reject(fmt::format("{}:{}: a zero byte; the file must be text in UTF-8", path,
                       1 + std::count(text.data(), text.data() + zero, '\n')));
  }
  return format->read(text, path);
}

bool has_dispatch(const Test& test) {
  return std::any_of(test.commands.begin(), test.commands.end(),
                     [](const Command& command) { return std::holds_alternative<Dispatch>(command); });
}

}  // namespace
}  // namespace formats

Result<Test> parse_test(std::string_view contents, const std::string& path, uint64_t seed) {
  return guarded([&] {
    Test test = formats::read_contents(contents, path);
    formats::require_modest_programs(test);
    formats::require_modest_dispatches(test);
    if (formats::has_dispatch(test) || checks_pixels(test)) return test;
    if (test.buffers.empty() && test.commands.empty()) return find_inputs(test, seed);
    reject(fmt::format("{}:{}: the file ends without running a shader", path,
                       1 + std::count(contents.begin(), contents.end() - 1, '\n')));
  });
}

Result<Test> load_test(const std::string& path, uint64_t seed) {
  const Result<std::string> contents = read_file(path);
  return contents ? parse_test(*contents, path, seed) : contents.error();
}

Result<Test> load_programs(const std::string& path) {
  return guarded([&] {
    Test test = formats::read_contents(read_file(path).or_throw(), path);
    formats::require_modest_programs(test);
    return test;
  });
}

Result<Test> parse_programs(std::string_view contents, const std::string& path) {
  return guarded([&] { return formats::read_contents(contents, path); });
}

bool has_test_extension(std::string_view path) { return formats::format_for(path) != nullptr; }

}  // namespace lockstep
