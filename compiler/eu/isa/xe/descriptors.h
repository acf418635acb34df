// The messages of sends from Gen12 on. `Device` says what these two functions do.
#pragma once

#include "compiler/eu/isa/device.h"

namespace lockstep::eu::xe {

// If the extended descriptor is in a0, a message of the load and store cache may find its surface and offset there.
Result<Message> unpack(const Device& device, const Inst& send);
MessageLayout layout(const Device& device, const Message& message);

// Completes such a message with a0's value.
void take_extended(uint32_t word, Message& message);

}  // namespace lockstep::eu::xe
