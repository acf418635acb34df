// One function reaches all three spaces. Nothing says that this is OpenCL C 2.0.
// in: 5 0 0 0 0 0 0 0 0 0 1.5
// out: 6 12 23 1 2 4 0 1 9 77 0.5 1.0
struct Pair {
  int first, rest[2];
};

void add(int* to, int amount) {
  if (to) *to += amount;
}

int spaces(int* p) { return (to_global(p) != 0) | (to_local(p) != 0) << 1 | (to_private(p) != 0) << 2; }

void copy(struct Pair* to, const struct Pair* from) { *to = *from; }

float split(float x, float* whole) { return fract(x, whole); }

kernel void k(global int* data) {
  local int shared[2];
  int own = 20;
  shared[1] = 10;
  int* all[] = {data, shared + 1, &own, 0};
  for (int i = 0; i < 4; ++i) {
    add(all[i], i + 1);
    data[3 + i] = spaces(all[i]);
  }
  data[1] = *(local int*)all[1];
  data[2] = own;
  data[7] = all[1] - shared;

  struct Pair source = {1, {2, 9}};
  local struct Pair target;
  struct Pair* pair = &target;
  copy(pair, &source);
  data[8] = pair->rest[data[7]];
  atomic_fetch_add((atomic_int*)all[0] + 9, 77);
  global float* reals = (global float*)data;
  reals[10] = split(reals[10], reals + 11);
}
