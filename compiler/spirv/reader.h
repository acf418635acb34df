// SPIR-V to IR, for Vulkan compute, fragment and vertex shaders and OpenCL kernels.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/bugs.h"
#include "compiler/ir/ir.h"
#include "support/result.h"

namespace lockstep::spirv {

struct Specialization {
  uint32_t id = 0;
  uint64_t bits = 0;
  uint32_t size = 4;  // In bytes.
  bool operator==(const Specialization&) const = default;
};

// What OpenCL leaves until a kernel is enqueued, and we fix when it is compiled.
struct KernelShape {
  uint32_t dimensions = 1;
  std::array<uint32_t, 3> local_size{1, 1, 1};
  std::array<uint64_t, 3> global_offset{};
  std::vector<uint32_t> local_bytes;  // By argument: the memory behind a `local` pointer.
  bool operator==(const KernelShape&) const = default;
};

// What the pipeline binds to an array of descriptors that has no length.
struct DescriptorCount {
  uint32_t set = 0, binding = 0, count = usual;

  static constexpr uint32_t usual = 8;  // Where no pipeline says.
  bool operator==(const DescriptorCount&) const = default;
};

struct EntryPoint {
  std::string name;  // Empty: the only one, or else "main".
  std::vector<Specialization> specializations;
  KernelShape kernel;
  ir::ShaderStage stage = ir::ShaderStage::compute;  // Which to take of several with that name.
  std::vector<DescriptorCount> descriptor_counts;
  bool operator==(const EntryPoint&) const = default;
};

// A module and where it came from.
struct Binary {
  std::vector<uint32_t> words;
  std::string path;  // For messages.
  // For each instruction in order, its line; empty if unknown. The bits from `line_bits` on are 0 for that file, and
  // otherwise count the `included` ones from 1.
  std::vector<uint32_t> lines;
  std::vector<std::string> included;
  bool is_users = false;  // It was read from a file, so messages about it use its lines and names: see ir::SourceMap.
  // The same shader as GLSL that needs no other file and no flag: what it was compiled from, or what a reproducer
  // records. Whoever changes the module's meaning clears it.
  std::string glsl;

  static constexpr unsigned line_bits = 22;
};

// The module must be valid (see tools.h). What we cannot translate is `unsupported`, by name.
Result<ir::Module> read(const Binary& binary, const EntryPoint& entry, const Plants& plants = {});

}  // namespace lockstep::spirv
