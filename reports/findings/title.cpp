#include "reports/findings/title.h"

#include <fmt/format.h>

#include <cctype>

#include "reports/findings/code_change.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

// What tests use to make a condition or an index, or to get a result into a buffer.
bool is_incidental(const std::string& name) {
  constexpr std::string_view names =
      " OpSelect OpIAdd OpISub OpIMul OpBitwiseAnd OpBitwiseOr OpBitwiseXor OpIEqual OpINotEqual OpULessThan "
      "OpSLessThan OpUGreaterThanEqual OpSGreaterThanEqual OpUConvert OpCompositeExtract OpCompositeConstruct "
      "OpSelectionMerge ";
  return names.find(' ' + name + ' ') != std::string_view::npos;
}

// "a, b and c"
std::string in_words(std::vector<std::string> names) {
  constexpr size_t most_names = 3;
  if (!std::ranges::all_of(names, is_incidental)) std::erase_if(names, is_incidental);
  names.resize(std::min(names.size(), most_names));
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += i + 1 == names.size() ? " and " : ", ";
    text += names[i] == "OpLoopMerge" ? "a loop" : names[i] == "OpSelectionMerge" ? "a branch" : names[i];
  }
  return text;
}

// What the reduced test is made of, after `preposition`. Empty if that is not known.
std::string matter_of(const Finding& finding, std::string_view preposition) {
  if (!finding.witness.reduced) return "";
  std::string matter = in_words(instructions_in(finding.witness.verdict.explanation.before));
  if (matter.empty() && finding.cause.signature) matter = to_string(*finding.cause.signature);
  return matter.empty() ? "" : fmt::format("{}{}", preposition, matter);
}

std::string miscompilation(const Finding& finding) {
  const CodeChange change = finding.witness.reduced ? change_in(finding.witness.verdict) : CodeChange();
  const std::string removed = in_words(change.removed), added = in_words(change.added);
  if (change.folds_constants) {
    return fmt::format("folds {} of constants {}{}", removed, change.misread_as.empty() ? "wrongly" : "as ",
                       change.misread_as);
  }
  if (!removed.empty() && !added.empty()) return fmt::format("wrongly turns {} into {}", removed, added);
  if (!removed.empty()) return "gives a wrong result when it removes " + removed;
  return "gives a wrong result" + matter_of(finding, " for ");
}

// A validator's message opens with the place, of which only these words are left.
std::string complaint_of(const Verdict& verdict) {
  constexpr std::string_view place = "the output instruction ";
  const std::string pattern = pattern_of(verdict);
  return pattern.starts_with(place) ? pattern.substr(place.size()) : pattern;
}

std::string harm_of(const Finding& finding) {
  const Verdict& verdict = finding.witness.verdict;
  const std::vector<std::string> frames = top_frames(verdict);
  switch (verdict.kind) {
    case FindingKind::undefined: return "adds undefined behaviour" + matter_of(finding, " to ");
    case FindingKind::invalid: return "writes invalid code: " + complaint_of(verdict);
    case FindingKind::refusal: return "refuses a valid shader: " + pattern_of(verdict);
    case FindingKind::crash:
      if (!frames.empty() && frames[0].find('+') == std::string::npos)
        return "crashes in " + frames[0].substr(0, frames[0].find("::{lambda"));
      return "crashes" + matter_of(finding, " on ");
    case FindingKind::hang:
      return verdict.promise == Promise::terminates ? "makes code that never ends" + matter_of(finding, " from ")
                                                    : "does not finish" + matter_of(finding, " on ");
    default: return miscompilation(finding);
  }
}

}  // namespace

std::string title_of(const Finding& finding) {
  constexpr size_t longest = 160;
  const Verdict& verdict = finding.witness.verdict;
  std::string title = plain_word(verdict.blame);
  if (!verdict.rewrite.empty()) title += fmt::format(" ({})", plain_word(verdict.rewrite));
  title += ' ' + harm_of(finding);
  std::erase_if(title, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) == 0 &&
           std::string_view(" -_:,()").find(c) == std::string_view::npos;
  });
  title.resize(std::min(title.size(), longest));
  return finding.namesakes == 0 ? title : fmt::format("{}, case {}", title, finding.namesakes + 1);
}

}  // namespace lockstep
