#include "reports/findings/folder_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>

namespace lockstep {
namespace {

bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

bool sync(int file) { return fsync(file) == 0 || errno == EINVAL; }  // Not every file system can.

}  // namespace

std::string file_name_part(std::string_view text, std::string_view also_allowed) {
  constexpr size_t longest = 60;
  std::string part(text.substr(0, longest));
  for (char& c : part) {
    const bool allowed = c == '-' || also_allowed.find(c) != std::string_view::npos;
    if (!std::isalnum(static_cast<unsigned char>(c)) && !allowed) c = '_';
  }
  return part;
}

std::string text_hash(std::string_view text) { return fmt::format("{:016x}", XXH64(text.data(), text.size(), 0)); }

std::vector<std::string> folder_entries(const std::string& folder) {
  std::vector<std::string> names;
  DIR* listing = opendir(folder.c_str());
  if (!listing) return names;
  while (const dirent* entry = readdir(listing)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  closedir(listing);
  std::sort(names.begin(), names.end());
  return names;
}

void write_durably(const std::string& path, std::string_view contents) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
  int error = file >= 0 && write_all(file, contents) && sync(file) ? 0 : errno;
  if (file >= 0 && close(file) != 0 && error == 0) error = errno;
  if (error == 0) return;
  unlink(path.c_str());
  reject(fmt::format("{}: cannot write: {}", path, std::strerror(error)));
}

void sync_folder(const std::string& folder) {
  const int handle = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int error = handle >= 0 && sync(handle) ? 0 : errno;
  if (handle >= 0) close(handle);
  if (error != 0) reject(fmt::format("{}: cannot write: {}", folder, std::strerror(error)));
}

}  // namespace lockstep
