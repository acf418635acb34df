// A kernel's images. The IR only fetches texels that are inside one, so a read through a sampler gets a coordinate
// which that sampler's addressing leads back to the texel.
#include <fmt/format.h>

#include "compiler/ir/floats.h"
#include "compiler/ir/graphics.h"
#include "compiler/ir/walk.h"
#include "compiler/spirv/write/kernel_writer.h"

namespace lockstep::spirv::writing {

using ir::Op;
using ir::Type;
using ir::Value;

namespace {

bool is_ever_loaded(const ir::Module& module, ir::Variable image) {
  for (const ir::Function& fn : module.functions.items()) {
    for (const Value id : ir::instrs(fn)) {
      if (fn.op(id) == Op::image_load && fn[fn.operand(id, 0)].variable() == image) return true;
    }
  }
  return false;
}

}  // namespace

Id KernelWriter::kernel_image_type(ir::Variable variable) {
  using spv::AccessQualifier;
  using spv::Capability;
  const ir::ImageType image = module_.variables[variable].image;
  AccessQualifier access = AccessQualifier::ReadOnly;
  if (image.kind == ir::ImageType::Kind::storage)
    access = is_ever_loaded(module_, variable) ? AccessQualifier::ReadWrite : AccessQualifier::WriteOnly;
  assembly_.require(Capability::ImageBasic);
  if (access == AccessQualifier::ReadWrite) assembly_.require(Capability::ImageReadWrite);
  if (image.dimensions <= 1)
    assembly_.require(image.dimensions == 0 ? Capability::SampledBuffer : Capability::Sampled1D);
  const uint32_t dim = image.dimensions == 0 ? word(spv::Dim::Buffer) : image.dimensions - 1U;
  return assembly_.type(spv::Op::OpTypeImage, {type(ir::no_type), dim, 0, image.is_layered, 0, 0,
                                               word(spv::ImageFormat::Unknown), word(access)});
}

// OpenCL C has no coordinate of three components.
Id KernelWriter::image_coordinate(Words parts, Type scalar) {
  if (parts.size() == 1) return parts[0];
  if (parts.size() == 3) parts.push_back(declarations_.literal(scalar, 0));
  parts.insert(parts.begin(), type(scalar.vector(static_cast<unsigned>(parts.size()))));
  return compute(spv::Op::OpCompositeConstruct, parts);
}

Id KernelWriter::size_of_image(ir::Variable variable) {
  const ir::ImageType image = module_.variables[variable].image;
  const Id size = type(ir::u32.vector(image.size_components()));
  if (image.dimensions == 0 || image.kind == ir::ImageType::Kind::storage)
    return compute(spv::Op::OpImageQuerySize, {size, local_ids_[variable]});
  return compute(spv::Op::OpImageQuerySizeLod, {size, local_ids_[variable], declarations_.unsigned_word(0)});
}

// Another coordinate along one axis that the sampler takes to the same texel.
Id KernelWriter::sampled_position(Id index, Id size, const Sampler& sampler) {
  using enum spv::Op;
  using Mode = spv::SamplerAddressingMode;
  const Id integer = type(ir::u32), real = type(ir::f32);
  const auto number = [&](double value) { return declarations_.literal(ir::f32, ir::from_double(value, 32)); };
  if (sampler.addressing == Mode::ClampToEdge) {
    const Id zero = declarations_.unsigned_word(0), one = declarations_.unsigned_word(1);
    const Id is_first = compute(OpIEqual, {type(ir::b1), index, zero});
    const Id is_last = compute(OpIEqual, {type(ir::b1), compute(OpIAdd, {integer, index, one}), size});
    const Id unless_first = compute(OpSelect, {integer, is_last, size, index});
    index = compute(OpSelect, {integer, is_first, declarations_.unsigned_word(0U - 2), unless_first});
  }
  if (!sampler.takes_floats) return index;
  const Id centre = compute(OpFAdd, {real, compute(OpConvertSToF, {real, index}), number(0.5)});
  if (!sampler.is_normalized) return centre;
  const Id share = compute(OpFDiv, {real, centre, compute(OpConvertSToF, {real, size})});
  if (sampler.addressing == Mode::Repeat) return compute(OpFSub, {real, share, number(1)});
  return sampler.addressing == Mode::RepeatMirrored ? compute(OpFSub, {real, number(2), share}) : share;
}

Id KernelWriter::sample_at(ir::Variable variable, Words place, const Sampler& sampler, Type texel) {
  using enum spv::Op;
  const ir::ImageType image = module_.variables[variable].image;
  const Id sizes = size_of_image(variable);
  for (uint32_t axis = 0; axis < image.dimensions; ++axis) {
    const Id size = place.size() == 1 ? sizes : compute(OpCompositeExtract, {type(ir::u32), sizes, axis});
    place[axis] = sampled_position(place[axis], size, sampler);
  }
  if (image.is_layered && sampler.takes_floats) place.back() = compute(OpConvertSToF, {type(ir::f32), place.back()});
  assembly_.require(spv::Capability::LiteralSampler);
  const Id constant = assembly_.constant(
      OpConstantSampler,
      {assembly_.type(OpTypeSampler, {}), word(sampler.addressing), word(sampler.is_normalized), word(sampler.filter)});
  const Id coordinate = image_coordinate(std::move(place), sampler.takes_floats ? ir::f32 : ir::u32);
  const Id pair = compute(OpSampledImage, {assembly_.type(OpTypeSampledImage, {kernel_image_type(variable)}),
                                           local_ids_[variable], constant});
  return compute(OpImageSampleExplicitLod,
                 {type(texel), pair, coordinate, word(spv::ImageOperandsMask::Lod), declarations_.literal(ir::f32, 0)});
}

Id KernelWriter::write_sampled_read(ir::Variable variable, Words place, Type texel) {
  using enum spv::Op;
  using Mode = spv::SamplerAddressingMode;
  uint64_t choice = 8 * uint64_t{module_.variables[variable].resource.binding};
  const auto chooses = [&] { return style_.uses(Spelling::sampler_modes, choice++); };
  const auto seldom_chooses = [&] { return chooses() ? chooses() : false; };
  Sampler sampler;
  if (chooses()) {
    sampler = {
        .addressing = chooses() ? Mode::Repeat : Mode::RepeatMirrored, .takes_floats = true, .is_normalized = true};
    if (seldom_chooses()) sampler.addressing = Mode::ClampToEdge;
  } else {
    sampler = {.addressing = chooses() ? Mode::ClampToEdge : Mode::Clamp,
               .takes_floats = texel.is_float() || chooses()};
    if (sampler.addressing == Mode::Clamp && seldom_chooses()) sampler.addressing = Mode::None;
  }
  const Id nearest = sample_at(variable, place, sampler, texel);
  if (sampler.addressing == Mode::Clamp) {
    // The border's red is 0, and taking that away changes nothing.
    place[0] = compute(OpNot, {type(ir::u32), place[0]});
    const Id border = sample_at(variable, std::move(place), sampler, texel);
    const Id zeros = compute(OpVectorShuffle, {type(texel), border, border, 0, 0, 0, 0});
    return compute(texel.is_float() ? OpFSub : OpISub, {type(texel), nearest, zeros});
  }
  if (!texel.is_float() || sampler.is_normalized || sampler.addressing != Mode::ClampToEdge) return nearest;
  // At a texel's centre the neighbours have no weight. They can still change a zero's sign, or make a NaN.
  sampler.filter = spv::SamplerFilterMode::Linear;
  const Id blended = sample_at(variable, std::move(place), sampler, texel);
  const Id differs = compute(OpFOrdNotEqual, {type(texel.of(ir::b1)), blended, nearest});
  return compute(OpSelect, {type(texel), differs, blended, nearest});
}

Id KernelWriter::write_kernel_image_access(Value id) {
  const ir::Instr& instr = fn_[id];
  const ir::ImageOperands at(instr.op, instr.num_srcs);
  const bool is_known =
      instr.op == Op::fetch || instr.op == Op::image_size || instr.op == Op::image_load || instr.op == Op::image_store;
  if (!is_known || instr.imm != 0 || at.level != ir::ImageOperands::absent)
    unsupported(fmt::format("this form of {} in OpenCL SPIR-V", ir::name_of(instr.op)));
  if (fn_.op(fn_.operand(id, 0)) != Op::deref_var) unsupported("an image that is passed on, in SPIR-V");
  const ir::Variable variable = fn_[fn_.operand(id, 0)].variable();
  if (instr.op == Op::image_size) return size_of_image(variable);

  const ir::Src coordinate = fn_.src(id, at.coordinate);
  Words place;
  for (unsigned axis = 0; axis < fn_.type(coordinate.value).components; ++axis)
    place.push_back(source(coordinate.channel(axis), 1));
  const bool may_be_sampled = instr.op == Op::fetch && module_.variables[variable].image.dimensions != 0;
  if (may_be_sampled && style_.uses(Spelling::image_samplers))
    return write_sampled_read(variable, std::move(place), instr.type);
  const Id whole = image_coordinate(std::move(place), ir::u32);
  if (instr.op != Op::image_store)
    return compute(spv::Op::OpImageRead, {type(instr.type), local_ids_[variable], whole});
  emit(spv::Op::OpImageWrite, {local_ids_[variable], whole, operand(id, at.data)});
  return 0;
}

}  // namespace lockstep::spirv::writing
