#version 450
#extension GL_ARB_gpu_shader_int64 : enable
layout(local_size_x = 4, local_size_y = 2) in;
struct Row { uint u[4]; vec4 f; dvec2 d; i64vec2 q; };
layout(binding = 0, std430) buffer Rows { uint total; Row rows[16]; };
shared uint first[8];

void main() {
  uint lane = gl_LocalInvocationIndex, i = 8u * gl_WorkGroupID.x + lane;
  uint table[4] = uint[](1u, 2u, rows[i].u[0], rows[i].u[1]);
  first[lane] = table[lane & 3u] + gl_NumWorkGroups.x;
  barrier();
  for (uint j = 0u; j < rows[i].u[2]; j++) {
    if (j == 3u) continue;
    table[j & 3u] += j;
    if (j > i) break;
  }
  atomicAdd(total, table[i & 3u]);
  rows[i].u[3] = first[7u - lane] + bitfieldExtract(i, 1, 2) + uint(findMSB(i)) + (int(i) - 5) / 3;
  vec4 f = rows[i].f;
  rows[i].f = mix(f.wzyx, abs(-f), 0.25) + vec4(dot(f, f), fract(f.x), ldexp(f.y, int(lane)), sign(f.z));
  dvec2 d = rows[i].d;
  rows[i].d = floor(-d) * d.yx + dvec2(f.xy) + mix(dvec2(1), dvec2(2.5), lessThan(d, d.yx)) + ldexp(d, ivec2(lane, 1));
  i64vec2 q = rows[i].q;
  rows[i].q = (q << ivec2(lane, 33)) + i64vec2(f.zw) * q.yx / 3L;
  rows[i].u[0] = uint(int(d.y) + int(float(q.y)));
}
