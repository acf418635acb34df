// in: -2.75 0xffffffff
// out: -0.75 0xfffffffe -2.0 -0.6875 2 1 0xfffffffe 1 -11.0 0xc1803c00
#version 450
layout(binding = 0) buffer Data { float x; uint u; float whole, fraction; int exponent; uint carry, high, low; float scaled; uint halves; };

void main() {
  fraction = frexp(x, exponent);
  scaled = ldexp(x, exponent);
  halves = packHalf2x16(vec2(1, x));
  x = modf(x, whole);
  umulExtended(u, u, high, low);
  u = uaddCarry(u, u, carry);
}
