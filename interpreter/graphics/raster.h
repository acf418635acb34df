// Sets a triangle up into 2x2 quads, and interpolates over it.
#pragma once

#include <functional>
#include <span>

#include "interpreter/graphics/batch.h"
#include "interpreter/graphics/state.h"

namespace lockstep::graphics {

using Vertex = std::array<Known, ir::Slots::count>;  // A vertex shader's outputs.

// Bit i of a mask is the pixel at (x + i % 2, y + i / 2).
struct Quad {
  uint32_t x = 0, y = 0;
  uint8_t covered = 0;
  uint8_t contested = 0;  // So near an edge that a device may decide the other way.
};

// A value at the barycentrics (u, v) is p * u + q * v + r.
struct Plane {
  float p = 0, q = 0, r = 0;
};

class Triangle {
 public:
  // The first vertex gives the flat values. `shifts` move the corners, in pixels, to make up a point.
  // `clips` are the slots of the clip distances that cut it.
  Triangle(const DrawState& state, std::array<const Vertex*, 3> vertices, bool is_loose, std::vector<uint32_t> clips,
           const std::array<std::array<double, 2>, 3>& shifts = {});

  void for_each_quad(const std::function<void(Quad)>& visit) const;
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

  Weights weights(double x, double y, bool is_linear) const;
  Known bound(float value, const std::array<Known, 3>& corners, double x, double y, bool is_linear) const;
  void classify(Quad& quad) const;
  Known is_unclipped(double x, double y) const;  // 0 or 1.

  const DrawState& state_;
  std::array<const Vertex*, 3> vertices_;
  std::vector<uint32_t> clips_;
  std::array<std::array<int64_t, 2>, 3> corners_{};  // In subpixels.
  std::array<Known, 3> depths_, inverse_ws_;
  int64_t area_ = 0;  // Twice it, and signed.
  double slack_ = 0;  // In pixels: how far a device may put an edge from ours.
  bool is_loose_, is_front_ = true, is_flat_in_w_ = true;
};

// Quads of one triangle. Lane 4n + i is pixel i of quad n.
class FragmentBatch final : public Batch {
 public:
  FragmentBatch(const Triangle& of, std::span<const Quad> its_quads, Ledger* its_ledger);

  Known input(uint32_t lane, uint32_t slot, ir::Interpolation how, const Offset* offset) const override;
  Known system_value(uint32_t lane, ir::Op op, unsigned component) const override;

  uint32_t column(uint32_t lane) const { return quads[lane / 4].x + lane % 2; }
  uint32_t row(uint32_t lane) const { return quads[lane / 4].y + lane / 2 % 2; }

  const Triangle& triangle;
  std::span<const Quad> quads;
  uint32_t primitive = 0;
};

}  // namespace lockstep::graphics
