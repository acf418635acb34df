#include "compiler/robustness.h"

#include <algorithm>

namespace lockstep {
namespace {

struct RobustnessFeature {
  std::string_view name;
  Robustness::Level Robustness::* subject;
  Robustness::Level level;
};

constexpr RobustnessFeature robustness_features[] = {
    {"robustBufferAccess", &Robustness::buffers, Robustness::Level::safe},
    {"robustBufferAccess2", &Robustness::buffers, Robustness::Level::exact},
    {"robustImageAccess", &Robustness::images, Robustness::Level::safe},
    {"robustImageAccess2", &Robustness::images, Robustness::Level::exact},
};

}  // namespace

bool Robustness::enable(std::string_view feature) {
  const std::string_view name = feature.substr(feature.rfind('.') + 1);
  const auto* row = std::ranges::find(robustness_features, name, &RobustnessFeature::name);
  if (row == std::end(robustness_features)) return false;
  this->*row->subject = std::max(this->*row->subject, row->level);
  return true;
}

// Vulkan enables robustBufferAccess2 only together with robustBufferAccess.
std::vector<std::string_view> Robustness::features() const {
  std::vector<std::string_view> names;
  for (const RobustnessFeature& row : robustness_features) {
    const Level level = this->*row.subject;
    if (level == row.level || (level > row.level && row.subject == &Robustness::buffers)) names.push_back(row.name);
  }
  return names;
}

}  // namespace lockstep
