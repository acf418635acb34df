// Work-item i holds i + 1.
// local_size: 5
// out: 15 15 15 15 15
// out: 0 1 3 6 10
// out: 1 2 3 3 3
// out: 4 4 4 4 4
// out: 2 2 2 2 2
// out: 15 15 15 15 15
kernel void k(global int* data) {
  int i = get_local_id(0), x = i + 1;
  data[i] = work_group_reduce_add(x);
  data[5 + i] = work_group_scan_exclusive_add(x);
  data[10 + i] = work_group_scan_inclusive_max(x % 4);
  data[15 + i] = work_group_broadcast(x, 3);
  data[20 + i] = (work_group_all(x > 1) ? 1 : 0) + (work_group_any(x > 4) ? 2 : 0);
  data[25 + i] = (int)work_group_reduce_add((float)x);
}
