#include "reports/store.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "reports/markdown.h"
#include "reports/version.h"
#include "support/files.h"

namespace lockstep {
namespace {

using Json = nlohmann::ordered_json;

// Targets name their own stages, and "../x" must not name a place.
std::string file_name_part(std::string_view text) {
  constexpr size_t longest = 60;
  std::string part(text.substr(0, longest));
  for (char& c : part) {
    if (!std::isalnum(static_cast<unsigned char>(c)) && c != '-') c = '_';
  }
  return part;
}

Json file_json(std::string_view name, const TestFile& file) {
  return file.text.empty() ? Json() : Json(fmt::format("{}{}", name, file.extension));
}

std::string finding_json(const Finding& finding, const Provenance& provenance) {
  const Witness& witness = finding.witness;
  Json json;
  json["format"] = finding_format;
  json["lockstep"] = version;
  json["id"] = finding.id;
  json["kind"] = name_of(witness.verdict.kind);
  json["blame"] = witness.verdict.blame;
  json["message"] = witness.verdict.message;
  json["rule"] = witness.verdict.rule;
  json["opinions"] = witness.verdict.opinions;
  json["rules"] = name_of(provenance.rules);
  json["target"] = provenance.target;
  json["tool"] = provenance.tool;
  json["target_description"] = provenance.target_description;
  json["plants"] = provenance.plants;
  json["seed"] = provenance.seed;
  json["test"] = witness.test;
  json["hits"] = finding.hits;
  json["reproducer"] = file_json("reproducer", witness.reproducer);
  json["instructions"] = witness.reproducer.instructions;
  json["original"] = file_json("original", witness.original);
  json["original_instructions"] = witness.original.instructions;
  json["reduced"] = witness.reduced;
  json["replay"] = name_of(witness.replay);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

Result<FindingStore> FindingStore::open(std::string folder, Provenance provenance) {
  while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  // Permissions alone do not tell: root passes them all, and still cannot write below /proc.
  std::string probe = folder + "/.probe-XXXXXX";
  if (!error && !mkdtemp(probe.data())) error.assign(errno, std::generic_category());
  if (error) return Error{.message = fmt::format("{}: cannot write findings there: {}", folder, error.message())};
  rmdir(probe.c_str());
  return FindingStore(std::move(folder), std::move(provenance));
}

void FindingStore::claim_folder(Finding& finding) const {
  const Verdict& verdict = finding.witness.verdict;
  const std::string_view target = std::string_view(provenance_.target).substr(0, provenance_.target.find(':'));
  const std::string name =
      fmt::format("{}-{}-{}", file_name_part(target), name_of(verdict.kind), file_name_part(verdict.blame));
  for (unsigned attempt = 1;; ++attempt) {
    const std::string id = attempt == 1 ? name : fmt::format("{}.{}", name, attempt);
    const std::string path = fmt::format("{}/{}", folder_, id);
    if (mkdir(path.c_str(), 0777) == 0) {
      finding.id = id;
      finding.folder = path;
      return;
    }
    if (errno != EEXIST) reject(fmt::format("{}: cannot create: {}", path, std::strerror(errno)));
  }
}

Result<Done> FindingStore::save(Finding& finding) const {
  return guarded([&] {
    if (finding.id.empty()) claim_folder(finding);
    const auto path = [&](std::string_view name, std::string_view extension) {
      return fmt::format("{}/{}{}", finding.folder, name, extension);
    };
    const std::array<std::pair<std::string_view, const TestFile*>, 2> tests{
        {{"original", &finding.witness.original}, {"reproducer", &finding.witness.reproducer}}};
    for (const auto& [name, file] : tests) {
      if (!file->text.empty()) *write_file(path(name, file->extension), file->text);
    }
    *write_file(path("report", ".md"), markdown_report(finding, provenance_));
    *write_file(path("finding", ".json"), finding_json(finding, provenance_));
    // The witness that this one replaces may have had the other format.
    for (const auto& [name, file] : tests) unlink(path(name, file->extension == ".ir" ? ".amber" : ".ir").c_str());
    return Done{};
  });
}

}  // namespace lockstep
