// A message whose payload and reply are blocks of a dword for each lane.
#pragma once

#include <optional>

#include "interpreter/eu/thread.h"

namespace lockstep::simulator {

struct Exchange {
  Thread& thread;
  const eu::Message& message;
  Access access;
  uint32_t enabled;
  unsigned first_channel;
  const uint8_t* payload;
  uint8_t* reply;
  mutable std::optional<size_t> header_bytes{};  // Worked out when first needed.

  uint32_t header(size_t index) const {
    return message.header ? static_cast<uint32_t>(read_bytes(payload + 4 * index, 4)) : 0;
  }
  // Blocks count from after the header.
  uint32_t dword(size_t block, size_t lane) const {
    if (!header_bytes) header_bytes = size_t{thread.device().layout(message).header} * thread.device().register_bytes;
    return static_cast<uint32_t>(read_bytes(payload + *header_bytes + 4 * (block * message.simd + lane), 4));
  }
  void answer(size_t block, size_t lane, uint32_t bits) const {
    write_bytes(reply + 4 * (block * message.simd + lane), 4, bits);
  }
  [[noreturn]] void undefined(std::string_view why) const { thread.stop(Status::undefined, access.site, why); }
};

}  // namespace lockstep::simulator
