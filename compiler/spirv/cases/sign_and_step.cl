// in: 0xffc00000 0x80000000 -2.5
// out: 0 0x80000000 -1.0 1.0 0.0 1.0
kernel void k(global float* f) {
  float not_a_number = f[0], zero = f[1], x = f[2];
  float2 steps = step(-1.0f, (float2)(x, zero));
  f[0] = sign(not_a_number), f[1] = sign(zero), f[2] = sign(x);
  f[3] = step(not_a_number, x), f[4] = steps.x, f[5] = steps.y;
}
