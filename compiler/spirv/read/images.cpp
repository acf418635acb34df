// Image instructions. The value of an image, with or without a sampler, is the pointer to its variable. The sampler of
// an OpSampledImage, and all of an OpImageTexelPointer, are found by looking back from their users.
#include <fmt/format.h>

#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

using Mask = spv::ImageOperandsMask;

Instruction origin_of(const Index& index, Id id) {
  Instruction in = index.definition(id);
  while (in.op() == spv::Op::OpCopyObject && index.position(in[3]) < index.position(in[2]))
    in = index.definition(in[3]);
  return in;
}

unsigned axes_of(const Index& index, Id type, bool is_sampled = false) {
  return image_type(index, type).coordinates(is_sampled);
}

Value leading(Body& body, Id vector, unsigned count) {
  const Value whole = body.number(vector);
  if (body.fn.type(whole).components < count) reject("a coordinate has too few components");
  return body.b.read(whole, count);
}

// The operands that follow a mask.
struct Extras {
  Extras(Body& body, Instruction in, uint32_t at) {
    uint32_t mask = in.word_or(at++, 0);
    const auto has = [&](Mask bit) {
      const auto wanted = static_cast<uint32_t>(bit);
      return (std::exchange(mask, mask & ~wanted) & wanted) != 0;
    };
    if (has(Mask::Bias)) bias = body.number(in[at++]);
    if (has(Mask::Lod)) lod = body.number(in[at++]);
    if (has(Mask::Grad)) {
      along_x = body.number(in[at++]);
      along_y = body.number(in[at++]);
    }
    if (has(Mask::ConstOffset | Mask::Offset)) offsets = constant_offsets(body, body.number(in[at++]));
    if (has(Mask::ConstOffsets | Mask::Offsets)) unsupported("a gather with four offsets");
    if (has(Mask::MinLod)) unsupported("a least level of detail in an image instruction");
  }

  static uint64_t constant_offsets(Body& body, Value vector) {
    ir::TexelOffsets all{};
    for (unsigned axis = 0; axis < std::min<unsigned>(body.fn.type(vector).components, 3); ++axis) {
      const std::optional<uint64_t> bits = ir::constant_component(body.fn, Src(vector).channel(axis));
      if (!bits) unsupported("a texel offset that is not constant");
      all[axis] = static_cast<int32_t>(*bits);
      if (all[axis] < -8 || all[axis] > 7) unsupported("a texel offset outside -8 to 7");
    }
    return ir::pack_offsets(all);
  }

  Value bias = Value::none, lod = Value::none, along_x = Value::none, along_y = Value::none;
  uint64_t offsets = 0;
};

Value emit(Body& body, const ir::Instr& instr, std::initializer_list<Value> operands) {
  std::vector<Src> srcs;
  for (const Value operand : operands) {
    if (operand != Value::none) srcs.emplace_back(operand);
  }
  return checked(body, body.b.emit(instr, srcs));
}

Value read_filtered(Body& body, Instruction in) {
  using enum spv::Op;
  const spv::Op code = in.op();
  const bool gathers = code == OpImageGather || code == OpImageDrefGather;
  const bool projects = code >= OpImageSampleProjImplicitLod && code <= OpImageSampleProjDrefExplicitLod;
  const bool compares = code == OpImageSampleDrefImplicitLod || code == OpImageSampleDrefExplicitLod ||
                        code == OpImageSampleProjDrefImplicitLod || code == OpImageSampleProjDrefExplicitLod ||
                        code == OpImageDrefGather;
  const Instruction pair = origin_of(body.index, in[3]);
  const Value image = body.pointer(in[3]), sampler = pair.op() == OpSampledImage ? body.pointer(pair[4]) : image;
  const unsigned axes = axes_of(body.index, body.index.type_of(in[3]), true);
  Value coordinate = leading(body, in[4], axes), reference = compares ? body.number(in[5]) : Value::none;
  body.set_float_flags(in, ir::f32, ir::f32);
  if (projects) {
    const Value divisor = body.b.component(leading(body, in[4], axes + 1), axes);
    coordinate = body.b.alu(Op::fdiv, coordinate, divisor);
    if (compares) reference = body.b.alu(Op::fdiv, reference, divisor);
  }
  const Extras extras(body, in, compares || gathers ? 6 : 5);
  const Op op = gathers                         ? Op::gather
                : extras.lod != Value::none     ? Op::sample_lod
                : extras.along_x != Value::none ? Op::sample_grad
                : extras.bias != Value::none    ? Op::sample_bias
                                                : Op::sample;
  const auto component = static_cast<uint8_t>(code == OpImageGather ? body.unit.integer(in[5]) : 0);
  return emit(body, {.op = op, .type = body.numeric_result(in), .mode = component, .imm = extras.offsets},
              {image, sampler, coordinate, extras.bias, extras.lod, extras.along_x, extras.along_y, reference});
}

