/*!
[config]
name: Arguments of each kind
build_options: -D BIAS=0x10
kernel_name: reverse

[test]
name: Local memory, a value, and a buffer that is input and output
global_size: 8 0 0
local_size: 4 0 0
arg_in: 0 buffer int[8] 1 2 3 4 \  # The first workgroup.
                        5 6 7 8
arg_in: 1 buffer int[4] NULL
arg_in: 2 char -1
arg_out: 0 buffer int[8] 12 13 14 15 8 9 10 11

[test]
kernel_name: third
dimensions: 2
global_size: 2 2 0
arg_in: 1 buffer float3[4] repeat 1 0x1p1 inf
arg_out: 0 buffer float3[4] repeat 0.33333334 0.6666667 inf tolerance 3 ulp
!*/

kernel void reverse(global int* data, local int* scratch, char sign) {
  scratch[get_local_id(0)] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = sign * scratch[3 - get_local_id(0)] + BIAS;
}

kernel void third(global float3* out, global const float3* in) {
  size_t i = 2 * get_global_id(1) + get_global_id(0);
  out[i] = in[i] / 3.0f;
}
