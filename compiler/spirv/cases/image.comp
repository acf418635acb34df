#version 450
layout(binding = 0, r32ui) uniform uimageCube picture;
void main() { imageStore(picture, ivec3(0), uvec4(1)); }
// unsupported: image.comp:3: not supported: cube
