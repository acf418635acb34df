// options: -cl-denorms-are-zero
// in: 0x00800000
// out: 0
kernel void k(global float* f) { *f *= 0.5f; }
