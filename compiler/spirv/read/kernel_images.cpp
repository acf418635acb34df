// OpenCL's images and samplers. A sampler is a 32-bit value with OpenCL C's flags, since a kernel can state one or take
// it as an argument. Addressing and filtering are spelt out by the formulas of OpenCL's specification, on plain
// fetches.
#include <fmt/format.h>

#include <set>

#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

struct SamplerFlags {
  static constexpr uint32_t normalized = 1, nearest = 0x10, linear = 0x20;
  static constexpr uint32_t addressing = 0xE, none = 0, clamp_to_border = 4, repeat = 6, mirrored_repeat = 8;
};

// One read through a sampler.
class SampledRead {
 public:
  SampledRead(Body& body, Value image, ir::ImageType shape, Value sampler, Type texel)
      : body_(body),
        b_(body.b),
        image_(image),
        shape_(shape),
        sampler_(sampler),
        texel_(texel),
        size_(b_.emit(Op::image_size, ir::u32.vector(shape.size_components()), {image})),
        addressing_(b_.alu_imm(Op::iand, sampler, SamplerFlags::addressing)) {}

  Value read(Value coordinate) {
    if (b_.fn.type(coordinate).components < shape_.size_components()) reject("a coordinate has too few components");
    const bool is_float = b_.fn.type(coordinate).is_float();
    if (shape_.is_layered) {
      Value layer = b_.component(coordinate, axes());
      if (is_float) layer = b_.convert(Op::f2i, ir::u32, b_.alu(Op::fround_even, layer));
      layer_ = clamped(layer, b_.component(size_, axes()));
    }
    const Value position = b_.read(coordinate, axes());
    if (!is_float) return fetch(position);
    const Value unnormalized = in_texels(position);
    if (!texel_.is_float()) return nearest(unnormalized);  // Integers cannot be filtered.
    const ir::Node node = b_.begin_if(has(SamplerFlags::linear));
    const Value blended = linear(unnormalized);
    b_.begin_else(node);
    const Value single = nearest(unnormalized);
    b_.end(node);
    return b_.if_phi(node, blended, single);
  }

 private:
  unsigned axes() const { return shape_.size_components() - shape_.is_layered; }
  Value has(uint32_t flag) { return b_.alu_imm(Op::ine, b_.alu_imm(Op::iand, sampler_, flag), 0); }
  Value addresses_by(uint32_t mode) { return b_.alu_imm(Op::ieq, addressing_, mode); }
  Value real(double value) { return b_.number(ir::f32, value); }

  Value clamped(Value index, Value size) {
    const Value positive = b_.alu_imm(Op::imax, index, 0);
    return b_.alu(Op::imin, positive, b_.alu_imm(Op::isub, size, 1));
  }

  Value in_texels(Value s) {
    const Value repeated = b_.alu(Op::fsub, s, b_.alu(Op::ffloor, s));
    const Value even = b_.alu(Op::fmul, b_.alu(Op::fround_even, b_.alu(Op::fmul, s, real(0.5))), real(2));
    const Value mirrored = b_.alu(Op::fabs, b_.alu(Op::fsub, s, even));
    const Value unless_mirrored = b_.select(addresses_by(SamplerFlags::repeat), repeated, s);
    const Value wrapped = b_.select(addresses_by(SamplerFlags::mirrored_repeat), mirrored, unless_mirrored);
    const Value scaled = b_.alu(Op::fmul, wrapped, b_.convert(Op::u2f, ir::f32, b_.read(size_, axes())));
    return b_.select(has(SamplerFlags::normalized), scaled, s);
  }

  Value nearest(Value u) { return fetch(b_.convert(Op::f2i, ir::u32, b_.alu(Op::ffloor, u))); }

