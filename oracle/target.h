// A target is a compiler under test. It turns a program into a sequence of named stages, each of which can be run.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/bugs.h"
#include "interpreter/dialect.h"
#include "interpreter/memory.h"
#include "oracle/test/test.h"
#include "oracle/verdict.h"
#include "support/result.h"

namespace lockstep {

// A view of the compiler's current state, valid while the sink looks at it.
class Stage {
 public:
  virtual ~Stage() = default;
  virtual std::optional<std::string> validate() const = 0;  // Why it is invalid, if it is.
  virtual Outcome run(const Launch& launch, Memory& memory, const RunOptions& options) const = 0;
  virtual std::string listing() const = 0;
  virtual const ir::Module* module() const { return nullptr; }    // If it can also run with tracking.
  virtual const spirv::Binary* spirv() const { return nullptr; }  // If a Vulkan device could run it.
};

class StageSink {
 public:
  virtual ~StageSink() = default;
  virtual void entering(std::string_view /*name*/) {}  // So that a crash or a hang has a name.
  virtual void rule_fired(std::string_view /*rule*/) {}
  virtual bool stage(std::string_view name, const Stage& stage) = 0;  // False: no more stages are wanted.
  // The target could not make a stage: its own checker rejects it, or the tool crashed or hung.
  virtual void failed(std::string_view name, FindingKind kind, std::string_view why) = 0;
  // Whether `stage` would find nothing, without a verdict. A target can try a whole pipeline before its steps.
  virtual bool approves(const Stage& /*stage*/) { return false; }
};

// What tests a target can take, for the generator.
struct TargetLimits {
  bool needs_spirv = false;
  std::optional<std::vector<std::string>> abilities;  // By Vulkan's names for features and properties. None: all.
  uint32_t min_subgroup_size = 8, max_subgroup_size = 32;
  bool takes_graphics = false;  // Fragment shaders, and images.
  Dialect dialect;
  bool takes_unlegalized = false;    // SPIR-V as DXC writes it before legalization.
  bool takes_images = false;         // In compute shaders, though it does not take graphics.
  bool has_doubles = true;           // For a target that lists no `abilities`.
  std::vector<std::string> lacking;  // Abilities that it does not have, whatever `abilities` says.
  bool takes_padding = true;         // Gaps in a buffer that std140 and std430 do not call for.
  bool starts_from_glsl = false;     // It is given `glsl_for` the program, and not its SPIR-V.
};

class Target {
 public:
  virtual ~Target() = default;
  virtual std::string description() const = 0;  // What is tested: name and version.
  virtual Rules rules() const = 0;
  virtual bool is_outside() const { return false; }  // Someone else's compiler, which a second opinion should confirm.
  // A driver. It compiles both shaders of a draw together, and chooses addresses and the order of invocations itself.
  virtual bool is_device() const { return false; }
  // False: the compiler has a process of its own, so it is never at fault when this one dies.
  virtual bool compiles_in_this_process() const { return true; }
  virtual TargetLimits limits() const { return {}; }
  // A target may stand for several devices. This is the one for that test of a campaign.
  virtual const Target& for_test(uint64_t /*index*/) const { return *this; }
  // Whether it knows a SPIR-V extension, such as "SPV_KHR_float_controls2". The generator uses no other.
  virtual bool takes_extension(std::string_view /*name*/) const { return true; }
  // The test's settings with the target's own choices filled in, for a reproducer to record and a reducer to shrink.
  virtual Settings settle(const Test& test) const { return test.settings; }
  // Fails if the program needs something that the target lacks. Yields the same stages every time.
  virtual Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const = 0;
  // Settings under which the cause of a finding does not run, if the target can do without it.
  virtual std::optional<Settings> without(const Verdict& /*finding*/, const Settings& /*settings*/) const { return {}; }
  // Adds what only the target knows about a finding: its `rewrite` and, if `in_full`, its `attachments`.
  virtual void investigate(const Test& /*test*/, Verdict& /*finding*/, bool /*in_full*/) const {}
};

// Whether `compile` is called for the program. A device is given a vertex shader only with the rest of its draw.
inline bool is_compiled_by(const Target& target, const Program& program) {
  if (!program.is_vertex_shader()) return true;
  return !target.is_device() && (target.limits().needs_spirv || target.limits().takes_graphics);
}

// From the command line, and nowhere else.
struct TargetOptions {
  std::string argument;  // What follows the colon in NAME:ARGUMENT.
  Plants plants;
  std::string tool;                  // The user's own build; empty for the installed one.
  double timeout = 10;               // In seconds, for one run of a tool or a driver.
  std::vector<std::string> devices;  // Among `TargetKind::devices`. Empty: the one that each test records.
};

using TargetFactory = std::function<Result<std::unique_ptr<Target>>(const TargetOptions&)>;

void register_target(std::string name, TargetFactory factory);
std::vector<std::string> target_names();
// `spec` is NAME or NAME:ARGUMENT.
Result<std::unique_ptr<Target>> make_target(std::string_view spec, const Plants& plants = {},
                                            const std::string& tool = {}, double timeout = TargetOptions().timeout,
                                            const std::vector<std::string>& devices = {});

}  // namespace lockstep
