// How a driver's process tells which devices it has. An empty request asks for that.
#pragma once

#include <string>
#include <vector>

#include "oracle/targets/side_worker.h"
#include "support/result.h"
#include "support/wire.h"

namespace lockstep {

template <class DeviceInfo>
struct DeviceListing {
  std::vector<DeviceInfo> devices;
  std::string error;

  friend auto fields(DeviceListing& listing) { return std::tie(listing.devices, listing.error); }
};

// The answer, in the driver's process.
template <class DeviceInfo>
std::string packed_listing(const Result<std::vector<DeviceInfo>>& devices) {
  using Listing = DeviceListing<DeviceInfo>;
  return wire::pack(devices ? Listing{*devices} : Listing{.error = devices.error().message});
}

// `driver` is what a message calls it.
template <class DeviceInfo>
Result<std::vector<DeviceInfo>> ask_for_devices(SideWorker& worker, const std::string& driver, double timeout) {
  const Reply reply = worker.call("", timeout);
  worker.stop();  // The process that asks is seldom the one that runs the tests.
  if (!reply.answered()) return Error{ErrorKind::unsupported, driver + " failed to start: " + reply.text};
  auto listing = wire::unpack<DeviceListing<DeviceInfo>>(reply.text);
  if (!listing.error.empty()) return Error{ErrorKind::unsupported, listing.error};
  return std::move(listing.devices);
}

}  // namespace lockstep
