// Intel's assembler, libiga64, as an independent check of our encoding. Where it is absent, each of these skips the
// running test.
#pragma once

#include <string>

#include "compiler/eu/isa/device.h"
#include "support/bits.h"
#include "support/result.h"

namespace lockstep::eu::iga {

// A label needs a line of its own. With `compacts`, every instruction that iga64 can compact takes 8 bytes.
Result<Bytes> assemble(const std::string& text, bool compacts = false);
Result<std::string> disassemble(const Bytes& binary);

// From Gen12 on. Debian 12's library ends at Xe-HPG, so Xe2 and Xe3 take the program that ci/newest unpacks.
Result<Bytes> assemble(const Device& device, const std::string& text);
Result<std::string> disassemble(const Device& device, const Bytes& binary);

// The first instruction that iga64 and we decode differently, in both spellings; empty if there is none.
std::string decoding_problem(const Device& device, const Bytes& binary);

// Empty if disassembling and reassembling gives the same bytes; otherwise it says where they first differ.
std::string round_trip_problem(const Bytes& binary);

}  // namespace lockstep::eu::iga
