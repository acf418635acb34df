/*!
[config]
name: mean and deviation

[test]
kernel_name: mean_deviation
dimensions: 1
global_size: 64 0 0
local_size: 64 0 0
arg_out: 0 buffer float[2] 5 2 tolerance 4 ulp
arg_in: 1 buffer int[64] 2 4 4 4 5 5 7 9 2 4 4 4 5 5 7 9 2 4 4 4 5 5 7 9 2 4 4 4 5 5 7 9 \
  2 4 4 4 5 5 7 9 2 4 4 4 5 5 7 9 2 4 4 4 5 5 7 9 2 4 4 4 5 5 7 9
!*/

// Reduces the sum and the sum of squares together.
kernel void mean_deviation(global float *result, global const int *values) {
  local int sums[64], squares[64];
  const uint id = get_local_id(0);
  sums[id] = values[id];
  squares[id] = values[id] * values[id];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
    if (id < half_size) {
      sums[id] += sums[id + half_size];
      squares[id] += squares[id + half_size];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (id == 0) {
    const int mean = sums[0] / 64;
    result[0] = mean;
    result[1] = sqrt((float)(squares[0] / 64 - mean * mean));
  }
}
