#include "compiler/spirv/glsl_includes.h"

#include <fmt/format.h>

#include <charconv>
#include <filesystem>

#include "compiler/spirv/source_limits.h"
#include "support/files.h"
#include "support/text.h"

namespace lockstep::spirv {
namespace {

namespace fs = std::filesystem;

constexpr size_t deepest = 64;

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string_view line_of(std::string_view text, uint32_t number) {
  const std::vector<std::string_view> lines = split_lines(text);
  return number <= lines.size() ? without_blanks(lines[number - 1]) : "";
}

}  // namespace

GlslIncludes::IncludeResult* GlslIncludes::open(const std::string& path, size_t depth) {
  std::error_code missing;
  if (refusal_ || !fs::is_regular_file(path, missing)) return nullptr;
  // "a/../b" is not "b" if "a" is a link.
  const fs::path plain = fs::path(path).lexically_normal();
  const std::string name = fs::equivalent(plain, path, missing) ? plain.string() : path;
  const Result<Done> read = guarded([&] {
    if (depth > deepest)
      reject(fmt::format("{}: includes nest more than {} deep; does it include itself?", name, deepest));
    if (texts_.contains(name)) return Done();
    require_modest_source({texts_[name] = normalize_text(read_file(name).or_throw()), name});
    return Done();
  });
  if (!read) refusal_ = read.error();
  return read ? new IncludeResult(name, texts_[name].data(), texts_[name].size(), nullptr) : nullptr;
}

GlslIncludes::IncludeResult* GlslIncludes::includeLocal(const char* name, const char* includer, size_t depth) {
  // A #line directive may have given the includer any name.
  const fs::path from = texts_.contains(includer) ? includer : source_.path;
  IncludeResult* found = open(from.parent_path() / name, depth);
  // glslang's own program also looks beside the files further up.
  return found ? found : open(fs::path(source_.path).parent_path() / name, depth);
}

GlslIncludes::IncludeResult* GlslIncludes::includeSystem(const char* name, const char* /*includer*/, size_t depth) {
  for (const std::string& folder : source_.flags.include_folders) {
    if (IncludeResult* found = open(fs::path(folder) / name, depth)) return found;
  }
  return nullptr;
}

void GlslIncludes::releaseInclude(IncludeResult* result) { delete result; }

GlslIncludes::Message GlslIncludes::parse_message(std::string_view logged) const {
  std::string_view file = main_name;
  uint32_t line = 1;
  for (size_t colon = logged.find(':'); colon != logged.npos; colon = logged.find(':', colon + 1)) {
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(logged.data() + colon + 1, logged.data() + logged.size(), number);
    const std::string_view rest = logged.substr(end - logged.data());
    if (error != std::errc() || !rest.starts_with(": ")) continue;
    file = logged.substr(0, colon);
    line = std::max(number, 1U);
    logged = rest.substr(2);
    break;
  }
  if (logged.starts_with("'' : ")) logged.remove_prefix(5);
  const std::string text(without_blanks(logged));
  if (file == "-1") return {source_.path, "in a -D option: " + text};  // glslang's number for the preamble.
  if (const auto found = texts_.find(file); found != texts_.end())
    return {fmt::format("{}:{}", file, line), text, std::string(line_of(found->second, line))};
  if (file != main_name && file.find_first_not_of("0123456789") != file.npos)
    return {fmt::format("{}: {}:{}", source_.path, file, line), text};
  return {fmt::format("{}:{}", source_.path, source_.first_line + line - 1), text,
          std::string(line_of(source_.text, line))};
}

}  // namespace lockstep::spirv
