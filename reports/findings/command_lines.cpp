#include "reports/findings/command_lines.h"

#include <fmt/format.h>

#include "support/quoting.h"

namespace lockstep {

std::string target_command(std::vector<std::string> words, const Provenance& provenance) {
  words.insert(words.begin(), provenance.program);
  if (provenance.target != default_target) words.insert(words.end(), {"--target", provenance.target});
  if (!provenance.tool.empty()) words.insert(words.end(), {"--tool", provenance.tool});
  for (const std::string& device : provenance.devices) words.insert(words.end(), {"--device", device});
  if (!provenance.validator.empty()) words.insert(words.end(), {"--validator", provenance.validator});
  return shell_line(words);
}

std::string check_file_command(const std::string& path, const Verdict& finding, const Provenance& provenance,
                               const std::vector<std::string>& more) {
  std::vector<std::string> words{"check", path.starts_with('-') ? "./" + path : path};
  words.insert(words.end(), more.begin(), more.end());
  for (const std::string& plant : provenance.plants) words.insert(words.end(), {"--plant", plant});
  if (finding.kind == FindingKind::hang) {
    words.insert(words.end(), {"--timeout", fmt::format("{:.3f}s", provenance.timeout)});
  }
  if (finding.kind == FindingKind::refusal) words.emplace_back("--must-compile");
  Provenance on_any_device = provenance;  // The file records its own.
  on_any_device.devices.clear();
  return target_command(std::move(words), on_any_device);
}

}  // namespace lockstep
