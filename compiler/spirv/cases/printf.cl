kernel void k(global int* d) {
  printf("%d", *d);
}
// unsupported: printf.cl:2: not supported: printf
