// The library that holds a program just before its `main`; see fork_server.h. A request is the arguments, with the
// three standard streams, and its answer is the id of a new process that runs `main` with them.
#include <dlfcn.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

#include "support/resident_requests.h"

namespace {

using Main = int(int count, char** arguments, char** variables);
Main* real_main = nullptr;

// A copy would lack the other threads, and a sanitizer would not know the copy's own.
bool can_be_copied() {
  return __libc_single_threaded != 0 && dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path") == nullptr;
}

// So that the programs which this one starts are not held too. Some have a `setenv` of their own, which needs `main`.
void forget_preloading() {
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view variable = *entry;
    if (variable.starts_with("LD_PRELOAD=")) (*entry)[variable.rfind(' ')] = '\0';  // Ours is the last, after a space.
    if (variable.starts_with("LD_BIND_NOW=")) (*entry)[variable.find('=') + 1] = '\0';
  }
}

// As `fork`, but the new process is a child of lockstep, which can then wait for it as for any other.
long fork_sibling() {
  void* thread_id = nullptr;  // Where the C library keeps it.
  prctl(PR_GET_TID_ADDRESS, &thread_id);
  // The child's address is the fourth argument on some processors, and the fifth on others.
  return syscall(SYS_clone, CLONE_PARENT | CLONE_CHILD_SETTID | SIGCHLD, nullptr, nullptr, thread_id, thread_id);
}

int serve(int /*count*/, char** /*arguments*/, char** /*variables*/) {
  if (!can_be_copied()) _exit(0);
  forget_preloading();
  for (long answer = getpid(); lockstep::send_answer(static_cast<int>(answer));) {
    lockstep::ResidentRequest request = lockstep::receive_request();
    if (request.words.empty()) break;
    answer = fork_sibling();
    for (int stream = 0; stream < 3; ++stream) {
      if (answer == 0) dup2(request.files[stream], stream);
      close(request.files[stream]);
    }
    if (answer != 0) continue;
    for (const int number : {SIGINT, SIGTERM, SIGPIPE}) static_cast<void>(std::signal(number, SIG_DFL));
    request.words.push_back(nullptr);
    std::exit(real_main(static_cast<int>(request.words.size()) - 1, request.words.data(), environ));
  }
  _exit(0);
}

}  // namespace

// The C library's entry, which runs the program's constructors and then `main`.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
extern "C" int __libc_start_main(Main* program, int count, char** arguments, void* begin, void* end, void* loader_end,
                                 void* stack) {
  real_main = program;
  const auto start = reinterpret_cast<decltype(&__libc_start_main)>(dlsym(RTLD_NEXT, "__libc_start_main"));
  return start(serve, count, arguments, begin, end, loader_end, stack);
}
