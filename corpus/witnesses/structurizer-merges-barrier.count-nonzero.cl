/*!
[config]
name: count of non-zeros

[test]
kernel_name: count_nonzero
dimensions: 1
global_size: 64 0 0
local_size: 64 0 0
arg_out: 0 buffer int[1] 51
arg_in: 1 buffer int[64] 0 2 4 1 3 0 2 4 1 3 0 2 4 1 3 0 2 4 1 3 0 2 4 1 3 0 2 4 1 3 0 2 \
  4 1 3 0 2 4 1 3 0 2 4 1 3 0 2 4 1 3 0 2 4 1 3 0 2 4 1 3 0 2 4 1
!*/

// A tree reduction. The barrier follows an if that fewer invocations enter in each round.
kernel void count_nonzero(global int *count, global const int *values) {
  local int partial[64];
  const uint id = get_local_id(0);
  partial[id] = values[id] != 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
    if (id < half_size) partial[id] += partial[id + half_size];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (id == 0) *count = partial[0];
}
