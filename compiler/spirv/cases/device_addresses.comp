// Builds a list of two nodes inside the buffer, then walks it.
// address: 0
// out: 0 0 42 0 0 0 40 0 0 0 2 0
#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 16) buffer Node { Node next; uint value; };
layout(binding = 0) buffer Data { Node head; };

void main() {
  Node self = head, none = Node(uvec2(0));
  Node first = self + 1, second = self + 2;
  first.next = second, first.value = 40;
  second.next = none, second.value = 2;
  uint sum = 0;
  for (Node at = first; uvec2(at) != uvec2(0); at = at.next) sum += at.value;
  self.value = sum;
  self.next = first.next = none;
}
