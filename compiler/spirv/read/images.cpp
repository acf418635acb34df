// Image instructions. The value of an image, with or without a sampler, is the pointer to its variable. The sampler of
// an OpSampledImage, and all of an OpImageTexelPointer, are found by looking back from their users.
//
// The IR has no multisampled images. Each becomes a plain one in which the four samples of a texel lie side by side.
#include <fmt/format.h>

#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

using Mask = spv::ImageOperandsMask;

constexpr uint32_t samples_per_texel = 4;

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

bool is_multisampled(const Index& index, Id type) {
  const Instruction in = index.definition(type);
  return (in.op() == spv::Op::OpTypeSampledImage ? index.definition(in[2]) : in)[6] != 0;
}

// A sample that the texel lacks lies outside the image.
Value place_of_sample(ir::Builder& b, Value coordinate, Value sample) {
  sample = b.convert(Op::u2u, ir::u32, sample);
  const Value x = b.alu(Op::iadd, b.alu_imm(Op::imul, b.component(coordinate, 0), samples_per_texel), sample);
  const Value exists = b.alu_imm(Op::ult, sample, samples_per_texel);
  return b.insert(coordinate, b.select(exists, x, b.word(~0U)), 0);
}

// Packed, if the IR can hold it in an instruction.
std::optional<uint64_t> small_offset(const ir::Function& fn, Value vector) {
  ir::TexelOffsets all{};
  for (unsigned axis = 0; axis < std::min<unsigned>(fn.type(vector).components, 3); ++axis) {
    const std::optional<uint64_t> bits = ir::constant_component(fn, Src(vector).channel(axis));
    all[axis] = static_cast<int32_t>(bits.value_or(0));
    if (!bits || all[axis] < -8 || all[axis] > 7) return std::nullopt;
  }
  return ir::pack_offsets(all);
}

// Adds the offset to as many components as it has. A layer takes none.
Value moved_by(ir::Builder& b, Value coordinate, Value offset) {
  const Op add = b.fn.type(coordinate).is_float() ? Op::fadd : Op::iadd;
  std::vector<Value> parts;
  for (unsigned axis = 0; axis < b.fn.type(coordinate).components; ++axis) {
    parts.push_back(b.component(coordinate, axis));
    if (axis < b.fn.type(offset).components) parts.back() = b.alu(add, parts.back(), b.component(offset, axis));
  }
  return b.vec(parts);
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
    if (has(Mask::ConstOffset | Mask::Offset)) offset = body.number(in[at++]);
    if (has(Mask::ConstOffsets)) four_offsets = in[at++];
    if (has(Mask::Sample)) sample = body.number(in[at++]);
    if (has(Mask::Offsets)) unsupported("a gather with four offsets that are not constant");
    if (has(Mask::MinLod)) unsupported("a least level of detail in an image instruction");
  }

  Value bias = Value::none, lod = Value::none, along_x = Value::none, along_y = Value::none;
  Value offset = Value::none, sample = Value::none;
  Id four_offsets = 0;
};

Value emit(Body& body, const ir::Instr& instr, std::initializer_list<Value> operands) {
  std::vector<Src> srcs;
  for (const Value operand : operands) {
    if (operand != Value::none) srcs.emplace_back(operand);
  }
  return checked(body, body.b.emit(instr, srcs));
}

// An offset that the instruction cannot hold goes into the coordinate. A gather reads the first level, whose size is
// at hand.
Value gather_at(Body& body, ir::Instr instr, Value image, Value sampler, Value coordinate, Value reference,
                Value offset) {
  ir::Builder& b = body.b;
  const std::optional<uint64_t> packed = offset == Value::none ? 0 : small_offset(b.fn, offset);
  instr.imm = packed.value_or(0);
  if (!packed) {
    const Value size =
        emit(body, {.op = Op::image_size, .type = b.fn.type(coordinate).of(ir::u32)}, {image, b.word(0)});
    const Value texels = b.convert(Op::i2f, ir::f32, offset);
    coordinate = moved_by(b, coordinate, b.alu(Op::fdiv, texels, b.convert(Op::u2f, ir::f32, b.read(size, 2))));
  }
  return emit(body, instr, {image, sampler, coordinate, reference});
}

