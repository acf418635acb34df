// Blocks in shared memory all start at one address.
// out: 0x3f800000
#version 450
#extension GL_EXT_shared_memory_block : require
layout(binding = 0) buffer Data { uint result; };
shared Floats { float f[2]; };
shared Words { layout(offset = 4) uint second; };

void main() {
  f[1] = 1.0;
  barrier();
  result = second;
}
