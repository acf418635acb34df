// An issue tracker on loopback that the real `gh` and `glab` can talk to.
//
// A client reaches it as its proxy for every protocol, so no request goes anywhere else. Its own hosts end in
// ".localhost", and it refuses any other.
#pragma once

#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace lockstep::testing {

class MockTracker {
 public:
  struct Issue {
    std::string repository, title, body;
  };
  struct State {
    std::vector<Issue> issues;
    std::vector<std::string> requests, strays;  // The first lines of those for its hosts, and of the others.
    bool searches_fail = false, searches_lag = false, posts_time_out = false;
  };

  MockTracker();
  ~MockTracker();
  MockTracker(const MockTracker&) = delete;
  MockTracker& operator=(const MockTracker&) = delete;

  // The start of a command line that runs the rest with none of the user's environment, settings or credentials.
  std::vector<std::string> confinement(const std::string& home) const;

  State state() const;
  void set(State state);

 private:
  void serve();
  std::string answer(const std::string& first_line, const std::string& body);  // JSON, or empty for an error.
  std::string answer_as_github(const std::string& body);
  std::string answer_as_gitlab(const std::string& first_line, const std::string& body);
  std::string add(Issue issue);
  std::string search(const std::string& query, bool in_title, const char* address_field, const char* body_field) const;

  int socket_;
  unsigned port_ = 0;
  mutable std::mutex mutex_;
  State state_;
  std::thread thread_;
};

}  // namespace lockstep::testing