  Value linear(Value u) {
    const Value shifted = b_.alu(Op::fsub, u, real(0.5)), whole = b_.alu(Op::ffloor, shifted);
    const Value first = b_.convert(Op::f2i, ir::u32, whole), upper = b_.alu(Op::fsub, shifted, whole);
    const Value lower = b_.alu(Op::fsub, real(1), upper);
    Value sum = Value::none;
    for (unsigned corner = 0; corner < 1U << axes(); ++corner) {
      std::vector<Value> steps;
      for (unsigned axis = 0; axis < axes(); ++axis) steps.push_back(b_.word(corner >> axis & 1));
      Value term = fetch(b_.alu(Op::iadd, first, b_.vec(steps)));
      for (unsigned axis = 0; axis < axes(); ++axis)
        term = b_.alu(Op::fmul, term, b_.component(corner >> axis & 1 ? upper : lower, axis));
      sum = sum == Value::none ? term : b_.alu(Op::fadd, sum, term);
    }
    return sum;
  }

  // Under `repeat`, the index is at most one texel outside. Without addressing, a texel outside is undefined.
  Value fetch(Value index) {
    const Value size = b_.read(size_, axes()), is_outside = b_.alu(Op::uge, index, size);
    const Value inside = clamped(index, size);
    const Value opposite = b_.alu(Op::isub, b_.alu_imm(Op::isub, size, 1), inside);
    const Value wraps = b_.alu(Op::iand, is_outside, addresses_by(SamplerFlags::repeat));
    const Value addressed = b_.select(wraps, opposite, inside);
    const Value chosen = b_.select(addresses_by(SamplerFlags::none), index, addressed);
    std::vector<Value> place;
    Value any_outside = b_.boolean(false);
    for (unsigned axis = 0; axis < axes(); ++axis) {
      place.push_back(b_.component(chosen, axis));
      any_outside = b_.alu(Op::ior, any_outside, b_.component(is_outside, axis));
    }
    if (shape_.is_layered) place.push_back(layer_);
    const Value texel = checked(body_, b_.emit(Op::fetch, texel_, {image_, b_.vec(place)}));
    const Value is_border = b_.alu(Op::iand, any_outside, addresses_by(SamplerFlags::clamp_to_border));
    return b_.select(is_border, b_.constant(texel_, 0), texel);
  }

  Body& body_;
  ir::Builder& b_;
  Value image_;
  ir::ImageType shape_;
  Value sampler_;
  Type texel_;
  Value size_, addressing_, layer_ = Value::none;
};

Type texel_for(Type used) { return (used.is_float() ? ir::f32 : ir::u32).vector(4); }

// read_imageh gives halves, and a depth image one component.
Value from_texel(ir::Builder& b, Value texel, Type type) {
  return b.convert(type.is_float() ? Op::f2f : Op::u2u, type, b.read(texel, std::min<unsigned>(type.components, 4)));
}

ir::ImageType shape_of(Body& body, Id image) { return image_type(body.index, body.index.type_of(image)); }

Value texel_place(Body& body, Id image, Id coordinate) {
  const Value whole = body.number(coordinate);
  const unsigned count = shape_of(body, image).size_components();
  if (body.fn.type(whole).components < count) reject("a coordinate has too few components");
  return body.b.read(whole, count);
}

// An image has one level, so `Lod 0` is all that can be said.
void require_no_level(Body& body, Instruction in, uint32_t mask_word) {
  if (in.word_or(mask_word, 0) == 0) return;
  const bool has_level = in.as<spv::ImageOperandsMask>(mask_word) == spv::ImageOperandsMask::Lod;
  const Value level = has_level ? body.number(in[mask_word + 1]) : Value::none;
  if (!has_level || body.fn.op(level) != Op::constant || body.fn[level].imm != 0)
    unsupported("mipmapped and multisampled images in a kernel");
}

Value read_through_sampler(Body& body, Instruction in) {
  require_no_level(body, in, 5);
  const Instruction pair = body.index.definition(in[3]);
  if (pair.op() != spv::Op::OpSampledImage) unsupported("an image and a sampler that are passed on as a pair");
  const Type type = body.numeric_result(in);
  body.b.flags = ir::Flag::strict;
  SampledRead sampled(body, body.pointer(pair[3]), shape_of(body, pair[3]), body.number(pair[4]), texel_for(type));
  return from_texel(body.b, sampled.read(body.number(in[4])), type);
}

