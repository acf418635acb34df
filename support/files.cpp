#include "support/files.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <utility>

#include "support/program_path.h"

namespace lockstep {
namespace {

std::string scratch_root;
// An empty folder for the next use. On a disk, making and removing one takes as long as a small run of a tool.
std::string spare_folder;

std::string scratch_of(pid_t process) { return fmt::format("{}/{}", scratch_root, process); }

bool make_empty(const std::string& folder) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;) {
    std::filesystem::remove_all(entry->path(), error);
    if (!error) entry.increment(error);
  }
  return !error;
}

Error system_error(const std::string& path, std::string_view action) {
  return {ErrorKind::bad_input, fmt::format("{}: cannot {}: {}", path, action, std::strerror(errno))};
}

bool write_whole(const std::string& path, std::string_view contents) {
  FILE* file = std::fopen(path.c_str(), "wb");
  if (!file) return false;
  const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  return std::fclose(file) == 0 && written;
}

}  // namespace

Result<std::string> read_file(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) return system_error(path, "read");
  std::string contents;
  std::array<char, 65536> chunk;
  while (const size_t size = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    contents.append(chunk.data(), size);
    if (contents.size() > max_file_size) {
      return Error{ErrorKind::bad_input, fmt::format("{}: larger than the limit of {} MiB", path, max_file_size >> 20)};
    }
  }
  if (std::ferror(file.get())) return system_error(path, "read");
  return contents;
}

std::string program_folder() {
  const std::string path = program_path();
  return path.substr(0, path.rfind('/'));
}

std::string normalize_text(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string plain;
  plain.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) != "\r\n") plain += text[i] == '\r' ? '\n' : text[i];
  }
  return plain;
}

Result<Done> write_file(const std::string& path, std::string_view contents) {
  std::error_code ignored;
  const auto status = std::filesystem::symlink_status(path, ignored);
  if (exists(status) && !is_regular_file(status)) {  // Renaming would replace a link, or a device such as /dev/stdout.
    if (!write_whole(path, contents)) return system_error(path, "write");
    return Done{};
  }
  const std::string draft = fmt::format("{}.{}.tmp", path, getpid());
  if (write_whole(draft, contents) && std::rename(draft.c_str(), path.c_str()) == 0) return Done{};
  Error error = system_error(path, "write");
  std::filesystem::remove(draft, ignored);
  return error;
}

void set_scratch_root(std::string folder) { scratch_root = std::move(folder); }

void remove_scratch_of(pid_t process) {
  std::error_code ignored;
  if (!scratch_root.empty()) std::filesystem::remove_all(scratch_of(process), ignored);
}

TemporaryFolder::TemporaryFolder() {
  if (scratch_root.empty()) {
    const char* parent = std::getenv("TMPDIR");
    path_ = fmt::format("{}/lockstep-XXXXXX", parent && *parent ? parent : "/tmp");
  } else if (spare_folder.starts_with(scratch_of(getpid()) + '/')) {
    path_ = std::exchange(spare_folder, "");
    return;
  } else {
    mkdir(scratch_of(getpid()).c_str(), 0700);
    path_ = scratch_of(getpid()) + "/XXXXXX";
  }
  if (!mkdtemp(path_.data())) throw ErrorException(system_error(path_, "create"));
}

TemporaryFolder::~TemporaryFolder() {
  const std::string own = scratch_of(getpid()) + '/';
  if (path_.starts_with(own) && !spare_folder.starts_with(own) && make_empty(path_)) {
    spare_folder = path_;
    return;
  }
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace lockstep
