#version 450
layout(binding = 0) buffer Matrix { mat2x3 matrix; };
layout(binding = 1) buffer Vector { vec2 vector; };
layout(binding = 2) buffer Product { vec3 product; };
void main() { product = matrix * vector; }
