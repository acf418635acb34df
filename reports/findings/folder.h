// Reads campaign folders; docs/reference/folders.md describes their files. Reading changes nothing, and is safe while
// campaigns run. A folder may hold any number of campaigns, and findings that belong to none.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/findings/record.h"
#include "support/result.h"

namespace lockstep {

struct Folder {
  std::vector<CampaignRecord> campaigns;  // By id.
  Totals totals;                          // Of those that are `counted`.
  std::vector<StoredFinding> findings;    // One for each cause, with all its hits and its best witness. Ranked.
  std::vector<std::string> damaged;       // For each file that was left out, its path and what is wrong.
  std::vector<std::string> gaps;   // Each reason why the want of a finding would not show that the compiler is right.
  std::vector<std::string> notes;  // Those, and campaigns that overlap.
};

// Fails if a path is not a folder, or holds a file of a newer format. What two of them both hold counts once.
Result<Folder> read_folders(const std::vector<std::string>& paths);
inline Result<Folder> read_folder(const std::string& path) { return read_folders({path}); }

// From its folder, or any file in that. Its hits are as of the last time that it was saved.
Result<StoredFinding> read_finding(const std::string& path);

// One folder as it is on disk: nothing is united, and findings lack their texts.
struct FolderIndex {
  std::vector<CampaignRecord> campaigns;
  std::vector<StoredFinding> findings;
  std::map<std::string, std::string> damaged;  // By the name in the folder.
};
Result<FolderIndex> index_folder(const std::string& path);

}  // namespace lockstep
