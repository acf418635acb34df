// SwiftShader is seldom installed as a driver, but every browser that is built on Chromium comes with one.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lockstep::vulkan {

bool is_swiftshader(std::string_view name);
std::optional<std::string> find_browsers_swiftshader();  // The path of its library.

}  // namespace lockstep::vulkan
