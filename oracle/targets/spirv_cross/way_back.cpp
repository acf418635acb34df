#include "oracle/targets/spirv_cross/way_back.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "compiler/spirv/words.h"
#include "oracle/verdict.h"

namespace lockstep {
namespace {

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
  const auto is_binding = [](spirv::Instruction in) {
    return in.op() == spv::Op::OpDecorate && in.as<spv::Decoration>(2) == spv::Decoration::Binding;
  };
  if (words.size() < spirv::header_words) return;
  std::map<uint32_t, unsigned> declarations;
  for (const spirv::Instruction in : spirv::Instructions(words)) {
    if (is_binding(in)) ++declarations[in[3]];
  }
  std::vector<uint32_t> marked(words.begin(), words.begin() + spirv::header_words);
  for (const spirv::Instruction in : spirv::Instructions(words)) {
    marked.insert(marked.end(), in.words().begin(), in.words().end());
    if (!is_binding(in) || declarations[in[3]] == 1) continue;
    marked.insert(marked.end(), {3U << spv::WordCountShift | static_cast<uint32_t>(spv::Op::OpDecorate), in[1],
                                 static_cast<uint32_t>(spv::Decoration::Aliased)});
  }
  words = std::move(marked);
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
  std::istringstream parts(std::string(log.substr(close + 3, log.find(between_lines, close) - close - 3)));
  std::string text = token == "assign" || token == "=" ? "" : std::string(token);
  bool is_quoted = false;
  for (std::string part; std::getline(parts, part, '\''); is_quoted = !is_quoted)
    text += ' ' + (is_quoted ? gist_of_type(part) : part);
  std::string gist;
  std::istringstream words(text);
  for (std::string word; words >> word;) gist += (gist.empty() ? "" : " ") + word;
  return gist;
}

}  // namespace lockstep