Value read_without_sampler(Body& body, Instruction in) {
  require_no_level(body, in, 5);
  const Type type = body.numeric_result(in);
  const Op op = shape_of(body, in[3]).kind == ir::ImageType::Kind::storage ? Op::image_load : Op::fetch;
  const Value place = texel_place(body, in[3], in[4]);
  body.b.flags = ir::Flag::strict;
  return from_texel(body.b, checked(body, body.b.emit(op, texel_for(type), {body.pointer(in[3]), place})), type);
}

void write_kernel_texel(Body& body, Instruction in) {
  require_no_level(body, in, 4);
  ir::Builder& b = body.b;
  const Value place = texel_place(body, in[1], in[2]), given = body.number(in[3]);
  const Type type = b.fn.type(given);
  b.flags = ir::Flag::strict;
  const Value texel =
      b.convert(type.is_float() ? Op::f2f : Op::u2u, texel_for(type), type.components == 1 ? b.splat(given, 4) : given);
  checked(body, b.emit(Op::image_store, ir::no_type, {body.pointer(in[1]), place, texel}));
}

// Whether the first instruction that moves texels of the argument has floats. The kernel's type does not say.
bool holds_floats(const Translation& translation, Id argument) {
  using enum spv::Op;
  const Index& index = translation.index;
  std::set<Id> same{argument};  // The image, and the variables that hold it.
  for (size_t known = 0; known != same.size();) {
    known = same.size();
    for (const Instruction in : Instructions(translation.binary.words)) {
      const spv::Op op = in.op();
      if (op == OpStore && same.contains(in[2])) same.insert(in[1]);
      if ((op == OpLoad || op == OpSampledImage || op == OpCopyObject) && same.contains(in[3])) same.insert(in[2]);
      for (uint32_t i = 4; op == OpFunctionCall && i < in.size(); ++i) {
        const std::vector<Instruction>& parameters = index.function(in[3]).parameters;
        if (same.contains(in[i]) && i - 4 < parameters.size()) same.insert(parameters[i - 4][2]);
      }
      const bool reads = (op == OpImageRead || op == OpImageSampleExplicitLod) && same.contains(in[3]);
      if (!reads && !(op == OpImageWrite && same.contains(in[1]))) continue;
      const Instruction type = index.definition(reads ? in[1] : index.type_of(in[3]));
      return (type.op() == OpTypeVector ? index.definition(type[2]) : type).op() == OpTypeFloat;
    }
  }
  return true;
}

}  // namespace

uint32_t sampler_flags(Instruction constant) {
  const bool is_linear = constant.as<spv::SamplerFilterMode>(5) == spv::SamplerFilterMode::Linear;
  return constant[3] << 1 | (constant[4] != 0 ? SamplerFlags::normalized : 0) |
         (is_linear ? SamplerFlags::linear : SamplerFlags::nearest);
}

ir::ImageType image_of_argument(const Translation& translation, Id argument) {
  ir::ImageType image = image_type(translation.index, translation.index.type_of(argument));
  if (!holds_floats(translation, argument)) image.texels = ir::ImageType::Texels::unsigned_ints;
  return image;
}

bool read_kernel_image_operation(Body& body, Instruction in) {
  switch (in.op()) {
    case spv::Op::OpSampledImage: break;  // Its user looks back.
    case spv::Op::OpImageSampleExplicitLod: body.define(in, read_through_sampler(body, in)); break;
    case spv::Op::OpImageRead: body.define(in, read_without_sampler(body, in)); break;
    case spv::Op::OpImageWrite: write_kernel_texel(body, in); break;
    case spv::Op::OpImageQuerySize:
    case spv::Op::OpImageQuerySizeLod: {
      const Type type = body.numeric_result(in);
      const Value size = checked(body, body.b.emit(Op::image_size, type.of(ir::u32), {body.pointer(in[3])}));
      body.define(in, body.b.convert(Op::u2u, type, size));
      break;
    }
    default: return false;
  }
  return true;
}

}  // namespace lockstep::spirv::reading
