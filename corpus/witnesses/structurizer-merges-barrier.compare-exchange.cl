/*!
[config]
name: local compare-exchange

[test]
kernel_name: compare_exchange
dimensions: 1
global_size: 64 0 0
local_size: 64 0 0
arg_out: 0 buffer int[64] 63 62 61 60 59 58 57 56 55 54 53 52 51 50 49 48 47 46 45 44 43 42 41 40 39 38 37 36 35 34 33 32 \
  31 30 29 28 27 26 25 24 23 22 21 20 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1 0
arg_in: 1 int 64
!*/

// The invocations take turns, from the last to the first, to advance a counter that must hold the turn's number.
kernel void compare_exchange(global int *seen, int turns) {
  local int counter;
  const int id = get_local_id(0);
  if (id == 0) counter = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int turn = 0; turn < turns; ++turn) {
    if (id == turns - 1 - turn) seen[id] = atomic_cmpxchg(&counter, turn, turn + 1);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
