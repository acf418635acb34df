#include "cli/output/coverage.h"

#include <fmt/format.h>

#include "cli/output/output.h"

namespace lockstep::cli {
namespace {

std::string reach_line(const Reach& reach, std::string_view things) {
  constexpr size_t most_names = 5;
  if (reach.size() == 0) return "";
  const std::vector<std::string> missed = reach.unreached();
  std::string line = fmt::format("  reached {} of {} {}", reach.reached(), reach.size(), things);
  for (size_t i = 0; i < missed.size() && i < most_names; ++i) line += (i == 0 ? "; never " : ", ") + missed[i];
  if (missed.size() > most_names) line += fmt::format(" and {} more", missed.size() - most_names);
  return line + '\n';
}

}  // namespace

std::string coverage_text(const Tally& tally) {
  std::string text = reach_line(tally.passes, "passes") + reach_line(tally.rules, "rules") +
                     reach_line(tally.opcodes, "opcodes") + reach_line(tally.instructions, "SPIR-V instructions") +
                     reach_line(tally.pairs, "pairs of features");
  if (tally.live_samples == 0) return text;
  return text + fmt::format("  {:.0f}% of executed instructions reach a checked word, in a sample of {}\n",
                            100 * tally.live_share(), counted(tally.live_samples, "test"));
}

}  // namespace lockstep::cli
