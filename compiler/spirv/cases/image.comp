#version 450
layout(binding = 0, r32ui) uniform uimage2DMS picture;
void main() { imageStore(picture, ivec2(0), 0, uvec4(1)); }
// unsupported: image.comp:3: not supported: multisampled
