#include "tests/tracker_testing.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "reports/findings/paths.h"
#include "support/files.h"

namespace lockstep::testing {
namespace {

using Json = nlohmann::json;

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// What follows `start`, up to one of `ends`.
std::string after(const std::string& text, std::string_view start, const char* ends) {
  const size_t at = text.find(start);
  if (at == std::string::npos) return "";
  return text.substr(at + start.size(), text.find_first_of(ends, at + start.size()) - at - start.size());
}

// Its first line and its body.
std::pair<std::string, std::string> read_request(int connection) {
  std::string text;
  std::array<char, 4096> chunk;
  for (ssize_t size; (size = read(connection, chunk.data(), chunk.size())) > 0;) {
    text.append(chunk.data(), size);
    const size_t head = text.find("\r\n\r\n");
    const size_t length = std::strtoul(after(text.substr(0, head), "Content-Length: ", "\r").c_str(), nullptr, 10);
    if (head != std::string::npos && text.size() >= head + 4 + length)
      return {after(text, "", "\r"), text.substr(head + 4)};
  }
  return {};
}

}  // namespace

MockTracker::MockTracker() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  LOCKSTEP_CHECK(bind(socket_, generic, size) == 0 && listen(socket_, 16) == 0);
  LOCKSTEP_CHECK(getsockname(socket_, generic, &size) == 0);
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] { serve(); });
}

MockTracker::~MockTracker() {
  shutdown(socket_, SHUT_RDWR);
  thread_.join();
  close(socket_);
}

std::vector<std::string> MockTracker::confinement(const std::string& home) const {
  const std::string settings = home + "/.config/glab-cli/config.yml";
  make_folders(folder_of(settings)).or_throw();
  write_file(settings,
             "check_update: false\ntelemetry: false\nhost: gitlab.localhost\n"
             "hosts:\n  gitlab.localhost:\n    api_protocol: http\n    token: none\n")
      .or_throw();
  chmod(settings.c_str(), 0600);
  const std::string proxy = fmt::format("http://127.0.0.1:{}", port_);
  const char* path = std::getenv("PATH");
  return {"env",
          "-i",
          "-C",
          home,
          fmt::format("PATH={}/bin:{}", home, path ? path : ""),
          "HOME=" + home,
          "HTTP_PROXY=" + proxy,
          "HTTPS_PROXY=" + proxy,
          "GH_HOST=github.localhost",
          "GH_TOKEN=none",
          "GH_NO_UPDATE_NOTIFIER=1",
          "GITLAB_HOST=gitlab.localhost"};
}

MockTracker::State MockTracker::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

void MockTracker::set(State state) {
  const std::lock_guard lock(mutex_);
  state_ = std::move(state);
}

void MockTracker::serve() {
  for (int connection; (connection = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0; close(connection)) {
    const auto [first_line, body] = read_request(connection);
    if (first_line.empty()) continue;
    const std::string json = answer(first_line, body);
    const std::string reply = fmt::format(
        "HTTP/1.1 {}\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}",
        json.empty() ? "403 Forbidden" : "200 OK", json.size(), json);
    send(connection, reply.data(), reply.size(), MSG_NOSIGNAL);
  }
}

std::string MockTracker::answer(const std::string& first_line, const std::string& body) {
  const std::lock_guard lock(mutex_);
  const std::string host = after(first_line, " http://", "/");
  const bool is_ours = host == "api.github.localhost" || host == "gitlab.localhost";
  (is_ours ? state_.requests : state_.strays).push_back(first_line);
  if (!is_ours) return "";
  return host == "gitlab.localhost" ? answer_as_gitlab(first_line, body) : answer_as_github(body);
}

std::string MockTracker::answer_as_github(const std::string& body) {
  const Json variables = Json::parse(body).value("variables", Json::object());
  if (has(body, "mutation IssueCreate")) {
    const Json& input = variables.at("input");
    const std::string address = add({input.at("repositoryId"), input.at("title"), input.at("body")});
    return address.empty() ? "" : R"({"data": {"createIssue": {"issue": {"url": ")" + address + "\"}}}}";
  }
  if (has(body, "query IssueSearch")) {
    const std::string query = variables.at("query");
    const std::string found =
        search(after(query, query[0] == '"' ? "\"" : "", "\" "), has(query, "in:title"), "url", "body");
    if (found.empty()) return "";
    return R"({"data": {"repository": {"hasIssuesEnabled": true}, "search": {"nodes": )" + found + "}}}";
  }
  const std::string owner = variables.value("owner", ""), name = variables.value("name", "");
  const Json repository{
      {"id", owner + '/' + name}, {"name", name}, {"owner", {{"login", owner}}}, {"hasIssuesEnabled", true}};
  return Json{{"data", {{"repository", repository}}}}.dump();
}

std::string MockTracker::answer_as_gitlab(const std::string& first_line, const std::string& body) {
  if (first_line.starts_with("POST")) {
    const Json input = Json::parse(body);
    const std::string address = add({after(first_line, "projects/", "/"), input.at("title"), input.at("description")});
    return address.empty() ? "" : Json{{"id", 1}, {"created_at", "2020-01-01T00:00:00Z"}, {"web_url", address}}.dump();
  }
  if (!has(first_line, "/issues?")) return R"({"id": 1, "issues_enabled": true, "issues_access_level": "enabled"})";
  return search(after(first_line, "search=", "& "), has(first_line, "in=title"), "web_url", "description");
}

std::string MockTracker::add(Issue issue) {
  state_.issues.push_back(std::move(issue));
  return state_.posts_time_out ? "" : fmt::format("http://tracker.localhost/issues/{}", state_.issues.size());
}

std::string MockTracker::search(const std::string& query, bool in_title, const char* address_field,
                                const char* body_field) const {
  Json found = Json::array();
  for (size_t i = 0; i < state_.issues.size() && !state_.searches_lag; ++i) {
    const Issue& issue = state_.issues[i];
    if (!has(in_title ? issue.title : issue.body, query)) continue;
    found.push_back({{"id", body_field == std::string("body") ? Json("I") : Json(i + 1)},
                     {"title", issue.title},
                     {body_field, issue.body},
                     {address_field, fmt::format("http://tracker.localhost/issues/{}", i + 1)}});
  }
  return state_.searches_fail ? "" : found.dump();
}

}  // namespace lockstep::testing
