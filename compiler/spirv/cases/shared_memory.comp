// out: 6 3 9 1 0
// shows: memory_barrier
#version 450
#extension GL_EXT_null_initializer : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint sum, largest, swapped, winners, untouched; };
shared uint counters[100] = {};

void main() {
  uint i = gl_LocalInvocationIndex;
  atomicAdd(counters[0], i);
  atomicMax(counters[99], i, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
  if (atomicCompSwap(swapped, 0, 9) == 0) atomicAdd(winners, 1);
  barrier();
  if (i == 0) sum = counters[0], largest = counters[99], untouched = counters[50];
}
