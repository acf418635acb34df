// Textures and storage images. Coordinates are texel centres and levels are whole, so that most results are exact.
#include <fmt/format.h>

#include "compiler/ir/graphics.h"
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/graphics.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"
#include "interpreter/graphics/image.h"
#include "oracle/test/full_screen.h"

namespace lockstep::gen {
namespace {

using graphics::Usage;
using Kind = ir::ImageType::Kind;
using Texels = ir::ImageType::Texels;

constexpr size_t most_textures = 3;
constexpr uint32_t storage_row = 8, samples_per_texel = 4;
constexpr uint8_t spirv_rgba32ui = 30, spirv_r32ui = 33;  // SPIR-V's numbers for these image formats.

ir::Variable declare(Context& c, std::string_view stem, ir::ImageType image, uint32_t descriptors) {
  const uint32_t binding = c.bindings++;
  return c.module.variables.add({.name = fmt::format("{}{}", stem, binding),
                                 .type = ir::u32,
                                 .space = ir::Space::opaque,
                                 .resource = {.binding = binding},
                                 .descriptors = descriptors,
                                 .image = image});
}

graphics::Sampler some_sampler(Context& c, const graphics::Format& format) {
  graphics::Sampler sampler{.max_lod = c.random.pick({0.0F, 1.0F, 4.0F, 4.0F})};
  for (graphics::AddressMode& mode : sampler.address_modes)
    mode = static_cast<graphics::AddressMode>(c.random.below(4));
  sampler.border = static_cast<graphics::Border>(2 * c.random.below(3) + format.is_integer());
  sampler.compares = format.has_depth;
  if (sampler.compares) sampler.compare = static_cast<graphics::Compare>(c.random.between(1, 6));
  // Every device filters these.
  if (!format.is_integer() && format.channels[0].bits < 32 && !format.has_depth &&
      c.random.percent(odds::images::linear_filter)) {
    sampler.mag_filter = sampler.min_filter = graphics::Filter::linear;
  }
  return sampler;
}

void add_slices(Context& c, graphics::View& view) {
  if (!c.has(Feature::layered_images) || view.dimensions == 0 || view.dimensions == 3) return;
  view.is_cube = view.dimensions == 2 && !c.profile.is_opencl() && c.random.percent(50);
  if (view.is_cube) view.size[1] = view.size[0];
  if (!view.is_cube || (c.random.percent(40) && c.profile.can("imageCubeArray"))) view.layers = c.random.between(1, 3);
}

Robustness::Level robustness_of(const Context& c, const graphics::View& view) {
  return view.dimensions == 0 ? c.profile.robustness.buffers : c.profile.robustness.images;
}

bool draws_stray_texel(Context& c, const graphics::View& view) {
  return robustness_of(c, view) != Robustness::Level::none && c.random.percent(odds::bounds::stray_texel);
}

// No device can be given such an image.
bool draws_samples(Context& c, const graphics::View& view) {
  return view.dimensions == 2 && !view.has_slices() && !c.profile.is_opencl() && !c.profile.limits->needs_spirv &&
         c.random.percent(odds::images::multisampled);
}

// The samples of a texel lie side by side. The writer makes an image multisampled if all its columns have this form.
Value column_of_sample(Context& c, Value texel, Value sample) {
  const Value first = c.b().alu_imm(Op::imul, texel, samples_per_texel);
  return c.b().alu(Op::iadd, first, c.b().alu_imm(Op::iand, sample, samples_per_texel - 1));
}

Texels texels_of(const graphics::Format& format) {
  return !format.is_integer()             ? Texels::floats
         : format.channels[0].is_signed() ? Texels::signed_ints
                                          : Texels::unsigned_ints;
}

Texture new_texture(Context& c) {
  Texture texture;
  graphics::View& view = texture.binding.view;
  const char* name = c.random.pick({"R32G32B32A32_UINT", "R32G32B32A32_UINT", "R32_UINT", "R8G8B8A8_SINT",
                                    "R32G32B32A32_SFLOAT", "R16G16B16A16_SFLOAT", "R8G8B8A8_UNORM", "D32_SFLOAT"});
  view.format = graphics::format_named(name).value_or(0);
  // Only a graphics queue may fill a depth image.
  if (graphics::format_of(view.format).has_depth && !c.profile.limits->takes_graphics)
    view.format = graphics::format_named("R32_SFLOAT").value_or(0);
  if (c.profile.is_opencl()) {
    name = c.random.pick({"R32G32B32A32_UINT", "R32_UINT", "R32G32B32A32_SFLOAT", "R16G16B16A16_SFLOAT"});
    view.format = graphics::format_named(name).value_or(0);
  }
  const graphics::Format& format = graphics::format_of(view.format);
  view.dimensions = format.has_depth ? 2 : c.random.pick<uint8_t>({2, 2, 2, 2, 1, 3, 0});
  for (size_t axis = 0; axis < std::max<size_t>(view.dimensions, 1); ++axis)
    view.size[axis] = c.random.pick({4U, view.dimensions == 3 ? 2U : 8U});
  add_slices(c, view);
  // A kernel's image has one level, and neither it nor a multisampled one has a sampler bound.
  texture.has_samples = format.is_integer() && draws_samples(c, view);
  const bool has_sampler = view.dimensions != 0 && !c.profile.is_opencl() && !texture.has_samples;
  if (has_sampler && c.random.percent(odds::images::mipmapped))
    view.levels = static_cast<uint8_t>(std::bit_width(view.size[0]));
  const ir::ImageType image{
      has_sampler && c.random.percent(odds::images::combined_sampler) ? Kind::combined : Kind::sampled,
      texels_of(format),
      view.dimensions,
      0,
      view.is_cube,
      view.layers != 0};
  view.usage = usage_of(image);
  texture.binding.sampler = some_sampler(c, format);
  const bool is_array = has_sampler && c.random.percent(odds::images::descriptor_array);
  const uint32_t descriptors = is_array ? c.random.between(2, 3) : 0;
  texture.variable = texture.sampler = declare(c, "texture", image, descriptors);
  if (has_sampler && view.usage == Usage::sampled_image) texture.sampler = declare(c, "sampler", {Kind::sampler}, 0);
  return c.textures.emplace_back(texture);
}

Texture some_texture(Context& c) {
  std::vector<Texture> sampled;
  for (const Texture& texture : c.textures) {
    if (c.module.variables[texture.variable].image.kind < Kind::storage) sampled.push_back(texture);
  }
  const bool is_new =
      sampled.empty() || (sampled.size() < most_textures && c.random.percent(odds::images::new_texture));
  return is_new ? new_texture(c) : c.random.pick(sampled);
}

class Lookup {
 public:
  explicit Lookup(Context& c)
      : c_(c),
        b_(c.b()),
        texture_(some_texture(c)),
        view_(texture_.binding.view),
        data_(c.module.variables[texture_.variable]) {}

