#include "oracle/targets/intel/on_devices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace lockstep::intel {
namespace {

class OnDevices final : public Target {
 public:
  OnDevices(std::vector<std::string> names, TargetForPlatform make) : names_(std::move(names)), make_(std::move(make)) {
    for (const std::string& name : names_) target_for(name);
    first_ = &target_for(names_.empty() ? "" : names_.front());
  }

  std::string description() const override {
    if (names_.empty()) return first_->description() + ", or on the device that a file records";
    if (names_.size() == 1) return first_->description();
    return fmt::format("{}, and on {}", first_->description(), fmt::join(names_.begin() + 1, names_.end(), ", "));
  }
  Rules rules() const override { return first_->rules(); }
  bool is_outside() const override { return true; }
  bool is_device() const override { return first_->is_device(); }
  bool compiles_in_this_process() const override { return first_->compiles_in_this_process(); }
  TargetLimits limits() const override { return first_->limits(); }
  const Target& for_test(uint64_t index) const override {
    return names_.empty() ? *first_ : target_for(names_[index % names_.size()]);
  }

  // If the device cannot be had, `compile` will say so.
  Settings settle(const Test& test) const override {
    const Result<Settings> settled = guarded([&] { return target_for(device_of(test.settings)).settle(test); });
    return settled ? *settled : test.settings;
  }

  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const override {
    const Result<const Target*> target = guarded([&] { return &target_for(device_of(settings)); });
    return target ? (*target)->compile(program, settings, sink) : target.error();
  }

  void investigate(const Test& test, Verdict& finding, bool in_full) const override {
    target_for(device_of(test.settings)).investigate(test, finding, in_full);
  }

 private:
  // The command line overrides a record. Among several others, the test's seed picks one.
  std::string device_of(const Settings& settings) const {
    if (names_.empty() || std::ranges::count(names_, settings.device) != 0) return settings.device;
    const std::string usual(platforms().front().name);
    const bool is_settled = settings.device.empty() && std::ranges::count(names_, usual) != 0;
    return is_settled ? usual : names_[settings.garbage_seed % names_.size()];
  }

  const Target& target_for(std::string_view name) const {
    const Platform& platform = platform_named(name);
    std::unique_ptr<Target>& target = targets_[platform.name];
    if (!target) target = make_(platform);
    return *target;
  }

  std::vector<std::string> names_;
  TargetForPlatform make_;
  mutable std::map<std::string_view, std::unique_ptr<Target>> targets_;
  const Target* first_ = nullptr;
};

}  // namespace

std::unique_ptr<Target> on_devices(const std::vector<std::string>& names, TargetForPlatform make) {
  return std::make_unique<OnDevices>(names, std::move(make));
}

}  // namespace lockstep::intel
