#include "cli/output/json.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/output/output.h"
#include "reports/ci/outcome.h"
#include "reports/findings/title.h"
#include "support/files.h"
#include "support/tool_time.h"

namespace lockstep::cli {
namespace {

using Json = nlohmann::ordered_json;

// A file's name need not be UTF-8, and JSON must be.
std::string line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'; }

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }
double to_thousandths(double value) { return std::round(value * 1000) / 1000; }

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json word_json(const WrongWord& word) {
  return {{"buffer", word.buffer},
          {"offset", word.offset},
          {"expected", word.expected},
          {"actual", fmt::format("0x{:0{}x}", word.actual, 2 * word.size)}};
}

Json thoroughness_json(const Thoroughness& shown) {
  if (!shown.is_known()) return {};
  const auto share = [](uint32_t part, uint32_t whole) { return whole == 0 ? 0 : to_thousandths(1.0 * part / whole); };
  return {{"executed_share", share(shown.executed, shown.instructions)},
          {"decided_share", share(shown.decided_words, shown.written_words)},
          {"observed_share", share(shown.observed, shown.live)},
          {"weak", shown.is_weak()},
          {"instructions", shown.instructions},
          {"live_instructions", shown.live},
          {"written_words", shown.written_words}};
}

// JSON has no number for a NaN or an infinity, so those stay strings.
Json buffer_json(const Buffer& buffer) {
  const auto number = [](const std::string& text) { return Json::accept(text) ? Json::parse(text) : Json(text); };
  return {{"name", buffer.name}, {"values", array_of(numbers_in(buffer), number)}};
}

Json finding_json(const Finding& finding) {
  const Witness& witness = finding.witness;
  return {{"id", finding.id},
          {"kind", name_of(witness.verdict.kind)},
          {"blame", witness.verdict.blame},
          {"rewrite", text_or_null(witness.verdict.rewrite)},
          {"hits", finding.hits},
          {"instructions", witness.reproducer.instructions},
          {"reproducer", text_or_null(finding.reproducer_path())},
          {"report", finding.folder + "/report.md"},
          {"message", witness.verdict.message},
          {"opinions", witness.verdict.explanation.opinions},
          {"test", witness.test},
          {"made_from", text_or_null(witness.made_from)},
          {"reduced", witness.reduced},
          {"replay", name_of(witness.replay)},
          {"flaky", finding.flaky()},
          {"one_off", finding.one_off},
          {"known", text_or_null(finding.known)},
          {"needs", finding.cause.signature ? Json(to_string(*finding.cause.signature)) : Json()},
          {"title", title_of(finding)},
          {"stack", stack_of(witness.verdict)},
          {"also_in", finding.other_stages()},
          {"off_default", finding.off_default},
          {"hit_tests", finding.hit_tests}};
}

Json reasons_json(const Reasons& reasons) {
  return array_of(reasons.commonest(10), [](const Reasons::Reason& reason) {
    return Json{{"message", reason.message}, {"count", reason.count}, {"test", reason.test}};
  });
}

Json gate_case_json(const GateCase& one) {
  return {{"standing", name_of(one.standing)},
          {"reason", one.reason},
          {"generated", one.generated},
          {"file", text_or_null(one.file)},
          {"kind", text_or_null(name_of(one.verdict.kind))},
          {"blame", text_or_null(one.verdict.blame)},
          {"message", one.verdict.message},
          {"stack", stack_of(one.verdict)},
          {"hits", one.hits},
          {"folder", text_or_null(one.folder)},
          {"replay", text_or_null(one.replay)}};
}

Json changed_shader_json(const MetricChange::Shader& shader) {
  return {{"shader", shader.name}, {"before", shader.before}, {"after", shader.after}};
}

ShaderStats stats_from(std::string_view text, const std::string& place) {
  const Json json = Json::parse(text, nullptr, false);
  if (!json.is_object()) reject(place + ": expected a line of what `compile --stats --json` prints");
  const auto field = [&](std::string_view name, Json::value_t type) -> const Json& {
    const auto found = json.find(std::string(name));
    if (found == json.end() || found->type() != type)
      reject(fmt::format("{}: '{}' is missing or malformed", place, name));
    return *found;
  };
  ShaderStats stats{field("file", Json::value_t::string), field("shader", Json::value_t::string)};
  for (const Metric& metric : metrics)
    stats.figures.*metric.figure = field(metric.name, Json::value_t::number_unsigned);
  stats.figures.simd = field("simd", Json::value_t::number_unsigned);
  return stats;
}

}  // namespace

std::string verdict_json(const std::string& file, const std::string& target, const Verdict& verdict,
                         const std::vector<Buffer>& buffers) {
  Json json{{"file", file},
            {"verdict", name_of(verdict.judgement)},
            {"stages", verdict.stages},
            {"kind", text_or_null(name_of(verdict.kind))},
            {"blame", text_or_null(verdict.blame)},
            {"message", verdict.message},
            {"checked", thoroughness_json(verdict.thoroughness)}};
  if (!target.empty()) json["target"] = target;
  if (!verdict.explanation.opinions.empty()) json["opinions"] = verdict.explanation.opinions;
  if (!verdict.rule.empty()) json["rule"] = verdict.rule;
  if (!verdict.rewrite.empty()) json["rewrite"] = verdict.rewrite;
  if (verdict.kind == FindingKind::crash) json["stack"] = stack_of(verdict);
  if (!verdict.words.empty()) json["words"] = array_of(verdict.words, word_json);
  if (!verdict.warnings.empty()) json["warnings"] = verdict.warnings;
  if (!buffers.empty()) json["buffers"] = array_of(buffers, buffer_json);
  return line(json);
}

