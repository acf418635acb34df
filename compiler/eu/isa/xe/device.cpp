#include "compiler/eu/isa/xe/device.h"

#include "compiler/eu/isa/xe/decoder.h"
#include "compiler/eu/isa/xe/descriptors.h"
#include "compiler/eu/isa/xe/rules.h"

namespace lockstep::eu::xe {
namespace {

template <const Device& self>
constexpr Device device_of(Generation generation, bool has_doubles) {
  const bool is_wide = generation >= Generation::xe2;
  return {
      .generation = generation,
      .register_bytes = is_wide ? 64U : 32U,
      .registers = 128,
      .max_registers = generation == Generation::gen12 ? 128U : 256U,
      .flag_registers = is_wide ? 4U : 2U,
      .accumulators = generation == Generation::gen12 ? 2U : 8U,
      .max_workgroup_threads = generation == Generation::xe_hpg ? 128U : 64U,
      .has_int64 = is_wide,
      .has_doubles = has_doubles,
      .read_instruction = [](std::span<const uint8_t> bytes,
                             Inst& inst) { return read_instruction(self, bytes, inst); },
      .up_to_end_of_thread = up_to_end_of_thread,
      .broken_restriction = [](const Inst& inst, Level) { return broken_restriction(self, inst); },
      .unpack = [](const Inst& send) { return unpack(self, send); },
      .layout = [](const Message& message) { return layout(self, message); },
  };
}

}  // namespace

constinit const Device gen12 = device_of<gen12>(Generation::gen12, false);
constinit const Device hpg = device_of<hpg>(Generation::xe_hpg, false);
constinit const Device lpg = device_of<lpg>(Generation::xe_hpg, true);
constinit const Device xe2 = device_of<xe2>(Generation::xe2, true);
constinit const Device xe3 = device_of<xe3>(Generation::xe3, true);

}  // namespace lockstep::eu::xe