// The texel at each offset is the last of that gather's four.
Value gather_at_each(Body& body, const ir::Instr& instr, Value image, Value sampler, Value coordinate, Value reference,
                     Id offsets) {
  std::vector<Value> texels;
  for (uint32_t i = 0; i < 4; ++i) {
    const Constant& pair = body.unit.part(body.unit.constant(offsets), i);
    const Value x = body.b.word(static_cast<uint32_t>(body.unit.part(pair, 0).bits));
    const Value offset = body.b.vec(std::vector{x, body.b.word(static_cast<uint32_t>(body.unit.part(pair, 1).bits))});
    texels.push_back(body.b.component(gather_at(body, instr, image, sampler, coordinate, reference, offset), 3));
  }
  return body.b.vec(texels);
}

// `code` is the instruction's opcode, or for a sparse one that of its plain form.
Value read_filtered(Body& body, Instruction in, spv::Op code, Type type) {
  using enum spv::Op;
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
  if (gathers) {
    const auto component = static_cast<uint8_t>(code == OpImageGather ? body.unit.integer(in[5]) : 0);
    const ir::Instr instr{.op = Op::gather, .type = type, .mode = component};
    if (extras.bias != Value::none || extras.lod != Value::none) unsupported("a gather from another level");
    return extras.four_offsets != 0
               ? gather_at_each(body, instr, image, sampler, coordinate, reference, extras.four_offsets)
               : gather_at(body, instr, image, sampler, coordinate, reference, extras.offset);
  }
  const Op op = extras.lod != Value::none       ? Op::sample_lod
                : extras.along_x != Value::none ? Op::sample_grad
                : extras.bias != Value::none    ? Op::sample_bias
                                                : Op::sample;
  const std::optional<uint64_t> offset = extras.offset == Value::none ? 0 : small_offset(body.fn, extras.offset);
  if (!offset) unsupported("sampling with a texel offset that is not a constant from -8 to 7");
  return emit(body, {.op = op, .type = type, .imm = *offset},
              {image, sampler, coordinate, extras.bias, extras.lod, extras.along_x, extras.along_y, reference});
}

Value read_texel(Body& body, Instruction in, Op op, Type type) {
  ir::Builder& b = body.b;
  const Extras extras(body, in, 5);
  const Id image = body.index.type_of(in[3]);
  Value coordinate = leading(body, in[4], axes_of(body.index, image));
  if (body.index.definition(image).as<spv::Dim>(3) == spv::Dim::SubpassData) {  // A multisampled one.
    coordinate = b.convert(Op::f2u, ir::u32, b.read(checked(body, b.emit(Op::frag_coord, ir::f32.vector(4))), 2));
    op = Op::fetch;
  }
  std::optional<uint64_t> offset = extras.offset == Value::none ? 0 : small_offset(b.fn, extras.offset);
  if (extras.offset != Value::none && (!offset || extras.sample != Value::none)) {
    coordinate = moved_by(b, coordinate, extras.offset);
    offset = 0;
  }
  if (extras.sample != Value::none) coordinate = place_of_sample(b, coordinate, extras.sample);
  const Value texel = emit(body, {.op = op, .type = type.vector(4), .imm = offset.value_or(0)},
                           {body.pointer(in[3]), coordinate, extras.lod});
  return b.read(texel, std::min<unsigned>(type.components, 4));
}

// Vulkan requires the coordinate to be 0, which is the fragment's own pixel.
Value read_attachment(Body& body, Instruction in) {
  const Type type = body.numeric_result(in);
  const Value texel = emit(body, {.op = Op::attachment_load, .type = type.vector(4)}, {body.pointer(in[3])});
  return body.b.read(texel, std::min<unsigned>(type.components, 4));
}