std::string campaign_json(const CampaignState& state, const CampaignOptions& options, const Provenance& provenance,
                          const std::vector<std::string>& left_out) {
  const Tally& tally = state.tally;
  return line({{"tests", tally.tests},
               {"inconclusive", tally.inconclusive.total()},
               {"unsupported", tally.unsupported.total()},
               {"seconds", to_thousandths(state.seconds)},
               {"findings", array_of(state.findings, finding_json)},
               {"seed", options.seed},
               {"target", provenance.target_description},
               {"rules", name_of(provenance.rules)},
               {"interrupted", interrupted()},
               {"unsettled", state.totals.unsettled},
               {"internal_errors", state.totals.internal_errors},
               {"campaign", state.id},
               {"resumed_tests", state.resumed_tests},
               {"resumed_seconds", to_thousandths(state.resumed_seconds)},
               {"steered_checks", state.steered_checks},
               {"tool_seconds",
                {{"compiler", to_thousandths(seconds_in(ToolRole::compiler))},
                 {"way_back", to_thousandths(seconds_in(ToolRole::way_back))},
                 {"validator", to_thousandths(seconds_in(ToolRole::validator))}}},
               {"median_instructions", state.median_instructions()},
               {"mean_stages", to_thousandths(tally.mean_stages())},
               {"inconclusive_reasons", reasons_json(tally.inconclusive)},
               {"unsupported_reasons", reasons_json(tally.unsupported)},
               {"left_out", left_out},
               {"unreached_passes", tally.passes.unreached()},
               {"unreached_rules", tally.rules.unreached()},
               {"unreached_opcodes", tally.opcodes.unreached()},
               {"unreached_instructions", tally.instructions.unreached()},
               {"pairs", tally.pairs.size()},
               {"unreached_pairs", tally.pairs.unreached()},
               {"live_share", tally.live_samples ? Json(to_thousandths(tally.live_share())) : Json()},
               {"live_share_samples", tally.live_samples}});
}

std::string merged_json(const Folder& merged) {
  return line({{"tests", merged.totals.tests},
               {"inconclusive", merged.totals.inconclusive},
               {"unsupported", merged.totals.unsupported},
               {"seconds", to_thousandths(merged.totals.seconds)},
               {"findings", array_of(merged.findings, finding_json)},
               {"unsettled", merged.totals.unsettled},
               {"internal_errors", merged.totals.internal_errors},
               {"campaigns", merged.campaigns.size()},
               {"warnings", merged.notes}});
}

std::string gate_json(const GateOutcome& outcome) {
  constexpr std::array<std::string_view, 4> results{"pass", "finding", "error", "inconclusive"};
  std::vector<GateCase> notable = outcome.cases;
  std::erase_if(notable, [](const GateCase& one) { return one.standing == Standing::passed; });
  return line({{"verdict", results.at(static_cast<size_t>(outcome.result()))},
               {"message", outcome.headline()},
               {"target", outcome.subject},
               {"seed", outcome.seed},
               {"files", outcome.files()},
               {"tests", outcome.generated.tests},
               {"judged", outcome.generated.judged()},
               {"seconds", to_thousandths(outcome.seconds)},
               {"left_out", outcome.left_out},
               {"cases", array_of(notable, gate_case_json)}});
}

std::string recheck_json(const Finding& finding) {
  const Recheck& latest = finding.rechecks.back();
  return line({{"id", finding.id},
               {"title", title_of(finding)},
               {"result", name_of(latest.cure)},
               {"message", latest.message},
               {"target", latest.build}});
}

std::string bug_json(const BugInfo& bug) {
  return line({{"id", bug.id},
               {"pass", bug.pass},
               {"origin", name_of(bug.origin)},
               {"source", text_or_null(bug.source)},
               {"summary", bug.summary},
               {"held_out", bug.held_out}});
}

std::string health_json(std::string_view name, bool works, const std::string& detail) {
  return line({{"name", name}, {"works", works}, {"detail", detail}});
}

std::string stats_json(const std::vector<ShaderStats>& run) {
  std::string text;
  for (const ShaderStats& stats : run) {
    Json json{{"file", stats.file}, {"shader", stats.shader}, {"simd", stats.figures.simd}};
    for (const Metric& metric : metrics) json[std::string(metric.name)] = stats.figures.*metric.figure;
    text += line(json);
  }
  return text;
}

std::vector<ShaderStats> parse_stats(std::string_view text, const std::string& path) {
  const std::string plain = normalize_text(text);
  std::vector<ShaderStats> run;
  for (size_t start = 0, number = 1; start < plain.size(); ++number) {
    const std::string one = plain.substr(start, plain.find('\n', start) - start);
    start += one.size() + 1;
    if (one.find_first_not_of(" \t") == std::string::npos) continue;
    run.push_back(stats_from(one, fmt::format("{}:{}", path, number)));
  }
  if (run.empty()) reject(path + ":1: the saved run is empty");
  return run;
}

std::string comparison_json(const Comparison& comparison) {
  Json json{{"compared", comparison.compared}};
  for (const MetricChange& change : comparison.changes) {
    json[std::string(change.metric)] = {{"before", change.before},
                                        {"after", change.after},
                                        {"helped", array_of(change.helped, changed_shader_json)},
                                        {"hurt", array_of(change.hurt, changed_shader_json)}};
  }
  json["widened"] = comparison.widened;
  json["narrowed"] = comparison.narrowed;
  json["gained"] = comparison.gained;
  json["lost"] = comparison.lost;
  return line(json);
}

}  // namespace lockstep::cli
