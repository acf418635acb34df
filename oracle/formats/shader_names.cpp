#include "oracle/formats/shader_names.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "support/characters.h"
#include "support/text.h"

namespace lockstep::formats {
namespace {

using ir::ShaderStage;

constexpr std::array<std::string_view, 18> foreign_extensions{
    ".geom",  ".tesc",  ".tese", ".mesh", ".task", ".rgen",  ".rint", ".rahit", ".rchit",
    ".rmiss", ".rcall", ".hlsl", ".fx",   ".wgsl", ".slang", ".msl",  ".metal", ".shader_test"};
// These may be GLSL or HLSL.
constexpr std::array<std::string_view, 4> unclear_extensions{".vs", ".fs", ".vsh", ".fsh"};

struct StageName {
  std::string_view extension, short_extension, pragma;
  ShaderStage stage;
};
constexpr StageName stage_names[] = {{".comp", ".cs", "(compute)", ShaderStage::compute},
                                     {".frag", ".fs", "(fragment)", ShaderStage::fragment},
                                     {".vert", ".vs", "(vertex)", ShaderStage::vertex}};

bool is_named_opencl(std::string_view path) { return extension_of(path) == ".cl" || extension_of(path) == ".opencl"; }

// Whether the text has the word, and after any blanks `next`.
bool has_word(std::string_view text, std::string_view word, std::string_view next = {}) {
  for (size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    const std::string_view rest = text.substr(at + word.size());
    if ((at > 0 && is_word_character(text[at - 1])) || (!rest.empty() && is_word_character(rest[0]))) continue;
    if (rest.substr(std::min(rest.find_first_not_of(" \t\r\n"), rest.size())).starts_with(next)) return true;
  }
  return false;
}

bool defines_kernel(std::string_view text) {
  return has_word(text, "__kernel") || has_word(text, "kernel", "void") || has_word(text, "kernel", "__attribute__");
}

// What follows the name in each such directive, without blanks.
std::vector<std::string> directives(std::string_view text, std::string_view name) {
  std::vector<std::string> found;
  for (const std::string_view whole : split_lines(text)) {
    std::string line(whole);
    std::erase_if(line, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (line.starts_with('#') && line.compare(1, name.size(), name) == 0) found.push_back(line.substr(1 + name.size()));
  }
  return found;
}

}  // namespace

std::string extension_of(const std::filesystem::path& path) {
  const std::string name = path.filename();
  std::string extension = name.substr(std::min(name.rfind('.'), name.size()));  // ".glsl" alone has one too.
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

bool is_foreign_shader(std::string_view path) {
  return !may_be_glsl(path) || std::ranges::count(unclear_extensions, extension_of(path)) != 0;
}

bool may_be_glsl(std::string_view path) { return std::ranges::count(foreign_extensions, extension_of(path)) == 0; }

bool can_be_included(std::string_view path) {
  const std::string extension = extension_of(path);
  return extension == ".glsl" || is_named_opencl(path) ||
         std::ranges::count(stage_names, extension, &StageName::extension) != 0;
}

bool is_spirv_assembly(std::string_view text) {
  size_t at = 0;
  while ((at = text.find_first_not_of(" \t\r\n", at)) < text.size() && text[at] == ';') at = text.find('\n', at);
  return at < text.size() && text.substr(at).starts_with("OpCapability");
}

std::string_view extension_by_contents(std::string_view contents) {
  if (contents.starts_with("\x03\x02\x23\x07") || contents.starts_with("\x07\x23\x02\x03")) return ".spv";
  if (is_spirv_assembly(contents)) return ".spvasm";
  const bool is_vkscript = contents.find("[test]\n") != contents.npos && contents.find("shader]") != contents.npos;
  if (contents.starts_with("#!amber") || is_vkscript) return ".amber";
  return directives(contents, "version").empty() && defines_kernel(contents) ? ".cl" : ".glsl";
}

std::optional<ShaderStage> stage_of_glsl(std::string_view path, std::string_view text,
                                         std::optional<ShaderStage> given) {
  const std::string named =
      extension_of(path) == ".glsl" ? std::filesystem::path(path).stem().string() : std::string(path);
  const std::string extension = extension_of(named);
  for (const StageName& name : stage_names) {
    if (extension == name.extension || extension == name.short_extension) return name.stage;
  }
  if (!may_be_glsl(named)) return std::nullopt;
  if (const std::vector<std::string> pragmas = directives(text, "pragmashader_stage"); !pragmas.empty()) {
    const auto* name = std::ranges::find_if(stage_names, [&](auto one) { return pragmas[0].starts_with(one.pragma); });
    return name == std::end(stage_names) ? std::nullopt : std::optional(name->stage);
  }
  if (given || text.find("local_size_") == text.npos) return given;
  return ShaderStage::compute;
}

std::string without_raw_string_marks(std::string_view text) {
  std::string plain;
  for (const std::string_view line : split_lines(text))
    plain.append(line == "R\"(" || line == ")\"" ? "" : line) += '\n';
  return plain;
}

SourceTraits traits_of(std::string_view path, std::string_view text, std::string_view entry) {
  const bool is_opencl = is_named_opencl(path);
  SourceTraits traits{is_opencl ? defines_kernel(text) : has_word(text, entry.empty() ? "main" : entry, "("),
                      is_opencl || !directives(text, "version").empty()};
  for (const std::string& rest : directives(text, "include")) {
    if (rest.empty()) continue;
    traits.includes.push_back(std::filesystem::path(rest.substr(1, rest.find_first_of("\">", 1) - 1)).filename());
  }
  return traits;
}

// A shader may take its main function from a header, as many of ggml's do. That header has no #version.
bool is_header(std::string_view path, const SourceTraits& traits, bool is_included) {
  if (is_included) return !traits.has_entry || !traits.has_version;
  return extension_of(path) == ".glsl" && !traits.has_entry && (!traits.has_version || traits.includes.empty());
}

}  // namespace lockstep::formats
