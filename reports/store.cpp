// A finding's files are written to a draft folder, and one rename then commits them all: to the finding's own name if
// it is new, and otherwise to `pending_folder` inside it, which readers look at first and from which they move on.
#include "reports/store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "oracle/target_kind.h"
#include "reports/findings/folder.h"
#include "reports/findings/paths.h"
#include "reports/markdown/markdown.h"

namespace lockstep {
namespace {

[[noreturn]] void fail(const std::string& path) {
  reject(fmt::format("{}: cannot write: {}", path, std::strerror(errno)));
}

void move(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail(to);
}

void remove_draft(const std::string& draft) {
  std::error_code ignored;
  std::filesystem::remove_all(draft, ignored);
}

std::string name_for(const Finding& finding, const Provenance& provenance) {
  const Verdict& verdict = finding.witness.verdict;
  return fmt::format("{}-{}-{}", file_name_part(name_in_spec(provenance.target)), name_of(verdict.kind),
                     file_name_part(verdict.blame));
}

std::string free_name(const std::string& folder, const std::string& name) {
  std::string chosen = name;
  for (unsigned attempt = 2; path_exists(fmt::format("{}/{}", folder, chosen)); ++attempt) {
    chosen = fmt::format("{}.{}", name, attempt);
  }
  return chosen;
}

bool belongs_to_witness(std::string_view name) {
  for (const char* own :
       {"reproducer.amber", "reproducer.ir", "original.amber", "original.ir", "before.txt", "after.txt"}) {
    if (name == own) return true;
  }
  return name.starts_with(attachment_prefix);
}

// Returns the names that it moved.
std::vector<std::string> move_pending_files(const std::string& folder) {
  const std::string pending = fmt::format("{}/{}", folder, pending_folder);
  std::vector<std::string> names = folder_entries(pending);
  std::stable_partition(names.begin(), names.end(), [](const std::string& name) { return name != finding_file; });
  for (const std::string& name : names) move(fmt::format("{}/{}", pending, name), fmt::format("{}/{}", folder, name));
  rmdir(pending.c_str());
  if (!names.empty()) sync_folder(folder);
  return names;
}

void replace_files(const std::string& draft, const std::string& folder) {
  move_pending_files(folder);
  move(draft, fmt::format("{}/{}", folder, pending_folder));
  const std::vector<std::string> current = move_pending_files(folder);
  for (const std::string& name : folder_entries(folder)) {
    const bool outdated = belongs_to_witness(name) && std::find(current.begin(), current.end(), name) == current.end();
    if (outdated) unlink(fmt::format("{}/{}", folder, name).c_str());
  }
}

}  // namespace

// Bytes of one empty file. The system frees such locks when their process ends, workers do not inherit them, and they
// work over NFS. On a file system that has none, every lock is granted.
class FindingStore::Locks {
 public:
  explicit Locks(int file) : file_(file) {}
  ~Locks() { close(file_); }
  Locks(const Locks&) = delete;
  Locks& operator=(const Locks&) = delete;

  bool claim(const std::string& name) const {
    const auto byte = static_cast<off_t>(std::stoull(text_hash(name).substr(0, 15), nullptr, 16)) + 1;
    return set(F_SETLK, F_WRLCK, byte) || (errno != EACCES && errno != EAGAIN);
  }

  // Only one process of the folder is in a `body` at a time.
  template <class Body>
  Result<Done> exclusively(Body body) const {
    while (!set(F_SETLKW, F_WRLCK, 0) && errno == EINTR) {
    }
    Result<Done> result = guarded([&] { return body(), Done{}; });
    set(F_SETLK, F_UNLCK, 0);
    return result;
  }

 private:
  bool set(int command, short type, off_t byte) const {
    struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(file_, command, &range) == 0;
  }

