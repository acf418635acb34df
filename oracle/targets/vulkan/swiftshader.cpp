#include "oracle/targets/vulkan/swiftshader.h"

#include <fmt/format.h>
#include <unistd.h>

#include "support/text.h"

namespace lockstep::vulkan {

bool is_swiftshader(std::string_view name) { return contains_in_any_case(name, "swiftshader"); }

std::optional<std::string> find_browsers_swiftshader() {
  for (const char* folder :
       {"/usr/lib/chromium", "/usr/lib/chromium-browser", "/usr/lib64/chromium-browser",
        "/snap/chromium/current/usr/lib/chromium-browser", "/opt/google/chrome", "/opt/microsoft/msedge"}) {
    std::string path = fmt::format("{}/libvk_swiftshader.so", folder);
    if (access(path.c_str(), R_OK) == 0) return path;
  }
  return std::nullopt;
}

}  // namespace lockstep::vulkan
