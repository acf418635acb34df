// Finds out by trial which extensions a library or a tool knows. None of them can be asked for a list.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/spirv/tools.h"

namespace lockstep::spirv {

inline constexpr std::string_view trial_mark =
    "a trial by lockstep";  // Every module that tries a tool holds this text.

// A small compute shader that uses the SPIR-V extension, or none if the name is empty. It has dead loads and stores for
// an optimizer to remove. There is no module if our assembler is older than the extension.
std::optional<Binary> probe_module(std::string_view extension = {});

// Those that a module declares. It need not be valid.
std::vector<std::string> declared_extensions(std::span<const uint32_t> words);

// A library that we link.
struct Library {
  std::string name;                       // With its version.
  std::vector<std::string_view> lacking;  // Published extensions, which it reports just as it reports a misspelling.
};

const Library& linked_spirv_tools();
const Library& linked_glslang();

// For a source that failed to compile: says `unsupported` if it names an extension that the library lacks.
void blame_newer_extension(const Source& source, const Library& library);

}  // namespace lockstep::spirv
