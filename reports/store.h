// Writes a campaign folder; docs/reference/folders.md describes the files, and folder.h reads them.
//
// Whatever ends the process, and if the disk fills, each finding and each campaign's record is either as it was or as
// it was to become. A new finding never takes the folder of another, so several campaigns can share one folder.
#pragma once

#include <memory>
#include <string>

#include "reports/findings/folder_files.h"

namespace lockstep {

class FindingStore {
 public:
  // Creates the folder, and fails unless it can be written.
  static Result<FindingStore> open(std::string folder, Provenance provenance);
  FindingStore with(Provenance provenance) const;  // The same folder and claims.

  // The first call gives the finding its id and its folder. A reduced witness that another test displaces moves to
  // `same_bug_folder`.
  Result<Done> save(Finding& finding) const;
  Result<Done> save(const CampaignRecord& record) const;
  // Renames its folder, if a new witness has another kind or blame than that name says.
  Result<Done> rename(Finding& finding) const;
  // Moves a folder into that of the finding which now stands for it.
  Result<Done> move_into(const Finding& duplicate, const Finding& kept) const;
  // Completes a save that was cut short after its point of no return.
  Result<Done> settle(const Finding& finding) const;

  // False if another process is running that campaign. A claim lasts as long as the store and its copies.
  bool claim(const std::string& campaign_id) const;

  const std::string& folder() const { return folder_; }
  const Provenance& provenance() const { return provenance_; }

 private:
  class Locks;

  FindingStore() = default;
  void publish(const std::string& draft, Finding& finding) const;
  void keep_displaced_witness(const std::string& draft, const Finding& finding) const;
  void write_draft(const std::string& draft, const Finding& finding) const;

  std::string folder_;
  Provenance provenance_;
  std::shared_ptr<Locks> locks_;
};

}  // namespace lockstep