  void build() {
    const uint32_t roll = c_.random.below(20);
    if (roll == 0 || (roll < 4 && is_plain())) return query();
    if (is_plain()) return fetch();
    if (roll < 5 && !texture_.binding.sampler.compares && !view_.is_cube) return fetch();
    if (roll < 8 && view_.dimensions == 2) return filter(Op::gather);
    if (roll < 14 && c_.has(Feature::derivatives) && c_.is_uniform_flow())
      return filter(one_of(c_, {Op::sample, Op::sample_bias}));
    filter(roll < 17 ? Op::sample_lod : Op::sample_grad);
  }

 private:
  // It has neither levels nor a sampler.
  bool is_plain() const { return view_.dimensions == 0 || c_.profile.is_opencl() || texture_.has_samples; }
  unsigned axes() const { return std::max<unsigned>(view_.dimensions, 1); }
  Type texel_type() const { return (data_.image.texels == Texels::floats ? ir::f32 : ir::u32).vector(4); }
  Value real(Value integer) const { return b_.convert(Op::u2f, ir::f32, integer); }
  Value times(Value number, double factor) const { return b_.alu(Op::fmul, number, b_.number(ir::f32, factor)); }
  Value plus(Value number, double term) const { return b_.alu(Op::fadd, number, b_.number(ir::f32, term)); }

  template <class Make>
  Value for_each_axis(const Make& make, unsigned count) const {
    std::vector<Value> parts;
    for (unsigned axis = 0; axis < count; ++axis) parts.push_back(make(axis));
    return parts.size() == 1 ? parts[0] : b_.vec(parts);
  }

  // An implicit level of detail is undefined if the lanes of a quad use different images.
  Value image(bool may_diverge) const {
    if (data_.descriptors == 0) return b_.deref_var(texture_.variable);
    Value index = b_.word(c_.random.below(data_.descriptors));
    if (may_diverge && c_.profile.can("shaderSampledImageArrayNonUniformIndexing") &&
        c_.random.percent(odds::images::divergent_descriptor)) {
      index = index_below(c_, data_.descriptors);
    } else if (c_.has(Feature::uniform_buffers) && c_.profile.can("shaderSampledImageArrayDynamicIndexing")) {
      index = uniform_below(c_, data_.descriptors);
    }
    return b_.deref_var(texture_.variable, index);
  }

