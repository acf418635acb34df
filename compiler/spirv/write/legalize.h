// Rewrites, within the IR, what Vulkan's SPIR-V has no direct way to say. Most modules need none of it.
#pragma once

#include "compiler/ir/builder.h"
#include "compiler/ir/ir.h"

namespace lockstep::spirv::writing {

// Replaces each instruction with what `build` makes ahead of it, unless that is none. What is built is not visited.
// Returns whether any was replaced.
bool replace_each(ir::Module& module, ir::Function& fn, ir::Value (*build)(ir::Builder&, ir::Value));

// Leaves only ALU operations that SPIR-V has at their width, and guards those that it defines on less than the IR does.
void legalize_operations(ir::Module& module, ir::Function& fn);

// Makes every buffer a structure that is part of no other type, and expands wildcard copies.
void legalize_memory(ir::Module& module);

void expand_wildcards(ir::Module& module, ir::Function& fn);

// Makes each discard the last of its block, ahead of an `unreachable`.
void legalize_discards(ir::Module& module, ir::Function& fn);

// All that an OpenCL kernel needs, in place of the others.
void legalize_kernel(ir::Module& module);

// Leaves no way out of a continue arm but a latch.
void legalize_loops(ir::Module& module, ir::FunctionId function);

bool ends_in_run_time_array(const ir::TypeTable& types, ir::Type structure);
bool is_empty(const ir::Function& fn, ir::Arm arm);
// An if with one empty arm, and one that only breaks, continues or leaves.
bool is_conditional_exit(const ir::Function& fn, ir::Node node);
// A conditional break that ends a continue arm.
bool is_latch(const ir::Function& fn, ir::Node node);

}  // namespace lockstep::spirv::writing
