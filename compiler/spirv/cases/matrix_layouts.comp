// The uniform block holds rows (1 2) and (3 4), then columns (5 6) and (7 8), each 16 bytes apart.
// uniform: 1.0 2.0 0 0 3.0 4.0 0 0 5.0 6.0 0 0 7.0 8.0 0 0
// out: 17.0 23.0 39.0 53.0 2.0 4.0 -2.0 3.0
#version 450
layout(binding = 0, row_major) buffer Data { mat2 product; vec2 column; float det, element; };
layout(binding = 1) uniform Input { layout(row_major) mat2 rows; layout(column_major) mat2 columns[1]; };

void main() {
  product = rows * columns[0];
  column = rows[1];
  det = determinant(rows);
  element = transpose(rows)[1][gl_LocalInvocationIndex];
}
