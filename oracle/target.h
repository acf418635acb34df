// A target is a compiler under test. It turns a program into a sequence of named stages, each of which can be run.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/bugs.h"
#include "interpreter/memory.h"
#include "oracle/test.h"
#include "support/result.h"

namespace lockstep {

// A view of the compiler's current state, valid while the sink looks at it.
class Stage {
 public:
  virtual ~Stage() = default;
  virtual std::optional<std::string> validate() const = 0;  // Why it is invalid, if it is.
  virtual Outcome run(const Launch& launch, Memory& memory, const RunOptions& options) const = 0;
  virtual std::string listing() const = 0;
  virtual const ir::Module* module() const { return nullptr; }  // If it can also run with tracking.
};

class StageSink {
 public:
  virtual ~StageSink() = default;
  virtual void entering(std::string_view /*name*/) {}  // So that a crash or a hang has a name.
  virtual void rule_fired(std::string_view /*rule*/) {}
  virtual bool stage(std::string_view name, const Stage& stage) = 0;      // False: no more stages are wanted.
  virtual void invalid(std::string_view name, std::string_view why) = 0;  // The target's own checker rejects a stage.
};

class Target {
 public:
  virtual ~Target() = default;
  virtual std::string description() const = 0;  // What is tested: name and version.
  virtual Rules rules() const = 0;
  // Fails if the program needs something that the target lacks. Yields the same stages every time.
  virtual Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const = 0;
};

// From the command line, and nowhere else.
struct TargetOptions {
  std::string argument;  // What follows the colon in NAME:ARGUMENT.
  Plants plants;
};

using TargetFactory = std::function<Result<std::unique_ptr<Target>>(const TargetOptions&)>;

void register_target(std::string name, TargetFactory factory);
std::vector<std::string> target_names();
// `spec` is NAME or NAME:ARGUMENT.
Result<std::unique_ptr<Target>> make_target(std::string_view spec, const Plants& plants = {});

}  // namespace lockstep
