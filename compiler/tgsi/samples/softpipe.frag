#version 450
layout(location = 0) in vec4 a;
layout(location = 1) flat in ivec2 b;
layout(location = 2) noperspective centroid in vec2 c;
layout(location = 0) out vec4 color;
layout(location = 1) out uvec4 words;
layout(binding = 0) uniform sampler2D plain;
layout(binding = 1) uniform sampler2DShadow shadow;
layout(binding = 2) uniform usampler2D several[3];
layout(binding = 5) uniform sampler3D volume;

void main() {
  vec4 sum = texture(plain, c, 1.5) + textureLodOffset(plain, c, a.y, ivec2(1, -2)) + textureProj(plain, a.xyz);
  sum += textureGrad(volume, a.xyz, a.yzw, a.wzx) + textureGather(plain, c, 2) + texture(shadow, a.xyz);
  sum += texelFetch(plain, b & 3, 0) + vec4(textureSize(plain, 0), textureQueryLevels(plain), 0);
  sum += dFdx(a) + dFdyFine(a) + gl_FragCoord + float(gl_FrontFacing) + interpolateAtOffset(a, vec2(0.25));
  words = texture(several[b.x & 1], c);
  if (b.y < 0) discard;
  color = clamp(sum, 0.0, 1.0);
  gl_FragDepth = a.z;
}
