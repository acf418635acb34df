// Messages between a process and its forked workers. Both ends are one program, so there is no version and no
// portable layout. A struct travels if `fields(struct)` ties its members.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "support/check.h"

namespace lockstep::wire {

// One walk over a value serves both directions: `copy(address, size)` reads or writes those bytes.
template <class Copy, class T>
void transfer(Copy& copy, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    copy(&value, sizeof value);
  } else if constexpr (requires { value.resize(0); }) {
    size_t size = value.size();
    transfer(copy, size);
    value.resize(size);
    if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      if (size != 0) copy(value.data(), size * sizeof value[0]);
    } else {
      for (auto& item : value) transfer(copy, item);
    }
  } else {
    std::apply([&](auto&... members) { (transfer(copy, members), ...); }, fields(value));
  }
}

template <class T>
std::string pack(T value) {
  std::string message;
  auto append = [&](const void* from, size_t size) { message.append(static_cast<const char*>(from), size); };
  transfer(append, value);
  return message;
}

template <class T>
T unpack(std::string_view message) {
  T value{};
  auto take = [&](void* to, size_t size) {
    LOCKSTEP_CHECK(size <= message.size());
    std::memcpy(to, message.data(), size);
    message.remove_prefix(size);
  };
  transfer(take, value);
  return value;
}

}  // namespace lockstep::wire
