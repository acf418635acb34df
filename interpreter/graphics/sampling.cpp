#include "interpreter/graphics/sampling.h"

#include "interpreter/graphics/cube.h"

namespace lockstep::graphics {
namespace {

constexpr double least_texel_precision = 1.0 / 16;  // Of a position within a texel, and of a level of detail.
constexpr double farthest_texel = 1 << 24, least_lod = -64;

using Point = std::array<double, 3>;  // In texels.

bool holds(Compare compare, double a, double b) {
  // The bits of the encoding are less, equal and greater.
  const unsigned order = a < b ? 1 : a == b ? 2 : a > b ? 4 : 0;
  return order == 0 ? compare == Compare::not_equal || compare == Compare::always
                    : (static_cast<unsigned>(compare) & order) != 0;
}

int32_t wrapped(int32_t i, int32_t size, AddressMode mode) {
  if (i >= 0 && i < size) return i;
  const auto mirrored = [](int32_t n) { return n >= 0 ? n : -1 - n; };
  switch (mode) {
    case AddressMode::repeat: return (i % size + size) % size;
    case AddressMode::mirrored_repeat: return size - 1 - mirrored((i % (2 * size) + 2 * size) % (2 * size) - size);
    case AddressMode::clamp_to_edge: return std::clamp(i, 0, size - 1);
    case AddressMode::clamp_to_border: return i;
    default: return std::min(mirrored(i), size - 1);
  }
}

Texel with_doubt(Texel texel, Doubt doubt) {
  for (Known& component : texel) component = component.with(doubt);
  return texel;
}

void join_texels(const Image& image, Texel& result, const Texel& other) {
  for (size_t c = 0; c < 4; ++c) result[c] = result[c].or_else(other[c], !image.format.is_integer());
}

// For one layer, or one face of a cube.
class TextureUnit {
 public:
  TextureUnit(const Image& image, const Sampler& sampler, const Lookup& lookup, int32_t slice)
      : image_(image), sampler_(sampler), lookup_(lookup), slice_(slice), is_loose_(is_loose(image.ledger)) {}

  Texel sample() const {
    const Choice chosen = choice_for(lookup_.lod.real());
    if (!image_.ledger && lookup_.lod.is_exact()) return filter(chosen, own_point(chosen.level));
    Texel result = around(chosen.level, chosen.filter, [&](const Point& at) { return filter(chosen, at); });
    if (lookup_.lod.is_exact() && !is_loose_) return result;
    const double slack = is_loose_ ? least_texel_precision : 0;
    const bool is_lost = lookup_.lod.is_lost();
    const Choice first = choice_for(is_lost ? -HUGE_VAL : lookup_.lod.least() - slack);
    const Choice last = choice_for(is_lost ? HUGE_VAL : lookup_.lod.most() + slack);
    for (uint32_t level = first.level; level <= last.level; ++level) {
      // Only level 0 is ever magnified.
      for (const Choice other :
           {Choice{level, level == first.level ? first.filter : last.filter}, Choice{level, last.filter}}) {
        if (other != chosen)
          join(result, around(level, other.filter, [&](const Point& at) { return filter(other, at); }));
      }
    }
    return result;
  }

  Texel gather(unsigned component) const {
    return around(0, Filter::linear, [&](const Point& at) {
      const Position first = corner(at, 0.5);
      const auto one = [&](int32_t x, int32_t y) {
        const Position position{first[0] + x, first[1] + y, 0};
        const Known value = seamless_texel(position, 0)[component];
        // Vulkan's rule for the edges of a cube goes by the filter, of which a gather has none.
        const bool may_clamp =
            is_loose_ && (sampler_.mag_filter == Filter::nearest || sampler_.min_filter == Filter::nearest);
        return may_clamp && image_.view().is_cube ? value.or_else(texel(position, 0)[component], gives_floats())
                                                  : value;
      };
      return Texel{one(0, 1), one(1, 1), one(1, 0), one(0, 0)};
    });
  }

 private:
  struct Choice {
    uint32_t level;
    Filter filter;
    bool operator==(const Choice&) const = default;
  };

  Choice choice_for(double lod) const {
    lod = std::min<double>(std::max<double>(std::isnan(lod) ? 0 : lod, sampler_.min_lod), sampler_.max_lod);
    const double level = std::clamp(std::ceil(lod + 0.5) - 1, 0.0, image_.levels() - 1.0);
    return {static_cast<uint32_t>(level), lod <= 0 ? sampler_.mag_filter : sampler_.min_filter};
  }

  bool gives_floats() const { return !image_.format.is_integer(); }

  void join(Texel& result, const Texel& other) const { join_texels(image_, result, other); }

