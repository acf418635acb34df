// The values that inputs have.
#pragma once

#include "fuzz/gen/context.h"

namespace lockstep::gen {

uint64_t draw_scalar(Random& random, const Profile& profile, Type type, const Fill& fill);
bool is_allowed(const Profile& profile, Type type, const Fill& fill, uint64_t bits);  // For such an input.

// `count` structures. It must be called while the functions' values still have their first numbers.
Bytes contents(Context& c, RecordKind kind, uint32_t count);

}  // namespace lockstep::gen
