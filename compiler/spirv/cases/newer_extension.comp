#version 450
#extension GL_EXT_maximal_reconvergence : require
void main() {}
// unsupported: newer_extension.comp:2: GL_EXT_maximal_reconvergence is newer
