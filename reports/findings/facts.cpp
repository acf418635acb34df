#include "reports/findings/facts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "reports/findings/folder_files.h"

namespace lockstep {
namespace {

std::string origin_of(const Finding& finding, const Provenance& provenance) {
  if (is_from_corpus(finding, provenance))
    return fmt::format("lockstep {}, in {}", provenance.lockstep, provenance.corpus);
  return fmt::format("lockstep {}, seed {}, test {}", provenance.lockstep, provenance.seed, finding.witness.test);
}

std::string size_of(const Witness& witness) {
  if (witness.reproducer.text.empty()) return "";
  return counted(witness.reproducer.instructions, "instruction") +
         (witness.reduced ? fmt::format(", reduced from {}", witness.original.instructions) : ", not reduced");
}

}  // namespace

std::vector<Fact> facts_about(const Finding& finding, const Provenance& provenance) {
  const Verdict& verdict = finding.witness.verdict;
  std::vector<Fact> facts{{fmt::format("Rule broken ({})", name_of(provenance.rules)), verdict.rule},
                          {"Right without", verdict.rewrite},
                          {"Needs", finding.cause.signature ? to_string(*finding.cause.signature) : ""},
                          {"Same bug in", fmt::format("{}", fmt::join(finding.other_stages(), ", "))},
                          {"Reach", finding.off_default ? "The default pipeline does not run this pass" : ""},
                          {"Known as", finding.known},
                          {"Target", provenance.target_description}};
  Fact plants{provenance.plants.size() == 1 ? "Planted bug" : "Planted bugs"};
  for (const std::string& plant : provenance.plants) plants.value += (plants.value.empty() ? "" : ", ") + plant;
  facts.push_back(std::move(plants));
  for (const Recheck& recheck : finding.rechecks) facts.push_back({"Rechecked", to_string(recheck)});
  for (const std::string& opinion : verdict.explanation.opinions) facts.push_back({"Second opinion", opinion});
  for (const Verdict& other : finding.steering.behind) facts.push_back({"Hidden behind", title_of(other)});
  facts.insert(facts.end(), {{"Found by", origin_of(finding, provenance)},
                             {"Made from", finding.witness.made_from},
                             {"Tests that hit it", std::to_string(finding.hits)},
                             {"Size", size_of(finding.witness)}});
  std::erase_if(facts, [](const Fact& fact) { return fact.value.empty(); });
  return facts;
}

std::string doubt_about(const Finding& finding) {
  if (finding.one_off) return "The test passed when it was run again. The machine may have been at fault.";
  switch (finding.witness.replay) {
    case Replay::not_tried: return "The test could not be written to a file.";
    case Replay::lost: return "The file did not show this finding when it was replayed. It may be flaky.";
    case Replay::unfinished: return "The campaign ended before the replay of this file did.";
    case Replay::confirmed: break;
  }
  return "";
}

std::string title_of(const Verdict& finding) {
  const std::string title = fmt::format("{} in {}", name_of(finding.kind), finding.blame);
  return finding.rewrite.empty() ? title : fmt::format("{} ({})", title, finding.rewrite);
}

std::string to_string(const Recheck& recheck) {
  constexpr std::array<std::string_view, 4> phrases{"fixed in", "still fails in", "fails in another way in",
                                                    "cannot be judged in"};
  return fmt::format("{} {}{}{}", phrases.at(static_cast<size_t>(recheck.cure)), recheck.build,
                     recheck.message.empty() ? "" : ": ", recheck.message);
}

std::string subject_of(const Provenance& provenance) {
  std::string text = provenance.target_description;
  for (size_t i = 0; i < provenance.plants.size(); ++i) text += (i == 0 ? ", planted " : ", ") + provenance.plants[i];
  return text;
}

bool is_from_corpus(const Finding& finding, const Provenance& provenance) {
  return !provenance.corpus.empty() && (finding.sources.empty() || finding.sources.front().campaign.empty());
}

std::string fingerprint_of(const Finding& finding, const Provenance& provenance) {
  const Cause& cause = finding.cause;
  // With none of these, all that two findings of a driver have in common is that they are wrong.
  const bool is_vague = cause.rewrite.empty() && cause.pattern.empty() && !cause.signature;
  std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", cause.target, name_of(cause.kind), cause.blame,
                                cause.rewrite, cause.pattern, to_string(cause.signature.value_or(Signature())),
                                is_vague ? finding.witness.reproducer.text : "");
  for (const std::string& frame : cause.frames) key += '\n' + frame.substr(0, frame.find('+'));  // No build's offsets.
  for (const std::string& plant : provenance.plants) key += '\n' + plant;
  return text_hash(key);
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace lockstep
