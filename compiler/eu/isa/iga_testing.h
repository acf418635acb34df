// Intel's assembler, libiga64, as an independent check of our encoding. Where it is absent, each of these skips the
// running test.
#pragma once

#include <string>

#include "support/bits.h"
#include "support/result.h"

namespace lockstep::eu::iga {

// A label needs a line of its own. With `compacts`, every instruction that iga64 can compact takes 8 bytes.
Result<Bytes> assemble(const std::string& text, bool compacts = false);
Result<std::string> disassemble(const Bytes& binary);

// Empty if disassembling and reassembling gives the same bytes; otherwise it says where they first differ.
std::string round_trip_problem(const Bytes& binary);

}  // namespace lockstep::eu::iga