  double in_texels(double coordinate, unsigned axis, uint32_t level) const {
    const double scaled = sampler_.unnormalized ? coordinate : coordinate * image_.size(level)[axis];
    return std::isnan(scaled) ? 0 : std::clamp(scaled, -farthest_texel, farthest_texel) + lookup_.offsets[axis];
  }

  Point own_point(uint32_t level) const {
    Point at{};
    for (unsigned axis = 0; axis < lookup_.dimensions; ++axis)
      at[axis] = in_texels(lookup_.coordinate[axis].real(), axis, level);
    return at;
  }

  // What `look` gives at the coordinate, joined with what it gives wherever else a device may take that to be. Filters
  // are monotone between the centres of texels, so the ends of the doubt and one centre within it stand for all.
  template <class Look>
  Texel around(uint32_t level, Filter how, const Look& look) const {
    const Point at = own_point(level);
    std::array<Point, 3> others{};  // For each axis.
    Doubt doubt = Doubt::none;
    for (unsigned axis = 0; image_.ledger && axis < lookup_.dimensions; ++axis) {
      const Known& given = lookup_.coordinate[axis];
      const double slack = is_loose_ ? least_texel_precision + std::fabs(at[axis]) * 0x1p-20 : 0;
      const double low = in_texels(given.least(), axis, level) - slack,
                   high = in_texels(given.most(), axis, level) + slack;
      others[axis] = {low, high, how == Filter::linear ? std::clamp(std::floor(high - 0.5) + 0.5, low, high) : low};
      doubt = std::max(doubt, low == high && std::isfinite(given.real()) ? given.doubt : Doubt::bounded);
      if (given.is_lost() || high - low > 1 || !std::isfinite(given.real()))
        doubt = std::max({doubt, given.doubt, Doubt::unknown});
    }
    Texel result = look(at);
    if (doubt != Doubt::bounded) return with_doubt(result, doubt);
    const unsigned ways = how == Filter::linear ? 3 : 2;
    for (unsigned n = 0; n < std::pow(ways, lookup_.dimensions); ++n) {
      Point other{};
      for (unsigned axis = 0, rest = n; axis < lookup_.dimensions; ++axis, rest /= ways)
        other[axis] = others[axis][rest % ways];
      if (how == Filter::linear || corner(other, 0) != corner(at, 0)) join(result, look(other));
    }
    return result;
  }

  Position corner(const Point& at, double shift) const {
    Position position{};
    for (unsigned axis = 0; axis < lookup_.dimensions; ++axis)
      position[axis] = static_cast<int32_t>(std::floor(at[axis] - shift));
    return position;
  }

  Texel border() const {
    const Known one = gives_floats() ? Known::of(1) : Known{1};
    Texel texel{{{}, {}, {}, one}};
    for (const Channel& channel : image_.format.channels) {
      const Border needed = channel.component == 3 ? Border::float_opaque_black : Border::float_opaque_white;
      texel[channel.component] = sampler_.border >= needed ? one : Known{};
    }
    return texel;
  }

  Texel texel(Position position, uint32_t level) const {
    for (unsigned axis = 0; axis < lookup_.dimensions; ++axis) {
      const AddressMode mode = image_.view().is_cube ? AddressMode::clamp_to_edge : sampler_.address_modes[axis];
      position[axis] = wrapped(position[axis], static_cast<int32_t>(image_.size(level)[axis]), mode);
    }
    if (image_.view().has_slices()) position[lookup_.dimensions] = slice_;
    return texel_at(position, level);
  }

  // Beyond the edge of a cube's face lies the next face. Beyond a corner, Vulkan fixes the result only if the three
  // texels there are equal.
  Texel seamless_texel(Position position, uint32_t level) const {
    if (!image_.view().is_cube) return texel(position, level);
    const auto side = static_cast<int32_t>(image_.size(level)[0]);
    const int32_t x = std::clamp(position[0], 0, side - 1), y = std::clamp(position[1], 0, side - 1);
    const auto beyond = [&](int32_t s, int32_t t) {
      Position next = across_edge({std::clamp(s, -1, side), std::clamp(t, -1, side), slice_ % 6}, side);
      next[2] += slice_ / 6 * 6;
      return texel_at(next, level);
    };
    if (x == position[0] && y == position[1]) return texel(position, level);
    if (x == position[0] || y == position[1]) return beyond(position[0], position[1]);
    Texel mean = texel(position, level);
    const Texel a = beyond(position[0], y), b = beyond(x, position[1]);
    for (size_t c = 0; c < 4; ++c) {
      const Known span = mean[c].or_else(a[c], gives_floats()).or_else(b[c], gives_floats());
      if (span.is_exact()) continue;
      const bool is_open = is_loose_ || !mean[c].is_exact() || !a[c].is_exact() || !b[c].is_exact();
      if (gives_floats())
        mean[c] = Known::of(static_cast<float>((double{mean[c].real()} + a[c].real() + b[c].real()) / 3));
      if (is_open) mean[c] = mean[c].with(std::max(span.doubt, Doubt::unknown));
    }
    return mean;
  }

