// The instructions of fragment shaders, and images.
#include "compiler/ir/graphics.h"

#include <fmt/format.h>

#include <array>

#include "compiler/glsl/function_writer.h"
#include "support/result.h"

namespace lockstep::glsl {
namespace {

using ir::ImageOperands;
using ir::ImageType;

// A texel with the type that GLSL gives it.
Expression texel_of(ImageType image, unsigned components) {
  const ir::Type scalar = image.texels == ImageType::Texels::floats ? ir::f32 : ir::u32;
  return {"", scalar.vector(components), image.texels == ImageType::Texels::signed_ints};
}

unsigned axes_of(ImageType image) { return image.coordinates(true) - image.is_layered; }

// Whether only GL_EXT_texture_shadow_lod has the function for a comparison.
bool needs_shadow_lod(ir::Op op, ImageType image) {
  const bool has_2d_layers = image.is_layered && image.dimensions == 2;
  return op == ir::Op::sample_lod ? has_2d_layers || image.is_cube : op == ir::Op::sample_bias && has_2d_layers;
}

}  // namespace

Expression FunctionWriter::write_fragment_operation(Value id) {
  const Op op = fn_.op(id);
  if (op == Op::is_helper || op == Op::demote) declarations_.require("GL_EXT_demote_to_helper_invocation");
  if (op == Op::is_helper) return {"helperInvocationEXT()", ir::b1, false, Trait::run_time | Trait::reads};
  if (op == Op::discard || op == Op::demote) {
    settle(Trait::acts);
    emit(op == Op::discard ? jump("discard") : Statement{Statement::Kind::other, "demote"});
    return {};
  }
  if (ir::is_derivative(op)) {
    constexpr std::array names{"dFdxFine", "dFdyFine", "dFdxCoarse", "dFdyCoarse"};
    Expression call = make_.call(names[static_cast<size_t>(op) - static_cast<size_t>(Op::ddx_fine)], fn_.type(id),
                                 false, operands(id));
    call.traits |= Trait::convergent;
    return call;
  }
  if (op > Op::interpolate_at_offset) unsupported(fmt::format("{} in GLSL", ir::name_of(op)));
  Arguments arguments{place(fn_.operand(id, 0), false).at};
  if (op != Op::interpolate_at_centroid) arguments.push_back(make_.with_sign(operand(id, 1), true));
  const std::string_view where = op == Op::interpolate_at_centroid ? "Centroid"
                                 : op == Op::interpolate_at_sample ? "Sample"
                                                                   : "Offset";
  return make_.call(fmt::format("interpolateAt{}", where), fn_.type(id), false, arguments);
}

// The first components of an operand, signed if they are integers.
Expression FunctionWriter::leading(Value id, unsigned i, unsigned components) {
  return make_.with_sign(read(fn_.operand(id, i), components), true);
}

Expression FunctionWriter::texel_offsets(Value id, ImageType image) {
  std::vector<uint64_t> bits(axes_of(image));
  for (size_t axis = 0; axis < bits.size(); ++axis)
    bits[axis] = static_cast<uint32_t>(ir::unpack_offsets(fn_[id].imm)[axis]);
  return make_.literal(ir::u32.vector(axes_of(image)), bits, true);
}

Expression FunctionWriter::sampler_for(Value id, ImageType image, bool compares) {
  const Value handle = fn_.operand(id, 0), sampler = fn_.operand(id, 1);
  if (image.kind == ImageType::Kind::combined && sampler == handle) return place_of_variable(handle, compares).at;
  const Arguments parts{place_of_variable(handle).at, place_of_variable(sampler).at};
  if (image.kind != ImageType::Kind::sampled ||
      module_.variables[fn_[sampler].variable()].image.kind != ImageType::Kind::sampler)
    unsupported("an image with another's sampler, in GLSL");
  const Expression both = make_.call(image_type_name(image, "sampler", compares), ir::u32, false, parts);
  const bool is_divergent = both.text.find("nonuniformEXT") != std::string::npos;
  return is_divergent ? make_.call("nonuniformEXT", ir::u32, false, {both}) : both;
}

Expression FunctionWriter::write_sampling(Value id, ImageType image) {
  const ir::Instr& instr = fn_[id];
  const Op op = instr.op;
  const ImageOperands at(op, instr.num_srcs);
  const bool compares = at.reference != ImageOperands::absent;
  if (compares && op == Op::sample_grad && image.is_cube && image.is_layered)
    unsupported("a comparison with gradients in an array of cubes, in GLSL");
  if (compares && needs_shadow_lod(op, image)) declarations_.require("GL_EXT_texture_shadow_lod");

  const unsigned coordinates = image.coordinates(true);
  Arguments arguments{sampler_for(id, image, compares), leading(id, at.coordinate, coordinates)};
  if (compares && (op == Op::gather || coordinates == 4)) {
    arguments.push_back(operand(id, at.reference));
  } else if (compares) {  // The reference is the last coordinate, and at least the third.
    Arguments parts{arguments[1], operand(id, at.reference)};
    if (coordinates == 1) parts.insert(parts.begin() + 1, make_.zero(ir::f32));
    arguments[1] = make_.construct(ir::f32.vector(std::max(coordinates + 1, 3U)), false, parts);
  }
  if (op == Op::sample_lod) arguments.push_back(operand(id, at.level));
  for (unsigned i = 0; i < 2 && op == Op::sample_grad; ++i)
    arguments.push_back(leading(id, at.gradient + i, axes_of(image)));
  if (instr.imm != 0) arguments.push_back(texel_offsets(id, image));
  if (op == Op::sample_bias) arguments.push_back(operand(id, at.level));
  if (op == Op::gather && instr.mode != 0 && !compares) arguments.push_back(make_.literal(ir::u32, instr.mode, true));

  const std::string_view how = op == Op::sample_lod    ? "Lod"
                               : op == Op::sample_grad ? "Grad"
                               : op == Op::gather      ? "Gather"
                                                       : "";
  const Expression texel = texel_of(image, instr.type.components);
  Expression call = make_.call(fmt::format("texture{}{}", how, instr.imm != 0 ? "Offset" : ""), texel.type,
                               texel.is_signed, arguments);
  if (ir::is_convergent(op)) call.traits |= Trait::convergent;
  return make_.reinterpret(call, instr.type);
}

Expression FunctionWriter::write_image_access(Value id) {
  const ir::Instr& instr = fn_[id];
  const Op op = instr.op;
  const Value handle = fn_.operand(id, 0);
  if (fn_.op(handle) != Op::deref_var) unsupported("an image or a sampler that is passed on, in GLSL");
  const ImageType image = module_.variables[fn_[handle].variable()].image;
  if (op <= Op::gather) return write_sampling(id, image);
  if (image.kind == ImageType::Kind::sampled) declarations_.require("GL_EXT_samplerless_texture_functions");

  const ImageOperands at(op, instr.num_srcs);
  Arguments arguments{place_of_variable(handle).at};
  if (at.coordinate != ImageOperands::absent) arguments.push_back(leading(id, at.coordinate, image.coordinates(false)));
  if (op == Op::image_atomic) {
    arguments[1] = stable(arguments[1]);
    return write_atomic(id, "imageAtomic", arguments, texel_of(image, 1));
  }
  const bool is_storage = image.kind == ImageType::Kind::storage;
  if ((op == Op::fetch || op == Op::image_size) && !is_storage && image.dimensions != 0)
    arguments.push_back(at.level == ImageOperands::absent ? make_.literal(ir::u32, 0, true) : leading(id, at.level, 1));
  if (op == Op::image_levels) return make_.call("textureQueryLevels", instr.type, true, arguments);
  if (op == Op::image_size) return make_.call(is_storage ? "imageSize" : "textureSize", instr.type, true, arguments);

  const Expression texel = texel_of(image, 4);
  if (op == Op::image_store) {
    arguments.push_back(make_.with_sign(make_.reinterpret(operand(id, at.data), texel.type), texel.is_signed));
    perform(make_.call("imageStore", ir::no_type, false, arguments));
    return {};
  }
  if (instr.imm != 0) arguments.push_back(texel_offsets(id, image));
  const std::string_view fetch = instr.imm != 0 ? "texelFetchOffset" : "texelFetch";
  Expression call = make_.call(op == Op::fetch        ? fetch
                               : op == Op::image_load ? "imageLoad"
                                                      : "subpassLoad",
                               texel.type, texel.is_signed, arguments);
  if (op == Op::image_load) call.traits |= Trait::reads;
  return make_.reinterpret(call, instr.type);
}

}  // namespace lockstep::glsl