  void use(Value result, bool is_exact) const {
    const graphics::Format& format = graphics::format_of(view_.format);
    if (!is_exact || format.is_normalized() || format.has_depth) return output(c_, result);
    c_.offer(c_.know(result, format.is_integer() ? Facts() : small_facts(small_input_max(32), small_input_scale)));
  }

  void query() const {
    const Value handle = image(true);
    const Type size = ir::u32.vector(data_.image.size_components());
    if (is_plain() && !texture_.has_samples) return c_.offer(b_.emit(Op::image_size, size, {handle}));
    if (!is_plain() && c_.random.percent(30)) return c_.offer(b_.emit(Op::image_levels, ir::u32, {handle}));
    c_.offer(b_.emit(Op::image_size, size, {handle, view_.levels == 1 ? b_.word(0) : some_index(c_, view_.levels)}));
  }

  void fetch() const {
    const uint32_t level = c_.random.below(view_.levels);
    const graphics::Extent size = graphics::level_size(view_, level);
    const bool shifts = !is_plain() && c_.random.percent(30);
    const ir::TexelOffsets offsets{shifts ? -1 : 0};
    const bool strays = draws_stray_texel(c_, view_);
    const Value coordinate = for_each_axis(
        [&](unsigned axis) {
          if (axis == 0 && texture_.has_samples) {
            const Value texel = some_index(c_, size[0] / samples_per_texel + strays);
            return column_of_sample(c_, texel, operand(c_, ir::u32, 0));
          }
          if (strays) return b_.alu_imm(Op::isub, some_index(c_, size[axis] + 2), view_.dimensions == 0 ? 0 : 1);
          const Value inside = size[axis] == 1 ? b_.word(0) : some_index(c_, size[axis]);
          return offsets[axis] == 0 ? inside : b_.alu_imm(Op::iadd, inside, 1);
        },
        data_.image.size_components());
    std::vector<ir::Src> srcs{image(true), coordinate};
    if (view_.dimensions != 0 && !c_.profile.is_opencl()) srcs.emplace_back(b_.word(level));
    use(b_.emit({.op = Op::fetch, .type = texel_type(), .imm = ir::pack_offsets(offsets)}, srcs),
        !strays || robustness_of(c_, view_) == Robustness::Level::exact);
  }

  // Normalized coordinates from -1 to 2, so that the address modes matter. They are texel centres, except that a
  // gather's lie between four texels.
  Value coordinate(Op op, bool ties) const {
    if (view_.is_cube) return direction(op, ties);
    const double step = c_.random.pick({1.0, 2.0, 4.0});
    const bool follows_pixel = op <= Op::sample_bias && c_.random.percent(80);
    return for_each_axis(
        [&](unsigned axis) {
          if (axis == axes()) return layer(ties);
          const double side = view_.size[axis];
          if (follows_pixel) {
            const Value pixel = b_.component(b_.emit(Op::frag_coord, ir::f32.vector(4)), axis % 2);
            return plus(times(pixel, axis < 2 ? step / side : 0), 0.25 / side);
          }
          return times(plus(real(some_index(c_, 3 * view_.size[axis])), (op == Op::gather ? 0 : 0.5) - side), 1 / side);
        },
        data_.image.size_components());
  }

  // From before the first to beyond the last.
  Value layer(bool ties) const {
    const double shift = ties ? -0.5 : c_.random.pick({-1.0, -0.75, -1.25});
    return plus(real(some_index(c_, view_.layers + 2)), shift);
  }

  // Towards the centre of a texel on any face, or for a gather or a tie to where texels and faces meet.
  Value direction(Op op, bool ties) const {
    const uint32_t side = view_.size[0];
    const bool is_between = ties || op == Op::gather;
    const auto across = [&] {
      return plus(times(real(some_index(c_, side + is_between)), 2), (is_between ? 0.0 : 1.0) - side);
    };
    const std::array<Value, 3> parts{plus(times(real(some_index(c_, 2)), 2.0 * side), -1.0 * side), across(), across()};
    const Value major = some_index(c_, 3);
    return for_each_axis(
        [&](unsigned axis) {
          if (axis == 3) return layer(ties);
          const Value minor = b_.select(b_.alu_imm(Op::ieq, major, (axis + 1) % 3), parts[1], parts[2]);
          return b_.select(b_.alu_imm(Op::ieq, major, axis), parts[0], minor);
        },
        data_.image.coordinates(true));
  }

