// The IR has no multisampled images: the four samples of a texel lie side by side in a plain one. An image is written
// as multisampled if the column of every access is `4 * texel + (sample & 3)`. Its width must then be a multiple of 4.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::spirv::writing {

struct SamplePlace {
  ir::Value column = ir::Value::none, sample = ir::Value::none;
};

SamplePlace sample_place(const ir::Function& fn, ir::Value access);  // Both are none if it has another form.
bool may_be_multisampled(const ir::Module& module, ir::Variable image);

}  // namespace lockstep::spirv::writing
