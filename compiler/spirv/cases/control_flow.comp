// Fall-through, a default in the middle, continue and return from inside a switch, and a do-while.
// out: 11 10 7 1107 100 5 3 6
// shows: switch
// lacks: region
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint d[]; };

uint classify(uint n) {
  uint r = 0;
  switch (n) {
    case 0: r += 1;
    case 1: r += 10; break;
    default: r += 1000;
    case 7: r += 100;
    case 2: r += 7;
  }
  return r;
}

uint search(uint n) {
  uint sum = 0, i = 0;
  do {
    switch (i + n) {
      case 0: return 100;
      case 3: continue;
    }
    if (sum > 2) break;
    sum += i + 1;
  } while (++i < 4 - (n & 1u));
  return n == 1 ? sum + 2 : n == 2 ? sum - 1 : sum + 1;
}

void main() {
  uint n = gl_LocalInvocationIndex;
  d[n] = classify(n);
  d[4 + n] = search(n);
}
