#include "reports/findings/keeping.h"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/target_kind.h"
#include "reports/findings/facts.h"
#include "reports/findings/folder_files.h"
#include "reports/findings/paths.h"
#include "support/files.h"

namespace lockstep {

Result<std::string> keep_test(const Finding& finding, const std::string& folder, const std::string& name) {
  return guarded([&] {
    const TestFile& test = finding.witness.reproducer;
    if (finding.witness.replay != Replay::confirmed || test.text.empty()) {
      unsupported(fmt::format("{}: only a finding that replays is kept. {}", finding.folder, doubt_about(finding)));
    }
    make_folders(folder).or_throw();
    const std::string prefix = folder.ends_with('/') ? folder : folder + '/';
    for (const std::string& entry : folder_entries(folder)) {
      if (!entry.ends_with(test.extension)) continue;
      const Result<std::string> text = read_file(prefix + entry);
      if (text && normalize_text(*text) == normalize_text(test.text)) return prefix + entry;
    }
    const std::string stem = prefix + (name.empty() ? file_name_part(finding.id, ".") : name);
    std::string path = stem.ends_with(test.extension) ? stem : stem + test.extension;
    if (!name.empty() && path_exists(path)) reject(path + ": another test has that name");
    for (unsigned attempt = 2; path_exists(path); ++attempt)
      path = fmt::format("{}-{}{}", stem, attempt, test.extension);
    write_file(path, test.text).or_throw();
    return path;
  });
}

Result<Baseline> open_baseline(const std::string& path, std::string_view target) {
  if (path_exists(path)) return read_baseline(path, target);
  return Baseline{path, std::string(name_in_spec(target))};
}

std::string tests_folder(const Baseline& baseline) {
  constexpr std::string_view extension = ".json";
  const std::string& path = baseline.path;
  const bool has_stem = path.ends_with(extension) && path != extension && !path.ends_with("/.json");
  return has_stem ? path.substr(0, path.size() - extension.size()) : path + ".tests";
}

void add_known_bug(Baseline& baseline, const Cause& cause, const std::string& test_path, std::string note) {
  const std::string test = relative_path(test_path, folder_of(baseline.path));
  const auto is_it = [&](const KnownBug& bug) { return bug.test == test && same_cause(bug.cause, cause); };
  if (std::none_of(baseline.bugs.begin(), baseline.bugs.end(), is_it)) {
    baseline.bugs.push_back({cause, test, std::move(note)});
  }
}

}  // namespace lockstep
