// With render_node.cpp, the library that `lockstep exec` preloads into a program.
#include <cstdlib>
#include <cstring>

#include "oracle/targets/intel/node_socket.h"
#include "oracle/targets/intel/render_node.h"

namespace lockstep::intel {
namespace {

int connect_to_lockstep() {
  const char* path = std::getenv(node_socket_variable);
  const std::optional<sockaddr_un> address = socket_address(path ? path : "");
  const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  return address && connect(fd, reinterpret_cast<const sockaddr*>(&*address), sizeof *address) == 0 ? fd : -1;
}

bool forward(int memory_fd, const Submission& submission) {
  static const int lockstep = connect_to_lockstep();
  SubmissionHeader header{submission.batch, submission.context, static_cast<uint32_t>(submission.mappings.size())};
  SocketMessage first(&header, sizeof header);
  cmsghdr* rights = CMSG_FIRSTHDR(&first.message);
  *rights = {CMSG_LEN(sizeof memory_fd), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &memory_fd, sizeof memory_fd);
  if (uninterrupted([&] { return sendmsg(lockstep, &first.message, MSG_NOSIGNAL); }) < 0) return false;

  std::string_view rest(reinterpret_cast<const char*>(submission.mappings.data()), header.mappings * sizeof(Mapping));
  while (!rest.empty()) {
    const ssize_t sent = uninterrupted([&] { return send(lockstep, rest.data(), rest.size(), MSG_NOSIGNAL); });
    if (sent < 0) return false;
    rest.remove_prefix(sent);
  }
  char ran = 0;
  return uninterrupted([&] { return recv(lockstep, &ran, 1, 0); }) == 1 && ran != 0;
}

[[gnu::constructor]] void start() {
  const char* text = std::getenv(node_chip_variable);
  const unsigned long chip = std::strtoul(text ? text : "", nullptr, 10);
  plug_in({static_cast<uint16_t>(chip), static_cast<Chip::Kind>(chip >> 16)}, forward);
}

}  // namespace
}  // namespace lockstep::intel
