#include "oracle/targets/vulkan/driver_libraries.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#include <cstdlib>
#include <filesystem>

#include "support/program_path.h"

namespace lockstep::vulkan {
namespace {

namespace fs = std::filesystem;

// An ICD file in PREFIX/share/vulkan/icd.d may name its library without a folder.
std::vector<fs::path> library_folders(const fs::path& driver) {
  const fs::path folder = driver.parent_path();
  if (driver.extension() != ".json" || folder.filename() != "icd.d") return {folder};
  const fs::path prefix = folder.parent_path().parent_path().parent_path();
  std::vector<fs::path> folders;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(prefix / "lib", absent)) {
    if (entry.path().filename().string().find("-linux-") != std::string::npos) folders.push_back(entry.path());
  }
  folders.insert(folders.end(), {prefix / "lib64", prefix / "lib"});
  return folders;
}

}  // namespace

std::optional<std::string> own_loader_of(const std::string& driver) {
  std::error_code absent;
  const fs::path whole = fs::canonical(driver, absent);
  if (absent) return std::nullopt;
  for (const fs::path& folder : library_folders(whole)) {
    const std::string loader = fs::canonical(folder / LD_SO, absent);
    if (!absent && !loader.starts_with("/usr/lib") && !loader.starts_with("/lib")) return loader;
  }
  return std::nullopt;
}

bool runs_under(const std::string& loader) {
  std::error_code absent;
  return fs::equivalent("/proc/self/exe", loader, absent);
}

std::vector<std::string> under_loader(const std::string& loader, const std::string& file,
                                      const std::vector<std::string>& words) {
  // The option takes the variable's place, and unlike the variable does not reach the programs that this one starts.
  const char* variable = std::getenv("LD_LIBRARY_PATH");
  std::string libraries = fs::path(loader).parent_path();
  if (variable && *variable) libraries.append(":").append(variable);
  std::vector<std::string> command{loader, "--library-path", libraries, "--argv0", words.front(), file};
  command.insert(command.end(), words.begin() + 1, words.end());
  return command;
}

std::vector<std::string> lockstep_under_loader(const std::string& loader, const std::vector<std::string>& words) {
  std::vector<std::string> command = under_loader(loader, program_path(), words);
  if (Dl_info libelf{}; dladdr(dlsym(RTLD_DEFAULT, "elf_version"), &libelf) != 0)
    command.insert(command.begin() + 1, {"--preload", libelf.dli_fname});
  return command;
}

}  // namespace lockstep::vulkan
