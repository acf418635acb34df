// The reducer of SPIRV-Tools, which is the library behind spirv-reduce.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace lockstep::spirv {

// Offers valid variations of a valid module, the module itself first, and goes on from each that `is_interesting`.
// The library aborts on some modules, so call this in a worker.
void shrink(const std::vector<uint32_t>& words,
            const std::function<bool(const std::vector<uint32_t>&)>& is_interesting);

}  // namespace lockstep::spirv
