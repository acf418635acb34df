// A cycle with two entries, and a switch inside it.
// local_size: 4
// out: 133 123 33 23
// shows: region
kernel void k(global uint* out) {
  uint i = get_local_id(0), n = 0, sum = 0;
  if (i & 1) goto second;
first:
  sum += 10;
second:
  sum += 1;
  switch (++n) {
    case 1:
    case 2: goto first;
  }
  out[i] = sum + (i < 2 ? 100 : 0);
}
