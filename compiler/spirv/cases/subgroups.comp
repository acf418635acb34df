// What lane 5 sees.
// out: 28 15 10 22 0xaa 2 7 4 3 6 1 0x1f
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint d[12]; };

void main() {
  uint i = gl_SubgroupInvocationID;
  uvec4 odd = subgroupBallot((i & 1) != 0);
  uint seen[12] = {subgroupAdd(i), subgroupInclusiveAdd(i), subgroupExclusiveAdd(i), subgroupClusteredAdd(i, 4),
                   odd.x, subgroupBallotExclusiveBitCount(odd), subgroupBallotFindMSB(odd),
                   subgroupQuadSwapHorizontal(i), subgroupShuffleUp(i, 2), subgroupShuffle(i, (i + 1) % 8),
                   uint(subgroupAny(i == 0) && !subgroupAllEqual(i)), gl_SubgroupLtMask.x};
  if (i == 5) d = seen;
}
