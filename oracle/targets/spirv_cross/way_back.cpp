#include "oracle/targets/spirv_cross/way_back.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <sstream>

#include "compiler/spirv/words.h"
#include "oracle/verdict.h"

namespace lockstep {
namespace {

constexpr std::string_view second_line = "#line 2\n";

// As in " in mediump uint SubgroupSize", or "layout( std430 offset=0) buffer highp 2-component vector of int".
std::string gist_of_type(const std::string& type) {
  constexpr std::string_view kinds[] = {"int",   "uint",   "float",  "double",   "bool",
                                        "array", "vector", "matrix", "structure"};
  std::string gist;
  std::istringstream words(type.substr(0, type.find('{')));
  for (std::string word; words >> word;) {
    if (word == "in") gist += " input";
    if (word.ends_with("_t") || std::ranges::count(kinds, word) != 0) gist += ' ' + word;
  }
  return gist;
}

}  // namespace

void mark_shared_bindings(std::vector<uint32_t>& words) {
  const auto says = [](spirv::Instruction in, spv::Decoration decoration) {
    return in.op() == spv::Op::OpDecorate && in.as<spv::Decoration>(2) == decoration;
  };
  if (words.size() < spirv::header_words) return;
  using Place = std::pair<uint32_t, uint32_t>;  // A set and a binding.
  std::map<uint32_t, Place> places;
  std::set<uint32_t> restricted;
  for (const spirv::Instruction in : spirv::Instructions(words)) {
    if (says(in, spv::Decoration::DescriptorSet)) places[in[1]].first = in[3];
    if (says(in, spv::Decoration::Binding)) places[in[1]].second = in[3];
    if (says(in, spv::Decoration::Restrict)) restricted.insert(in[1]);
  }
  std::map<Place, unsigned> declarations;
  for (const auto& [variable, place] : places) ++declarations[place];
  std::vector<uint32_t> marked(words.begin(), words.begin() + spirv::header_words);
  for (const spirv::Instruction in : spirv::Instructions(words)) {
    marked.insert(marked.end(), in.words().begin(), in.words().end());
    if (!says(in, spv::Decoration::Binding) || declarations[places[in[1]]] == 1 || restricted.contains(in[1])) continue;
    marked.insert(marked.end(), {3U << spv::WordCountShift | static_cast<uint32_t>(spv::Op::OpDecorate), in[1],
                                 static_cast<uint32_t>(spv::Decoration::Aliased)});
  }
  words = std::move(marked);
}

// A macro with a parameter replaces the constructor and leaves the type alone, and a comma is never constant.
std::optional<std::string> without_constant_references(const std::string& glsl) {
  std::string macros;
  std::istringstream lines(glsl);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("layout(buffer_reference")) continue;
    const std::string declaration = line.substr(0, line.find(';'));
    macros += fmt::format("#define {0}(address) {0}((0, address))\n", declaration.substr(declaration.rfind(' ') + 1));
  }
  if (macros.empty()) return std::nullopt;
  return std::string(glsl).insert(glsl.find('\n') + 1, macros + std::string(second_line));  // After #version.
}

bool is_beyond_glslang(std::string_view log, const std::vector<uint32_t>& module) {
  if (log.find("extension not supported") != std::string_view::npos) return true;
  if (!gist_of_error(log).starts_with("switch condition must be a scalar integer")) return false;
  for (const spirv::Instruction in : spirv::Instructions(module)) {
    if (in.op() == spv::Op::OpTypeInt && in[2] != 32) return true;
  }
  return false;
}

// SPIRV-Cross writes `buffer.GetDimensions(n);`, and on the next line `n = (n - OFFSET) / STRIDE;`.
void count_buffers_in_bytes(std::string& hlsl) {
  constexpr std::string_view call = ".GetDimensions(";
  for (size_t at = hlsl.find(call); at != std::string::npos; at = hlsl.find(call, at + 1)) {
    const size_t start = at + call.size(), end = hlsl.find(");", start);
    if (end == std::string::npos) return;
    const std::string name = hlsl.substr(start, end - start);
    const size_t next = hlsl.find_first_not_of(" \r\n", end + 2);
    if (next != std::string::npos &&
        std::string_view(hlsl).substr(next).starts_with(fmt::format("{0} = ({0} - ", name)))
      hlsl.insert(next, fmt::format("{} *= 4u; ", name));
  }
}

void truncate_remainders(std::vector<uint32_t>& words_from_hlsl) {
  if (words_from_hlsl.size() < spirv::header_words) return;
  for (const spirv::Instruction in : spirv::Instructions(words_from_hlsl)) {
    if (in.op() != spv::Op::OpFMod) continue;
    uint32_t& first = words_from_hlsl[static_cast<size_t>(in.words().data() - words_from_hlsl.data())];
    first = (first & ~spv::OpCodeMask) | static_cast<uint32_t>(spv::Op::OpFRem);
  }
}

// An error reads: ERROR: PLACE: 'TOKEN' : REASON, and the reason may quote types.
std::string gist_of_error(std::string_view log) {
  const size_t open = log.find('\''), close = log.find("' :", open);
  if (close == std::string_view::npos) return "";
  const std::string_view token = log.substr(open + 1, std::max(close, open + 1) - open - 1);
  std::string reason(log.substr(close + 3, log.find(between_lines, close) - close - 3));
  if (const size_t at = reason.find("can't"); at != std::string::npos) reason.replace(at, 5, "cannot");  // No quote.
  std::istringstream parts(reason);
  std::string text = token == "assign" || token == "=" ? "" : std::string(token);
  bool is_quoted = false;
  for (std::string part; std::getline(parts, part, '\''); is_quoted = !is_quoted)
    text += ' ' + (is_quoted ? gist_of_type(part) : part);
  std::string gist;
  std::istringstream words(text);
  for (std::string word; words >> word;) gist += (gist.empty() ? "" : " ") + word;
  return gist;
}

std::optional<size_t> line_of_error(std::string_view log, std::string_view glsl) {
  constexpr std::string_view mark = "ERROR: 0:";
  const size_t at = log.find(mark), directive = glsl.find(second_line);
  if (at == std::string_view::npos) return std::nullopt;
  size_t line = 0;
  std::from_chars(log.data() + at + mark.size(), log.data() + log.size(), line);
  if (directive == std::string_view::npos) return line;
  return line + static_cast<size_t>(std::ranges::count(glsl.substr(0, directive), '\n'));
}

}  // namespace lockstep
