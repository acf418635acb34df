// The names of SPIR-V's enumerants, for messages. One that is newer than our SPIRV-Tools gives its number.
#pragma once

#include <cstdint>
#include <string>

namespace lockstep::spirv {

std::string name_of_built_in(uint32_t number);
std::string name_of_execution_mode(uint32_t number);
std::string name_of_storage_class(uint32_t number);

}  // namespace lockstep::spirv
