// in: 0x7fffffff 33
// out: 0x7fffffff 0x80000000 0 0x40000010 0xfffffffe 26 32 0xfffffffe 0x80000000 0xffffffff -128 0x21ff 66 255 0
kernel void k(global int* d) {
  int big = d[0], n = d[1];
  d[0] = add_sat(big, n), d[1] = sub_sat(-big, n), d[2] = sub_sat((uint)n, (uint)big);
  d[3] = rhadd(big, n), d[4] = rotate(big, n), d[5] = clz(n), d[6] = clz(n - 33);
  d[7] = abs_diff(-big, big), d[8] = mad_sat(big, -n, big), d[9] = mad_sat((uint)big, 2u, (uint)n);
  d[10] = convert_char_sat(-big), d[11] = upsample((char)n, (uchar)big), d[12] = n << n;
  d[13] = convert_uchar_sat(big), d[14] = convert_uint_sat(-n);
}
