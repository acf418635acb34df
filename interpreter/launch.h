// One dispatch or draw, as the IR interpreter and the EU simulator take it.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/ir/ir.h"
#include "compiler/robustness.h"
#include "interpreter/graphics/state.h"

namespace lockstep {

class WorkMemo;

struct Binding {
  ir::Resource resource;
  uint32_t buffer = 0;  // Its index in `Memory`.
  uint32_t offset = 0;
  uint32_t size = to_end;
  graphics::View view;
  graphics::Sampler sampler;

  static constexpr uint32_t to_end = ~0U;
  bool operator==(const Binding&) const = default;
};

namespace spirv {
struct Binary;
struct EntryPoint;
}  // namespace spirv

namespace graphics {

// What a draw binds besides descriptors and `ir::color_attachment`s.
inline constexpr ir::Resource depth_attachment{~0U, 3, 0}, index_data{~0U, 4, 0};
constexpr ir::Resource vertex_data(uint32_t location) { return {~0U, 5, location}; }

// A draw has two shaders. An executor is given one as its code, and finds the other here.
struct OtherShader {
  const ir::Module* module = nullptr;
  const spirv::Binary* spirv = nullptr;  // For a device.
  const spirv::EntryPoint* entry = nullptr;

  bool operator==(const OtherShader&) const = default;
};

struct Draw : DrawState {
  uint32_t vertex_program = 0;         // Its index among the test's programs.
  OtherShader other;                   // Set only while a script runs.
  WorkMemo* after_vertices = nullptr;  // Likewise, if the fragment shader is the same in every run.

  bool operator==(const Draw&) const = default;
};

}  // namespace graphics

struct Launch {
  std::array<uint32_t, 3> groups{1, 1, 1};
  std::vector<Binding> bindings;
  std::optional<graphics::Draw> draw;
  Robustness robustness;  // Set only while a script runs.
  // If there are any, the ids of the workgroups to run. Only the IR interpreter heeds them, and no file holds them.
  std::vector<std::array<uint32_t, 3>> only_groups;

  const Binding* find(const ir::Resource& resource) const {
    for (const Binding& binding : bindings) {
      if (binding.resource == resource) return &binding;
    }
    return nullptr;
  }
  bool operator==(const Launch&) const = default;
};

class Trace;

// Where public sources leave the hardware's answer open, the EU simulator has a usual one and two others.
enum class Model : uint8_t { usual, lower, higher };

struct RunOptions {
  uint64_t garbage_seed = 0;          // For storage that the program has not written.
  uint64_t step_limit = 200'000'000;  // A step is one instruction for a workgroup, or for an EU thread.
  Trace* trace = nullptr;             // Is told of every executed instruction.
  Model model = Model::usual;
  bool is_compiled = false;  // The code is a compiler's work, so messages quote it and not the source.
};

enum class Status : uint8_t {
  ok,
  undefined,  // A race, a divergent barrier, an access out of bounds, and so on.
  undecided,  // A tracked run branched or addressed by a value that has several legal results.
  out_of_steps,
  unsupported,  // The message names what is missing.
  crashed,      // A driver did, or lost its device.
  invalid,      // Machine code breaks a rule of the hardware.
};

struct Outcome {
  Status status = Status::ok;
  std::string message;  // Where and why.
  uint64_t steps = 0;
};

// Ends a run from any depth. The executor catches it and returns the outcome.
struct StopRun : std::exception {
  StopRun(Status why, std::string text) : status(why), message(std::move(text)) {}
  const char* what() const noexcept override { return message.c_str(); }
  Status status;
  std::string message;
};

}  // namespace lockstep
