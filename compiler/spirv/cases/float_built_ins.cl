// in: 2.5 0x3effffff
// out: 3.0 0 2 3 -3 0x7fffffff 0x40200001 -2.5 0x4b800001 0x41014100 0.0
kernel void k(global float* f) {
  global int* d = (global int*)f;
  float x = f[0], below_half = f[1];
  f[0] = round(x), f[1] = round(below_half);
  d[2] = convert_int_rte(x), d[3] = convert_int_rtp(x), d[4] = convert_int_rtn(-x), d[5] = convert_int_sat(x * 1e30f);
  f[6] = nextafter(x, 3.0f), f[7] = maxmag(-x, 1.0f), f[8] = convert_float_rtp(0x1000001);
  vstore_half_rtz(f[6], 18, (global half*)f);
  vstore_half_rtp(f[6], 19, (global half*)f);
  f[10] = fdim(1.0f, x);
}
