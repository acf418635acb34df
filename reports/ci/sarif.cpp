// The gate's outcome as SARIF 2.1.0: a result for each failing test that has a file, under a rule for its kind.
#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "reports/ci/outcome.h"
#include "reports/version.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::pair<FindingKind, std::string_view>, 6> kinds{{
    {FindingKind::wrong_result, "A stage gives a result that the rules do not allow"},
    {FindingKind::undefined, "A stage adds a race, a divergent barrier or an undefined output"},
    {FindingKind::invalid, "A stage makes code that a validator rejects"},
    {FindingKind::crash, "A stage fails an internal check, or ends its process"},
    {FindingKind::hang, "A stage does not finish, or makes code that does not"},
    {FindingKind::refusal, "A compiler refuses a program that its base compiles"},
}};

// Even in plain text, SARIF reads "{0}" as a placeholder and "[text](target)" as a link.
Json message(std::string_view text) {
  std::string plain;
  for (char c : text) {
    if (c == '{' || c == '}') plain += c;
    if (c == '(' && plain.ends_with(']')) plain += ' ';
    plain += c;
  }
  return {{"text", plain}};
}

Json result_of(const GateCase& one) {
  const bool known = one.standing == Standing::known;
  Json location;
  location["physicalLocation"]["artifactLocation"]["uri"] =
      (one.file.starts_with('/') ? "file://" : "") + uri_path(one.file);
  location["physicalLocation"]["region"]["startLine"] = 1;
  location["logicalLocations"][0]["name"] = one.verdict.blame;
  Json result;
  result["ruleId"] = name_of(one.verdict.kind);
  result["level"] = one.standing == Standing::is_new ? "error" : known ? "note" : "warning";
  result["baselineState"] = known ? "unchanged" : "new";
  result["message"] = message(fmt::format("{}: {}\n{}", name_of(one.standing), one.title(), one.details()));
  result["locations"][0] = std::move(location);
  if (!one.fingerprint.empty()) result["partialFingerprints"]["lockstepCause/v1"] = one.fingerprint;
  return result;
}

Json invocation_of(const GateOutcome& outcome) {
  const bool judged =
      outcome.result() == GateOutcome::Result::passed || outcome.result() == GateOutcome::Result::failed;
  Json invocation{{"executionSuccessful", judged}, {"commandLine", outcome.rerun}};
  if (!judged)
    invocation["toolExecutionNotifications"][0] = {{"level", "error"}, {"message", message(outcome.headline())}};
  return invocation;
}

}  // namespace

std::string sarif_json(const GateOutcome& outcome) {
  Json driver{{"name", "lockstep"}, {"version", version}};
  for (const auto& [kind, description] : kinds) {
    driver["rules"].push_back({{"id", name_of(kind)}, {"shortDescription", message(description)}});
  }
  Json run;
  run["tool"]["driver"] = std::move(driver);
  run["invocations"][0] = invocation_of(outcome);
  run["results"] = Json::array();
  for (const GateCase& one : outcome.cases) {
    if (one.verdict.judgement == Judgement::finding && !one.file.empty()) run["results"].push_back(result_of(one));
  }
  Json log{{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
           {"version", "2.1.0"}};
  log["runs"][0] = std::move(run);
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace lockstep