Value read_texel(Body& body, Instruction in, Op op) {
  const Type type = body.numeric_result(in);
  const Extras extras(body, in, 5);
  const Value coordinate = leading(body, in[4], axes_of(body.index, body.index.type_of(in[3])));
  const Value texel = emit(body, {.op = op, .type = type.vector(4), .imm = extras.offsets},
                           {body.pointer(in[3]), coordinate, extras.lod});
  return body.b.read(texel, std::min<unsigned>(type.components, 4));
}

// Vulkan requires the coordinate to be 0, which is the fragment's own pixel.
Value read_attachment(Body& body, Instruction in) {
  const Type type = body.numeric_result(in);
  const Value texel = emit(body, {.op = Op::attachment_load, .type = type.vector(4)}, {body.pointer(in[3])});
  return body.b.read(texel, std::min<unsigned>(type.components, 4));
}

void write_texel(Body& body, Instruction in) {
  const Value coordinate = leading(body, in[2], axes_of(body.index, body.index.type_of(in[1])));
  const Value given = body.number(in[3]);
  const Type type = body.fn.type(given);
  std::array<Src, 4> parts;
  for (unsigned c = 0; c < 4; ++c)
    parts[c] = c < type.components ? Src(given).channel(c) : body.fn.undef(type.scalar());
  const Value texel = type.components == 4 ? given : body.b.vec(parts);
  emit(body, {.op = Op::image_store}, {body.pointer(in[1]), coordinate, texel, Extras(body, in, 4).lod});
}

}  // namespace

ir::ImageType image_type(const Index& index, Id type) {
  using Kind = ir::ImageType::Kind;
  using Texels = ir::ImageType::Texels;
  Instruction in = index.definition(type);
  if (in.op() == spv::Op::OpTypeSampler) return {Kind::sampler};
  const bool is_combined = in.op() == spv::Op::OpTypeSampledImage;
  in = index.definition(is_combined ? in[2] : type, spv::Op::OpTypeImage);
  const auto dim = in.as<spv::Dim>(3);
  const bool is_attachment = dim == spv::Dim::SubpassData, is_cube = dim == spv::Dim::Cube;
  if (dim > spv::Dim::Cube && dim != spv::Dim::Buffer && !is_attachment) unsupported("rectangle and tile images");
  if (in[5] != 0 && (dim == spv::Dim::Dim3D || dim > spv::Dim::Cube)) unsupported("layers in this kind of image");
  if (in[6] != 0) unsupported("multisampled images");
  const Instruction texel = index.definition(in[2]);
  return {is_combined     ? Kind::combined
          : is_attachment ? Kind::attachment
          : in[7] == 2    ? Kind::storage
                          : Kind::sampled,
          texel.op() != spv::Op::OpTypeInt ? Texels::floats
          : texel[3] != 0                  ? Texels::signed_ints
                                           : Texels::unsigned_ints,
          static_cast<uint8_t>(dim == spv::Dim::Buffer    ? 0
                               : is_cube || is_attachment ? 2
                                                          : in[3] + 1),
          static_cast<uint8_t>(in[8]),
          is_cube,
          in[5] != 0};
}

Value image_atomic(Body& body, Id pointer, Op combine, std::initializer_list<Value> operands) {
  const Instruction place = origin_of(body.index, pointer);
  if (place.op() != spv::Op::OpImageTexelPointer) unsupported("a variable pointer to a texel");
  const Value coordinate = leading(body, place[4], axes_of(body.index, body.index.pointee_type(place[3])));
  const Value first = *operands.begin();
  return emit(body, {.op = Op::image_atomic, .type = body.fn.type(first), .combine = combine},
              {body.pointer(place[3]), coordinate, first, operands.size() > 1 ? operands.begin()[1] : Value::none});
}

bool read_image_operation(Body& body, Instruction in) {
  using enum spv::Op;
  const auto query = [&](Op op, Value level) {
    body.define(in, emit(body, {.op = op, .type = body.numeric_result(in)}, {body.pointer(in[3]), level}));
  };
  switch (in.op()) {
    case OpSampledImage:
    case OpImage: body.define(in, body.pointer(in[3])); break;
    case OpImageTexelPointer: break;
    case OpImageFetch: body.define(in, read_texel(body, in, Op::fetch)); break;
    case OpImageRead: {
      const bool is_attachment =
          image_type(body.index, body.index.type_of(in[3])).kind == ir::ImageType::Kind::attachment;
      body.define(in, is_attachment ? read_attachment(body, in) : read_texel(body, in, Op::image_load));
      break;
    }
    case OpImageWrite: write_texel(body, in); break;
    case OpImageQuerySize: query(Op::image_size, Value::none); break;
    case OpImageQuerySizeLod: query(Op::image_size, body.number(in[4])); break;
    case OpImageQueryLevels: query(Op::image_levels, Value::none); break;
    default:
      if (in.op() < OpImageSampleImplicitLod || in.op() > OpImageDrefGather) return false;
      body.define(in, read_filtered(body, in));
  }
  return true;
}

}  // namespace lockstep::spirv::reading
