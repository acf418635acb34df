// Beyond the third dimension an id is 0 and a size is 1.
// local_size: 2
// in: 3
// out: 3 0 1 1 2
kernel void k(global uint* d) {
  if (get_global_id(0) == 0) return;
  d[1] = get_global_id(d[0]), d[2] = get_global_size(d[0]);
  d[3] = get_local_id(d[0] - 3), d[4] = get_local_size(d[0] - 3);
}
