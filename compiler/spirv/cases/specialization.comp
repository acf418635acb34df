// specialize: 0 3 1 5 2 0
// out: 11 11 11 0 0x3fc00000
#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int n = 1;
layout(constant_id = 2) const bool small = true;
layout(constant_id = 3) const float kept = 1.5;
const ivec2 sizes = ivec2(n, n * 2).yx + 1;
const int size = small ? sizes.y : sizes.x;
layout(binding = 0) buffer Data { int d[4]; float f; };
shared int room[size];

void main() {
  d[gl_LocalInvocationIndex] = room.length();
  if (gl_LocalInvocationID.x == gl_WorkGroupSize.x - 1) f = kept;
}