  Texel texel_at(Position position, uint32_t level) const {
    const std::optional<TexelPlace> place = image_.place(position, level);
    if (place && !image_.format.has_depth && !lookup_.reference) return read_texel(image_.format, *place);
    Texel value = place ? read_texel(image_.format, *place) : border();
    if (image_.format.has_depth) value[1] = {};
    if (!lookup_.reference) return value;
    Known reference = *lookup_.reference;
    if (image_.format.is_normalized() && !reference.is_lost())
      reference = quantized(image_.format.channels[0], reference, is_loose_);
    const Known passes = compared(sampler_.compare, reference, value[0]);
    const auto result = static_cast<float>(passes.bits);
    value.fill(passes.is_exact() ? Known::of(result) : Known::within(result, 0, 1));
    return sampler_.compares ? value : with_doubt(value, Doubt::undefined);
  }

  Texel filter(Choice choice, const Point& at) const {
    if (choice.filter == Filter::nearest) return texel(corner(at, 0), choice.level);
    const Position first = corner(at, 0.5);
    const Texel base = seamless_texel(first, choice.level);
    if (!gives_floats()) return with_doubt(base, Doubt::undefined);
    Texel span = base;
    std::array<double, 4> sum{}, low{}, high{};
    for (unsigned n = 0; n < 1U << lookup_.dimensions; ++n) {
      Position position = first;
      double weight = 1;
      for (unsigned axis = 0; axis < lookup_.dimensions; ++axis) {
        const double fraction = at[axis] - 0.5 - first[axis];
        weight *= (n >> axis & 1) != 0 ? fraction : 1 - fraction;
        position[axis] += static_cast<int32_t>(n >> axis & 1);
      }
      if (weight == 0) continue;
      const Texel one = n == 0 ? base : seamless_texel(position, choice.level);
      if (image_.ledger) join(span, one);
      for (size_t c = 0; c < 4; ++c) {
        sum[c] += weight * one[c].real();
        low[c] += weight * one[c].least();
        high[c] += weight * one[c].most();
      }
    }
    Texel result;
    for (size_t c = 0; c < 4; ++c) result[c] = filtered(static_cast<float>(sum[c]), low[c], high[c], span[c]);
    return result;
  }

  // A device may filter in the format's own precision. `span` joins the texels that took part.
  Known filtered(float value, double low, double high, const Known& span) const {
    if (span.doubt != Doubt::bounded) return Known::of(value).with(span.doubt);
    if (!is_loose_ && low == high) return Known::of(value);
    const Channel& channel = image_.format.channels[0];
    const double magnitude = std::max(std::fabs(span.low), std::fabs(span.high));
    const double slack = !is_loose_           ? magnitude * 0x1p-22
                         : channel.is_float() ? magnitude * 0x1p-9
                                              : std::ldexp(4.0, -std::min<int>(channel.bits, 12));
    return Known::within(value, low - slack, high + slack);
  }

