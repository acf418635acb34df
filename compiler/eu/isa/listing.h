// Assembly text in the syntax of Intel's iga64, which assembles the listing of allocated code.
#pragma once

#include <span>
#include <string>

#include "compiler/eu/isa/device.h"

namespace lockstep::eu {

std::string_view prefix_of(File file);  // Of its registers' names.

// Branch targets are labels: L12 is instruction 12.
std::string to_string(const Device& device, const Inst& inst);
// The opcode with its function, as "math.inv", or for a send the kind of its message.
std::string form_of(const Device& device, const Inst& inst);
std::string listing(const Device& device, std::span<const Inst> code);

}  // namespace lockstep::eu
