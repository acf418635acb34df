// The library that keeps ocloc in memory; see resident_ocloc.h. ocloc's `main` is one call of libocloc's `oclocInvoke`,
// and this takes the place of that call.
#include <dlfcn.h>
#include <malloc.h>
#include <unistd.h>

#include <vector>

#include "support/resident_requests.h"

namespace {

// The other parameters are for sources, headers and outputs in memory.
using Invoke = int(unsigned count, const char** arguments, unsigned, void*, void*, void*, unsigned, void*, void*, void*,
                   void*, void*, void*, void*);

}  // namespace

// libocloc would unload IGC after each module.
extern "C" int dlclose(void* /*handle*/) noexcept { return 0; }

extern "C" int oclocInvoke(unsigned /*count*/, const char** own_arguments) {  // NOLINT(readability-identifier-naming)
  const auto invoke = reinterpret_cast<Invoke*>(dlsym(RTLD_NEXT, "oclocInvoke"));
  // Memory that went back to the system would have to be faulted in again.
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);

  for (int reply = getpid(); invoke && lockstep::send_answer(reply);) {
    const std::vector<char*> words = lockstep::receive_request().words;
    if (words.empty() || chdir(words[0]) != 0) break;
    std::vector<const char*> arguments(words.begin(), words.end());
    arguments[0] = own_arguments[0];
    reply = invoke(static_cast<unsigned>(arguments.size()), arguments.data(), 0, nullptr, nullptr, nullptr, 0, nullptr,
                   nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  }
  _exit(0);
}
