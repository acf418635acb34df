#include "compiler/eu/isa/gen9/device.h"

#include "compiler/eu/isa/gen9/decoder.h"
#include "compiler/eu/isa/gen9/descriptors.h"
#include "compiler/eu/isa/gen9/rules.h"

namespace lockstep::eu::gen9 {

constinit const Device device{
    .generation = Generation::gen9,
    .register_bytes = register_bytes,
    .registers = hardware_registers,
    .max_registers = hardware_registers,
    .max_workgroup_threads = max_workgroup_threads,
    .read_instruction = read_instruction,
    .up_to_end_of_thread = up_to_end_of_thread,
    .broken_restriction = broken_restriction,
    .unpack = [](const Inst& send) { return unpack(send.descriptor); },
    .layout = layout,
};

}  // namespace lockstep::eu::gen9
