// Converts between messages and the descriptors of Gen9's sends.
#pragma once

#include "compiler/eu/isa/inst.h"
#include "compiler/eu/isa/message.h"
#include "support/result.h"

namespace lockstep::eu::gen9 {

MessageLayout layout(const Message& message);

// For `send` the payload is one run of registers. For `sends` the data is the second payload.
Descriptor pack(const Message& message, Opcode op);

// Lengths that do not fit the message are bad input; a message that `MessageKind` lacks is unsupported.
Result<Message> unpack(Descriptor descriptor);

}  // namespace lockstep::eu::gen9
