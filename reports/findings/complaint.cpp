#include "reports/findings/complaint.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <sstream>
#include <vector>

#include "reports/findings/cause.h"

namespace lockstep {
namespace {

using Words = std::vector<std::string>;

bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
bool is_prose(const std::string& word) { return word[0] >= 'a' && word[0] <= 'z'; }
// A name of SPIR-V, as "OpIAdd". That of a function of GLSL, as "uaddCarry", tells one mistake from another.
bool is_name(const std::string& word) {
  return !is_prose(word) && std::any_of(word.begin() + 1, word.end(), is_capital);
}

// The place ends in a number and a colon, as in "the output: instruction 32: ".
void drop_place(Words& words) {
  constexpr size_t longest_place = 8;
  for (size_t i = std::min(words.size(), longest_place); i-- > 1;) {
    const bool is_number = words[i].size() > 1 && words[i].find_first_not_of("0123456789") == words[i].size() - 1;
    if (!is_number || !words[i].ends_with(':') || (words[i - 1] != "instruction" && words[i - 1] != "line")) continue;
    words.erase(words.begin(), words.begin() + static_cast<ptrdiff_t>(i) + 1);
    return;
  }
}

void keep_first_sentence(Words& words) {
  for (size_t i = 1; i < words.size(); ++i) {
    const auto rest = words.begin() + static_cast<ptrdiff_t>(i);
    const bool starts_quotation =
        (i + 1 < words.size() && words[i + 1] == "=") ||
        (is_spirv_opcode(words[i]) && std::none_of(rest, words.end(), is_prose) &&
         std::none_of(rest + 1, words.end(), is_spirv_opcode) && !words.back().ends_with('.'));
    if (words[i - 1].ends_with('.') || starts_quotation) return words.resize(i);
  }
}

Words words_of_complaint(const Verdict& invalid) {
  std::istringstream line{std::string(first_statement_in(invalid))};
  Words words{std::istream_iterator<std::string>(line), {}};
  drop_place(words);
  keep_first_sentence(words);
  for (size_t i = words.size(); i-- > 0;) {
    std::string& word = words[i];
    word.resize(std::min({word.find('('), word.find("'s"), word.size()}));  // "(" opens an enumerant's number.
    if (word.ends_with('.')) word.pop_back();
    const bool is_id = word == "<id>" || word.find_first_of("%@") != std::string::npos ||
                       (i > 0 && words[i - 1] == "<id>" && has_digit(word));
    if (is_id) word.clear();
  }
  std::erase(words, "");
  return words;
}

std::string rule_cited_in(const Verdict& invalid) {
  Words words = words_of_complaint(invalid);
  std::erase_if(words, is_name);
  std::erase_if(words, has_digit);
  std::string rule = fmt::format("{}", fmt::join(words, " "));
  const auto has = [&](std::string_view phrase) { return rule.find(phrase) != std::string::npos; };
  // A bad operand is worded by the instruction that happens to take it.
  if (has("not been defined") || has("requires a previous definition")) return "an operand is not defined";
  const bool compares = has("does not match") || has("xpected") || has("must be the same as");
  if (compares && (has("type") || has("Type"))) return "an operand has another type";
  return rule;
}

}  // namespace

std::string complaint_in(const Verdict& invalid) {
  return fmt::format("{}", fmt::join(words_of_complaint(invalid), " "));
}

std::string_view vulkan_rule_in(const Verdict& invalid) {
  const std::string_view message = invalid.message;
  const size_t start = message.find("[VUID-");
  return start == std::string_view::npos ? "" : message.substr(start + 1, message.find(']', start) - start - 1);
}

bool is_same_complaint(const Verdict& a, const Verdict& b) { return rule_cited_in(a) == rule_cited_in(b); }

}  // namespace lockstep
