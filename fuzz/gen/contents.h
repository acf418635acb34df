// The values that inputs have.
#pragma once

#include "fuzz/gen/context.h"

namespace lockstep::gen {

uint64_t draw_scalar(Random& random, const Profile& profile, Type type, const Fill& fill);

// `count` structures. It must be called while the functions' values still have their first numbers.
Bytes contents(Context& c, const Record& record, uint32_t count);

}  // namespace lockstep::gen
