#include "reports/html/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "reports/findings/facts.h"
#include "reports/findings/standard.h"
#include "reports/html/finding_section.h"
#include "reports/html/layout.h"
#include "reports/html/plot.h"
#include "support/files.h"

namespace lockstep {
namespace html {
namespace {

constexpr size_t most_histories = 4, most_reasons = 10;

std::string grouped(uint64_t number) {  // "12,345"
  std::string text = std::to_string(number);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(text.begin() + static_cast<ptrdiff_t>(end - 3), ',');
  return text;
}

std::string reached(const Totals::Reach& reach) {
  return fmt::format("{} of {}", reach.size - std::min<uint64_t>(reach.size, reach.unreached.size()), reach.size);
}

void add_headline(const Folder& folder, View& page) {
  const Totals& totals = folder.totals;
  const size_t all = folder.findings.size();
  const auto known = static_cast<size_t>(std::count_if(folder.findings.begin(), folder.findings.end(),
                                                       [](const Finding& finding) { return !finding.known.empty(); }));
  const std::string doubt = folder.gaps.empty() ? why_not_judged(totals) : folder.gaps.front();
  const std::string tests = totals.tests == 1 ? "1 test" : grouped(totals.tests) + " tests";
  std::string headline = all == 0 ? "No findings" : counted(all, "finding");
  if (known > 0) headline = fmt::format("{} and {} known", counted(all - known, "new finding"), known);
  if (all == 0 && totals.tests > 0) {
    headline = doubt.empty() ? "No findings in " + tests : "Could not judge: " + doubt;
  }
  page.set("headline", headline);
  page.set("mood", all > known ? "" : doubt.empty() && folder.damaged.empty() ? "good" : "unsure");

  std::set<std::string> subjects;
  for (const CampaignRecord& campaign : folder.campaigns) subjects.insert(subject_of(campaign.provenance));
  for (const StoredFinding& finding : folder.findings) subjects.insert(subject_of(finding.provenance));
  for (const std::string& subject : subjects) page.add_texts("subjects", {"Target " + subject});

  for (const std::string& damage : folder.damaged) page.add_texts("warnings", {"Left out: " + damage});
  page.add_texts("warnings", folder.notes);
  if (folder.campaigns.empty()) {
    page.add_texts("warnings",
                   {"This folder has no record of a campaign, so there are no totals, plots or blind spots."});
  }
}

void add_figures(const Totals& totals, View& page) {
  const auto add = [&](const char* name, std::string value) {
    page.add("figures", {{"name", name}, {"value", std::move(value)}});
  };
  add("tests", grouped(totals.tests));
  add("of fuzzing", duration_text(totals.seconds));
  if (totals.seconds > 0)
    add("tests a second", fmt::format("{:.1f}", static_cast<double>(totals.tests) / totals.seconds));
  add("without a verdict", grouped(totals.tests - totals.judged()));
  if (totals.passes.size > 0) add("passes reached", reached(totals.passes));
  if (totals.rules.size > 0) add("rules fired", reached(totals.rules));
  if (totals.opcodes.size > 0) add("operations tested", reached(totals.opcodes));
}

void add_matrix(const std::vector<StoredFinding>& findings, View& page) {
  std::set<FindingKind> kinds;
  std::map<std::string, std::map<FindingKind, unsigned>> stages;
  for (const Finding& finding : findings) {
    kinds.insert(finding.witness.verdict.kind);
    ++stages[finding.witness.verdict.blame][finding.witness.verdict.kind];
  }
  for (FindingKind kind : kinds) page.add_texts("kinds", {std::string(name_of(kind))});
  for (auto& [name, counts] : stages) {
    View row{{"name", name}};
    for (FindingKind kind : kinds) row.add_texts("counts", {counts[kind] == 0 ? "" : std::to_string(counts[kind])});
    page.add("stages", std::move(row));
  }
}

Plot count_plot(std::string title, const std::vector<Sample>& series, uint64_t Sample::* count, uint64_t ceiling = 0) {
  Plot plot{std::move(title), {{0, 0}}, true, static_cast<double>(ceiling)};
  for (const Sample& sample : series) plot.points.push_back({sample.seconds, static_cast<double>(sample.*count)});
  return plot;
}

// Over spans of several samples: results arrive in bursts, since they are counted in order.
Plot throughput_plot(const std::vector<Sample>& series) {
  constexpr double most_spans = 25;
  const double end = series.back().seconds, span = end / most_spans;
  Plot plot{"Tests a second"};
  Sample from;
  for (const Sample& to : series) {
    const bool is_last = &to == &series.back();
    if (to.seconds <= from.seconds || (!is_last && std::min(to.seconds - from.seconds, end - to.seconds) < span))
      continue;
    const double rate = static_cast<double>(to.tests - std::min(to.tests, from.tests)) / (to.seconds - from.seconds);
    if (plot.points.empty()) plot.points.push_back({0, rate});
    plot.points.push_back({to.seconds, rate});
    from = to;
  }
  return plot;
}

// Campaigns have no clock in common, so each has its own plots.
void add_histories(const std::vector<CampaignRecord>& campaigns, View& page) {
  std::vector<const CampaignRecord*> largest;
  for (const CampaignRecord& campaign : campaigns) {
    if (!campaign.series.empty()) largest.push_back(&campaign);
  }
  std::stable_sort(largest.begin(), largest.end(), [](auto* a, auto* b) { return a->totals.tests > b->totals.tests; });
  if (largest.size() > most_histories) {
    page.set("unplotted", fmt::format("These are the {} largest of {} campaigns.", most_histories, largest.size()));
    largest.resize(most_histories);
  }
  for (const CampaignRecord* campaign : largest) {
    const std::vector<Sample>& series = campaign->series;
    const uint64_t passes = campaign->totals.passes.size, rules = campaign->totals.rules.size;
    std::vector<Plot> plots{throughput_plot(series), count_plot("Findings", series, &Sample::findings)};
    if (passes > 0)
      plots.push_back(count_plot(fmt::format("Passes reached, of {}", passes), series, &Sample::passes, passes));
    if (rules > 0) plots.push_back(count_plot(fmt::format("Rules fired, of {}", rules), series, &Sample::rules, rules));
    View history{{"caption", campaigns.size() > 1 ? campaign->id : ""}};
    for (const Plot& plot : plots) history.add("plots", {{"title", plot.title}, {"svg", svg_of(plot)}});
    page.add("histories", std::move(history));
  }
}

void add_blind_spots(const Totals& totals, View& page) {
  const auto add_reasons = [&](const char* title, uint64_t count, const std::vector<Totals::Reason>& reasons) {
    if (count == 0) return;
    View spot{{"title", fmt::format("{} ({})", title, grouped(count))}};
    for (size_t i = 0; i < std::min(reasons.size(), most_reasons); ++i) {
      const Totals::Reason& reason = reasons[i];
      spot.add("reasons",
               {{"count", grouped(reason.count)}, {"reason", reason.message}, {"test", std::to_string(reason.test)}});
    }
    page.add("blind_spots", std::move(spot));
  };
  const auto add_names = [&](const char* title, const std::vector<std::string>& names) {
    if (names.empty()) return;
    View spot{{"title", fmt::format("{} ({})", title, names.size())}};
    spot.add_texts("names", names);
    page.add("blind_spots", std::move(spot));
  };
  add_reasons("Unsupported tests", totals.unsupported, totals.unsupported_reasons);
  add_reasons("Inconclusive tests", totals.inconclusive, totals.inconclusive_reasons);
  add_names("Passes that changed no test", totals.passes.unreached);
  add_names("Rules that never fired", totals.rules.unreached);
  add_names("Operations that no test had", totals.opcodes.unreached);
  add_names("SPIR-V instructions that no test had", totals.instructions.unreached);

  if (totals.tests > 0 && totals.judged() == totals.tests) page.add_texts("limits", {"Every test got a verdict."});
  if (totals.passes.size == 0)
    page.add_texts("limits", {"This target does not tell which of its passes a test reached."});
}

View campaign_row(const CampaignRecord& campaign) {
  const Provenance& provenance = campaign.provenance;
  return {{"target", subject_of(provenance)},
          {"rules", std::string(name_of(provenance.rules))},
          {"seed", std::to_string(provenance.seed)},
          {"shard", fmt::format("{}/{}", provenance.shard + 1, provenance.shards)},
          {"tests", grouped(campaign.totals.tests)},
          {"time", duration_text(campaign.totals.seconds)},
          {"build", fmt::format("{} {}", provenance.lockstep, provenance.build)}};
}

}  // namespace
}  // namespace html

std::string html_report(const Folder& folder, const std::string& path) {
  html::View page{{"style", std::string(html::style_sheet)}, {"version", std::string(version)}, {"folder", path}};
  html::add_headline(folder, page);
  if (!folder.campaigns.empty()) html::add_figures(folder.totals, page);
  std::string sections;
  for (size_t i = 0; i < folder.findings.size(); ++i) {
    page.add("rows", html::finding_summary(folder.findings[i], i + 1));
    sections += html::finding_section(folder.findings[i], i + 1);
  }
  page.set("sections", std::move(sections));
  if (folder.findings.size() > 1) html::add_matrix(folder.findings, page);
  html::add_histories(folder.campaigns, page);
  html::add_blind_spots(folder.totals, page);
  for (const CampaignRecord& campaign : folder.campaigns) page.add("campaigns", html::campaign_row(campaign));
  return page.render(html::page_layout);
}

std::string html_report_path(const std::string& folder) {
  return folder + (folder.ends_with('/') ? "report.html" : "/report.html");
}

Result<std::string> write_html_report(const std::string& folder) {
  return guarded([&] {
    write_file(html_report_path(folder), html_report(read_folder(folder).or_throw(), folder)).or_throw();
    return html_report_path(folder);
  });
}

}  // namespace lockstep
