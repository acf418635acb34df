// Starting a user's Vulkan program.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace lockstep::vulkan {

// A library that is loaded into such a program. It lies under lib once installed, and beside the program in a build.
std::string library_for_guests(const std::string& name);

// With our environment and streams. `driver` is what `select_driver` was given, and may need its own C library.
pid_t start_guest(const std::vector<std::string>& arguments, const std::string& driver);

int status_as_in_a_shell(int wait_status);

}  // namespace lockstep::vulkan
