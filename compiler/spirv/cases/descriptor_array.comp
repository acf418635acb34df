// The harness binds the uniform words as element 1.
// uniform: 77
// in: 1
// out: 77
// shows: descriptors=2
#version 450
layout(binding = 0) buffer Data { uint d; };
layout(binding = 2) uniform Input { uint value; } inputs[2];

void main() { d = inputs[d].value; }
