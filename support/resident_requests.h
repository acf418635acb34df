// The other end of a `ResidentProcess`, for the preloaded libraries. A request is words, each ended by a zero byte, and
// an answer is one number.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <vector>

namespace lockstep {

inline bool send_answer(int number) {
  return send(STDIN_FILENO, &number, sizeof number, MSG_NOSIGNAL) == sizeof number;
}

struct ResidentRequest {
  std::vector<char*> words;              // They last until the next request. None if lockstep has gone.
  std::array<int, 3> files{-1, -1, -1};  // If any came with it.
};

inline ResidentRequest receive_request() {
  static std::array<char, 1 << 16> text;
  ResidentRequest request;
  std::array<char, CMSG_SPACE(sizeof request.files)> control{};
  iovec room{text.data(), text.size()};
  msghdr message{.msg_iov = &room, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const ssize_t size = recvmsg(STDIN_FILENO, &message, 0);
  if (size <= 0 || (message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) != 0) return request;
  if (message.msg_controllen != 0) std::memcpy(request.files.data(), &control[CMSG_LEN(0)], sizeof request.files);
  for (char* word = text.data(); word < text.data() + size; word += std::strlen(word) + 1)
    request.words.push_back(word);
  return request;
}

}  // namespace lockstep
