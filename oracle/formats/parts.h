// What the readers and writers share in putting a test together.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/formats/limits.h"
#include "oracle/formats/load_options.h"
#include "oracle/test/test.h"
#include "support/result.h"

namespace lockstep::formats {

uint32_t add_buffer(Test& test, Buffer buffer);
size_t total_buffer_bytes(const Test& test);

// The index of the program with this module and entry, which is read and added unless the test has it already.
Result<uint32_t> add_program(Test& test, std::string_view name, const spirv::Binary& binary,
                             const spirv::EntryPoint& entry);

// The same, where each array of descriptors without a length is as long as these bindings make it.
Result<uint32_t> add_program(Test& test, std::string_view name, const spirv::Binary& binary, spirv::EntryPoint entry,
                             std::span<const Binding> bindings);

void add_feature(Test& test, std::string name);  // Robustness goes into the settings.

// A test without commands, with a program for each compute, fragment or vertex entry point, or kernel,
// that the options leave. Each has the specializations that the user gave.
Test bare_test(const spirv::Binary& binary, const std::string& path, const LoadOptions& options = {});

template <class Named>
std::optional<uint32_t> index_named(const std::vector<Named>& items, std::string_view name) {
  for (uint32_t i = 0; i < items.size(); ++i) {
    if (items[i].name == name) return i;
  }
  return std::nullopt;
}

// Names for writing: identifiers that are distinct, and are no keyword of either format.
struct WrittenNames {
  explicit WrittenNames(const Test& test);
  std::vector<std::string> buffers, programs;
};

// The variable that a buffer bound there is for; null if the shader has none.
const ir::VariableData* variable_at(const ir::Module& module, ir::Resource resource);
ir::Resource place_in_draw(graphics::Usage usage, uint32_t location);  // Of an attachment, of vertices or of indices.
bool is_buffer(const ir::VariableData& variable);

NumberFormat format_of(ir::Type scalar);

// `name` as a file at `path` means it: relative to that file's folder.
std::string beside(const std::string& path, std::string_view name);

}  // namespace lockstep::formats
