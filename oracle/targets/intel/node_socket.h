// How the library that `lockstep exec` preloads hands a submission to lockstep: over a socket whose path is in the
// environment, a `SubmissionHeader` with the device's memfd, and then the mappings. One byte comes back, which is 0 if
// the device is lost.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <optional>
#include <string_view>

namespace lockstep::intel {

inline constexpr const char* node_socket_variable = "LOCKSTEP_NODE_SOCKET";
inline constexpr const char* node_chip_variable = "LOCKSTEP_NODE_CHIP";  // The kind of a `Chip` << 16 | its id.

struct SubmissionHeader {
  uint64_t batch = 0;
  uint32_t context = 0, mappings = 0;
};

inline std::optional<sockaddr_un> socket_address(std::string_view path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) return std::nullopt;
  path.copy(address.sun_path, path.size());
  return address;
}

// A message of one buffer, with room for one file descriptor. It points into itself.
struct SocketMessage {
  SocketMessage(void* bytes, size_t size) : part{bytes, size} {}
  SocketMessage(const SocketMessage&) = delete;
  SocketMessage& operator=(const SocketMessage&) = delete;

  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
};

// Repeats a call that a signal interrupts.
template <class Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace lockstep::intel
