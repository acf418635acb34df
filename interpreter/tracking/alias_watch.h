// Stops a dispatch in which two declarations that a compiler may take to be apart reach one byte, and one writes it.
// The race detector cannot see that, since one invocation may make both accesses.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "interpreter/ir/machine.h"

namespace lockstep::interpreter {

// One way to reach a buffer: a variable of a shader, device addresses, or the draw's fixed functions.
struct Declaration {
  const Binding* binding = nullptr;      // Null for device addresses.
  std::optional<ir::ShaderStage> stage;  // None for an attachment, vertices or indices.
};

class AliasWatch final : public Observer {
 public:
  using MayAlias = std::function<bool(const Declaration&, const Declaration&)>;

  // Throws `StopRun` if a draw's fixed functions overlap.
  AliasWatch(const Launch& launch, const Memory& memory, MayAlias may_alias);

  void begin_workgroup(const Machine& /*machine*/) override {}
  void before(const Machine& machine, const Step& step) override;
  void after(const Machine& machine, const Step& step) override;

 private:
  enum Use : uint8_t { read = 1, write = 2 };
  struct Way {
    Declaration declaration;
    uint32_t buffer = 0;
    std::vector<const Way*> rivals;  // Those that it may not alias.
    std::vector<uint8_t> uses;       // For each byte of the buffer.
    uint8_t uses_of_whole = 0;       // An image counts as a whole.
  };

  Way& add_way(const Declaration& declaration, uint32_t buffer);
  Way& way_through(const Machine& machine, uint64_t pointer, uint32_t buffer);
  // These give the complaint, if there is one.
  static std::optional<std::string> touch(Way& way, size_t begin, size_t end, Use use);
  std::optional<std::string> touch_whole(Way& way, Use use) const;

  const Memory& memory_;
  MayAlias may_alias_;
  std::deque<Way> ways_;
  std::map<std::tuple<ir::ShaderStage, uint64_t, uint32_t>, Way*> by_area_;  // And by buffer, for device addresses.
  std::vector<uint64_t> pointers_;                                           // Of the current access, by lane.
};

// The same for a function's pointer parameters, which are declarations for as long as the call lasts.
class ParameterWatch final : public Observer {
 public:
  void begin_workgroup(const Machine& /*machine*/) override { calls_.clear(); }
  void before(const Machine& machine, const Step& step) override;
  void after(const Machine& machine, const Step& step) override;

 private:
  struct Root {
    ir::Variable variable = ir::Variable::none;
    std::optional<size_t> parameter;
    bool operator==(const Root&) const = default;
  };
  struct Touch {
    Root root;
    bool writes = false;
  };
  struct Call {
    ir::FunctionId function;
    std::vector<Root> arguments;                                          // As the caller knows them.
    std::map<std::pair<uint32_t, uint32_t>, std::vector<Touch>> touched;  // By region and byte.

    bool conflicts(Location location, unsigned size, const Touch& touch);  // Also notes it.
  };

  static Root root_of(const ir::Function& fn, ir::Value pointer);

  std::vector<Call> calls_;
};

}  // namespace lockstep::interpreter
