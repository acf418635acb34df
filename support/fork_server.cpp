#include "support/fork_server.h"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <utility>

namespace lockstep {
namespace {

// A few runs do not repay the server's start. So a finding's replay also runs the program just as a user would.
constexpr unsigned runs_before_server = 12;
// Copies share one layout of memory, and some faults depend on the layout.
constexpr unsigned runs_of_a_server = 128;
constexpr double patience_with_server = 10;  // In seconds.

}  // namespace

ForkServer::ForkServer(std::string library, const std::string& program)
    : program_(program), server_(std::move(library), program, {"LD_BIND_NOW=1"}) {}

pid_t ForkServer::start(const std::vector<std::string>& arguments, const StandardStreams& streams) {
  if (std::exchange(counting_for_, getpid()) != getpid()) runs_ = 0;
  const unsigned run = runs_++;
  if (!is_of_use_ || run < runs_before_server) return 0;
  if ((run - runs_before_server) % runs_of_a_server == 0) {
    is_of_use_ = server_.start(patience_with_server) && (run != runs_before_server || copies_answer_alike());
    if (!is_of_use_) server_.stop();
  }
  return copy(arguments, streams);
}

pid_t ForkServer::copy(const std::vector<std::string>& arguments, const StandardStreams& streams) {
  if (!server_.is_running()) return 0;
  std::string request;
  for (const std::string& argument : arguments) request += argument + '\0';
  const pid_t child = server_.ask(request, patience_with_server, streams).value_or(0);
  if (child <= 0) server_.stop();
  return std::max(child, 0);
}

// The runtimes of some languages take the arguments before `main`, and a copy would then have the server's.
bool ForkServer::copies_answer_alike() {
  const std::vector<std::string> question{program_, "--version"};
  const Result<ProcessResult> usual = run_process(question, patience_with_server);
  const Result<ProcessResult> copied =
      run_process(question, patience_with_server, {}, 0, std::bind_front(&ForkServer::copy, this));
  return usual && copied && server_.is_running() && usual->succeeded() && copied->succeeded() &&
         !(usual->out + usual->err).empty() && usual->out == copied->out && usual->err == copied->err;
}

}  // namespace lockstep
