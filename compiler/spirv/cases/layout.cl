// A vector of three takes the room of four, and a packed structure has no padding.
// uniform: 9 0 0 0 1 2 3 0 4 0 0 0
// out: 48 3 4 9 0x33221107 0x44 6 0x40000000 0
struct Padded { char c; uint3 v; short s; };
struct __attribute__((packed)) Packed { uchar tag; uint value; };
union Either { struct { char c; int i; } s; float f[2]; };
constant struct Padded table[2] = {{0}, {1, (uint3)(4, 5, 6), 7}};

uint spoil(struct Padded copy) { return copy.c = 0; }

kernel void k(global uint* out, struct Padded given) {
  spoil(given);
  out[0] = sizeof given, out[1] = given.v.z, out[2] = given.s, out[3] = given.c;
  struct Packed packed = {7, 0x44332211};
  *(global struct Packed*)(out + 4) = packed;
  out[6] = table[get_work_dim()].v.z;
  union Either a, b;
  a.f[0] = a.f[1] = 2;
  b = a;
  out[7] = as_uint(b.f[0]);
  uint zeros[100] = {0};
  out[8] = zeros[out[1]];
}
