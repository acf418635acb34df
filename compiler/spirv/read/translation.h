// One reading of one entry point: the IR module so far, and the functions that are called but not yet translated.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "compiler/spirv/read/declarations.h"

namespace lockstep::spirv::reading {

class Translation {
 public:
  // `at` follows the instruction of `source` being read, for an error's location.
  Translation(const Binary& source, const EntryPoint& wanted, uint32_t& at);

  // A function of a SPIR-V module, and where its translation will be.
  struct Callee {
    Declarations* unit = nullptr;
    Id id = 0;
    ir::FunctionId function = ir::FunctionId::none;
    std::vector<ir::Type> parameters;  // Empty: as declared.

    ir::Type parameter(size_t i) const {
      return parameters.empty() ? unit->type(unit->index.function(id).parameters[i][1]).value : parameters[i];
    }
  };
  // Both queue the function for translation, once for each list of parameters.
  Callee callee(Declarations& unit, Id id, ir::FunctionId caller, std::vector<ir::Type> parameters = {});
  Callee library_callee(std::string_view mangled_name, ir::FunctionId caller);
  void note_call(ir::FunctionId from, ir::FunctionId to) { calls_.push_back({from, to}); }
  void translate_callees();

  const Binary& binary;
  const EntryPoint& entry;
  uint32_t& position;
  const Index index;
  ir::Module module;
  Declarations user;
  std::array<bool, 3> preserves{};                           // SignedZeroInfNanPreserve, for 16, 32 and 64 bits.
  std::optional<std::array<uint8_t, 3>> fast_math_defaults;  // Likewise FPFastMathDefault, if there is any.
  bool may_contract = false;                                 // A kernel that adds floats, and lacks ContractionOff.
  uint32_t bodies = 0;
  Plants plants;

 private:
  struct Call {
    ir::FunctionId from, to;
  };
  void refuse_recursion() const;

  std::optional<Declarations> library_;
  std::vector<Callee> queue_;
  std::vector<Call> calls_;
};

}  // namespace lockstep::spirv::reading
