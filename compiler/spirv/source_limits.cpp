#include "compiler/spirv/source_limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "support/characters.h"

namespace lockstep::spirv {
namespace {

constexpr double max_tokens = 16'000'000;
constexpr size_t max_nesting = 256, max_operators = 4000;
constexpr size_t max_functions = 4000;  // glslang's checks of the call graph take the square of its size.
constexpr size_t max_cases = 16'383, max_members = 16'383, max_list = 65'532;  // SPIR-V holds no more.

struct Token {
  std::string_view text;  // A word, or one character. A line end is one too, unless it is escaped.
  uint32_t line = 0;
};
using Tokens = std::span<const Token>;

size_t token_length(std::string_view rest) {
  if (rest.starts_with("//")) return std::min(rest.find('\n'), rest.size());
  if (rest.starts_with("/*")) return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
  if (rest.starts_with("\\\n")) return 2;
  return std::max<size_t>(1, std::find_if_not(rest.begin(), rest.end(), is_word_character) - rest.begin());
}

std::vector<Token> tokens_of(const Source& source) {
  std::vector<Token> tokens;
  uint32_t line = source.first_line;
  for (std::string_view rest = source.text; !rest.empty();) {
    const std::string_view text = rest.substr(0, token_length(rest));
    const bool counts = text.size() == 1 ? text != " " && text != "\t" : is_word_character(text[0]);
    if (counts) tokens.push_back({text, line});
    line += static_cast<uint32_t>(std::count(text.begin(), text.end(), '\n'));
    rest.remove_prefix(text.size());
  }
  return tokens;
}

class Gauge {
 public:
  explicit Gauge(const Source& source) : source_(source), tokens_(tokens_of(source)) {}

  void check() {
    std::vector<Token> code;
    for (auto at = tokens_.begin(); at != tokens_.end();) {
      const auto end = std::find_if(at, tokens_.end(), [](const Token& token) { return token.text == "\n"; });
      const Tokens line(at, end);
      if (line.size() > 2 && line[0].text == "#" && line[1].text == "define") define(line.subspan(2));
      if (!line.empty() && line[0].text != "#") code.insert(code.end(), at, end);
      at = end + (end != tokens_.end());
    }
    check_nesting(code);
    check_lengths(code);
    expanded_size(code, 0);
  }

 private:
  struct Macro {
    Tokens body;
    double copies = 1;  // Of the argument that it uses most.
    std::optional<double> size;
  };

  [[noreturn]] void refuse(const Token& at, const std::string& what) const {
    unsupported(fmt::format("{}:{}: not supported: {}", source_.path, at.line, what));
  }

  void define(Tokens line) {
    Macro& macro = macros_[line[0].text] = {line.subspan(1)};
    if (line.size() == 1 || line[1].text != "(" || line[1].text.data() != line[0].text.data() + line[0].text.size())
      return;
    const auto close = std::find_if(line.begin(), line.end(), [](const Token& token) { return token.text == ")"; });
    macro.body = {close + (close != line.end()), line.end()};
    std::map<std::string_view, double> uses;
    for (const Token& token : macro.body) ++uses[token.text];
    for (const Token& parameter : Tokens(line.begin() + 2, close)) {
      if (parameter.text != ",") macro.copies = std::max(macro.copies, uses[parameter.text]);
    }
  }

  void check_nesting(Tokens code) const {
    std::vector<size_t> operators{0};  // For each open bracket, how deep the expression's tree is so far.
    size_t functions = 0;
    std::string_view previous;
    for (const Token& token : code) {
      const bool opens_function =
          std::exchange(previous, token.text) == ")" && token.text == "{" && operators.size() == 1;
      if (opens_function && ++functions > max_functions)
        refuse(token, fmt::format("more than {} functions", max_functions));
      const auto is_among = [&](std::string_view all) { return all.find(token.text[0]) != std::string_view::npos; };
      if (is_among("([{")) operators.push_back(operators.back());
      if (is_among(")]}") && operators.size() > 1) operators.pop_back();
      if (is_among(",;}")) operators.back() = operators.size() > 1 ? operators.end()[-2] : 0;
      operators.back() += is_among("+-*/%&|^<>?.");
      if (operators.size() > max_nesting)
        refuse(token, fmt::format("brackets that nest more than {} deep", max_nesting));
      if (operators.back() > max_operators)
        refuse(token, fmt::format("an expression of more than {} operators", max_operators));
    }
  }

  void check_lengths(Tokens code) const {
    struct Bracket {
      bool holds_members = false;
      size_t cases = 0, members = 0, items = 1;
    };
    std::vector<Bracket> open(1);
    for (size_t i = 0; i < code.size(); ++i) {
      const std::string_view text = code[i].text;
      if (text == "(" || text == "[" || text == "{") {
        // Outside functions, only a structure or a block has a name ahead of its brace.
        const bool follows_name = i > 0 && is_word_character(code[i - 1].text[0]);
        open.push_back({text == "{" && follows_name && (open.size() == 1 || (i > 1 && code[i - 2].text == "struct"))});
      }
      if ((text == ")" || text == "]" || text == "}") && open.size() > 1) open.pop_back();
      Bracket& inner = open.back();
      if (text == "case" && ++inner.cases > max_cases)
        refuse(code[i], fmt::format("a switch of more than {} cases", max_cases));
      if (text == ";" && inner.holds_members && ++inner.members > max_members)
        refuse(code[i], fmt::format("a structure of more than {} members", max_members));
      if (text == ";") inner.items = 1;
      if (text == "," && ++inner.items > max_list)
        refuse(code[i], fmt::format("a list of more than {} items", max_list));
    }
  }

  double expanded_size(Tokens tokens, size_t depth) {
    std::vector<double> copies{1};  // Of a token, for each open parenthesis.
    double size = 0, copies_ahead = 1;
    for (const Token& token : tokens) {
      if (token.text == "(") copies.push_back(copies.back() * copies_ahead);
      if (token.text == ")" && copies.size() > 1) copies.pop_back();
      const auto found = macros_.find(token.text);
      Macro* macro = found == macros_.end() ? nullptr : &found->second;
      if (macro && !macro->size) {
        if (depth == max_nesting) refuse(token, fmt::format("macros that nest more than {} deep", max_nesting));
        macro->size = 1;  // Within itself, it is not expanded.
        macro->size = expanded_size(macro->body, depth + 1);
      }
      copies_ahead = macro ? macro->copies : 1;
      size += copies.back() * (macro ? *macro->size : 1);
      if (size > max_tokens) refuse(token, "more than 16 million tokens once macros are expanded");
    }
    return size;
  }

  const Source& source_;
  const std::vector<Token> tokens_;
  std::map<std::string_view, Macro> macros_;
};

}  // namespace

void require_modest_source(const Source& source) { Gauge(source).check(); }

}  // namespace lockstep::spirv
