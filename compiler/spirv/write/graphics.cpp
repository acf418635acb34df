// The instructions of fragment shaders, and images.
#include "compiler/ir/graphics.h"

#include <fmt/format.h>

#include "compiler/ir/builder.h"
#include "compiler/ir/floats.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/write/function_writer.h"
#include "compiler/spirv/write/legalize.h"
#include "compiler/spirv/write/multisampling.h"

namespace lockstep::spirv::writing {
namespace {

using ir::ImageOperands;
using ir::ImageType;
using ir::Op;
using ir::Type;
using ir::Value;
using spv::Capability;
using spv::Decoration;

const ir::VariableData& variable_behind(const ir::Module& module, const ir::Function& fn, Value handle) {
  if (fn.op(handle) != Op::deref_var) unsupported("an image or a sampler that is passed on, in SPIR-V");
  return module.variables[fn[handle].variable()];
}

Id texel_type(Declarations& declarations, ImageType image, unsigned components) {
  if (image.texels == ImageType::Texels::floats) return declarations.type(ir::f32.vector(components));
  const Type words = ir::u32.vector(components);
  return image.texels == ImageType::Texels::signed_ints ? declarations.type_of_other_sign(words)
                                                        : declarations.type(words);
}

spv::Op opcode_for(Op op, const ImageOperands& at) {
  using enum spv::Op;
  const bool compares = at.reference != ImageOperands::absent;
  switch (op) {
    case Op::sample:
    case Op::sample_bias: return compares ? OpImageSampleDrefImplicitLod : OpImageSampleImplicitLod;
    case Op::gather: return compares ? OpImageDrefGather : OpImageGather;
    case Op::fetch: return OpImageFetch;
    case Op::image_load: return OpImageRead;
    default: return compares ? OpImageSampleDrefExplicitLod : OpImageSampleExplicitLod;
  }
}

}  // namespace

void legalize_discards(ir::Module& module, ir::Function& fn) {
  std::vector<Value> loose;
  for (const Value id : ir::instrs(fn)) {
    if (fn.op(id) == Op::discard && fn.op(fn[id].next) != Op::unreachable) loose.push_back(id);
  }
  for (const Value id : loose) {
    ir::Builder b(module, fn, ir::before(fn, id));
    b.begin_if(b.boolean(true));
    b.emit(Op::discard, ir::no_type);
    b.jump(Op::unreachable);
    ir::remove(fn, id);
  }
}

Id Declarations::image_type(ImageType image, bool as_image, bool has_samples) {
  if (image.kind == ImageType::Kind::sampler) return assembly.type(spv::Op::OpTypeSampler, {});
  const bool is_storage = image.kind == ImageType::Kind::storage;
  if (image.dimensions == 0) assembly.require(is_storage ? Capability::ImageBuffer : Capability::SampledBuffer);
  if (image.dimensions == 1) assembly.require(is_storage ? Capability::Image1D : Capability::Sampled1D);
  if (is_storage && image.format == 0) unsupported("a storage image without a format, in SPIR-V");
  if (is_storage) assembly.require(Capability::StorageImageExtendedFormats);
  if (image.is_cube && image.is_layered)
    assembly.require(is_storage ? Capability::ImageCubeArray : Capability::SampledCubeArray);
  if (is_storage && has_samples) assembly.require(Capability::StorageImageMultisample);
  const bool is_attachment = image.kind == ImageType::Kind::attachment;
  if (is_attachment) assembly.require(Capability::InputAttachment);
  const uint32_t dim = is_attachment           ? word(spv::Dim::SubpassData)
                       : image.is_cube         ? word(spv::Dim::Cube)
                       : image.dimensions == 0 ? word(spv::Dim::Buffer)
                                               : image.dimensions - 1U;
  const Id plain =
      assembly.type(spv::Op::OpTypeImage, {texel_type(*this, image, 1), dim, 0, image.is_layered, has_samples,
                                           is_storage || is_attachment ? 2U : 1U, image.format});
  return image.kind == ImageType::Kind::combined && !as_image ? assembly.type(spv::Op::OpTypeSampledImage, {plain})
                                                              : plain;
}

Id FunctionWriter::image_pointer(Value handle, bool& is_divergent) {
  const ir::VariableData& data = variable_behind(module_, fn_, handle);
  if (data.descriptors == 0) return value(handle);
  const bool is_storage = data.image.kind == ImageType::Kind::storage;
  const Id index = operand(handle, 0);
  if (declarations_.constness(index) == Constness::none) {
    if (data.image.dimensions == 0 && data.image.kind != ImageType::Kind::sampler) {
      unsupported("an array of texel buffers with a dynamic index, in SPIR-V");
    }
    if (data.image.kind == ImageType::Kind::attachment)
      unsupported("an array of input attachments with a dynamic index, in SPIR-V");
    assembly_.require(is_storage ? Capability::StorageImageArrayDynamicIndexing
                                 : Capability::SampledImageArrayDynamicIndexing);
  }
  const Id pointer = assembly_.type(spv::Op::OpTypePointer,
                                    {word(spv::StorageClass::UniformConstant), declarations_.image_type(data.image)});
  const Id element = compute(spv::Op::OpAccessChain, {pointer, value(handle), index});
  if (is_plainly_uniform(fn_, fn_.operand(handle, 0))) return element;
  is_divergent = true;
  assembly_.require(Capability::ShaderNonUniform);
  assembly_.require(is_storage ? Capability::StorageImageArrayNonUniformIndexing
                               : Capability::SampledImageArrayNonUniformIndexing);
  assembly_.decorate(element, Decoration::NonUniform);
  return element;
}

Id FunctionWriter::load_image(Value handle, bool with_sampler, Value sampler) {
  bool is_divergent = false;
  const auto step = [&](spv::Op op, Operands operands) {
    const Id id = compute(op, operands);
    if (is_divergent) assembly_.decorate(id, Decoration::NonUniform);
    return id;
  };
  ImageType image = variable_behind(module_, fn_, handle).image;
  const bool is_combined = image.kind == ImageType::Kind::combined;
  const Id held = declarations_.image_type(image, false, declarations_.is_multisampled(fn_[handle].variable()));
  Id id = step(spv::Op::OpLoad, {held, image_pointer(handle, is_divergent)});
  if (is_combined && with_sampler && sampler == handle) return id;
  if (is_combined) id = step(spv::Op::OpImage, {declarations_.image_type(image, true), id});
  if (!with_sampler) return id;
  const ImageType other = variable_behind(module_, fn_, sampler).image;
  if (other.kind != ImageType::Kind::sampler) unsupported("an image with another's sampler, in SPIR-V");
  const Id loaded = step(spv::Op::OpLoad, {declarations_.image_type(other), image_pointer(sampler, is_divergent)});
  image.kind = ImageType::Kind::combined;
  return step(spv::Op::OpSampledImage, {declarations_.image_type(image), id, loaded});
}

bool FunctionWriter::has_samples(Value access) const {
  return declarations_.is_multisampled(fn_[fn_.operand(access, 0)].variable());
}

Id FunctionWriter::texel_coordinate(Value access) {
  const Value coordinate = fn_.operand(access, ImageOperands(fn_.op(access), fn_[access].num_srcs).coordinate);
  if (!has_samples(access)) return value(coordinate);
  return compute(spv::Op::OpCompositeInsert,
                 {type(fn_.type(coordinate)), value(sample_place(fn_, access).column), value(coordinate), 0});
}

Id FunctionWriter::write_multisampled_size(Id image) {
  const Id integer = type(ir::u32), pair = type(ir::u32.vector(2));
  const Id size = compute(spv::Op::OpImageQuerySize, {pair, image});
  const Id width = compute(spv::Op::OpIMul, {integer, compute(spv::Op::OpCompositeExtract, {integer, size, 0}),
                                             compute(spv::Op::OpImageQuerySamples, {integer, image})});
  return compute(spv::Op::OpCompositeInsert, {pair, width, size, 0});
}

// Everything is doubled, and the divisor is 2. Neither step rounds.
Id FunctionWriter::write_projective_sample(Value id, Id texel, Id image) {
  const ImageOperands at(fn_.op(id), fn_[id].num_srcs);
  const auto doubled = [&](unsigned i) {
    return compute(spv::Op::OpFAdd, {type(fn_.type(fn_.operand(id, i))), operand(id, i), operand(id, i)});
  };
  const Type longer = ir::f32.vector(fn_.type(fn_.operand(id, at.coordinate)).components + 1U);
  Words operands{texel, image,
                 compute(spv::Op::OpCompositeConstruct, {type(longer), doubled(at.coordinate),
                                                         declarations_.literal(ir::f32, ir::from_double(2, 32))})};
  if (at.reference != ImageOperands::absent) operands.push_back(doubled(at.reference));
  for (const uint32_t extra : image_operands(id)) operands.push_back(extra);
  constexpr uint32_t to_projective =
      word(spv::Op::OpImageSampleProjImplicitLod) - word(spv::Op::OpImageSampleImplicitLod);
  return compute(static_cast<spv::Op>(word(opcode_for(fn_.op(id), at)) + to_projective), operands);
}

Id FunctionWriter::offset_constant(ir::TexelOffsets offsets, unsigned axes) {
  const Id integer = declarations_.type_of_other_sign(ir::u32);
  Words parts{declarations_.type_of_other_sign(ir::u32.vector(axes))};
  for (unsigned axis = 0; axis < axes; ++axis)
    parts.push_back(assembly_.constant(spv::Op::OpConstant, {integer, word(offsets[axis])}));
  return axes == 1 ? parts[1] : assembly_.constant(spv::Op::OpConstantComposite, parts);
}

// Its bit of the mask and its id, or nothing.
Words FunctionWriter::offset_operand(Value id) {
  using Mask = spv::ImageOperandsMask;
  const ir::Instr& instr = fn_[id];
  const ImageType image = variable_behind(module_, fn_, fn_.operand(id, 0)).image;
  const ir::TexelOffsets offsets = ir::unpack_offsets(instr.imm);
  const bool is_flat_gather = instr.op == Op::gather && !image.is_cube;
  const auto [x, y, z] = offsets;
  constexpr int32_t most = 7;  // That every device allows.
  if (is_flat_gather && x < most && y < most && style_.uses(Spelling::four_offsets)) {
    assembly_.require(Capability::ImageGatherExtended);
    const Id pair = declarations_.type_of_other_sign(ir::u32.vector(2));
    return {word(Mask::ConstOffsets),
            assembly_.constant(spv::Op::OpConstantComposite,
                               {assembly_.type(spv::Op::OpTypeArray, {pair, declarations_.unsigned_word(4)}),
                                offset_constant({x, y + 1}, 2), offset_constant({x + 1, y + 1}, 2),
                                offset_constant({x + 1, y}, 2), offset_constant({x, y}, 2)})};
  }
  if (is_flat_gather && style_.uses(Spelling::variable_offsets)) {
    assembly_.require(Capability::ImageGatherExtended);
    return {word(Mask::Offset), compute(spv::Op::OpSNegate, {declarations_.type_of_other_sign(ir::u32.vector(2)),
                                                             offset_constant({-x, -y}, 2)})};
  }
  if (instr.imm == 0) return {};
  return {word(Mask::ConstOffset), offset_constant(offsets, image.size_components() - image.is_layered)};
}

// The mask and what follows it.
Words FunctionWriter::image_operands(Value id) {
  using Mask = spv::ImageOperandsMask;
  const ir::Instr& instr = fn_[id];
  const ImageOperands at(instr.op, instr.num_srcs);
  Words words{0};
  const auto add = [&](Mask bit, Operands operands) {
    words[0] |= word(bit);
    words.insert(words.end(), operands.begin(), operands.end());
  };
  if (at.level != ImageOperands::absent && !has_samples(id))
    add(instr.op == Op::sample_bias ? Mask::Bias : Mask::Lod, {operand(id, at.level)});
  if (at.gradient != ImageOperands::absent) add(Mask::Grad, {operand(id, at.gradient), operand(id, at.gradient + 1)});
  if (const Words offset = offset_operand(id); !offset.empty()) add(static_cast<Mask>(offset[0]), {offset[1]});
  if (has_samples(id)) add(Mask::Sample, {value(sample_place(fn_, id).sample)});
  const bool is_storage = instr.op == Op::image_load || instr.op == Op::image_store;
  if (is_storage && module_.has(ir::Mode::memory_model)) add(Mask::NonPrivateTexel, {});
  return words[0] == 0 ? Words() : words;
}

Id FunctionWriter::write_image_atomic(Value id) {
  const ir::Instr& instr = fn_[id];
  const ImageType image = variable_behind(module_, fn_, fn_.operand(id, 0)).image;
  const Id cell = texel_type(declarations_, image, 1), zero = declarations_.unsigned_word(0);
  const auto cast = [&](Id to, Id from) {
    return cell == type(ir::u32) ? from : compute(spv::Op::OpBitcast, {to, from});
  };
  bool is_divergent = false;
  const Id pointer = compute(spv::Op::OpImageTexelPointer,
                             {assembly_.type(spv::Op::OpTypePointer, {word(spv::StorageClass::Image), cell}),
                              image_pointer(fn_.operand(id, 0), is_divergent), texel_coordinate(id),
                              has_samples(id) ? value(sample_place(fn_, id).sample) : zero});
  if (is_divergent) assembly_.decorate(pointer, Decoration::NonUniform);
  Words operands{cell, pointer, widest_scope(), zero};
  if (instr.num_srcs == 4) operands.insert(operands.end(), {zero, cast(cell, operand(id, 3))});
  operands.push_back(cast(cell, operand(id, 2)));
  const auto* row = find_row(atomic_combiners, instr.combine);
  const spv::Op code = instr.num_srcs == 4 ? spv::Op::OpAtomicCompareExchange : row ? row->code : spv::Op::OpAtomicISub;
  const Id old = compute(code, operands);
  return cast(type(ir::u32), old);
}

Id FunctionWriter::write_image_access(Value id) {
  const ir::Instr& instr = fn_[id];
  if (instr.op == Op::image_atomic) return write_image_atomic(id);
  const ImageOperands at(instr.op, instr.num_srcs);
  const ImageType held = variable_behind(module_, fn_, fn_.operand(id, 0)).image;
  const bool filters = at.sampler != ImageOperands::absent;
  const Id image = load_image(fn_.operand(id, 0), filters, filters ? fn_.operand(id, at.sampler) : Value::none);
  if (instr.op == Op::image_size || instr.op == Op::image_levels) {
    assembly_.require(Capability::ImageQuery);
    if (instr.op == Op::image_levels) return compute(spv::Op::OpImageQueryLevels, {type(instr.type), image});
    if (has_samples(id)) return write_multisampled_size(image);
    if (at.level == ImageOperands::absent) return compute(spv::Op::OpImageQuerySize, {type(instr.type), image});
    return compute(spv::Op::OpImageQuerySizeLod, {type(instr.type), image, operand(id, at.level)});
  }
  const Type of = instr.op == Op::image_store ? fn_.type(fn_.operand(id, at.data)) : instr.type;
  const Id texel = texel_type(declarations_, held, of.components);
  const auto cast = [&](Id to, Id from) { return texel == type(of) ? from : compute(spv::Op::OpBitcast, {to, from}); };
  if (instr.op == Op::image_store) {
    Words operands{image, texel_coordinate(id), cast(texel, operand(id, at.data))};
    for (const uint32_t extra : image_operands(id)) operands.push_back(extra);
    emit(spv::Op::OpImageWrite, operands);
    return 0;
  }
  if (instr.op == Op::attachment_load) {
    const Id own_pixel = assembly_.constant(spv::Op::OpConstantNull, {type(ir::u32.vector(2))});
    const Id read = compute(spv::Op::OpImageRead, {texel, image, own_pixel});
    return cast(type(of), read);
  }
  if (filters && instr.op != Op::gather && !held.is_cube && !held.is_layered &&
      style_.uses(Spelling::projective_samples)) {
    const Id sampled = write_projective_sample(id, texel, image);
    return cast(type(of), sampled);
  }
  Words operands{texel, image, texel_coordinate(id)};
  if (at.reference != ImageOperands::absent) {
    operands.push_back(operand(id, at.reference));
  } else if (instr.op == Op::gather) {
    operands.push_back(declarations_.unsigned_word(instr.mode));
  }
  for (const uint32_t extra : image_operands(id)) operands.push_back(extra);
  const spv::Op code = opcode_for(instr.op, at);
  const bool is_sparse = held.dimensions >= 2 && style_.uses(Spelling::sparse_reads);
  const Id result = is_sparse ? write_sparse_read(code, of, std::move(operands)) : compute(code, operands);
  return cast(type(of), result);
}

// Only within one block are the same lanes sure to be active.
Id FunctionWriter::write_derivative_width(Value id) {
  std::array<Value, 2> parts{};
  for (unsigned i = 0; i < parts.size(); ++i) {
    const Value size = fn_.operand(id, i);
    const unsigned components = fn_.type(id).components;
    if (fn_.op(size) != Op::fabs || fn_[size].has(ir::Flag::saturate) ||
        !ir::is_plain(fn_, fn_.src(id, i), components) || !ir::is_plain(fn_, fn_.src(size, 0), components) ||
        fn_[fn_.operand(size, 0)].block != fn_[id].block)
      return 0;
    parts[i] = fn_.operand(size, 0);
  }
  const bool is_fine = fn_.op(parts[0]) == Op::ddx_fine && fn_.op(parts[1]) == Op::ddy_fine;
  const bool is_coarse = fn_.op(parts[0]) == Op::ddx_coarse && fn_.op(parts[1]) == Op::ddy_coarse;
  if (!(is_fine || is_coarse) || fn_.operand(parts[0], 0) != fn_.operand(parts[1], 0) ||
      !style_.uses(Spelling::derivative_widths))
    return 0;
  const spv::Op coarse = style_.uses(Spelling::plain_derivatives) ? spv::Op::OpFwidth : spv::Op::OpFwidthCoarse;
  return compute(is_fine ? spv::Op::OpFwidthFine : coarse, {type(fn_.type(id)), operand(parts[0], 0)});
}

Id FunctionWriter::write_graphics(Value id) {
  const ir::Instr& instr = fn_[id];
  const Op op = instr.op;
  if (ir::is_image_access(op)) return write_image_access(id);
  if (const auto* row = find_row(derivatives, op)) {
    assembly_.require(Capability::DerivativeControl);
    const bool is_plain = op >= Op::ddx_coarse && style_.uses(Spelling::plain_derivatives);
    const spv::Op plain = op == Op::ddx_coarse ? spv::Op::OpDPdx : spv::Op::OpDPdy;
    const Id result = compute(is_plain ? plain : row->code, type_and_sources(id));
    decorate_precision(instr, result);
    return result;
  }
  if (const auto* row = find_row(interpolations, op)) {
    assembly_.require(Capability::InterpolationFunction);
    return extended(row->code, type_and_sources(id));
  }
  if (op == Op::discard) return 0;  // With its block's terminator.
  if (op == Op::demote || op == Op::is_helper) assembly_.require(Capability::DemoteToHelperInvocation);
  if (op == Op::demote) {
    emit(spv::Op::OpDemoteToHelperInvocation, {});
    return 0;
  }
  if (op == Op::is_helper) return compute(spv::Op::OpIsHelperInvocationEXT, {type(ir::b1)});
  const auto* row = find_row(system_values, op);
  if (!row) unsupported(fmt::format("the lowered operation {} in SPIR-V", ir::name_of(op)));
  if (op == Op::sample_id || op == Op::sample_position) assembly_.require(Capability::SampleRateShading);
  if (op == Op::primitive_id) assembly_.require(Capability::Geometry);
  if (op == Op::base_vertex || op == Op::base_instance) assembly_.require(Capability::DrawParameters);
  if (op != Op::sample_mask)
    return compute(spv::Op::OpLoad, {type(instr.type), declarations_.built_in(row->code, instr.type)});
  const Id words = assembly_.type(spv::Op::OpTypeArray, {type(ir::u32), declarations_.unsigned_word(1)});
  const Id mask = compute(spv::Op::OpLoad, {words, declarations_.built_in(row->code, ir::u32, words)});
  return compute(spv::Op::OpCompositeExtract, {type(ir::u32), mask, 0});
}

}  // namespace lockstep::spirv::writing
