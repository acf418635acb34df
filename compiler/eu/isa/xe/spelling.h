// The parts of a listing that iga64 spells in their own way from Gen12 on.
#pragma once

#include <string>
#include <string_view>

#include "compiler/eu/isa/device.h"

namespace lockstep::eu::xe {

std::string_view unit_name(unsigned unit);
std::string_view function_name(SyncFunction function);
std::string sync_operand(const Inst& sync);                         // After a space.
std::string send_operands(const Device& device, const Inst& send);  // Each after a space.
std::string options(const Device& device, const Inst& inst);        // Each after a comma.

}  // namespace lockstep::eu::xe
