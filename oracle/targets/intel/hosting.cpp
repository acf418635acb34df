#include "oracle/targets/intel/hosting.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <list>

#include "oracle/targets/intel/gpu.h"
#include "oracle/targets/intel/node_socket.h"
#include "oracle/targets/vulkan/driver.h"
#include "oracle/targets/vulkan/guest.h"
#include "support/files.h"
#include "support/own_library.h"

namespace lockstep::intel {
namespace {

constexpr int tick_milliseconds = 20;
constexpr uint32_t most_mappings = 1 << 20;

[[noreturn]] void fail(std::string_view what) { unsupported(fmt::format("cannot {}: {}", what, std::strerror(errno))); }

struct Descriptor {
  explicit Descriptor(int opened) : fd(opened) {}
  ~Descriptor() { close(fd); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  int fd;
};

// One process that uses the GPU.
class Client {
 public:
  explicit Client(int socket) : socket_(socket) {}
  int socket() const { return socket_.fd; }
  uint64_t dispatches() const { return gpu_ ? gpu_->dispatches() : 0; }

  // Runs the process's next batch. Returns nothing if the process has gone.
  std::optional<Outcome> serve(const eu::Device& device, const RunOptions& options) {
    SubmissionHeader header;
    SocketMessage first(&header, sizeof header);
    if (uninterrupted([&] { return recvmsg(socket(), &first.message, MSG_WAITALL); }) != sizeof header) return {};
    const cmsghdr* rights = CMSG_FIRSTHDR(&first.message);
    if (!rights) return {};
    Descriptor memory(-1);
    std::memcpy(&memory.fd, CMSG_DATA(rights), sizeof memory.fd);
    if (header.mappings > most_mappings) return {};
    Submission submission{header.context, header.batch, std::vector<Mapping>(header.mappings)};
    const size_t size = header.mappings * sizeof(Mapping);
    if (recv(socket(), submission.mappings.data(), size, MSG_WAITALL) != static_cast<ssize_t>(size)) return {};

    if (!gpu_) gpu_.emplace(device, memory.fd);
    return gpu_->submit(submission, options);
  }

  void answer(bool ran) const { send(socket(), &ran, 1, MSG_NOSIGNAL); }

 private:
  Descriptor socket_;
  std::optional<Gpu> gpu_;
};

// LD_PRELOAD cannot hold a path with a space or a colon, so the library gets a link in `folder`.
void preload_node(const TemporaryFolder& folder) {
  const std::string library = own_library("liblockstep_node.so").or_throw(), link = folder.file("node.so");
  if (symlink(library.c_str(), link.c_str()) != 0) fail("make a link in a temporary folder");
  const char* others = std::getenv("LD_PRELOAD");
  setenv("LD_PRELOAD", (others && *others ? fmt::format("{}:{}", others, link) : link).c_str(), 1);
}

void listen_at(int socket, const std::string& path) {
  const std::optional<sockaddr_un> address = socket_address(path);
  if (!address || path.find_first_of(" :") != path.npos)
    unsupported("$TMPDIR needs a short path without spaces or colons");
  if (bind(socket, reinterpret_cast<const sockaddr*>(&*address), sizeof *address) != 0 ||
      listen(socket, SOMAXCONN) != 0) {
    fail("listen on a socket");
  }
  setenv(node_socket_variable, path.c_str(), 1);
}

}  // namespace

Result<Hosted> host_program(const std::vector<std::string>& arguments, const std::string& driver,
                            const Platform& platform, const RunOptions& options,
                            const std::function<void(const Outcome&)>& submitted) {
  return guarded([&] {
    const TemporaryFolder folder;
    const Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    listen_at(listener.fd, folder.file("node"));
    vulkan::select_driver(driver, folder);
    preload_node(folder);
    setenv(node_chip_variable,
           std::to_string(static_cast<int>(platform.chip.kind) << 16 | platform.chip.pci_id).c_str(), 1);
    const pid_t child = vulkan::start_guest(arguments, driver);

    Hosted hosted;
    std::list<Client> clients;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
      std::vector<pollfd> sockets{{listener.fd, POLLIN}};
      for (const Client& client : clients) sockets.push_back({client.socket(), POLLIN});
      poll(sockets.data(), sockets.size(), tick_milliseconds);
      size_t index = 0;
      clients.remove_if([&](Client& client) {
        if (sockets[++index].revents == 0) return false;
        const uint64_t earlier = client.dispatches();
        const std::optional<Outcome> outcome = client.serve(platform.device, options);
        if (!outcome) return true;
        hosted.dispatches += client.dispatches() - earlier;
        submitted(*outcome);
        client.answer(outcome->status == Status::ok);
        return false;
      });
      if (sockets[0].revents != 0) clients.emplace_back(accept4(listener.fd, nullptr, nullptr, SOCK_CLOEXEC));
    }
    hosted.exit_status = vulkan::status_as_in_a_shell(status);
    return hosted;
  });
}

}  // namespace lockstep::intel
