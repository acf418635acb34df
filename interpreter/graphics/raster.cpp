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

bool is_ordinary(float value) { return value == 0 || std::isnormal(value); }

bool is_outside(const Viewport& viewport, double depth) {
  return (depth - viewport.min_depth) * (depth - viewport.max_depth) > 0;
}

// a / b * scale + shift, for a positive b.
Known projected(const Known& a, const Known& b, double scale, double shift, bool is_loose) {
  const double real = double{a.real()} / b.real() * scale + shift;
  const auto value = static_cast<float>(real);
  const bool is_plain = b.real() == 1 && scale == 1 && shift == 0;
  if (a.is_exact() && b.is_exact() && !is_loose && !std::isnan(real)) return Known::of(value);
  if (a.is_lost() || b.is_lost()) return Known::of(value).with(std::max(a.doubt, b.doubt));
  const auto [low, high] = std::minmax({a.least() / b.least() * scale, a.least() / b.most() * scale,
                                        a.most() / b.least() * scale, a.most() / b.most() * scale});
  if (low == high && (!is_loose || is_plain)) return Known::of(value);
  const double slack = (std::max(std::fabs(low), std::fabs(high)) + std::fabs(shift)) * 0x1p-21;
  return Known::within(value, low + shift - slack, high + shift + slack);
}

Known scaled(const Known& value, const Known& times, const Known& over) {
  if (value.is_lost() || times.is_lost() || over.is_lost() || over.least() <= 0) return value.with(Doubt::unknown);
  Known product = Known::of(value.real() * times.real() / over.real());
  for (const double factor : {times.least() / over.most(), times.most() / over.least(), times.least() / over.least(),
                              times.most() / over.most()}) {
    const double one = value.least() * factor, other = value.most() * factor;
    product = product.or_else(Known::within(product.real(), std::min(one, other), std::max(one, other)), true);
  }
  return product;
}

}  // namespace

Triangle::Triangle(const DrawState& state, std::array<Vertex, 3> vertices, bool is_loose, std::vector<uint32_t> clips,
                   const std::array<std::array<double, 2>, 3>& shifts)
    : state_(state), viewport_(viewport_of(state)), vertices_(vertices), clips_(std::move(clips)), is_loose_(is_loose) {
  const Viewport& viewport = viewport_;
  for (size_t i = 0; i < 3; ++i) {
    const Vertex vertex = vertices[i];
    const std::array position{vertex.position(0), vertex.position(1), vertex.position(2), vertex.position(3)};
    const Known& w = position[3];
    if (std::ranges::any_of(position, [](const Known& one) { return one.is_lost(); })) {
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
      const bool may_be_snapped = is_loose && std::fabs(std::remainder(real, least_precision)) >= 0x1p-10;
      slack_ = std::max(slack_, at.most() - at.least() + (may_be_snapped ? least_precision : 0));
    }
    depths_[i] =
        projected(position[2], w, double{viewport.max_depth} - viewport.min_depth, viewport.min_depth, is_loose);
    inverse_ws_[i] = projected(Known::of(1), w, 1, 0, is_loose);
    is_flat_in_w_ &= w.is_exact() && w.real() == 1;
    has_inexact_depth_ |= !position[2].is_exact() || !w.is_exact();
    may_be_cut_ |= !state.depth.clamps && is_outside(viewport, depths_[i].real());
  }
  if (is_loose && !clips_.empty()) slack_ = std::max(slack_, least_precision);  // Clipping makes new vertices.
  const auto& [a, b, c] = corners_;
  area_ = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
  is_front_ = area_ < 0 || shifts != decltype(shifts){};
  may_be_cut_ |= has_inexact_depth_ || !clips_.empty();
  const auto is_first = [&](const Known& z) { return z.is_exact() && z.bits == depths_[0].bits; };
  is_level_ = is_certain() && std::ranges::all_of(depths_, is_first) && std::isfinite(depths_[0].real()) &&
              !std::signbit(depths_[0].real());
  if (area_ == 0) return;
  set_up_edges();
  set_up_box();
}

