// Mesa's Intel Vulkan driver in a worker process, on the mock render node.
#pragma once

#include <memory>
#include <string>

#include "oracle/targets/intel/platform.h"
#include "oracle/targets/vulkan/driver.h"

namespace lockstep::intel {

// What `tool` names if it is not empty, and otherwise the installed driver's ICD file.
Result<std::string> find_anv(const std::string& tool);

// Sets Mesa's variables, for this process and its children, so that the driver offers only a compute queue. It then
// copies and fills by dispatches, and not by drawing. Images are not compressed.
void make_driver_compute();

// Mesa reads these from its environment once, so each combination needs a process of its own.
struct MesaSwitches {
  bool spills_all = false, compacts = true;
  bool has_images = false;   // See `make_driver_compute`.
  std::string skipped_pass;  // A release build of Mesa ignores this.
  // If not empty, this file gets all that the driver prints, with its listings; from a debug build, after each pass.
  std::string log;
};

std::unique_ptr<vulkan::Driver> start_anv(const std::string& driver, const Platform& platform, MesaSwitches switches,
                                          double timeout);

}  // namespace lockstep::intel
