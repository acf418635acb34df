int down(int n) { return n ? down(n - 1) : 0; }
kernel void k(global int* d) { *d = down(*d); }
// error: recursion.cl:1: the function 'down' is called recursively
