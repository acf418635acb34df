// in: 0x000080ff 0x3e00
// out: 0x00000001 0x4200 0xffffff80 0xffffffff 0x00000000 0x40080000 40 0xff
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { uint8_t a; int8_t b; uint16_t unused; float16_t h; int64_t wide; double d; int top; uint low; };

void main() {
  wide = b;
  low = a;
  top = findMSB(uint((uint64_t(a) << uint8_t(33)) >> 32l)) + 32;
  h += h;
  d = h;
  a += uint8_t(2);
  b = b << 1;
}
