// A structure is copied between std140, private and std430 memory.
// uniform: 1 0 0 0 2 0 0 0 3 4 5 0
// push: 1
// out: 1 12 0 0 3 4 5 0 3 20 30
#version 450
struct Item { uint pair[2]; uvec3 triple; };
layout(binding = 0) buffer Data { Item item; uint tail[]; };
layout(binding = 1) uniform Input { Item given; };
layout(push_constant) uniform Push { uint which; };
uint table[2][2] = {{0, 10}, {20, 30}};

void raise(inout Item it) { it.pair[which] += table[0][which]; }

void main() {
  Item copy = given;
  raise(copy);
  item = copy;
  tail[0] = tail.length();
  tail[1] = table[which][0];
  tail[2] = table[which][which];
}
