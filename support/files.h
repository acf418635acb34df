// Whole files in and out. Errors name the file and the cause.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "support/result.h"

namespace lockstep {

inline constexpr size_t max_file_size = size_t{256} << 20;

Result<std::string> read_file(const std::string& path);

std::string program_folder();  // The one that holds the running program.

// Text as editors save it, made plain: no byte-order mark, and "\n" for every line end.
std::string normalize_text(std::string_view text);

// Replaces a regular file in one step, so that a reader sees the old contents or the new and never a part.
Result<Done> write_file(const std::string& path, std::string_view contents);

// From now on temporary folders go below this one, each process's in a place of their own. Empty: in $TMPDIR.
void set_scratch_root(std::string folder);
void remove_scratch_of(pid_t process);  // One that was killed.

// A fresh folder under $TMPDIR, removed with its contents when this goes out of scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string file(std::string_view name) const { return path_ + '/' + std::string(name); }

 private:
  std::string path_;
};

}  // namespace lockstep
