// Wrong pixels as pictures.
#pragma once

#include "oracle/reference/compare.h"

namespace lockstep {

// expected.svg, actual.svg and difference.svg for the first image that has a mismatch; nothing if none has.
std::vector<Attachment> pictures_of(const Test& test, const Reference& reference, const std::vector<Bytes>& buffers,
                                    const std::vector<Mismatch>& mismatches);

}  // namespace lockstep
