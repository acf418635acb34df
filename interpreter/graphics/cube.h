// Cube maps: from a direction to a face and a place in it.
#pragma once

#include <vector>

#include "interpreter/graphics/sampling.h"

namespace lockstep::graphics {

struct FacePoint {
  uint32_t face = 0;
  Known s, t;  // From 0 to 1.
};

// Ours comes first. More follow if the direction is in doubt, or if a device may break a tie in another way.
std::vector<FacePoint> face_points(const Vector& direction, bool is_loose);

// How s and t change when the direction does by `step`.
Vector face_gradient(const Vector& direction, const Vector& step, bool is_loose);

// The texel of the next face that stands for one just beyond a single edge. The third component is the face.
Position across_edge(Position position, int32_t side);

}  // namespace lockstep::graphics
