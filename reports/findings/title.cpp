#include "reports/findings/title.h"

#include <fmt/format.h>

#include <cctype>

#include "reports/findings/code_change.h"
#include "reports/findings/complaint.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

using Names = std::vector<std::string>;

// What tests use to make a condition or an index, or to get a result into a buffer.
bool is_incidental(const std::string& name) {
  constexpr std::string_view names =
      " OpSelect OpIAdd OpISub OpIMul OpBitwiseAnd OpBitwiseOr OpBitwiseXor OpIEqual OpINotEqual OpULessThan "
      "OpSLessThan OpUGreaterThanEqual OpSGreaterThanEqual OpUConvert OpCompositeExtract OpCompositeConstruct "
      "OpSelectionMerge OpUndef OpVariable OpPtrAccessChain OpInBoundsPtrAccessChain ";
  return names.find(' ' + name + ' ') != std::string_view::npos;
}

std::string plain_name_of(const std::string& instruction) {
  if (instruction == "OpLoopMerge") return "a loop";
  if (instruction == "OpSelectionMerge") return "a branch";
  return instruction == "DebugCompilationUnit" ? "debug information" : instruction;
}

// "a, b and c"
std::string in_words(Names names) {
  constexpr size_t most_names = 3;
  if (!std::ranges::all_of(names, is_incidental)) std::erase_if(names, is_incidental);
  names.resize(std::min(names.size(), most_names));
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += i + 1 == names.size() ? " and " : ", ";
    text += plain_name_of(names[i]);
  }
  return text;
}

// What the reduced test is made of, after `preposition`. Empty if that is not known.
std::string matter_of(const Finding& finding, std::string_view preposition) {
  if (!finding.witness.reduced) return "";
  std::string matter = in_words(instructions_in(finding.witness.verdict.explanation.before));
  if (matter.empty() && finding.cause.signature) matter = in_words(finding.cause.signature->spellings);
  if (matter.empty() && finding.cause.signature) matter = to_string(*finding.cause.signature);
  return matter.empty() ? "" : fmt::format("{}{}", preposition, matter);
}

std::string manner_of_folding(const CodeChange& change, const Signature& signature) {
  if (!change.misread_as.empty()) return fmt::format("as {}", change.misread_as);
  if (signature.needs_spelling(signedness_spelling)) return "by the signedness of their type";
  return signature.spellings.empty() ? "wrongly" : "wrongly, given " + in_words(signature.spellings);
}

std::string miscompilation(const Finding& finding) {
  // In machine code, every instruction of the SPIR-V would seem to be gone.
  const bool gives_spirv = finding.witness.verdict.explanation.after.find("OpFunction") != std::string::npos;
  const CodeChange change = finding.witness.reduced && gives_spirv ? change_in(finding.witness.verdict) : CodeChange();
  const std::string removed = in_words(change.removed), added = in_words(change.added);
  if (change.folds_constants) {
    return fmt::format("folds {} of constants {}", removed,
                       manner_of_folding(change, finding.cause.signature.value_or(Signature())));
  }
  if (change.turned.size() == 1)
    return fmt::format("wrongly turns {} into {}", change.turned.begin()->first, change.turned.begin()->second);
  // A translator's helper functions are no part of its mistake.
  if (std::ranges::count(change.added, "OpFunctionCall") != 0)
    return "gives a wrong result" + matter_of(finding, " for ");
  if (!removed.empty() && !added.empty()) return fmt::format("wrongly turns {} into {}", removed, added);
  if (!removed.empty()) return "gives a wrong result when it removes " + removed;
  return "gives a wrong result" + matter_of(finding, " for ");
}

// "Pass::Process", for a lambda in "spvtools::opt::Pass::Process".
std::string short_name_of(std::string frame) {
  frame.resize(std::min(frame.find("::{lambda"), frame.size()));
  const size_t last = frame.rfind("::");
  const size_t scope = last == std::string::npos || last == 0 ? std::string::npos : frame.rfind("::", last - 1);
  return scope == std::string::npos ? frame : frame.substr(scope + 2);
}

std::string harm_of(const Finding& finding) {
  const Verdict& verdict = finding.witness.verdict;
  const std::vector<std::string> frames = top_frames(verdict);
  switch (verdict.kind) {
    case FindingKind::undefined: return "adds undefined behaviour" + matter_of(finding, " to ");
    case FindingKind::invalid: return "writes invalid code: " + complaint_in(verdict);
    case FindingKind::refusal: return "refuses a valid shader: " + pattern_of(verdict);
    case FindingKind::crash:
      if (!frames.empty() && frames[0].find('+') == std::string::npos) return "crashes in " + short_name_of(frames[0]);
      return "crashes" + matter_of(finding, " on ");
    case FindingKind::hang:
      // A driver that runs out of time may still have been compiling: lavapipe does so at the first dispatch.
      return verdict.promise == Promise::terminates &&
                     verdict.message.find("did not finish within") == std::string::npos
                 ? "makes code that never ends" + matter_of(finding, " from ")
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
  if (title.size() > longest) title.resize(std::min(title.rfind(' ', longest), longest));
  return finding.namesakes == 0 ? title : fmt::format("{}, case {}", title, finding.namesakes + 1);
}

}  // namespace lockstep
