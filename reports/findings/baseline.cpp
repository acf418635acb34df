#include "reports/findings/baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "oracle/formats/parts.h"
#include "oracle/target_kind.h"
#include "reports/findings/json_fields.h"
#include "support/files.h"

namespace lockstep {
namespace {

using Json = OrderedJson;

KnownBug bug_from(const Json& json, std::string place, const std::string& target) {
  const JsonFields fields(json, std::move(place),
                          {"kind", "blame", "rewrite", "pattern", "operations", "constructs", "test", "note"});
  Cause cause{.target = target,
              .blame = fields.required_text("blame"),
              .rewrite = fields.text("rewrite"),
              .pattern = fields.text("pattern")};
  if (json.contains("operations") || json.contains("constructs")) {
    cause.signature = {fields.sorted_texts("operations"), fields.sorted_texts("constructs")};
  }
  const std::string name = fields.required_text("kind");
  for (FindingKind kind :
       {FindingKind::wrong_result, FindingKind::invalid, FindingKind::crash, FindingKind::hang, FindingKind::refusal}) {
    if (name_of(kind) == name) cause.kind = kind;
  }
  if (name == name_of(FindingKind::undefined)) cause.kind = FindingKind::wrong_result;  // As in every cause.
  if (cause.kind == FindingKind::none) {
    fields.fail(
        fmt::format("unknown kind '{}'; choose from wrong-result, undefined, invalid, crash, hang, refusal", name));
  }
  return {std::move(cause), fields.text("test"), fields.text("note")};
}

TestList list_from(const Json& json, const std::string& path) {
  const JsonFields fields(json, path + ": list", {"seed", "count", "generator", "tests", "failing"});
  TestList list{fields.number("seed"), fields.number("count"), fields.required_text("generator"),
                fields.required_text("tests")};
  for (const Json& item : fields.list("failing")) list.failing.push_back(fields.number_in(item, "failing"));
  std::ranges::sort(list.failing);
  return list;
}

// Some packages of one release write a "v" before its number, and some do not.
std::string without_v(std::string_view description) {
  std::string text(description);
  for (size_t at = 0; (at = text.find(" v", at)) != std::string::npos; ++at) {
    if (std::isdigit(static_cast<unsigned char>(text[at + 2])) != 0) text.erase(at + 1, 1);
  }
  return text;
}

Json bug_json(const KnownBug& bug) {
  const Cause& cause = bug.cause;
  Json json{{"kind", name_of(cause.kind)}, {"blame", cause.blame}};
  if (!cause.rewrite.empty()) json["rewrite"] = cause.rewrite;
  if (!cause.pattern.empty()) json["pattern"] = cause.pattern;
  if (cause.signature) {
    json["operations"] = cause.signature->operations;
    json["constructs"] = cause.signature->constructs;
  }
  if (!bug.test.empty()) json["test"] = bug.test;
  if (!bug.note.empty()) json["note"] = bug.note;
  return json;
}

}  // namespace

std::string KnownBug::name() const {
  return !note.empty() ? note : !test.empty() ? test : fmt::format("{} in {}", name_of(cause.kind), cause.blame);
}

bool KnownBug::covers(const Cause& other) const {
  Cause known = cause;
  if (known.rewrite == "*") known.rewrite = other.rewrite;
  if (known.pattern == "*") known.pattern = other.pattern;
  return same_cause(known, other);
}

const KnownBug* Baseline::find(const Cause& cause) const {
  const auto found = std::find_if(bugs.begin(), bugs.end(), [&](const KnownBug& bug) { return bug.covers(cause); });
  return found == bugs.end() ? nullptr : &*found;
}

bool Baseline::is_for(std::string_view description) const {
  const std::string text = without_v(description), name = without_v(tool);
  const size_t at = name.empty() ? std::string::npos : text.find(name);
  return at != std::string::npos && std::isalnum(static_cast<unsigned char>(text[at + name.size()])) == 0;
}

std::string Baseline::test_path(const KnownBug& bug) const {
  return bug.test.empty() ? "" : formats::beside(path, bug.test);
}

Result<Baseline> read_baseline(const std::string& path, std::string_view target) {
  return guarded([&] {
    const Json json = read_json(path, "baseline");
    if (!json.contains("format") || !json["format"].is_number_unsigned() || !json.contains("known")) {
      reject(path + ": not a baseline: it needs a 'format' number and a 'known' list");
    }
    if (json["format"] == 0 || json["format"] > baseline_format) {
      reject(fmt::format("{}: this baseline has format {}, and this lockstep reads formats 1 to {}", path,
                         json["format"].dump(), baseline_format));
    }
    const JsonFields fields(json, path, {"format", "target", "tool", "known", "build", "released", "list", "left_out"});
    Baseline baseline{path, fields.required_text("target"), fields.text("tool")};
    if (const std::string_view name = name_in_spec(target); baseline.target != name) {
      fields.fail(fmt::format("this baseline is for the target '{}', not '{}'", baseline.target, name));
    }
    baseline.build = fields.text("build");
    baseline.released = fields.flag("released");
    baseline.left_out = fields.sorted_texts("left_out");
    if (json.contains("list")) baseline.list = list_from(json["list"], path);
    for (const Json& entry : fields.list("known")) {
      baseline.bugs.push_back(
          bug_from(entry, fmt::format("{}: entry {}", path, baseline.bugs.size() + 1), baseline.target));
    }
    return baseline;
  });
}

std::string find_baseline(const std::string& folder, std::string_view target, std::string_view description) {
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    const Result<Baseline> baseline = read_baseline(entry.path(), target);
    if (baseline && baseline->is_for(description)) {
      return entry.path().lexically_normal();
    }
  }
  return "";
}

Result<Done> write_baseline(const Baseline& baseline) {
  Json known = Json::array();
  for (const KnownBug& bug : baseline.bugs) known.push_back(bug_json(bug));
  const bool has_only_entries =
      baseline.build.empty() && !baseline.released && !baseline.list && baseline.left_out.empty();
  Json json{{"format", has_only_entries ? 1 : baseline_format}, {"target", baseline.target}, {"tool", baseline.tool}};
  if (!baseline.build.empty()) json["build"] = baseline.build;
  if (baseline.released) json["released"] = true;
  if (!baseline.left_out.empty()) json["left_out"] = baseline.left_out;
  json["known"] = known;
  if (const std::optional<TestList>& list = baseline.list) {
    json["list"] = {{"seed", list->seed},
                    {"count", list->count},
                    {"generator", list->generator},
                    {"tests", list->tests},
                    {"failing", list->failing}};
  }
  return write_file(baseline.path, json_text(json));
}

}  // namespace lockstep