// A centre on an edge belongs to the triangle below it, or to its right.
void Triangle::set_up_edges() {
  const int64_t sign = area_ < 0 ? -1 : 1;
  for (size_t i = 0; i < 3; ++i) {
    const auto &from = corners_[i], &to = corners_[(i + 1) % 3];
    const int64_t dx = sign * (to[0] - from[0]), dy = sign * (to[1] - from[1]);
    edges_[i] = {.origin = dx * (subpixels / 2 - from[1]) - dy * (subpixels / 2 - from[0]),
                 .per_column = -dy * subpixels,
                 .per_row = dx * subpixels,
                 .least_inside = dy < 0 || (dy == 0 && dx > 0) ? 0 : 1,
                 .margin = slack_ * subpixels * static_cast<double>(std::abs(dx) + std::abs(dy))};
  }
}

bool Triangle::is_visible(size_t axis, uint32_t pixel) const {
  const double at = pixel + 0.5 - (axis == 0 ? viewport_.x : viewport_.y);
  if (axis == 0) return pixel < state_.width && !(at < 0 || at >= viewport_.width);
  return pixel < state_.height && !(at < std::min(0.0F, viewport_.height) || at >= std::max(0.0F, viewport_.height));
}

void Triangle::set_up_box() {
  for (size_t axis = 0; axis < 2; ++axis) {
    const auto [low, high] = std::minmax({corners_[0][axis], corners_[1][axis], corners_[2][axis]});
    const int64_t size = axis == 0 ? state_.width : state_.height;
    uint32_t &first = first_[axis], &end = end_[axis];
    first = static_cast<uint32_t>(std::clamp<int64_t>(low / subpixels - 1, 0, size)) & ~1U;
    end = align_up(static_cast<uint32_t>(std::clamp<int64_t>(high / subpixels + 1, 0, size)), 2);
    while (first < end && !is_visible(axis, first)) ++first;
    while (first < end && !is_visible(axis, end - 1)) --end;
  }
  next_row_ = first_[1] & ~1U;
}

