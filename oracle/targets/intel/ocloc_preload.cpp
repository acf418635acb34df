// The library that keeps ocloc in memory; see resident_ocloc.h. ocloc's `main` is one call of libocloc's `oclocInvoke`,
// and this takes the place of that call.
#include <dlfcn.h>
#include <malloc.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <vector>

namespace {

// The other parameters are for sources, headers and outputs in memory.
using Invoke = int(unsigned count, const char** arguments, unsigned, void*, void*, void*, unsigned, void*, void*, void*,
                   void*, void*, void*, void*);

bool answer(int number) { return send(STDIN_FILENO, &number, sizeof number, MSG_NOSIGNAL) == sizeof number; }

}  // namespace

// libocloc would unload IGC after each module.
extern "C" int dlclose(void* /*handle*/) noexcept { return 0; }

extern "C" int oclocInvoke(unsigned /*count*/, const char** own_arguments) {  // NOLINT(readability-identifier-naming)
  const auto invoke = reinterpret_cast<Invoke*>(dlsym(RTLD_NEXT, "oclocInvoke"));
  // Memory that went back to the system would have to be faulted in again.
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);

  static std::array<char, 1 << 16> request;
  for (int reply = getpid(); invoke && answer(reply);) {
    const ssize_t size = recv(STDIN_FILENO, request.data(), request.size(), MSG_TRUNC);
    if (size <= 0 || size >= std::ssize(request) || chdir(request.data()) != 0) break;
    std::vector<const char*> arguments;
    for (const char* word = request.data(); word < request.data() + size; word += std::strlen(word) + 1)
      arguments.push_back(word);
    arguments[0] = own_arguments[0];
    reply = invoke(static_cast<unsigned>(arguments.size()), arguments.data(), 0, nullptr, nullptr, nullptr, 0, nullptr,
                   nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  }
  _exit(0);
}
