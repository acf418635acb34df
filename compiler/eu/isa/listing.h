// Assembly text in the syntax of Intel's iga64, which assembles the listing of allocated code.
#pragma once

#include <span>
#include <string>

#include "compiler/eu/isa/inst.h"

namespace lockstep::eu {

std::string to_string(const Inst& inst);  // Branch targets are labels: L12 is instruction 12.
// The opcode with its function, as "math.inv", or for a send the kind of its message.
std::string form_of(const Inst& inst);
std::string listing(std::span<const Inst> code);

}  // namespace lockstep::eu
