// A test: shaders, buffers, and commands that run the one on the other and check the results.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/ir/ir.h"
#include "compiler/options.h"
#include "compiler/spirv/reader.h"
#include "compiler/spirv/style.h"
#include "interpreter/launch.h"
#include "interpreter/rules.h"

namespace lockstep {

// How a file spells the numbers in a buffer.
struct NumberFormat {
  enum class Kind : uint8_t { unsigned_int, signed_int, floating };
  Kind kind = Kind::unsigned_int;
  uint8_t bits = 32;
  bool operator==(const NumberFormat&) const = default;
};

// Eight bytes of a buffer that start as the device address of another.
struct AddressOf {
  uint32_t offset = 0;
  uint32_t buffer = 0;
  uint32_t within = 0;  // How many bytes into that buffer it points.
  bool operator==(const AddressOf&) const = default;
};

struct Buffer {
  std::string name;
  Bytes bytes;
  NumberFormat format;
  std::vector<AddressOf> addresses;
};

// A shader with everything fixed that its compilation depends on.
struct Program {
  std::string name;
  // What the reference run executes: the generator's or the file's own IR, or else our reading of the SPIR-V.
  ir::Module module;
  // What targets compile. A test in the IR's text form has none, and `self` then starts from `module`.
  spirv::Binary spirv;
  spirv::EntryPoint entry;
  bool is_scaffold = false;  // We added it, so that a bare shader can be drawn.

  bool is_vertex_shader() const { return module.stage == ir::ShaderStage::vertex; }
};

struct Dispatch {
  uint32_t program = 0;  // Of a draw, the fragment shader.
  Launch launch;

  bool runs(uint32_t index) const { return index == program || (launch.draw && index == launch.draw->vertex_program); }
};

struct WriteBuffer {
  uint32_t buffer = 0, offset = 0;
  Bytes bytes;
};

struct CopyBuffer {
  uint32_t from = 0, to = 0;
};

// A file's own check. Floats compare as numbers, with all NaNs equal.
struct Expect {
  enum class Relation : uint8_t { eq, ne, lt, le, gt, ge, rmse, emd };
  struct Tolerance {
    enum class Unit : uint8_t { absolute, percent, ulp };
    Unit unit = Unit::absolute;
    double amount = 0;
  };
  struct Number {
    uint32_t offset = 0;  // In bytes.
    uint64_t bits = 0;
    Tolerance tolerance;
  };

  // A rectangle of one colour. Values and tolerances are as a shader would read them, so that 255 in a byte is 1.
  struct Pixels {
    uint8_t format = 0;
    uint32_t row_length = 0, x = 0, y = 0, width = 0, height = 0;
    std::vector<double> color;  // Red, green, blue and perhaps alpha.
    std::array<Tolerance, 4> tolerances;
  };

  uint32_t line = 0;
  uint32_t buffer = 0;
  NumberFormat format;
  Relation relation = Relation::eq;
  std::vector<Number> numbers;
  std::optional<Pixels> pixels;  // Instead of numbers.
  // Likewise: equal bytes, or within `limit` a root mean square error or the earth mover's distance of the histograms.
  std::optional<uint32_t> other_buffer;
  double limit = 0;
  bool advisory = false;  // The format's own runner does not enforce it, so a miss is only a warning.
};

using Command = std::variant<Dispatch, WriteBuffer, CopyBuffer, Expect>;

// What a reproducer records so that it replays anywhere. The target and the plant are never among them.
struct Settings {
  std::optional<Rules> rules;  // None: the target's.
  CompileOptions compile;
  uint32_t subgroup_size = 0;  // 0: our choice, the same for every stage.
  uint64_t garbage_seed = 0;
  uint64_t style = 0;                                 // The seed of `spirv::write`'s choices,
  spirv::Spellings spellings = spirv::all_spellings;  // and what it may choose.
  std::string origin;                                 // For people: "seed 7, test 1234".
  std::vector<std::string> tool_passes;  // The pipeline of an outside optimizer; empty: the target chooses.
  std::string device;                    // The simulated GPU, as --device names it; empty for the default.
  // What `glsl::write` may choose, by the same seed. A target that starts from source settles it.
  std::optional<uint64_t> glsl_spellings;

  spirv::Style spirv_style() const { return {style, spellings}; }
  bool operator==(const Settings&) const = default;
};

// What lockstep has chosen for a bare shader. Each dispatch of such a test is one set of inputs.
enum class MadeUp : uint8_t { nothing, inputs, inputs_and_constants };

struct Test {
  std::string path;
  std::vector<Buffer> buffers;
  std::vector<Program> programs;
  std::vector<Command> commands;
  std::vector<std::string> features, extensions;  // That a device needs, by AmberScript's names.
  Settings settings;
  bool generated = false;  // By the generator or the reducer, which may not even race with equal values.
  MadeUp made_up = MadeUp::nothing;
};

}  // namespace lockstep
