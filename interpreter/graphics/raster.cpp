#include "interpreter/graphics/raster.h"

#include <algorithm>

#include "interpreter/launch.h"

namespace lockstep::graphics {
namespace {

constexpr int64_t subpixels = 256;
constexpr double least_precision = 1.0 / 16;  // Of a position or an offset, by Vulkan.
constexpr double farthest = 1 << 20;

Viewport viewport_of(const DrawState& state) {
  Viewport viewport = state.viewport;
  if (viewport.width == 0)
    viewport.width = static_cast<float>(state.width), viewport.height = static_cast<float>(state.height);
  return viewport;
}

// a / b * scale + shift, for a positive b.
Known projected(const Known& a, const Known& b, double scale, double shift, bool is_loose) {
  const double real = double{a.real()} / b.real() * scale + shift;
  const auto value = static_cast<float>(real);
  const bool is_plain = b.real() == 1 && scale == 1 && shift == 0;
  if (a.is_lost() || b.is_lost()) return Known::of(value).with(std::max(a.doubt, b.doubt));
  const auto [low, high] = std::minmax({a.least() / b.least() * scale, a.least() / b.most() * scale,
                                        a.most() / b.least() * scale, a.most() / b.most() * scale});
  if (low == high && (!is_loose || is_plain)) return Known::of(value);
  const double slack = (std::max(std::fabs(low), std::fabs(high)) + std::fabs(shift)) * 0x1p-21;
  return Known::within(value, low + shift - slack, high + shift + slack);
}

}  // namespace

Triangle::Triangle(const DrawState& state, std::array<const Vertex*, 3> vertices, bool is_loose,
                   std::vector<uint32_t> clips, const std::array<std::array<double, 2>, 3>& shifts)
    : state_(state), vertices_(vertices), clips_(std::move(clips)), is_loose_(is_loose) {
  const Viewport viewport = viewport_of(state);
  for (size_t i = 0; i < 3; ++i) {
    const Known* position = &(*vertices[i])[ir::Slots::position];
    const Known& w = position[3];
    if (std::any_of(position, position + 4, [](const Known& one) { return one.is_lost(); })) {
      throw StopRun(Status::undecided, "a vertex has no fixed position");
    }
    if (!(w.least() > 0)) throw StopRun(Status::unsupported, "clipping a primitive that reaches behind the eye");
    for (size_t axis = 0; axis < 2; ++axis) {
      const double half = (axis == 0 ? viewport.width : viewport.height) / 2.0;
      const double centre = (axis == 0 ? viewport.x : viewport.y) + half + shifts[i][axis];
      const Known at = projected(position[axis], w, half, centre, false);
      const double real = double{position[axis].real()} / w.real() * half + centre;
      if (!(std::fabs(real) < farthest)) throw StopRun(Status::unsupported, "a vertex a million pixels away");
      corners_[i][axis] = std::llround(real * subpixels);
      const bool is_on_grid = std::fabs(std::remainder(real, least_precision)) < 0x1p-10;
      slack_ = std::max(slack_, at.most() - at.least() + (is_loose && !is_on_grid ? least_precision : 0));
    }
    depths_[i] =
        projected(position[2], w, double{viewport.max_depth} - viewport.min_depth, viewport.min_depth, is_loose);
    inverse_ws_[i] = projected(Known::of(1), w, 1, 0, is_loose);
    is_flat_in_w_ &= w.is_exact() && w.real() == 1;
  }
  if (is_loose && !clips_.empty()) slack_ = std::max(slack_, least_precision);  // Clipping makes new vertices.
  const auto& [a, b, c] = corners_;
  area_ = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
  is_front_ = area_ < 0 || shifts != decltype(shifts){};
}

Known Triangle::is_unclipped(double x, double y) const {
  Known stays{1};
  for (const uint32_t slot : clips_) {
    Known distance = input(slot, ir::Interpolation::perspective, x, y);
    for (unsigned n = 0; n < 4 && is_loose_; ++n) {
      const Known nearby =
          input(slot, ir::Interpolation::perspective, x + (n % 2 ? slack_ : -slack_), y + (n / 2 ? slack_ : -slack_));
      distance = distance.or_else(nearby, true);
    }
    if (!distance.is_lost() && distance.most() < 0) return {0};
    const bool is_sure = !distance.is_lost() && distance.least() >= 0;
    stays = Known{stays.bits & (distance.real() >= 0), is_sure ? stays.doubt : Doubt::unknown};
  }
  return stays;
}

// A centre on an edge belongs to the triangle below it, or to its right.
void Triangle::classify(Quad& quad) const {
  const int64_t sign = area_ < 0 ? -1 : 1;
  const bool has_inexact_depth = std::ranges::any_of(vertices_, [](const Vertex* vertex) {
    const Known* position = &(*vertex)[ir::Slots::position];
    return !position[2].is_exact() || !position[3].is_exact();
  });
  for (unsigned pixel = 0; pixel < 4; ++pixel) {
    const int64_t column = quad.x + pixel % 2, row = quad.y + pixel / 2;
    bool is_inside = true, may_be_inside = true, may_be_outside = false;
    for (size_t i = 0; i < 3; ++i) {
      const auto &from = corners_[i], &to = corners_[(i + 1) % 3];
      const int64_t dx = sign * (to[0] - from[0]), dy = sign * (to[1] - from[1]);
      const int64_t side =
          dx * (row * subpixels + subpixels / 2 - from[1]) - dy * (column * subpixels + subpixels / 2 - from[0]);
      is_inside &= side > 0 || (side == 0 && (dy < 0 || (dy == 0 && dx > 0)));
      const double margin = slack_ * subpixels * static_cast<double>(std::abs(dx) + std::abs(dy));
      may_be_inside &= static_cast<double>(side) >= -margin;
      may_be_outside |= static_cast<double>(side) <= margin;
    }
    const Viewport viewport = viewport_of(state_);
    const double x = static_cast<double>(column) + 0.5 - viewport.x, y = static_cast<double>(row) + 0.5 - viewport.y;
    if (column >= state_.width || row >= state_.height || x < 0 || x >= viewport.width ||
        y < std::min(0.0F, viewport.height) || y >= std::max(0.0F, viewport.height)) {
      continue;
    }
    const Known z =
        may_be_inside && !state_.depth.clamps ? depth(x + viewport.x, y + viewport.y) : Known::of(viewport.min_depth);
    const auto is_clipped = [&](double at) { return (at - viewport.min_depth) * (at - viewport.max_depth) > 0; };
    const auto lies_within_z = [&](float plane) { return z.least() <= plane && plane <= z.most(); };
    const bool may_be_clipped_or_not = has_inexact_depth && z.least() < z.most() &&
                                       (lies_within_z(viewport.min_depth) || lies_within_z(viewport.max_depth));
    quad.contested |= static_cast<uint8_t>(may_be_clipped_or_not << pixel);
    if (is_clipped(z.real())) continue;
    const Known stays = may_be_inside ? is_unclipped(x + viewport.x, y + viewport.y) : Known{1};
    if (stays.is_exact() && stays.bits == 0) continue;
    quad.covered |= static_cast<uint8_t>((is_inside && stays.bits != 0) << pixel);
    quad.contested |= static_cast<uint8_t>(!stays.is_exact() << pixel);
    if (is_loose_ || slack_ > 0) quad.contested |= static_cast<uint8_t>((may_be_inside && may_be_outside) << pixel);
  }
}

void Triangle::for_each_quad(const std::function<void(Quad)>& visit) const {
  if (area_ == 0) return;
  std::array<uint32_t, 2> first{}, end{};
  for (size_t axis = 0; axis < 2; ++axis) {
    const auto [low, high] = std::minmax({corners_[0][axis], corners_[1][axis], corners_[2][axis]});
    const int64_t size = axis == 0 ? state_.width : state_.height;
    first[axis] = static_cast<uint32_t>(std::clamp<int64_t>(low / subpixels - 1, 0, size)) & ~1U;
    end[axis] = static_cast<uint32_t>(std::clamp<int64_t>(high / subpixels + 1, 0, size));
  }
  for (uint32_t y = first[1]; y < end[1]; y += 2) {
    for (uint32_t x = first[0]; x < end[0]; x += 2) {
      Quad quad{x, y};
      classify(quad);
      if ((quad.covered | quad.contested) != 0) visit(quad);
    }
  }
}

Triangle::Weights Triangle::weights(double x, double y, bool is_linear) const {
  const auto from_first = [&](size_t i, size_t axis) {
    return static_cast<double>(corners_[i][axis] - corners_[0][axis]);
  };
  const double dx = x * subpixels - static_cast<double>(corners_[0][0]),
               dy = y * subpixels - static_cast<double>(corners_[0][1]);
  const double u = (dx * from_first(2, 1) - dy * from_first(2, 0)) / static_cast<double>(area_);
  const double v = (dy * from_first(1, 0) - dx * from_first(1, 1)) / static_cast<double>(area_);
  Weights all{1 - u - v, u, v};
  if (is_linear || is_flat_in_w_) return all;
  double sum = 0;
  for (size_t i = 0; i < 3; ++i) sum += all[i] *= inverse_ws_[i].real();
  for (double& weight : all) weight /= sum;
  return all;
}

std::array<float, 2> Triangle::barycentrics(double x, double y, bool is_linear) const {
  const Weights all = weights(x, y, is_linear);
  return {static_cast<float>(all[1]), static_cast<float>(all[2])};
}

// Vulkan names no precision for interpolation. This allows 2^-16 of the terms' size, and for the doubt in the edges.
Known Triangle::bound(float value, const std::array<Known, 3>& corners, double x, double y, bool is_linear) const {
  const Doubt doubt = std::max({corners[0].doubt, corners[1].doubt, corners[2].doubt});
  if (doubt >= Doubt::unknown || (doubt == Doubt::none && !is_loose_ && slack_ == 0))
    return Known::of(value).with(doubt);
  const bool is_constant = corners[0].bits == corners[1].bits && corners[0].bits == corners[2].bits;
  if (doubt == Doubt::none && is_constant && (is_linear || is_flat_in_w_) && std::isnormal(value))
    return Known::of(value);
  double low = HUGE_VAL, high = -HUGE_VAL;
  for (unsigned n = 0; n < (slack_ > 0 ? 4U : 1U); ++n) {
    const Weights all = weights(x + (n % 2 ? slack_ : -slack_), y + (n / 2 ? slack_ : -slack_), is_linear);
    double least = 0, most = 0;
    for (size_t i = 0; i < 3; ++i) {
      const auto [a, b] = std::minmax({all[i] * corners[i].least(), all[i] * corners[i].most()});
      const double error = (1 + std::fabs(all[i])) * std::max(-corners[i].least(), corners[i].most()) * 0x1p-16;
      least += a - error;
      most += b + error;
    }
    low = std::min(low, least);
    high = std::max(high, most);
  }
  return Known::within(value, low, high);
}

Known Triangle::depth(double x, double y) const {
  const auto [first, u, v] = weights(x, y, true);
  const double z = depths_[0].real();
  return bound(static_cast<float>(z + u * (depths_[1].real() - z) + v * (depths_[2].real() - z)), depths_, x, y, true);
}

Known Triangle::inverse_w(double x, double y) const {
  if (is_flat_in_w_) return Known::of(1);
  const Weights all = weights(x, y, true);
  double sum = 0;
  for (size_t i = 0; i < 3; ++i) sum += all[i] * inverse_ws_[i].real();
  return bound(static_cast<float>(sum), inverse_ws_, x, y, true);
}

Plane Triangle::plane(uint32_t slot, bool is_flat) const {
  const auto at = [&](size_t i) { return (*vertices_[i])[slot].real(); };
  return is_flat ? Plane{.r = at(0)} : Plane{at(1) - at(0), at(2) - at(0), at(0)};
}

Known Triangle::input(uint32_t slot, ir::Interpolation how, double x, double y) const {
  if (how == ir::Interpolation::flat) return (*vertices_[0])[slot];
  const auto [p, q, r] = plane(slot, false);
  const auto [u, v] = barycentrics(x, y, ir::is_linear(how));
  const float value = std::fma(p, u, std::fma(q, v, r));
  const Known known =
      bound(value, {(*vertices_[0])[slot], (*vertices_[1])[slot], (*vertices_[2])[slot]}, x, y, ir::is_linear(how));
  const bool is_ordinary = std::isfinite(value) && std::fpclassify(value) != FP_SUBNORMAL;
  return is_ordinary ? known : known.with(Doubt::unknown);
}

FragmentBatch::FragmentBatch(const Triangle& of, std::span<const Quad> its_quads, Ledger* its_ledger)
    : triangle(of), quads(its_quads) {
  ledger = its_ledger;
  for (const Quad& quad : quads) {
    helpers |= uint64_t{~quad.covered & 15U} << lanes;
    lanes += 4;
  }
}

// An offset counts in sixteenths of a pixel, rounded down. With one sample, its place and the centroid are the centre.
Known FragmentBatch::input(uint32_t lane, uint32_t slot, ir::Interpolation how, const Offset* offset) const {
  const double x = column(lane) + 0.5, y = row(lane) + 0.5;
  if (!offset) {
    const bool is_centroid = how == ir::Interpolation::centroid || how == ir::Interpolation::linear_centroid;
    const bool is_open = is_centroid && is_loose(ledger) && (helpers >> lane & 1) != 0;
    return triangle.input(slot, how, x, y).with(is_open ? Doubt::unknown : Doubt::none);
  }
  const auto snapped = [](double shift) {
    return std::isnan(shift) ? 0 : std::clamp(std::floor(16 * shift), -8.0, 7.0) / 16;
  };
  const auto& [dx, dy] = *offset;
  Known value = triangle.input(slot, how, x + snapped(dx.real()), y + snapped(dy.real()));
  if (!ledger) return value;
  for (const Known& shift : *offset) {
    if (shift.is_lost() || !(shift.least() >= -0.5 && shift.most() < 0.5)) return value.with(Doubt::unknown);
  }
  const auto end = [&](const Known& shift, bool is_upper) {
    return is_upper && ledger->is_loose() ? std::ceil(16 * shift.most()) / 16
                                          : snapped(is_upper ? shift.most() : shift.least());
  };
  for (unsigned n = 0; n < 4; ++n)
    value = value.or_else(triangle.input(slot, how, x + end(dx, n % 2), y + end(dy, n / 2)), true);
  return value;
}

Known FragmentBatch::system_value(uint32_t lane, ir::Op op, unsigned component) const {
  const float x = static_cast<float>(column(lane)) + 0.5F, y = static_cast<float>(row(lane)) + 0.5F;
  switch (op) {
    case ir::Op::frag_coord:
      return component < 2    ? Known::of(component == 0 ? x : y)
             : component == 2 ? triangle.depth(x, y)
                              : triangle.inverse_w(x, y);
    case ir::Op::front_facing: return {triangle.is_front()};
    case ir::Op::primitive_id: return {primitive};
    case ir::Op::sample_position: return Known::of(0.5);
    case ir::Op::sample_mask: return {(helpers >> lane & 1) == 0};
    default: return {};
  }
}

}  // namespace lockstep::graphics
