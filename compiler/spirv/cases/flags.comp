// in: 7 2 1.5
// out: 3 8 2.25 1.5
// shows: udiv.u32 partial
// shows: ishl.u32 partial
// shows: fmul.f32 exact
// shows: fmin.f32 partial
// shows: loop avoid
// shows: prefer
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer Data { uint a, b; float x, y; };

void main() {
  a /= b;
  [[dont_unroll]] for (uint i = 0; i < 2; ++i) b <<= 1;
  precise float square = x * x;
  [[flatten]] if (a == 3) y = min(x, square);
  x = square;
}