  void filter(Op op) const {
    const graphics::Sampler& sampler = texture_.binding.sampler;
    const bool ties = view_.has_slices() && c_.random.percent(odds::images::tie);
    const Value handle = image(op > Op::sample_bias);
    std::vector<ir::Src> srcs{handle, texture_.sampler == texture_.variable ? handle : b_.deref_var(texture_.sampler),
                              coordinate(op, ties)};
    if (op == Op::sample_lod || op == Op::sample_bias) srcs.emplace_back(plus(real(some_index(c_, 4)), -1));
    for (unsigned along = 0; along < 2 && op == Op::sample_grad; ++along) {
      const Value texels = real(apply(c_, Op::ishl, {b_.word(1), some_index(c_, 3)}));
      srcs.emplace_back(
          for_each_axis([&](unsigned axis) { return times(texels, axis == along ? 1.0 / view_.size[axis] : 0); },
                        view_.is_cube ? 3 : axes()));
    }
    if (sampler.compares) srcs.emplace_back(times(real(some_index(c_, 5)), 0.25));
    ir::TexelOffsets offsets{};
    for (unsigned axis = 0; axis < axes() && !view_.is_cube && c_.random.percent(30); ++axis)
      offsets[axis] = static_cast<int32_t>(c_.random.below(16)) - 8;
    const auto component = static_cast<uint8_t>(op == Op::gather && !sampler.compares ? c_.random.below(4) : 0);
    const Type type = sampler.compares && op != Op::gather ? ir::f32 : texel_type();
    const Value result = b_.emit({.op = op, .type = type, .mode = component, .imm = ir::pack_offsets(offsets)}, srcs);
    const bool is_nearest = op == Op::sample_lod && sampler.mag_filter == graphics::Filter::nearest;
    use(result, !ties && (is_nearest || (op == Op::gather && !view_.is_cube)));
  }

