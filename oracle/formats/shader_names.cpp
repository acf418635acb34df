#include "oracle/formats/shader_names.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <string>

#include "support/characters.h"

namespace lockstep::formats {
namespace {

constexpr std::array<std::string_view, 22> foreign_extensions{
    ".geom", ".tesc", ".tese", ".mesh",  ".task", ".rgen",  ".rint", ".rahit", ".rchit", ".rmiss", ".rcall",
    ".hlsl", ".fx",   ".wgsl", ".slang", ".msl",  ".metal", ".vs",   ".fs",    ".vsh",   ".fsh",   ".shader_test"};

std::string extension_of(const std::filesystem::path& path) {
  std::string extension = path.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

}  // namespace

bool is_named_glsl(std::string_view path) { return extension_of(path) == ".glsl"; }

bool is_foreign_shader(std::string_view path) {
  return std::find(foreign_extensions.begin(), foreign_extensions.end(), extension_of(path)) !=
         foreign_extensions.end();
}

bool defines_main(std::string_view glsl) {
  constexpr std::string_view name = "main";
  for (size_t at = glsl.find(name, 1); at != std::string_view::npos; at = glsl.find(name, at + 1)) {
    const size_t next = glsl.find_first_not_of(" \t\r\n", at + name.size());
    if (!is_word_character(glsl[at - 1]) && next != std::string_view::npos && glsl[next] == '(') return true;
  }
  return false;
}

std::optional<ir::ShaderStage> stage_of_glsl(std::string_view path, std::string_view text) {
  const std::filesystem::path stem = std::filesystem::path(path).stem();
  const std::string stage = extension_of(stem);
  if (stage == ".frag") return ir::ShaderStage::fragment;
  if (stage == ".vert") return ir::ShaderStage::vertex;
  const bool has_workgroups = text.find("local_size_") != std::string_view::npos && !is_foreign_shader(stem.native());
  if (stage == ".comp" || has_workgroups) return ir::ShaderStage::compute;
  return std::nullopt;
}

}  // namespace lockstep::formats
