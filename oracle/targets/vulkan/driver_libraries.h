// A driver that was unpacked with its own C library. A process has only one of those, and its loader chooses it, so
// whatever is to load such a driver must be started by the loader that came with it.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lockstep::vulkan {

// The loader that lies beside the driver's library, unless it is the system's. `driver` is a library or an ICD file.
std::optional<std::string> own_loader_of(const std::string& driver);

bool runs_under(const std::string& loader);  // This process.

// The command that runs `words` on the libraries beside that loader. `file` is the program that the first word names.
std::vector<std::string> under_loader(const std::string& loader, const std::string& file,
                                      const std::vector<std::string>& words);

// The same for lockstep itself, which keeps its own libelf: libdw crashes on one of another release.
std::vector<std::string> lockstep_under_loader(const std::string& loader, const std::vector<std::string>& words);

}  // namespace lockstep::vulkan
