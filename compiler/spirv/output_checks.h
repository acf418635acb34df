// Checks of a compiler's output that work on SPIR-V itself, and so also on a module that we cannot translate.
#pragma once

#include <optional>
#include <string>

#include "compiler/spirv/reader.h"

namespace lockstep::spirv {

// A broken rule of SPIR-V that spirv-val overlooks, anywhere in a module that it accepts. `read` notices such faults
// only in what the entry point reaches.
std::optional<std::string> find_overlooked_fault(const Binary& binary, const EntryPoint& entry);

// These two take a valid module. The default is the name of the only entry point, or else "main".
std::string default_entry_point(std::span<const uint32_t> words);
bool has_entry_point(const Binary& binary, std::string_view name, ir::ShaderStage stage);

// Both are valid. A binding or a location that only `output` declares.
std::optional<std::string> find_new_place(const Binary& input, const Binary& output);

// The name of an extension that only `output` declares. It need not be valid.
std::optional<std::string> find_new_extension(const Binary& input, const Binary& output);

// Sets a source language that is newer than our validator to Unknown. It has no meaning for the program.
void forget_newer_source_language(Binary& binary);

bool has_specialization_constants(const std::vector<uint32_t>& words);

}  // namespace lockstep::spirv
