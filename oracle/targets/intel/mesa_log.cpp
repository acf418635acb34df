#include "oracle/targets/intel/mesa_log.h"

#include <algorithm>
#include <array>
#include <utility>

namespace lockstep::intel {
namespace {

// Skipping one of these hides most bugs of other passes, which then no longer see their patterns.
constexpr std::array<std::string_view, 11> enabling_passes{"nir_copy_prop",
                                                           "nir_opt_copy_prop",
                                                           "nir_opt_dce",
                                                           "nir_opt_cse",
                                                           "nir_opt_constant_folding",
                                                           "nir_opt_remove_phis",
                                                           "nir_opt_deref",
                                                           "nir_opt_dead_cf",
                                                           "nir_opt_copy_prop_vars",
                                                           "nir_opt_shrink_vectors",
                                                           "nir_opt_peephole_select"};

// Mesa announces a pass by its bare name; later versions add the place of the call.
std::string_view pass_named_by(std::string_view line) {
  const std::string_view word = line.substr(0, line.find(" ("));
  const bool is_name = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == word.npos;
  return is_name && word.find('_') != word.npos ? word : "";
}

class LogReader {
 public:
  void read(std::string_view line) {
    if (line.find("Assertion `") != line.npos || line.starts_with("NIR validation failed")) {
      if (log_.complaint.empty()) log_.complaint = line;
    } else if (const std::string_view pass = pass_named_by(line); !pass.empty()) {
      begin(nullptr);
      pass_ = pass;
    } else if (line.starts_with("NIR (final form)")) {
      begin(&log_.final_nir);
    } else if (line.starts_with("NIR (")) {
      begin(nullptr);
    } else if (line.starts_with("Native code for")) {
      begin(&log_.assembly);
    } else if (line.starts_with("shader: ") && !pass_.empty()) {
      section_ = &shader_;
    }
    if (section_) section_->append(line).push_back('\n');
  }

  MesaLog finish() {
    begin(nullptr);
    return std::move(log_);
  }

 private:
  void begin(std::string* section) {
    if (!shader_.empty() && !previous_.empty() && shader_ != previous_)
      log_.changes.push_back({pass_, previous_, shader_});
    if (!shader_.empty()) previous_ = std::exchange(shader_, {});
    pass_.clear();
    section_ = section;
  }

  MesaLog log_;
  std::string* section_ = nullptr;  // Where lines go.
  std::string pass_, shader_, previous_;
};

}  // namespace

MesaLog read_mesa_log(std::string_view text) {
  LogReader reader;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    reader.read(line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return reader.finish();
}

// A pass may hide a bug because it prepares the culprit's input, so of two passes the later is the likelier culprit.
std::vector<std::string> suspects(const MesaLog& log) {
  std::vector<std::string> names;
  for (const NirChange& change : log.changes) {
    if (std::find(names.begin(), names.end(), change.pass) == names.end()) names.insert(names.begin(), change.pass);
  }
  const auto rank = [](const std::string& name) {
    const bool enables = std::find(enabling_passes.begin(), enabling_passes.end(), name) != enabling_passes.end();
    return std::pair(enables, name.find("_opt_") == name.npos);
  };
  std::stable_sort(names.begin(), names.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  return names;
}

}  // namespace lockstep::intel
