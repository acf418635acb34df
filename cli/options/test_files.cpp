#include "cli/options/test_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "cli/output/output.h"
#include "oracle/formats/formats.h"
#include "oracle/formats/shader_names.h"
#include "support/files.h"

namespace lockstep::cli {
namespace {

namespace fs = std::filesystem;

bool is_named_as_a_test(const std::string& path) {
  return has_test_extension(path) || formats::is_foreign_shader(path);
}

class FolderWalk {
 public:
  void enter(const fs::path& folder) {
    if (!entered_.insert(fs::canonical(folder)).second) return;  // Links can form a ring.
    const fs::directory_iterator listing(folder);
    for (const fs::path& entry : std::set<fs::path>(begin(listing), end(listing))) {
      std::error_code dangling;  // Such a link may have led to tests, so it is reported like one that cannot be read.
      if (fs::is_directory(entry, dangling)) {
        if (entry.filename() != ".git") enter(entry);
      } else {
        (dangling || is_named_as_a_test(entry) ? tests : left_out).push_back(entry);
      }
    }
  }

  std::vector<std::string> tests, left_out;

 private:
  std::set<fs::path> entered_;
};

void mention_left_out(const std::string& folder, std::vector<std::string> files) {
  constexpr size_t most_named = 10;
  std::stable_partition(files.begin(), files.end(), formats::can_be_included);  // These are the likeliest to be missed.
  std::string names;
  for (size_t i = 0; i < std::min(files.size(), most_named); ++i) names += (i == 0 ? "" : ", ") + files[i];
  if (files.size() > most_named) names += fmt::format(" and {} more", files.size() - most_named);
  print_note(fmt::format("lockstep: {}: left out {} without a test or a shader's main function: {}", folder,
                         counted(files.size(), "file"), names));
}

// A file that cannot be read stays in the list, and is reported in its turn.
void leave_out_headers(FolderWalk& walk, const LoadOptions& options) {
  std::map<std::string, formats::SourceTraits> sources;
  std::set<std::string> included;
  for (const std::string& path : walk.tests) {
    if (!formats::can_be_included(path)) continue;
    const Result<std::string> text = read_file(path);
    if (!text) continue;
    const formats::SourceTraits& traits = sources[path] = formats::traits_of(path, *text, options.entry);
    included.insert(traits.includes.begin(), traits.includes.end());
  }
  for (const auto& [path, traits] : sources) {
    if (!formats::is_header(path, traits, included.contains(fs::path(path).filename()))) continue;
    std::erase(walk.tests, path);
    walk.left_out.push_back(path);
  }
}

std::vector<std::string> tests_below(const std::string& folder, const LoadOptions& options) {
  FolderWalk walk;
  try {
    walk.enter(folder);
  } catch (const fs::filesystem_error& error) {
    reject(fmt::format("{}: cannot read all that is below it: {}: {}", folder, error.path1().string(),
                       error.code().message()));
  }
  leave_out_headers(walk, options);
  if (!walk.left_out.empty()) mention_left_out(folder, std::move(walk.left_out));
  if (walk.tests.empty()) reject(fmt::format("{}: no tests or shaders in this folder", folder));
  std::sort(walk.tests.begin(), walk.tests.end());
  return std::move(walk.tests);
}

}  // namespace

std::vector<std::string> expand_folders(const std::vector<std::string>& paths, const LoadOptions& options) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code missing;  // Reported when it is read, in its turn.
    if (path != "-" && fs::is_directory(path, missing)) {
      for (std::string& file : tests_below(path, options)) files.push_back(std::move(file));
    } else {
      files.push_back(path);
    }
  }
  return files;
}

}  // namespace lockstep::cli
