// Intel's shuffles, and those of Khronos's later extensions. Lane i holds i, and 10 + i as its second value.
// local_size: 8
// out: 7 6 5 4 3 2 1 0
// out: 3 4 5 6 7 10 11 12
// out: 16 17 0 1 2 3 4 5
// out: 1 0 3 2 5 4 7 6
// out: 6 6 6 6 22 22 22 22
// out: 0xAA 0xAA 0xAA 0xAA 0xAA 0xAA 0xAA 0xAA
__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global uint* data) {
  uint i = get_sub_group_local_id();
  data[i] = intel_sub_group_shuffle(i, 7 - i);
  data[8 + i] = intel_sub_group_shuffle_down(i, 10 + i, 3);
  data[16 + i] = intel_sub_group_shuffle_up(10 + i, i, 2);
  data[24 + i] = intel_sub_group_shuffle_xor(i, 1);
  data[32 + i] = sub_group_clustered_reduce_add(i, 4);
  data[40 + i] = sub_group_ballot(i & 1).x;
}