bool Triangle::has_exact_corners(uint32_t slot) const {
  return std::ranges::all_of(vertices_, [&](Vertex vertex) { return vertex[slot].is_exact(); });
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

void Triangle::classify(Quad& quad) const {
  for (unsigned pixel = 0; pixel < 4; ++pixel) {
    const uint32_t column = quad.x + pixel % 2, row = quad.y + pixel / 2;
    if (column < first_[0] || column >= end_[0] || row < first_[1] || row >= end_[1]) continue;
    bool is_inside = true, may_be_inside = true, may_be_outside = false;
    for (const Edge& edge : edges_) {
      const int64_t side = edge.side(column, row);
      is_inside &= side >= edge.least_inside;
      may_be_inside &= static_cast<double>(side) >= -edge.margin;
      may_be_outside |= static_cast<double>(side) <= edge.margin;
    }
    if (!may_be_inside) continue;
    const double x = column + 0.5, y = row + 0.5;
    if (may_be_cut_ && !state_.depth.clamps) {
      const Known z = depth(x, y);
      const auto lies_within_z = [&](float plane) { return z.least() <= plane && plane <= z.most(); };
      const bool may_be_clipped_or_not = has_inexact_depth_ && z.least() < z.most() &&
                                         (lies_within_z(viewport_.min_depth) || lies_within_z(viewport_.max_depth));
      quad.contested |= static_cast<uint8_t>(may_be_clipped_or_not << pixel);
      if (is_outside(viewport_, z.real())) continue;
    }
    const Known stays = clips_.empty() ? Known{1} : is_unclipped(x, y);
    if (stays.is_exact() && stays.bits == 0) continue;
    quad.covered |= static_cast<uint8_t>((is_inside && stays.bits != 0) << pixel);
    quad.contested |= static_cast<uint8_t>(!stays.is_exact() << pixel);
    if (!is_certain()) quad.contested |= static_cast<uint8_t>(may_be_outside << pixel);
  }
}

// Only a quad near an edge is looked at pixel by pixel.
bool Triangle::next_quads(std::vector<Quad>& quads) {
  quads.clear();
  if (next_row_ >= end_[1]) return false;
  const uint32_t y = std::exchange(next_row_, next_row_ + 2), start = first_[0] & ~1U;
  std::array<int64_t, 3> least{}, most{};  // Of the quad's four sides, moved toward 0 by the margin.
  for (size_t i = 0; i < 3; ++i) {
    const Edge& edge = edges_[i];
    const auto margin = static_cast<int64_t>(std::ceil(std::min(0x1p61, edge.margin)));
    least[i] = edge.side(start + (edge.per_column < 0), y + (edge.per_row < 0)) - margin;
    most[i] = edge.side(start + (edge.per_column > 0), y + (edge.per_row > 0)) + margin;
  }
  const bool may_be_whole = !may_be_cut_ && y >= first_[1] && y + 2 <= end_[1];
  for (uint32_t x = start; x < end_[0]; x += 2) {
    if (may_be_whole && std::min({least[0], least[1], least[2]}) > 0 && x >= first_[0] && x + 2 <= end_[0]) {
      quads.push_back({x, y, 15});
    } else if (std::min({most[0], most[1], most[2]}) >= 0) {
      Quad quad{x, y};
      classify(quad);
      if ((quad.covered | quad.contested) != 0) quads.push_back(quad);
    }
    for (size_t i = 0; i < 3; ++i) {
      least[i] += 2 * edges_[i].per_column;
      most[i] += 2 * edges_[i].per_column;
    }
  }
  return true;
}

inline Triangle::Weights Triangle::weights(double x, double y, bool is_linear) const {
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
  if (is_level_) return depths_[0];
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
  const auto at = [&](size_t i) { return vertices_[i][slot].real(); };
  return is_flat ? Plane{.r = at(0)} : Plane{at(1) - at(0), at(2) - at(0), at(0)};
}

Known Triangle::input(uint32_t slot, ir::Interpolation how, double x, double y) const {
  if (how == ir::Interpolation::flat) return vertices_[0][slot];
  const float value = plane(slot, false).at(barycentrics(x, y, ir::is_linear(how)));
  const Known known =
      bound(value, {vertices_[0][slot], vertices_[1][slot], vertices_[2][slot]}, x, y, ir::is_linear(how));
  return is_ordinary(value) ? known : known.with(Doubt::unknown);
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
  // The precision is the device's own, and some divide by the 1/w of the centre.
  const bool may_keep_w =
      ledger->is_loose() && how != ir::Interpolation::flat && !ir::is_linear(how) && !triangle.is_flat_in_w();
  for (unsigned n = 0; n < 4; ++n) {
    const double moved_x = x + end(dx, n % 2), moved_y = y + end(dy, n / 2);
    const Known there = triangle.input(slot, how, moved_x, moved_y);
    value = value.or_else(there, true);
    if (may_keep_w)
      value = value.or_else(scaled(there, triangle.inverse_w(moved_x, moved_y), triangle.inverse_w(x, y)), true);
  }
  return value;
}

[[gnu::flatten]] bool FragmentBatch::exact_inputs(uint32_t slot, ir::Interpolation how, Row& values) const {
  if (how == ir::Interpolation::flat || !triangle.is_certain() || !triangle.has_exact_corners(slot)) return false;
  const Plane plane = triangle.plane(slot, false);
  const bool is_linear = ir::is_linear(how) || triangle.is_flat_in_w();
  if (is_linear && plane.p == 0 && plane.q == 0 && (plane.r != 0 || !std::signbit(plane.r))) {
    values.fill(std::bit_cast<uint32_t>(plane.r));
    return is_ordinary(plane.r);
  }
  if (std::exchange(barycentrics_are_linear_, is_linear) != is_linear) {
    for (uint32_t lane = 0; lane < lanes; ++lane)
      barycentrics_[lane] = triangle.barycentrics(column(lane) + 0.5, row(lane) + 0.5, is_linear);
  }
  for (uint32_t lane = 0; lane < lanes; ++lane) values[lane] = std::bit_cast<uint32_t>(plane.at(barycentrics_[lane]));
  return !ledger || std::all_of(values.begin(), values.begin() + lanes,
                                [](uint32_t bits) { return is_ordinary(std::bit_cast<float>(bits)); });
}

[[gnu::flatten]] bool FragmentBatch::exact_system_values(ir::Op op, unsigned component, Row& values) const {
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    const Known value = system_value(lane, op, component);
    if (!value.is_exact()) return false;
    values[lane] = value.bits;
  }
  return true;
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
