// The interpreter gives each buffer a fixed address, and a device chooses others. Running a test again with its buffers
// elsewhere shows what depends on the choice.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "oracle/reference/reference.h"
#include "oracle/test/script.h"

namespace lockstep {

std::vector<uint32_t> addressed_buffers(const Test& test);  // Those whose address another holds at the start.

// Why the script works only at the interpreter's addresses, if so: it holds one, or a part of one, as a number.
std::optional<std::string> find_fixed_address(const Test& test, const Script& script, uint64_t step_limit);

// For each buffer, the bytes that end up different when the buffers lie elsewhere. Empty if the test has no addresses.
std::vector<std::vector<bool>> bytes_from_addresses(const Test& test, const Script& script);

// Stops checking those bytes.
void free_bytes_from_addresses(const Test& test, const Script& script, Reference& reference);

}  // namespace lockstep