  int file_;
};

Result<FindingStore> FindingStore::open(std::string folder, Provenance provenance) {
  while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  const int file = error ? -1 : ::open((folder + "/.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (!error && (file < 0 || access(folder.c_str(), W_OK) != 0)) error.assign(errno, std::generic_category());
  FindingStore store;
  if (file >= 0) store.locks_ = std::make_shared<Locks>(file);
  if (error) return Error{.message = fmt::format("{}: cannot write findings there: {}", folder, error.message())};
  store.folder_ = std::move(folder);
  store.provenance_ = std::move(provenance);
  return store;
}

FindingStore FindingStore::with(Provenance provenance) const {
  FindingStore store = *this;
  store.provenance_ = std::move(provenance);
  return store;
}

bool FindingStore::claim(const std::string& campaign_id) const { return locks_->claim(campaign_id); }

void FindingStore::write_draft(const std::string& draft, const Finding& finding) const {
  remove_draft(draft);
  if (mkdir(draft.c_str(), 0777) != 0) fail(draft);
  write_durably(draft + "/report.md", markdown_report(finding, provenance_));
  for (const Attachment& file : finding_files(finding, provenance_)) write_durably(draft + '/' + file.name, file.text);
  sync_folder(draft);
}

void FindingStore::publish(const std::string& draft, Finding& finding) const {
  Finding named = finding;
  named.id = free_name(folder_, name_for(finding, provenance_));
  named.folder = fmt::format("{}/{}", folder_, named.id);
  write_draft(draft, named);
  move(draft, named.folder);
  finding = std::move(named);
  sync_folder(folder_);
}

// Grouping can be wrong, and then the reduced test that gives way is all there is of another bug.
void FindingStore::keep_displaced_witness(const std::string& draft, const Finding& finding) const {
  Result<StoredFinding> old = read_finding(finding.folder);
  if (!old || !old->witness.reduced || old->witness.reproducer.text == finding.witness.reproducer.text) return;
  if (old->witness.test == finding.witness.test && old->witness.original.text == finding.witness.original.text) return;
  const std::string place = fmt::format("{}/{}", finding.folder, same_bug_folder);
  make_folders(place).or_throw();
  old->id = free_name(place, name_for(*old, old->provenance));
  old->folder = fmt::format("{}/{}", place, old->id);
  with(old->provenance).write_draft(draft, *old);
  move(draft, old->folder);
  sync_folder(place);
}

Result<Done> FindingStore::save(Finding& finding) const {
  // A name for each campaign: its next run clears what a kill left, and it is safe even without locks.
  const std::string draft = fmt::format("{}/.{}.draft", folder_, campaign_id(provenance_));
  return locks_->exclusively([&] {
    const Result<Done> saved = guarded([&] {
      if (finding.id.empty() || access(finding.folder.c_str(), F_OK) != 0) {
        publish(draft, finding);
        return Done{};
      }
      keep_displaced_witness(draft, finding);
      write_draft(draft, finding);
      replace_files(draft, finding.folder);
      return Done{};
    });
    if (!saved) remove_draft(draft);
    *saved;
  });
}

Result<Done> FindingStore::rename(Finding& finding) const {
  const std::string name = name_for(finding, provenance_);
  if (finding.id.substr(0, finding.id.find('.')) == name || !path_exists(finding.folder)) return Done{};
  return locks_->exclusively([&] {
    const std::string id = free_name(folder_, name), folder = fmt::format("{}/{}", folder_, id);
    move(finding.folder, folder);
    finding.id = id;
    finding.folder = folder;
  });
}

Result<Done> FindingStore::move_into(const Finding& duplicate, const Finding& kept) const {
  return locks_->exclusively([&] {
    if (!path_exists(duplicate.folder)) return;
    const std::string place = fmt::format("{}/{}", kept.folder, same_bug_folder);
    make_folders(place).or_throw();
    move(duplicate.folder, fmt::format("{}/{}", place, free_name(place, duplicate.id)));
  });
}

Result<Done> FindingStore::settle(const Finding& finding) const {
  return locks_->exclusively([&] { move_pending_files(finding.folder); });
}

Result<Done> FindingStore::save(const CampaignRecord& record) const {
  return guarded([&] {
    const std::string draft = fmt::format("{}/.{}.tmp", folder_, record.id);
    write_durably(draft, campaign_file(record));
    move(draft, fmt::format("{}/{}{}", folder_, record.id, campaign_suffix));
    return Done{};  // If a power cut undoes the rename, the last record stands, and that is as consistent.
  });
}

}  // namespace lockstep