  const Image& image_;
  const Sampler& sampler_;
  const Lookup& lookup_;
  int32_t slice_;
  bool is_loose_;
};

// What `look` gives in our layer and face, joined with what it gives in any other that a device may choose. A layer
// halfway between two may round to the even one or up.
template <class Look>
Texel over_slices(const Image& image, const Sampler& sampler, const Lookup& given, const Look& look) {
  const View& view = image.view();
  if (!view.has_slices() && given.dimensions <= 3) return look(TextureUnit(image, sampler, given, 0));  // No copy.
  Lookup lookup = given;
  lookup.dimensions = view.has_slices() ? view.dimensions : std::min(lookup.dimensions, 3U);
  if (!view.has_slices()) return look(TextureUnit(image, sampler, lookup, 0));
  const bool is_open = is_loose(image.ledger);
  const Known layer = view.layers == 0 ? Known() : lookup.coordinate[view.is_cube ? 3 : view.dimensions];
  const auto clamped = [&](double rounded) {
    return std::isnan(rounded) ? 0 : static_cast<int32_t>(std::clamp(rounded, 0.0, std::max(view.layers, 1U) - 1.0));
  };
  const auto to_even = [](double value) { return std::isinf(value) ? value : value - std::remainder(value, 1.0); };
  const int32_t own = clamped(to_even(layer.real())), first = clamped(to_even(layer.least()));
  const int32_t last = clamped(is_open ? std::floor(static_cast<float>(layer.most()) + 0.5F) : to_even(layer.most()));
  const std::vector<FacePoint> points = view.is_cube
                                            ? face_points(lookup.coordinate, is_open)
                                            : std::vector<FacePoint>{{0, lookup.coordinate[0], lookup.coordinate[1]}};
  const auto in = [&](int32_t chosen, const FacePoint& point) {
    lookup.coordinate = {point.s, point.t};
    return look(
        TextureUnit(image, sampler, lookup, (view.is_cube ? 6 : 1) * chosen + static_cast<int32_t>(point.face)));
  };
  Texel result = in(own, points[0]);
  for (int32_t other = first; other <= last; ++other) {
    for (const FacePoint& point : points) {
      if (other != own || point.face != points[0].face) join_texels(image, result, in(other, point));
    }
  }
  const bool is_lost = layer.is_lost() || (is_open && !(std::fabs(layer.real()) < 0x1p31F));
  return is_lost ? with_doubt(result, std::max(layer.doubt, Doubt::unknown)) : result;
}

double lod_of(double scale) { return std::max(std::log2(scale), least_lod); }

Known difference(const Known& a, const Known& b) {
  const float value = a.real() - b.real();
  if (a.is_lost() || b.is_lost() || (a.is_exact() && b.is_exact()))
    return Known::of(value).with(std::max(a.doubt, b.doubt));
  return Known::within(value, a.least() - b.most(), a.most() - b.least());
}

}  // namespace

bool needs_level_of_detail(const Image& image, const Sampler& sampler) {
  return image.levels() > 1 || sampler.min_filter != sampler.mag_filter;
}

Texel sample(const Image& image, const Sampler& sampler, const Lookup& lookup) {
  return over_slices(image, sampler, lookup, [](const TextureUnit& unit) { return unit.sample(); });
}

Texel gather(const Image& image, const Sampler& sampler, const Lookup& lookup, unsigned component) {
  return over_slices(image, sampler, lookup, [&](const TextureUnit& unit) { return unit.gather(component); });
}

// Vulkan lets the length of a gradient be anything from its longest component to 2^0.5 times their sum.
Known level_of_detail(const Image& image, const Vector& at, const Vector& along_x, const Vector& along_y) {
  double length = 0, shortest = 0, longest = 0;
  Doubt doubt = is_loose(image.ledger) ? Doubt::bounded : Doubt::none;
  const View& view = image.view();
  for (const Vector* given : {&along_x, &along_y}) {
    const Vector gradient = view.is_cube ? face_gradient(at, *given, is_loose(image.ledger)) : *given;
    double squares = 0, sum = 0;
    for (size_t axis = 0; axis < (view.has_slices() ? view.dimensions : 3U); ++axis) {
      const Known& step = gradient[axis];
      const double texels = image.size()[axis];
      squares += step.real() * texels * step.real() * texels;
      sum += std::max(-step.least(), step.most()) * texels;
      shortest = std::max({shortest, step.least() * texels, -step.most() * texels});
      doubt = std::max(doubt, step.doubt);
    }
    length = std::max(length, std::sqrt(squares));
    longest = std::max(longest, std::sqrt(2.0) * sum);
  }
  const auto lod = static_cast<float>(lod_of(length));
  return doubt == Doubt::bounded ? Known::within(lod, lod_of(shortest), lod_of(longest)) : Known::of(lod).with(doubt);
}

Known level_of_detail(const Image& image, const std::array<Vector, 4>& quad) {
  Vector at = quad[0], along_x, along_y;
  for (size_t axis = 0; axis < 3; ++axis) {
    along_x[axis] = difference(quad[1][axis], quad[0][axis]);
    along_y[axis] = difference(quad[2][axis], quad[0][axis]);
    if (!is_loose(image.ledger)) continue;
    for (const Vector& pixel : quad) at[axis] = at[axis].or_else(pixel[axis], true);
    along_x[axis] = along_x[axis].or_else(difference(quad[3][axis], quad[2][axis]), true);
    along_y[axis] = along_y[axis].or_else(difference(quad[3][axis], quad[1][axis]), true);
  }
  return level_of_detail(image, at, along_x, along_y);
}

// No device need take a bias of more than 2.
Known biased(const Known& lod, const Known& bias) {
  Known negated = bias;
  negated.bits ^= 0x80000000;
  negated.low = -bias.high;
  negated.high = -bias.low;
  const Known sum = difference(lod, negated);
  return !lod.is_exact() && !(std::fabs(bias.real()) <= 2) ? sum.with(Doubt::unknown) : sum;
}

Known compared(Compare compare, const Known& a, const Known& b) {
  const Known result{holds(compare, a.real(), b.real())};
  if (compare == Compare::never || compare == Compare::always || (a.is_exact() && b.is_exact())) return result;
  const bool are_apart = !a.is_lost() && !b.is_lost() && (a.most() < b.least() || b.most() < a.least());
  const bool are_points = !a.is_lost() && !b.is_lost() && a.least() == a.most() && b.least() == b.most();
  return are_apart || are_points ? result : result.with(Doubt::unknown);
}

}  // namespace lockstep::graphics
