// Starting a user's Vulkan program.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace lockstep::vulkan {

// With our environment and streams. `driver` is what `select_driver` was given, and may need its own C library.
pid_t start_guest(const std::vector<std::string>& arguments, const std::string& driver);

int status_as_in_a_shell(int wait_status);

}  // namespace lockstep::vulkan
