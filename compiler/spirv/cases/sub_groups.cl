// A sub-group of 8, and a last one of 2. Work-item i holds i + 1.
// local_size: 10
// out: 36 36 36 36 36 36 36 36 19 19
// out: 0 1 3 6 10 15 21 28 0 9
// out: 8 8 8 8 8 8 8 8 2 2
// out: 2 2 2 2 2 2 2 2 10 10
// out: 0 0 0 0 0 0 0 0 1 1
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int* data) {
  int i = get_local_id(0), x = i + 1;
  data[i] = sub_group_reduce_add(x);
  data[10 + i] = sub_group_scan_exclusive_add(x);
  sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
  data[20 + i] = get_sub_group_size();
  data[30 + i] = sub_group_broadcast(x, 1);
  data[40 + i] = sub_group_all(x > 4);
}
