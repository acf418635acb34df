#include "fuzz/campaign/tool_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <vector>

#include "reports/findings/folder_files.h"
#include "support/characters.h"
#include "support/files.h"
#include "support/process.h"
#include "support/program_path.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> split_at_any(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  for (size_t at = text.find_first_not_of(separators); at < text.size(); at = text.find_first_not_of(separators, at)) {
    parts.emplace_back(text.substr(at, text.find_first_of(separators, at) - at));
    at += parts.back().size();
  }
  return parts;
}

// What could be a file's name in a command line, a script or JSON. What follows `>` is written to, and so left out.
std::vector<std::string> names_in(std::string_view text) {
  std::vector<std::string> names = split_at_any(text, " \t\r\n\"'`;|&<(),=:!");
  for (size_t i = 1; i < names.size(); ++i) {
    if (names[i - 1].ends_with('>')) names[i].clear();
  }
  for (const char* quote : {"\"", "'"}) {  // A quoted name may hold spaces.
    for (std::string& quoted : split_at_any(text, quote)) {
      if (quoted.find(' ') != std::string::npos) names.push_back(std::move(quoted));
    }
  }
  return names;
}

// "$NAME/bin/tool" with the variable's value. One that is not ours is most often a script's own folder.
std::string with_variable_replaced(std::string name, const fs::path& folder) {
  if (!name.starts_with('$')) return name;
  std::erase_if(name, [](char c) { return c == '{' || c == '}'; });
  size_t end = 1;
  while (end < name.size() && is_word_character(name[end])) ++end;
  const char* value = std::getenv(name.substr(1, end - 1).c_str());
  return (value ? value : folder.string()) + name.substr(end);
}

std::string first_bytes(const fs::path& file) {
  std::string bytes(4, '\0');
  std::ifstream(file, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

bool is_elf(const fs::path& file) { return first_bytes(file) == "\177ELF"; }

// A script also names files that change as it runs, such as its log.
bool is_code(const fs::path& file) {
  const fs::path extension = file.extension();
  return access(file.c_str(), X_OK) == 0 || is_elf(file) || first_bytes(file).starts_with("#!") || extension == ".sh" ||
         extension == ".py" || extension == ".jar" || extension == ".js" || extension == ".cfg";
}

// Mapped, since a build with sanitizers is larger than the limit of `read_file`.
std::string hash_of_file(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  const auto size = static_cast<size_t>(lseek(file, 0, SEEK_END));
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (bytes == MAP_FAILED) return "";
  std::string hash = text_hash({static_cast<const char*>(bytes), size});
  munmap(bytes, size);
  return hash;
}

class ToolFiles {
 public:
  void add_named_in(std::string_view text, const fs::path& folder, bool only_code) {
    for (const std::string& written : names_in(text)) {
      const std::string name = with_variable_replaced(written, folder);
      for (const fs::path& file :
           {fs::path(name), fs::path(folder.string() + '/' + name), fs::path(find_program(name).value_or(""))}) {
        std::error_code absent;
        if (fs::is_regular_file(file, absent) && (!only_code || is_code(file))) add(file);
      }
    }
  }

  // Libraries that are loaded by name as the tool runs. There are too many to read, so their dates stand for them.
  void add_library_folder(const std::string& folder) {
    for (const std::string& name : folder_entries(folder)) {
      if (name.find(".so") == std::string::npos) continue;
      const fs::path file = fs::path(folder) / name;
      std::error_code dangling;
      hashes_.try_emplace(file, std::to_string(fs::last_write_time(file, dangling).time_since_epoch().count()));
    }
  }

  std::string hash() const {
    std::string all;
    for (const auto& [file, hash] : hashes_) all += fmt::format("{} {}\n", file.string(), hash);
    return text_hash(all);
  }

 private:
  // Returns false if it was there already.
  bool add_alone(const fs::path& file) {
    std::error_code unreachable;
    const auto [entry, is_new] = hashes_.try_emplace(fs::canonical(file, unreachable));
    if (is_new) entry->second = hash_of_file(file);
    return is_new;
  }

  void add(const fs::path& file) {
    constexpr size_t largest_script = 64 << 10, most_files = 500;
    if (hashes_.size() >= most_files || !add_alone(file)) return;
    if (is_elf(file)) return add_libraries_of(file);
    const Result<std::string> text = read_file(file);
    if (text && text->size() <= largest_script) add_named_in(*text, fs::absolute(file).parent_path(), true);
  }

  void add_libraries_of(const fs::path& program) {
    constexpr double seconds = 20;
    const fs::path whole = fs::absolute(program);
    if (whole.parent_path() == "/usr/bin" || whole.parent_path() == "/bin") return;  // Their packages change together.
    const Result<ProcessResult> listing = run_process({"ldd", whole}, seconds);
    for (const std::string& word : split_at_any(listing ? listing->out : "", " \t\n")) {
      if (word.starts_with('/')) add_alone(word);
    }
  }

  std::map<fs::path, std::string> hashes_;
};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace

std::string hash_of_tool_files(std::string_view command) {
  ToolFiles files;
  files.add_named_in(command, ".", false);
  for (const char* name : {"VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_ADD_DRIVER_FILES"}) {
    files.add_named_in(variable(name), ".", false);
  }
  for (const std::string& folder : split_at_any(variable("LD_LIBRARY_PATH"), ":")) files.add_library_folder(folder);
  return files.hash();
}

const std::string& hash_of_lockstep() {
  static const std::string hash = hash_of_file(program_path());
  return hash;
}

}  // namespace lockstep
