// The instructions of a block, by subject, and what the subjects share.
#pragma once

#include <functional>
#include <span>

#include "compiler/spirv/opencl_calls.h"
#include "compiler/spirv/read/body.h"
#include "compiler/spirv/read/lookup.h"

namespace lockstep::spirv::reading {

// instructions.cpp
void read_instruction(Body& body, Instruction in);
void read_signature(Body& body, const Translation::Callee& function);
Value call(Body& body, const Translation::Callee& callee, std::span<const Value> arguments);

// Each of these returns false for an instruction that is not its subject.
bool read_work_item_function(Body& body, Instruction in);
bool read_arithmetic(Body& body, Instruction in);
bool read_composite(Body& body, Instruction in);
bool read_pointer_operation(Body& body, Instruction in);
bool read_memory_access(Body& body, Instruction in);
bool read_copy(Body& body, Instruction in);
bool read_synchronization(Body& body, Instruction in);
bool read_subgroup_operation(Body& body, Instruction in);
bool read_fragment_operation(Body& body, Instruction in);
bool read_image_operation(Body& body, Instruction in);
bool read_kernel_image_operation(Body& body, Instruction in);
bool read_generic_operation(Body& body, Instruction in);

// arithmetic.cpp
// The one IR operation that `in` stands for, on its operands from the word `first` on.
Value apply(Body& body, Instruction in, Operation operation, uint32_t first);
Value read_glsl_instruction(Body& body, Instruction in);
ir::Rounding rounding_of(uint32_t mode);  // Of an FPRoundingMode.
Value as_bits(ir::Builder& b, Value value);

// memory.cpp
Value zero_value(ir::Builder& b, Type type);
Value offset_pointer(ir::Builder& b, Value pointer, Value index, uint32_t stride);
void store_zero(ir::Builder& b, Value pointer);
void store(Body& body, Value pointer, Value value);
void initialize_variables(Body& body);  // Those outside functions, at the start of the entry point.
// for (i = first; i < end; i += step) carried = next(i, carried). Without an initial value nothing is carried.
Value build_loop(ir::Builder& b, Value first, Value end, Value step, Value initial,
                 const std::function<Value(Value i, Value carried)>& next);

// generic_pointers.cpp
bool is_generic_pointer(const Index& index, Id value);
Value address_of(Body& body, Id pointer);  // In 64 bits, of a pointer of any space.
Value pointer_at(Body& body, Value address, Type type);

// subgroups.cpp
void meet_in_subgroup(Body& body);  // Where OpenCL demands that all of a sub-group arrive.

// work_groups.cpp: `op` is a vote, `broadcast`, or what combines two values.
Value read_work_group_function(Body& body, Instruction in, Op op);

// kernel_images.cpp
ir::ImageType image_of_argument(const Translation& translation, Id argument);

// copies.cpp
// OpenCL passes a structure as a pointer, behind which the callee has a copy of its own.
bool is_passed_by_value(const Index& index, Id parameter);
Value private_copy(Body& body, Value pointer, const TypeEntry& type);

// built_ins.cpp: a load through a pointer of the Input class.
bool is_built_in(Body& body, Id pointer);
Value load_built_in(Body& body, Id pointer, Type type);

// fragments.cpp
Value checked(Body& body, Value graphics);  // Unsupported if the IR has no such form of it.
Value read_interpolation(Body& body, Instruction in, Op op);

// images.cpp: an atomic through an OpImageTexelPointer, on one operand or for compare and exchange on two.
Value image_atomic(Body& body, Id pointer, Op combine, std::initializer_list<Value> operands);

// opencl_*.cpp
Value read_opencl_instruction(Body& body, Instruction in);  // None if it has no result.
Value read_opencl_call(Body& body, Instruction in, const OpenclCall& call);
Value call_opencl(Body& body, const OpenclCall& call, Type result, std::span<const Value> arguments);
// Our implementation of a built-in that computes. The next two give none for a built-in that is not theirs.
Value build_opencl_built_in(Body& body, uint32_t code, Type result, const std::vector<Value>& arguments);
Value build_opencl_integer(ir::Builder& b, uint32_t code, Type result, const std::vector<Value>& arguments);
Value build_opencl_float(ir::Builder& b, uint32_t code, Type result, const std::vector<Value>& arguments);
Value call_library(Body& body, uint32_t code, Type result, const std::vector<Value>& arguments);

// kernel.cpp: a function without parameters that fetches a kernel's arguments and calls it.
void build_kernel_entry(Translation& translation, Id kernel);

}  // namespace lockstep::spirv::reading
