// A reversal through local memory, by an asynchronous copy each way.
// local_size: 4
// in: 1 2 3 4
// out: 1 2 3 4 4 3 2 1 10
kernel void k(global uint* data, local uint* staged) {
  local uint reversed[4];
  event_t done = async_work_group_copy(staged, data, 4, 0);
  wait_group_events(1, &done);
  local uint* mine = staged + get_local_id(0);
  reversed[get_local_size(0) - 1 - (mine - staged)] = *mine;
  atomic_add(data + 8, *mine);
  barrier(CLK_LOCAL_MEM_FENCE);
  done = async_work_group_copy(data + 4, reversed, 4, 0);
  wait_group_events(1, &done);
}
