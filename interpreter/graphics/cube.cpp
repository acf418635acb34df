#include "interpreter/graphics/cube.h"

namespace lockstep::graphics {
namespace {

// Which component of the direction runs along s, along t and out of the face, and with what sign.
struct FaceAxes {
  std::array<unsigned, 3> axis;
  std::array<float, 3> sign;
};

constexpr std::array<FaceAxes, 6> cube_faces{{{{2, 1, 0}, {-1, -1, 1}},
                                              {{2, 1, 0}, {1, -1, -1}},
                                              {{0, 2, 1}, {1, 1, 1}},
                                              {{0, 2, 1}, {1, -1, -1}},
                                              {{0, 1, 2}, {1, -1, 1}},
                                              {{0, 1, 2}, {-1, -1, -1}}}};

// For an operation that is monotone in each operand.
template <class Operation>
Known over_bounds(const Known& a, const Known& b, Operation operation) {
  const auto value = static_cast<float>(operation(double{a.real()}, double{b.real()}));
  if (a.is_lost() || b.is_lost() || (a.is_exact() && b.is_exact()))
    return Known::of(value).with(std::max(a.doubt, b.doubt));
  const auto [low, high] = std::minmax({operation(a.least(), b.least()), operation(a.least(), b.most()),
                                        operation(a.most(), b.least()), operation(a.most(), b.most())});
  const double slack = std::max(-low, high) * 0x1p-22;
  return Known::within(value, low - slack, high + slack);
}

Known bounded_product(const Known& a, const Known& b) { return over_bounds(a, b, std::multiplies()); }

Known bounded_quotient(const Known& a, const Known& positive) {
  const Known result = over_bounds(a, positive, std::divides());
  // Far from 1, a device's reciprocal may overflow or vanish.
  return positive.least() >= 0x1p-126 && positive.most() <= 0x1p126 ? result : result.with(Doubt::unknown);
}

Known on_face(const Vector& vector, uint32_t face, size_t i) {
  return bounded_product(vector[cube_faces[face].axis[i]], Known::of(cube_faces[face].sign[i]));
}

// In a tie, z wins over y and y over x.
uint32_t own_face(const std::array<float, 3>& direction) {
  uint32_t major = 0;
  for (uint32_t axis = 1; axis < 3; ++axis)
    major = std::fabs(direction[axis]) >= std::fabs(direction[major]) ? axis : major;
  return 2 * major + (direction[major] < 0);
}

FacePoint point_on(const Vector& direction, uint32_t face) {
  const auto along = [&](size_t i) {
    const Known ratio = bounded_quotient(on_face(direction, face, i), on_face(direction, face, 2));
    return over_bounds(ratio, Known::of(1), [](double a, double b) { return (std::clamp(a, -1.0, 1.0) + b) / 2; });
  };
  return {face, along(0), along(1)};
}

}  // namespace

std::vector<FacePoint> face_points(const Vector& direction, bool is_loose) {
  const uint32_t own = own_face({direction[0].real(), direction[1].real(), direction[2].real()});
  std::vector<FacePoint> points{point_on(direction, own)};
  double least_major = 0;
  Doubt doubt = Doubt::none;
  for (size_t axis = 0; axis < 3; ++axis) {
    least_major = std::max({least_major, direction[axis].least(), -direction[axis].most()});
    doubt = std::max(doubt, direction[axis].doubt);
  }
  if (doubt == Doubt::none && !is_loose) return points;
  for (uint32_t face = 0; face < cube_faces.size(); ++face) {
    if (face != own && on_face(direction, face, 2).most() >= least_major) points.push_back(point_on(direction, face));
  }
  return points;
}

Vector face_gradient(const Vector& direction, const Vector& step, bool is_loose) {
  const std::vector<FacePoint> points = face_points(direction, is_loose);
  const uint32_t face = points[0].face;
  const Known major = on_face(direction, face, 2);
  Vector gradient;
  for (size_t i = 0; i < 2; ++i) {
    const Known drift = bounded_product(bounded_quotient(on_face(direction, face, i), major), on_face(step, face, 2));
    const Known change = over_bounds(on_face(step, face, i), drift, [](double a, double b) { return (a - b) / 2; });
    gradient[i] = bounded_quotient(change, major).with(points.size() > 1 ? Doubt::unknown : Doubt::none);
  }
  return gradient;
}

Position across_edge(Position position, int32_t side) {
  const FaceAxes& from = cube_faces[static_cast<size_t>(position[2])];
  std::array<float, 3> direction{};
  for (size_t i = 0; i < 3; ++i)
    direction[from.axis[i]] = from.sign[i] * static_cast<float>(i == 2 ? side : 2 * position[i] + 1 - side);
  const uint32_t face = own_face(direction);
  const auto texel = [&](size_t i) {
    const auto along = static_cast<int64_t>(direction[cube_faces[face].axis[i]] * cube_faces[face].sign[i]);
    return static_cast<int32_t>((along + side + 1) * side / (2 * (int64_t{side} + 1)));
  };
  return {texel(0), texel(1), static_cast<int32_t>(face)};
}

}  // namespace lockstep::graphics