  Context& c_;
  ir::Builder& b_;
  const Texture texture_;
  const graphics::View& view_;
  const ir::VariableData data_;
};

graphics::Known some_channel(Context& c, const graphics::Format& format) {
  if (format.is_integer())
    return {static_cast<uint32_t>(format.channels[0].bits == 8 ? sign_extend(c.bulk.next(), 8)
                                                               : static_cast<int64_t>(input_integer(c.bulk, 32)))};
  if (format.has_depth) return graphics::Known::of(static_cast<float>(c.bulk.below(5)) / 4);
  if (format.is_normalized()) return graphics::Known::of(static_cast<float>(c.bulk.below(256)) / 255);
  return {static_cast<uint32_t>(small_float(c.bulk, 32, small_input_max(32), small_input_scale))};
}

}  // namespace

bool texture_lookup(Context& c, uint32_t) {
  Lookup(c).build();
  return true;
}

// A new image with a texel for each invocation. A kernel, or a shader of a draw, does not read back what it wrote.
bool storage_texel(Context& c, uint32_t) {
  if (c.textures.size() >= 2 * most_textures) return false;
  ir::Builder& b = c.b();
  const bool is_word = c.random.percent(odds::images::single_channel);
  const uint32_t count = c.profile.invocations() * c.profile.group_count();
  graphics::View view{.dimensions = c.random.pick<uint8_t>({2, 2, 0})};
  view.size = {view.dimensions == 0 ? count : storage_row,
               view.dimensions == 0 ? 1 : align_up(count, storage_row) / storage_row, 1};
  add_slices(c, view);
  const uint32_t rows = view.size[1];
  const ir::ImageType image{Kind::storage,   Texels::unsigned_ints,
                            view.dimensions, is_word ? spirv_r32ui : spirv_rgba32ui,
                            view.is_cube,    view.layers != 0};
  view.usage = usage_of(image);
  view.format = graphics::format_in_spirv(image.format).value_or(0);
  const Texture texture{.variable = declare(c, "image", image, 0), .binding = {.view = view}};
  c.textures.push_back(texture);
  Value at = global_index(c);
  const bool strays = draws_stray_texel(c, view),
             is_exact = !strays || robustness_of(c, view) == Robustness::Level::exact;
  if (strays) {
    const Value leaves = condition(c);
    at = b.select(leaves, b.alu_imm(Op::iadd, at, std::max(count, storage_row * rows * view.slices())), at);
  }
  if (view.has_slices()) {
    const Value texel = b.alu_imm(Op::udiv, at, view.slices());
    at = b.vec({b.alu_imm(Op::umod, texel, storage_row), b.alu_imm(Op::udiv, texel, storage_row),
                b.alu_imm(Op::umod, at, view.slices())});
  } else if (draws_samples(c, view)) {
    const Value texel = b.alu_imm(Op::udiv, b.alu_imm(Op::umod, at, storage_row), samples_per_texel);
    at = b.vec({column_of_sample(c, texel, at), b.alu_imm(Op::udiv, at, storage_row)});
  } else if (image.dimensions == 2) {
    at = b.vec({b.alu_imm(Op::umod, at, storage_row), b.alu_imm(Op::udiv, at, storage_row)});
  }
  const auto use = [&](Value result, bool is_fixed) { is_fixed ? c.offer(result) : output(c, result); };
  const bool is_used_once = c.profile.draws() || c.profile.is_opencl();
  const bool has_fixed_atomics = !strays || view.dimensions != 0;
  for (uint32_t left = is_used_once ? 1 : c.random.between(1, 3); left != 0; --left) {
    const Value handle = b.deref_var(texture.variable);
    const uint32_t roll = c.random.below(is_word && !is_used_once ? 5 : 3);
    if (roll == 0) {
      use(b.emit(Op::image_load, ir::u32.vector(4), {handle, at}), is_exact);
    } else if (roll < 3) {
      b.emit(Op::image_store, ir::no_type, {handle, at, varying(c, ir::u32.vector(4), 1)});
    } else if (c.random.percent(20)) {
      use(b.emit(Op::image_atomic, ir::u32, {handle, at, operand(c, ir::u32, 0), operand(c, ir::u32, 0)}),
          has_fixed_atomics);
    } else {
      const Op combine =
          one_of(c, {Op::mov, Op::iadd, Op::imin, Op::imax, Op::umin, Op::umax, Op::iand, Op::ior, Op::ixor});
      use(b.emit({.op = Op::image_atomic, .type = ir::u32, .combine = combine}, {handle, at, operand(c, ir::u32, 0)}),
          has_fixed_atomics);
    }
  }
  return true;
}

// A helper beyond the framebuffer's edge reads nothing certain, so the texel goes straight to the results.
bool read_attachment(Context& c, uint32_t) {
  const auto is_attachment = [](const Texture& texture) {
    return texture.binding.view.usage == Usage::input_attachment;
  };
  const auto index = static_cast<uint8_t>(std::ranges::count_if(c.textures, is_attachment));
  if (index == most_textures) return false;
  const uint8_t format = graphics::format_named(c.random.pick({"R32G32B32A32_UINT", "R32G32B32A32_SFLOAT",
                                                               "R8G8B8A8_UNORM", "R32_SINT", "D16_UNORM"}))
                             .value_or(0);
  const Texels texels = texels_of(graphics::format_of(format));
  const ir::Variable variable =
      declare(c, "attachment", {.kind = Kind::attachment, .texels = texels, .dimensions = 2, .attachment = index}, 0);
  c.textures.push_back({.variable = variable,
                        .binding = {.view = {.usage = Usage::input_attachment,
                                             .format = format,
                                             .dimensions = 2,
                                             .size = c.profile.workgroup_size}}});
  output(c, c.b().emit(Op::attachment_load, (texels == Texels::floats ? ir::f32 : ir::u32).vector(4),
                       {c.b().deref_var(variable)}));
  return true;
}

void bind_textures(Context& c, Test& test, Launch& launch, const std::string& suffix) {
  for (const Texture& texture : c.textures) {
    const ir::VariableData& data = c.module.variables[texture.variable];
    const graphics::Format& format = graphics::format_of(texture.binding.view.format);
    Binding binding = texture.binding;
    if (binding.view.dimensions == 0) binding.view.size = {1, 1, 1};
    if (binding.view.usage != Usage::combined_image_sampler) binding.sampler = {};
    for (binding.resource = data.resource; binding.resource.element < std::max(data.descriptors, 1U);
         ++binding.resource.element) {
      const std::string number = data.descriptors == 0 ? "" : fmt::format("_{}", binding.resource.element);
      Bytes& bytes = add_image(test, launch, data.name + number + suffix, binding).bytes;
      bytes.resize(graphics::image_bytes(texture.binding.view));
      for (size_t at = 0; at < bytes.size(); at += format.bytes) {
        graphics::write_texel(
            format, {&bytes[at]},
            {some_channel(c, format), some_channel(c, format), some_channel(c, format), some_channel(c, format)});
      }
    }
    if (binding.view.usage != Usage::sampled_image || texture.sampler == texture.variable) continue;
    const ir::VariableData& sampler = c.module.variables[texture.sampler];
    add_image(test, launch, sampler.name + suffix,
              {.resource = sampler.resource, .view = {Usage::sampler}, .sampler = texture.binding.sampler});
  }
}

}  // namespace lockstep::gen
