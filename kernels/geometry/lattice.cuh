// Stage `extrude` for a solid cage: a frame at each skin vertex, and then the lattice's vertices from those.
// src/cage/solid/ does the same in f64, and the two must agree.
#pragma once

#include "geometry/extrude.cuh"

FN void place_joint(const Frame &frame, u32 item, u32 lane, u32 lanes) {
    const Member member = member_of(frame, item, BATCH_VERTICES);
    if (!member.body) return;
    const Level &level = *member.body->level;
    if (level.kind != CAGE_SOLID || member.index >= level.points.count) return;
    const Shell shell = level.shell;
    const Vec3 *posed = frame.geometry.points + member.first;
    const u32 vertex = member.index;
    const Post post = post_of(shell, posed, vertex, lane, lanes);
    Vec3 pull = {};
    for (u32 n = shell.fan_starts[vertex] + lane; n < shell.fan_starts[vertex + 1]; n += lanes) {
        const u32 ends[2] = {shell.fans[n].next, shell.fans[n].previous};
        for (u32 side = 0; side < 2; ++side) {
            const Vec3 edge = posed[ends[side]] - posed[vertex];
            const Spoke spoke = level.lattice.spokes[2 * n + side];
            pull = pull + edge * spoke.along + cross(edge, post.normal) * spoke.across;
        }
    }
    const Vec3 second = normalized(cross(post.normal, group_sum(pull, lanes)));
    if (lane > 0) return;
    const Vec3 axes[3] = {cross(second, post.normal), second, post.normal};
    const Vec3 *rest = level.lattice.rest_axes + 3 * vertex;
    Joint &out = frame.geometry.joints[member.first + vertex];
    for (u32 i = 0; i < 3; ++i) out.axes[i] = {axes[i] * post.girth, 0.0f};
    out.frame.voxel_from_view[0] = {axes[0] * rest[0].x + axes[1] * rest[1].x + axes[2] * rest[2].x, 0.0f};
    out.frame.voxel_from_view[1] = {axes[0] * rest[0].y + axes[1] * rest[1].y + axes[2] * rest[2].y, 0.0f};
    out.frame.voxel_from_view[2] = {axes[0] * rest[0].z + axes[1] * rest[1].z + axes[2] * rest[2].z, 0.0f};
}

FN void follow(const Frame &frame, u32 item, u32 lane, u32 lanes) {
    const Member member = member_of(frame, item, BATCH_VERTICES);
    if (!member.body || member.body->level->kind != CAGE_SOLID || member.index >= member.body->level->vertex_count)
        return;
    const Lattice lattice = member.body->level->lattice;
    const Vec3 *posed = frame.geometry.points + member.first;
    const u32 vertex = member.index;
    // Sums are taken from the first skin vertex, so that the weights' rounding does not grow with the distance.
    const Vec3 base = posed[lattice.influences[lattice.starts[vertex]].vertex];
    Vec3 offset = {};
    VertexFrame blend = {};
    for (u32 n = lattice.starts[vertex] + lane; n < lattice.starts[vertex + 1]; n += lanes) {
        const Influence influence = lattice.influences[n];
        const Joint joint = load_aligned(&frame.geometry.joints[member.first + influence.vertex]);
        offset =
            offset + (posed[influence.vertex] - base) * influence.weight + pull_gradient(joint.axes, influence.offset);
        for (u32 i = 0; i < 3; ++i)
            blend.voxel_from_view[i] = blend.voxel_from_view[i] + joint.frame.voxel_from_view[i] * influence.weight;
    }
    offset = group_sum(offset, lanes);
    UNROLLED for (Vec4 &row : blend.voxel_from_view) row.xyz = group_sum(row.xyz, lanes);
    if (lane > 0) return;
    frame.geometry.vertices[item] = base + offset;
    frame.geometry.frames[item] = blend;
}
