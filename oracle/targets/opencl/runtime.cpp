#include "oracle/targets/opencl/runtime.h"

#include <algorithm>
#include <optional>
#include <sstream>

#include "oracle/targets/device_listing.h"
#include "oracle/targets/device_names.h"
#include "oracle/targets/opencl/session.h"
#include "oracle/targets/tool_process.h"
#include "support/wire.h"

namespace lockstep::opencl {

// For the wire.
auto fields(DeviceInfo& device) {
  auto& [a, b, c, d, e, f, g] = device;
  return std::tie(a, b, c, d, e, f, g);
}
auto fields(JobResult& result) { return std::tie(result.status, result.message, result.buffers); }

namespace {

// What runs in the runtime's process.
class Server {
 public:
  explicit Server(DeviceChoice choice) : choice_(std::move(choice)) {}

  std::string answer(std::string_view request, Activity& activity) {
    activity.enter("runtime");
    if (!request.empty()) return wire::pack(run(wire::unpack<Job>(request)));
    return packed_listing(guarded([&] { return list(); }));
  }

 private:
  std::vector<DeviceInfo> list() {
    if (!api_) api_ = std::make_unique<Api>(choice_.driver);
    std::vector<DeviceInfo> devices;
    for (cl_device_id device : api_->devices) devices.push_back(api_->describe(device));
    return devices;
  }

  JobResult run(Job job) {
    try {
      if (!session_) {
        const size_t index = index_of_device("OpenCL", list(), choice_.device);
        session_ = std::make_unique<Session>(*api_, api_->devices[index]);
      }
      return session_->run(std::move(job));
    } catch (const ErrorException& error) {
      return {Status::unsupported, error.what()};
    } catch (const CallFailed& failure) {
      return {Status::crashed, failure.what()};
    }
  }

  DeviceChoice choice_;
  std::unique_ptr<Api> api_;
  std::unique_ptr<Session> session_;
};

}  // namespace

bool DeviceInfo::has(std::string_view extension) const { return std::ranges::count(extensions, extension) != 0; }

Runtime::Runtime(DeviceChoice choice, double timeout)
    : choice_(std::move(choice)),
      timeout_(timeout),
      worker_([server = std::make_shared<Server>(choice_)](std::string_view request, Activity& activity) {
        return server->answer(request, activity);
      }) {}

Result<std::vector<DeviceInfo>> Runtime::list_devices() const {
  return ask_for_devices<DeviceInfo>(worker_, "the OpenCL runtime", timeout_);
}

Result<DeviceInfo> Runtime::device() const {
  return guarded([&] {
    const std::vector<DeviceInfo> devices = list_devices().or_throw();
    return devices[index_of_device("OpenCL", devices, choice_.device)];
  });
}

JobResult Runtime::run(const Job& job) const {
  const Reply reply = worker_.run(wire::pack(job), timeout_);
  if (!reply.answered())
    return {reply.end == Reply::End::hung ? Status::out_of_steps : Status::crashed, "the runtime: " + reply.text};
  auto result = wire::unpack<JobResult>(reply.text);
  if (result.status == Status::crashed) worker_.stop();
  return result;
}

std::string errors_in_log(const std::string& log) {
  std::string kept;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    // PoCL prints no severity. A code generator's refusal has no place either, but names the function.
    const bool is_remark = line.starts_with("<unknown>:0:0: ") && !line.starts_with("<unknown>:0:0: in function ");
    if (!is_remark) kept += line + '\n';
  }
  return printed_by({.out = kept});
}

}  // namespace lockstep::opencl
