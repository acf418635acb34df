// What a user knows about the inputs of a bare shader. All the rest is made up.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "oracle/test/test.h"

namespace lockstep {

// The value is text, since only the shader tells its type.
struct GivenValue {
  std::string name;  // Empty: the one after the last, or the first.
  std::string value;
};

// With several files, each takes the values that it has a use for.
struct KnownInputs {
  uint64_t seed = 0;
  std::vector<GivenValue> spec;  // The name may be a constant's id.
  std::vector<GivenValue> push;  // Also a kernel's arguments that are not pointers.
  std::optional<std::array<uint32_t, 3>> groups;
};

// The programs of a bare test have these in their `EntryPoint` already.
std::vector<spirv::Specialization> given_specializations(const spirv::Binary& binary, const KnownInputs& known);

// One scalar of the push constants, or of a kernel's argument.
struct GivenNumber {
  ir::Resource resource;
  uint32_t offset = 0, size = 0;  // In bytes.
  uint64_t bits = 0;
};
std::vector<GivenNumber> given_parameters(const Program& program, const KnownInputs& known);

// Rejects a value that none of the test's programs takes, and any for a test that has its own inputs. The two functions
// above reject only a value that does not fit its type.
void require_use_of(const KnownInputs& known, const Test& test);

}  // namespace lockstep