void write_texel(Body& body, Instruction in) {
  const Extras extras(body, in, 4);
  Value coordinate = leading(body, in[2], axes_of(body.index, body.index.type_of(in[1])));
  if (extras.sample != Value::none) coordinate = place_of_sample(body.b, coordinate, extras.sample);
  const Value given = body.number(in[3]);
  const Type type = body.fn.type(given);
  std::array<Src, 4> parts;
  for (unsigned c = 0; c < 4; ++c)
    parts[c] = c < type.components ? Src(given).channel(c) : body.fn.undef(type.scalar());
  const Value texel = type.components == 4 ? given : body.b.vec(parts);
  emit(body, {.op = Op::image_store}, {body.pointer(in[1]), coordinate, texel, extras.lod});
}

// Every texel is resident. The code that says so is the device's own.
Value read_sparse(Body& body, Instruction in) {
  using enum spv::Op;
  const Type pair = body.result_type(in);
  if (!body.types.has_shape(pair, ir::Shape::structure) || body.types.length(pair) != 2)
    reject("a sparse instruction gives a structure of two members");
  const Type type = body.types.element(pair, 1);
  const auto plain =
      static_cast<spv::Op>(static_cast<uint32_t>(in.op()) - static_cast<uint32_t>(OpImageSparseSampleImplicitLod) +
                           static_cast<uint32_t>(OpImageSampleImplicitLod));
  const Value texel = in.op() == OpImageSparseRead ? read_texel(body, in, Op::image_load, type)
                      : plain == OpImageFetch      ? read_texel(body, in, Op::fetch, type)
                                                   : read_filtered(body, in, plain, type);
  return body.b.construct(pair, {body.fn.undef(body.types.element(pair, 0)), texel});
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
  if (in[6] != 0 && index.is_kernel) unsupported("multisampled images in a kernel");
  const bool is_written =
      index.is_kernel ? in.as<spv::AccessQualifier>(9) != spv::AccessQualifier::ReadOnly : in[7] == 2;
  const Instruction texel = index.definition(in[2]);
  return {is_combined     ? Kind::combined
          : is_attachment ? (in[6] == 0 ? Kind::attachment : Kind::sampled)
          : is_written    ? Kind::storage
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
  const Id image = body.index.pointee_type(place[3]);
  Value coordinate = leading(body, place[4], axes_of(body.index, image));
  if (is_multisampled(body.index, image)) coordinate = place_of_sample(body.b, coordinate, body.number(place[5]));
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
    case OpImageFetch: body.define(in, read_texel(body, in, Op::fetch, body.numeric_result(in))); break;
    case OpImageRead: {
      const bool is_attachment =
          image_type(body.index, body.index.type_of(in[3])).kind == ir::ImageType::Kind::attachment;
      body.define(in, is_attachment ? read_attachment(body, in)
                                    : read_texel(body, in, Op::image_load, body.numeric_result(in)));
      break;
    }
    case OpImageWrite: write_texel(body, in); break;
    case OpImageQuerySize:
      query(Op::image_size, Value::none);
      if (is_multisampled(body.index, body.index.type_of(in[3]))) {
        const Value size = body.value(in[2]);
        body.define(in, body.b.insert(size, body.b.alu_imm(Op::udiv, body.b.component(size, 0), samples_per_texel), 0));
      }
      break;
    case OpImageQuerySamples: body.define(in, body.b.constant(body.numeric_result(in), samples_per_texel)); break;
    case OpImageSparseTexelsResident: body.define(in, body.b.boolean(true)); break;
    case OpImageQuerySizeLod: query(Op::image_size, body.number(in[4])); break;
    case OpImageQueryLevels: query(Op::image_levels, Value::none); break;
    default:
      if (in.op() >= OpImageSampleImplicitLod && in.op() <= OpImageDrefGather) {
        body.define(in, read_filtered(body, in, in.op(), body.numeric_result(in)));
      } else if ((in.op() >= OpImageSparseSampleImplicitLod && in.op() <= OpImageSparseDrefGather) ||
                 in.op() == OpImageSparseRead) {
        body.define(in, read_sparse(body, in));
      } else {
        return false;
      }
  }
  return true;
}

}  // namespace lockstep::spirv::reading
