#include "reports/filing/submit.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>

#include "reports/filing/project.h"
#include "reports/findings/facts.h"
#include "reports/findings/folder_files.h"
#include "support/files.h"
#include "support/process.h"

namespace lockstep::filing {
namespace {

using Words = std::vector<std::string>;

constexpr size_t longest_body = 65'000;  // GitHub takes 65,536 characters.

struct Listed {
  std::string line, body;
};

// Each value is joined to its option with '=', so that none can pass for another option.
class Tracker {
 public:
  Tracker(Client client, std::string repository) : is_gh_(client == Client::gh), repository_(std::move(repository)) {}

  std::vector<Listed> with_in_body(const std::string& word) const {
    return list(is_gh_ ? Words{"--state=all", "--search=" + word + " in:body"}
                       : Words{"--all", "--search=" + word, "--in=description"});
  }
  std::vector<Listed> open_with_in_title(const std::string& word) const {
    return list(is_gh_ ? Words{"--state=open", fmt::format("--search=\"{}\" in:title", word)}
                       : Words{"--search=" + word, "--in=title"});
  }

  std::string create(const Issue& issue) const {  // Returns its address.
    const std::string title = "--title=" + issue.title;
    const std::string out = is_gh_ ? run("create", {title, "--body-file=-"}, issue.body)
                                   : run("create", {title, "--description=" + issue.body, "--yes"});
    const size_t start = std::min(out.rfind("http"), out.size());
    return out.substr(start, out.find_first_of(" \r\n", start) - start);
  }

 private:
  const char* program() const { return is_gh_ ? "gh" : "glab"; }

  std::string run(const char* action, Words words, std::string_view input = {}) const {
    constexpr double seconds = 120;
    if (!find_program(program()))
      unsupported(fmt::format("--submit needs {0}: install it, and run `{0} auth login`", program()));
    words.insert(words.begin(), {program(), "issue", action, "--repo=" + repository_});
    const ProcessResult result = run_process(words, seconds, input).or_throw();
    if (result.succeeded()) return result.out;
    unsupported(fmt::format("`{} issue {}` {}: {}", program(), action, result.ending(),
                            result.err.substr(0, result.err.find_last_not_of(" \n") + 1)));
  }

  std::vector<Listed> list(Words words) const {
    words.emplace_back(is_gh_ ? "--json=title,url,body" : "--output=json");
    const auto json = nlohmann::json::parse(run("list", std::move(words)), nullptr, false);
    if (!json.is_array()) unsupported(fmt::format("`{} issue list` did not print a list in JSON", program()));
    std::vector<Listed> issues;
    for (const nlohmann::json& item : json) {
      const auto text = [&](const char* name) {
        return item.contains(name) && item[name].is_string() ? item[name].get<std::string>() : "";
      };
      std::string line = fmt::format("{} {}", text(is_gh_ ? "url" : "web_url"), text("title"));
      std::replace_if(
          line.begin(), line.end(), [](unsigned char c) { return std::iscntrl(c); }, ' ');  // For a terminal.
      issues.push_back({std::move(line), text(is_gh_ ? "body" : "description")});
    }
    return issues;
  }

  bool is_gh_;
  std::string repository_;
};

std::string repository_for(const StoredFinding& finding, const Destination& destination) {
  if (!destination.repository.empty() || destination.client != Client::gh) return destination.repository;
  return std::string(project_for(finding).repository);
}

// A tracker's search lags behind its issues, so the folder remembers. The receipt is created empty before posting, in
// one step: neither a second process nor a run after a timeout can then post again.
class Receipt {
 public:
  Receipt(const StoredFinding& finding, std::string repository) {
    for (char& c : repository) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    path_ = fmt::format("{}/submitted-{}.txt", finding.folder, file_name_part(repository));
  }

  std::optional<std::string> address() const {
    const Result<std::string> text = read_file(path_);
    if (!text) return std::nullopt;
    if (text->empty()) unsupported("an earlier attempt " + advice());
    return text->substr(0, text->find('\n'));
  }
  void open() const {
    const int file = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) reject(fmt::format("{}: cannot create: {}", path_, std::strerror(errno)));
    close(file);
  }
  void fill(const std::string& address) const { write_file(path_, address + '\n').or_throw(); }
  std::string advice() const {
    return fmt::format("may have posted the issue. Look in the tracker, and if it is not there, delete {}", path_);
  }

 private:
  std::string path_;
};

}  // namespace

std::string objection_to(const StoredFinding& finding, const Destination& destination) {
  const std::string repository = repository_for(finding, destination);
  const Project* upstream = project_at(repository);
  for (const Project* project : {&project_for(finding), upstream}) {
    if (project && project->forbids_tools) {
      return fmt::format("{} forbids tools to post. File it yourself at {}", project->name, project->tracker);
    }
  }
  if (finding.witness.replay != Replay::confirmed)
    return "only a finding that replays is posted. " + doubt_about(finding);
  if (upstream && !finding.provenance.plants.empty())
    return "a planted bug is not posted to " + std::string(upstream->name);
  if (repository.empty()) return "lockstep knows no tracker for this target; name one with --repo OWNER/NAME";
  return "";
}

Result<Submission> submit(const StoredFinding& finding, const Issue& issue, const Destination& destination) {
  return guarded([&]() -> Submission {
    if (const std::string objection = objection_to(finding, destination); !objection.empty()) reject(objection);
    if (issue.body.size() > longest_body) {
      reject(fmt::format("the issue has {} bytes, and a tracker takes {}: reduce the test, or shorten issue.md",
                         issue.body.size(), longest_body));
    }
    const std::string repository = repository_for(finding, destination);
    const Receipt receipt(finding, repository);
    if (const std::optional<std::string> address = receipt.address())
      return {Submission::End::posted_before, {*address}};

    const Tracker tracker(destination.client, repository);
    for (const Listed& other : tracker.with_in_body(issue.marker)) {  // A search also gives near matches.
      if (other.body.find(issue.marker) != std::string::npos) return {Submission::End::duplicate, {other.line}};
    }
    if (!destination.not_duplicate && !issue.keyword.empty()) {
      Submission similar{Submission::End::similar};
      for (const Listed& other : tracker.open_with_in_title(issue.keyword)) similar.issues.push_back(other.line);
      if (!similar.issues.empty()) return similar;
    }

    receipt.open();
    const Result<std::string> address = guarded([&] { return tracker.create(issue); });
    if (!address) unsupported(fmt::format("{}\nIt {}", address.error().message, receipt.advice()));
    receipt.fill(address->empty() ? repository : *address);
    return {Submission::End::posted, {address->empty() ? repository : *address}};
  });
}

}  // namespace lockstep::filing
