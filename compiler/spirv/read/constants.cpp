// Constants, specialized and folded as they are read: array lengths and the workgroup size depend on them.
#include <fmt/format.h>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/signature.h"
#include "compiler/spirv/read/declarations.h"
#include "compiler/spirv/read/lookup.h"

namespace lockstep::spirv::reading {

using ir::Type;

namespace {

constexpr uint32_t max_parts = UINT16_MAX;

bool defines_constant(spv::Op op) {
  return op == spv::Op::OpUndef || (op >= spv::Op::OpConstantTrue && op <= spv::Op::OpSpecConstantOp) ||
         recent::is_replicated_constant(op);
}

// The validator does not look at the types in an OpSpecConstantOp. `types` has the result's and then each operand's.
bool fits_signature(ir::Op op, std::span<const Type> types) {
  const ir::AluSignature signature = ir::alu_signature(op);
  const auto class_of = [&](size_t i) { return i == 0 ? signature.result() : signature.source(i - 1); };
  for (size_t i = 0; i < types.size(); ++i) {
    if (!types[i].is_numeric() || !ir::admits_kind(class_of(i), types[i].kind)) return false;
    for (size_t other = 0; other < i; ++other) {
      if (class_of(other) == class_of(i) && types[other].scalar() != types[i].scalar()) return false;
    }
  }
  // Only the result is held to the IR's width: SPIR-V allows a shift count of any.
  return ir::admits(signature.result(), types[0]);
}

// For `Bug::spec_shuffle_32_bit`: a word of a vector of 64-bit numbers.
uint64_t word_of(const Constant& vector, uint32_t i) {
  return vector.parts.empty() ? 0 : vector.parts[i / 2]->bits >> (i % 2 * 32) & UINT32_MAX;
}

}  // namespace

const Constant& Declarations::constant(Id id) {
  const Instruction in = index.definition(id);
  if (in.op() == spv::Op::OpVariable) unsupported("an address in a constant");
  if (!defines_constant(in.op())) reject(fmt::format("%{} is not a constant", id));
  if (slot(id).declared == 0) {
    const Nesting nesting(depth_);
    keep(read_constant(in));
    slot(id).declared = static_cast<uint32_t>(constants_.size());
  }
  return constants_[slot(id).declared - 1];
}

uint64_t Declarations::integer(Id id) {
  const Constant& number = constant(id);
  if (!number.type.is_int() || number.type.components != 1) reject(fmt::format("%{} is not an integer", id));
  return number.bits;
}

const Constant& Declarations::part(const Constant& whole, uint32_t i) {
  if (whole.type.components == 1 || i >= module.types.length(whole.type)) reject("a constant has no such part");
  if (!whole.parts.empty()) return *whole.parts[i];
  return keep({.type = module.types.element(whole.type, i), .undefined = whole.undefined});
}

Constant Declarations::read_constant(Instruction in) {
  Constant result{.type = type(in[1]).value};
  if (result.type.is_none()) reject("a constant cannot be void");
  if (recent::is_replicated_constant(in.op())) {
    const Constant& element = constant(in[3]);
    if (result.type.components == 1) reject("a scalar cannot be replicated");
    if (module.types.length(result.type) > max_parts) unsupported("a constant of more than 65535 parts");
    for (uint32_t i = 0; i < module.types.length(result.type); ++i) {
      if (element.type != module.types.element(result.type, i)) reject("a replicated constant has the wrong type");
      result.parts.push_back(&element);
    }
    return result;
  }
  switch (in.op()) {
    case spv::Op::OpUndef: result.undefined = true; return result;
    case spv::Op::OpConstantNull: return result;
    case spv::Op::OpConstantSampler: result.bits = sampler_flags(in); return result;
    case spv::Op::OpSpecConstantOp: return fold(in, result.type);
    case spv::Op::OpConstantComposite:
    case spv::Op::OpSpecConstantComposite:
      if (result.type.components == 1 || in.size() - 3 != module.types.length(result.type)) {
        reject("a composite constant has the wrong number of parts");
      }
      for (uint32_t i = 3; i < in.size(); ++i) {
        const Constant& element = constant(in[i]);
        if (!element.type.is_pointer() && element.type != module.types.element(result.type, i - 3)) {
          reject("a part of a composite constant has the wrong type");
        }
        result.parts.push_back(&element);
      }
      return result;
    case spv::Op::OpConstantTrue:
    case spv::Op::OpSpecConstantTrue: result.bits = 1; break;
    case spv::Op::OpConstantFalse:
    case spv::Op::OpSpecConstantFalse: break;
    case spv::Op::OpConstant:
    case spv::Op::OpSpecConstant: result.bits = in[3] | uint64_t{in.word_or(4, 0)} << 32; break;
    default: unsupported(opcode_name(in.op()));
  }
  if (!result.type.is_numeric() || result.type.components != 1) reject("a literal constant must be a scalar");
  if (const auto id = index.decoration(in[2], spv::Decoration::SpecId)) {
    for (const Specialization& given : specializations_) {
      if (given.id == *id) result.bits = result.type.is_bool() ? given.bits != 0 : given.bits;
    }
  }
  result.bits &= low_mask(result.type.bits);
  return result;
}

Constant Declarations::with_part(const Constant& whole, const Constant& element, std::span<const uint32_t> path) {
  if (path.empty()) {
    if (element.type != whole.type) reject("an inserted constant has the wrong type");
    return element;
  }
  const Constant& changed = keep(with_part(part(whole, path[0]), element, path.subspan(1)));
  Constant result{.type = whole.type};
  if (module.types.length(whole.type) > max_parts) unsupported("a constant of more than 65535 parts");
  for (uint32_t i = 0; i < module.types.length(whole.type); ++i) {
    result.parts.push_back(i == path[0] ? &changed : &part(whole, i));
  }
  return result;
}

// The operands of an OpSpecConstantOp start at word 4.
Constant Declarations::fold(Instruction in, Type type) {
  Constant result{.type = type};
  switch (in.as<spv::Op>(3)) {
    case spv::Op::OpCompositeExtract: {
      const Constant* at = &constant(in[4]);
      for (uint32_t i = 5; i < in.size(); ++i) at = &part(*at, in[i]);
      return *at;
    }
    case spv::Op::OpCompositeInsert: {
      const Constant& whole = constant(in[5]);
      return with_part(whole, constant(in[4]), in.words().subspan(6));
    }
    case spv::Op::OpVectorShuffle: {
      const Constant &first = constant(in[4]), &second = constant(in[5]);
      if (!type.is_numeric() || type.components == 1 || first.type.scalar() != type.scalar() ||
          second.type.scalar() != type.scalar()) {
        reject("a shuffle of constants has the wrong types");
      }
      for (uint32_t i = 0; i < type.components; ++i) {
        const uint32_t from = in[6 + i], split = first.type.components;
        result.parts.push_back(from == UINT32_MAX ? &keep({.type = type.scalar(), .undefined = true})
                               : from < split     ? &part(first, from)
                                                  : &part(second, from - split));
      }
      if (type.bits == 64 && plants.planted(Bug::spec_shuffle_32_bit)) {
        const auto word = [&](uint32_t i) -> uint64_t {
          if (i >= type.components || in[6 + i] == UINT32_MAX) return 0;
          const uint32_t from = in[6 + i], split = first.type.components;
          return from < split ? word_of(first, from) : word_of(second, from - split);
        };
        for (uint32_t i = 0; i < type.components; ++i) {
          result.parts[i] = &keep({.type = type.scalar(), .bits = word(2 * i) | word(2 * i + 1) << 32});
        }
      }
      return result;
    }
    case spv::Op::OpSelect:
      if (constant(in[4]).type == ir::b1) return constant(in[constant(in[4]).bits ? 5 : 6]);
      [[fallthrough]];
    default: return fold_operation(in, type);
  }
}

Constant Declarations::fold_operation(Instruction in, Type type) {
  const auto code = in.as<spv::Op>(3);
  const Operation operation = code == spv::Op::OpSelect ? Operation{ir::Op::select} : core_operation(code);
  if (!ir::is_alu(operation.op) || type.is_pointer()) unsupported(fmt::format("{} in a constant", opcode_name(code)));
  std::vector<Type> types{type};
  for (int i = 0; i < ir::info(operation.op).sources; ++i) types.push_back(constant(in[4 + i]).type);
  if (!fits_signature(operation.op, types))
    reject(fmt::format("{} on constants of the wrong types", opcode_name(code)));

  const ir::AluForm form =
      ir::alu_form(module, operation.op, types[operation.op == ir::Op::select ? 2 : 1].bits, type.bits);
  Constant result{.type = type};
  for (uint32_t c = 0; c < type.components; ++c) {
    std::array<uint64_t, 4> operands{};
    for (int i = 0; i < ir::info(operation.op).sources; ++i) {
      const Constant& operand = constant(in[4 + i]);
      operands[i] = operand.type.components == 1 ? operand.bits : part(operand, c).bits;
    }
    if (operation.form & Form::swapped) std::swap(operands[0], operands[1]);
    const bool is_cast =
        (form.op == ir::Op::i2i || form.op == ir::Op::f2f) && plants.planted(Bug::spec_convert_as_cast);
    const uint64_t bits = is_cast ? operands[0] & low_mask(type.bits) : ir::evaluate(form, operands);
    const Constant scalar{type.scalar(), operation.form & Form::negated ? bits ^ 1 : bits};
    if (type.components == 1) return scalar;
    result.parts.push_back(&keep(scalar));
  }
  return result;
}

}  // namespace lockstep::spirv::reading
