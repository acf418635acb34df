// Sets a triangle up into 2x2 quads, and interpolates over it.
#pragma once

#include <cmath>
#include <optional>
#include <span>

#include "interpreter/graphics/state.h"
#include "interpreter/graphics/vertices.h"

namespace lockstep::graphics {

// Bit i of a mask is the pixel at (x + i % 2, y + i / 2).
struct Quad {
  uint32_t x = 0, y = 0;
  uint8_t covered = 0;
  uint8_t contested = 0;  // So near an edge that a device may decide the other way.
};

// A value at the barycentrics (u, v) is p * u + q * v + r.
struct Plane {
  float p = 0, q = 0, r = 0;

  float at(std::array<float, 2> weights) const { return std::fma(p, weights[0], std::fma(q, weights[1], r)); }
};

class Triangle {
 public:
  // The first vertex gives the flat values. `shifts` move the corners, in pixels, to make up a point.
  // `clips` are the slots of the clip distances that cut it.
  Triangle(const DrawState& state, std::array<Vertex, 3> vertices, bool is_loose, std::vector<uint32_t> clips,
           const std::array<std::array<double, 2>, 3>& shifts = {});

  // Those of the next two rows of pixels that have any, from left to right. False once there are no more rows.
  bool next_quads(std::vector<Quad>& quads);
  bool is_certain() const { return !is_loose_ && slack_ == 0; }  // Exact corners give exact values.
  bool is_flat_in_w() const { return is_flat_in_w_; }
  bool has_exact_corners(uint32_t slot) const;
  bool is_front() const { return is_front_; }
  bool has_doubtful_edges() const { return slack_ > 0 || !clips_.empty(); }

  // These take a point of the framebuffer.
  std::array<float, 2> barycentrics(double x, double y, bool is_linear) const;
  Known depth(double x, double y) const;
  Known inverse_w(double x, double y) const;
  Known input(uint32_t slot, ir::Interpolation how, double x, double y) const;

  Plane plane(uint32_t slot, bool is_flat) const;

 private:
  using Weights = std::array<double, 3>;

  // `side` is positive for a pixel whose centre lies on the triangle's side of the edge.
  struct Edge {
    int64_t origin = 0, per_column = 0, per_row = 0;
    int64_t least_inside = 0;  // 0 if the edge owns the centres on it, and otherwise 1.
    double margin = 0;         // How far from 0 a side is in doubt.

    int64_t side(uint32_t column, uint32_t row) const { return origin + per_column * column + per_row * row; }
  };

  Weights weights(double x, double y, bool is_linear) const;
  Known bound(float value, const std::array<Known, 3>& corners, double x, double y, bool is_linear) const;
  void set_up_edges();
  void set_up_box();
  bool is_visible(size_t axis, uint32_t pixel) const;
  void classify(Quad& quad) const;
  Known is_unclipped(double x, double y) const;  // 0 or 1.

  const DrawState& state_;
  Viewport viewport_;
  std::array<Vertex, 3> vertices_;
  std::vector<uint32_t> clips_;
  std::array<std::array<int64_t, 2>, 3> corners_{};  // In subpixels.
  std::array<Known, 3> depths_, inverse_ws_;
  int64_t area_ = 0;  // Twice it, and signed.
  double slack_ = 0;  // In pixels: how far a device may put an edge from ours.
  std::array<Edge, 3> edges_;
  std::array<uint32_t, 2> first_{}, end_{};  // The visible pixels around it, for each axis.
  uint32_t next_row_ = 0;
  bool is_loose_, is_front_ = true, is_flat_in_w_ = true;
  bool has_inexact_depth_ = false, is_level_ = false;  // The second: its depth is one exact value.
  bool may_be_cut_ = false;                            // By a clip distance, or by the near or the far plane.
};

// Quads of one triangle. Lane 4n + i is pixel i of quad n.
class FragmentBatch final : public Batch {
 public:
  FragmentBatch(const Triangle& of, std::span<const Quad> its_quads, Ledger* its_ledger);

  Known input(uint32_t lane, uint32_t slot, ir::Interpolation how, const Offset* offset) const override;
  Known system_value(uint32_t lane, ir::Op op, unsigned component) const override;

  bool exact_inputs(uint32_t slot, ir::Interpolation how, Row& values) const override;
  bool exact_system_values(ir::Op op, unsigned component, Row& values) const override;

  uint32_t column(uint32_t lane) const { return quads[lane / 4].x + lane % 2; }
  uint32_t row(uint32_t lane) const { return quads[lane / 4].y + lane / 2 % 2; }

  const Triangle& triangle;
  std::span<const Quad> quads;
  uint32_t primitive = 0;

 private:
  mutable std::array<std::array<float, 2>, ir::batch_lanes> barycentrics_;  // Of each pixel's centre.
  mutable std::optional<bool> barycentrics_are_linear_;
};

}  // namespace lockstep::graphics
