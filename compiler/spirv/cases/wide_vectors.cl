// in: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15
// out: 15 0 -14 -2 8 10 12 7
kernel void k(global int* d) {
  int16 all = vload16(0, d);
  int4 picked = shuffle2(all.hi, all.lo, (uint4)(7, 8, 22, 10));
  vstore4(select(picked, -picked, (int4)(0, 1, -1, -2)), 0, d);
  vstore3(vload3(1, d + 1) * 2, 0, d + 4);
}
