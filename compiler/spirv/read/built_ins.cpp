// Built-in variables as system values. OpenCL's work-item functions add what `KernelShape` fixes.
#include "compiler/spirv/operand_names.h"
#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

template <class Number>
Value triple(ir::Builder& b, Type type, const std::array<Number, 3>& numbers) {
  std::vector<Value> parts;
  for (const Number number : numbers) parts.push_back(b.fn.constant(type.scalar(), number));
  return b.vec(parts);
}

Value whole_built_in(Body& body, spv::BuiltIn which, Type type) {
  ir::Builder& b = body.b;
  const KernelShape& shape = body.translation.entry.kernel;
  const auto system_value = [&](Op op) {
    return b.convert(Op::u2u, type, ir::is_macro(op) ? b.emit(op, ir::u32.vector(4)) : b.system_value(op));
  };
  switch (which) {
    case spv::BuiltIn::WorkgroupSize:
    case spv::BuiltIn::EnqueuedWorkgroupSize: return triple(b, type, b.module.workgroup_size);
    case spv::BuiltIn::GlobalOffset: return triple(b, type, shape.global_offset);
    case spv::BuiltIn::WorkDim: return b.constant(type, shape.dimensions);
    case spv::BuiltIn::Layer:
    case spv::BuiltIn::ViewportIndex:
    case spv::BuiltIn::ViewIndex:
    case spv::BuiltIn::DrawIndex:
    case spv::BuiltIn::ShadingRateKHR:
    case spv::BuiltIn::DeviceIndex: return b.constant(type, 0);
    case spv::BuiltIn::FragSizeEXT:
    case spv::BuiltIn::FragInvocationCountEXT:
      return b.constant(which == spv::BuiltIn::FragSizeEXT ? type.vector(2) : type, 1);
    case spv::BuiltIn::SubgroupMaxSize: return system_value(Op::subgroup_size);
    case spv::BuiltIn::SubgroupSize: {
      const Value most = system_value(Op::subgroup_size);
      if (!body.index.is_kernel) return most;
      // A kernel's last sub-group has what is left.
      const Value before = b.alu(Op::imul, system_value(Op::subgroup_id), most);
      return b.alu(Op::umin, most, b.alu(Op::isub, b.constant(type, b.module.invocations()), before));
    }
    case spv::BuiltIn::NumEnqueuedSubgroups: return system_value(Op::num_subgroups);
    case spv::BuiltIn::GlobalSize: {
      const Value groups = system_value(Op::num_workgroups);
      return b.alu(Op::imul, groups, triple(b, type, b.module.workgroup_size));
    }
    case spv::BuiltIn::GlobalInvocationId: {
      const Value id = system_value(Op::global_id);
      if (shape.global_offset == std::array<uint64_t, 3>{}) return id;
      return b.alu(Op::iadd, id, triple(b, type, shape.global_offset));
    }
    case spv::BuiltIn::GlobalLinearId: {
      const Value id = system_value(Op::global_id), size = whole_built_in(body, spv::BuiltIn::GlobalSize, type);
      Value linear = b.component(id, 2);
      for (const unsigned axis : {1U, 0U}) {
        linear = b.alu(Op::imul, linear, b.component(size, axis));
        linear = b.alu(Op::iadd, linear, b.component(id, axis));
      }
      return linear;
    }
    default: break;
  }
  const Op op = find_operation(system_values, which).op;
  if (op == Op::none) unsupported("the built-in " + name_of_built_in(static_cast<uint32_t>(which)));
  return ir::is_graphics(op) ? checked(body, b.emit(op, op == Op::frag_coord        ? ir::f32.vector(4)
                                                        : op == Op::sample_position ? ir::f32.vector(2)
                                                                                    : type))
                             : system_value(op);
}

}  // namespace

// llvm-spirv writes get_global_id(n) as a dynamic extraction, but OpenCL defines it for every n. We follow OpenCL,
// while another compiler gets only the SPIR-V and need not.
bool read_work_item_function(Body& body, Instruction in) {
  if (in.op() != spv::Op::OpVectorExtractDynamic || !body.index.is_kernel) return false;
  const Instruction load = body.index.definition(in[3]);
  const auto which =
      load.op() == spv::Op::OpLoad ? body.index.decoration(load[3], spv::Decoration::BuiltIn) : std::nullopt;
  if (!which) return false;
  const auto built_in = static_cast<spv::BuiltIn>(*which);
  const bool is_size = built_in == spv::BuiltIn::GlobalSize || built_in == spv::BuiltIn::WorkgroupSize ||
                       built_in == spv::BuiltIn::EnqueuedWorkgroupSize || built_in == spv::BuiltIn::NumWorkgroups;
  ir::Builder& b = body.b;
  const Value whole = body.number(in[3]), dimension = body.number(in[4]);
  Value result = b.constant(body.numeric_result(in), is_size ? 1 : 0);
  if (body.fn.op(dimension) != Op::constant || body.fn[dimension].imm > 2) {
    // This adds 0, or an undefined value where the call is left open.
    body.set_float_flags(in, ir::no_type, ir::no_type);
    const Value same =
        call_opencl(body, *opencl_call_named("dimension"), body.fn.type(dimension), std::array{dimension});
    result = b.alu(Op::iadd, result, b.convert(Op::u2u, body.fn.type(result), b.alu(Op::isub, same, dimension)));
  }
  for (unsigned i = 0; i < body.fn.type(whole).components; ++i) {
    const Value part = b.component(whole, i);
    result = b.select(b.alu_imm(Op::ieq, dimension, i), part, result);
  }
  body.define(in, result);
  return true;
}

bool is_built_in(Body& body, Id pointer) {
  const Index& index = body.index;
  if (body.has_value(pointer) || index.definition(index.type_of(pointer)).op() != spv::Op::OpTypePointer) return false;
  if (index.storage_class(pointer) != spv::StorageClass::Input) return false;
  return body.b.module.stage == ir::ShaderStage::compute || index.definition(pointer).op() != spv::Op::OpVariable ||
         index.has(pointer, spv::Decoration::BuiltIn);
}

Value load_built_in(Body& body, Id pointer, Type type) {
  Instruction in = body.index.definition(pointer);
  Id component = 0;
  while (in.op() != spv::Op::OpVariable) {
    const bool steps_first = in.op() == spv::Op::OpPtrAccessChain || in.op() == spv::Op::OpInBoundsPtrAccessChain;
    if (in.size() > (steps_first ? 5U : 4U)) component = in[in.size() - 1];
    if (body.index.position(in[3]) >= body.index.position(in[2])) reject("a pointer is used ahead of its definition");
    in = body.index.definition(in[3]);
  }
  const auto which = body.index.decoration(in[2], spv::Decoration::BuiltIn);
  if (!which) unsupported("an input that is no built-in");
  const Value whole = whole_built_in(body, static_cast<spv::BuiltIn>(*which), type);
  if (component == 0 || static_cast<spv::BuiltIn>(*which) == spv::BuiltIn::SampleMask) return whole;
  const Value i = body.number(component);
  if (body.fn.op(i) == Op::constant && body.fn[i].imm < body.fn.type(whole).components) {
    return body.b.component(whole, static_cast<unsigned>(body.fn[i].imm));
  }
  return body.b.emit(Op::extract_dynamic, type, {whole, i});
}

}  // namespace lockstep::spirv::reading
