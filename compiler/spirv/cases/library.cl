// Results that are exact, from functions that libclc supplies.
// in: 8.0 0.25 -5.5
// out: 3.0 -2.0 0.5 0.5 4 -1 -1.5 5.0 1.0
// shows: function @log2
kernel void k(global float* f) {
  float2 x = vload2(0, f);
  float y = f[2];
  vstore2(log2(x), 0, f);
  vstore2(frexp(x, (global int2*)(f + 4)), 1, f);
  f[6] = fmod(y, 2.0f), f[7] = rint(length((float3)(3, 0, 4))), f[8] = cos(x.x - 8);
}
