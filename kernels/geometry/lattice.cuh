// Stage `extrude` for a solid cage: a frame at each base vertex, and then the lattice's vertices from those.
// src/cage/solid/ does the same in f64, and the two must agree.
#pragma once

#include "geometry/extrude.cuh"

FN void fit_tangents(const Frame &frame, u32 item, u32 lane, u32 lanes) {
    const Member member = member_of(frame, item, BATCH_VERTICES);
    if (!member.visible) return;
    const Level &level = *member.visible->level;
    if (level.kind != CAGE_SOLID || member.index >= level.points.count) return;
    const Shell shell = level.shell;
    const Vec3 *posed = frame.geometry.points + member.first;
    const u32 vertex = member.index;
    const Extrusion extrusion = extrusion_of(shell, posed, vertex, lane, lanes);
    Vec3 pull = {};
    for (u32 n = shell.fan_starts[vertex] + lane; n < shell.fan_starts[vertex + 1]; n += lanes) {
        const u32 ends[2] = {shell.fans[n].next, shell.fans[n].previous};
        for (u32 side = 0; side < 2; ++side) {
            const Vec3 edge = posed[ends[side]] - posed[vertex];
            const Spoke spoke = level.lattice.spokes[2 * n + side];
            pull = pull + edge * spoke.along + cross(edge, extrusion.normal) * spoke.across;
        }
    }
    const Vec3 second = normalize(cross(extrusion.normal, group_sum(pull, lanes)));
    if (lane > 0) return;
    const Vec3 axes[3] = {cross(second, extrusion.normal), second, extrusion.normal};
    const Vec3 *rest = level.lattice.rest_axes + 3 * vertex;
    TangentFrame &out = frame.geometry.tangent_frames[member.first + vertex];
    for (u32 i = 0; i < 3; ++i) out.axes[i] = {axes[i] * extrusion.fan_length, 0.0f};
    out.frame.voxel_from_view[0] = {axes[0] * rest[0].x + axes[1] * rest[1].x + axes[2] * rest[2].x, 0.0f};
    out.frame.voxel_from_view[1] = {axes[0] * rest[0].y + axes[1] * rest[1].y + axes[2] * rest[2].y, 0.0f};
    out.frame.voxel_from_view[2] = {axes[0] * rest[0].z + axes[1] * rest[1].z + axes[2] * rest[2].z, 0.0f};
}

FN void deform_lattice(const Frame &frame, u32 item, u32 lane, u32 lanes) {
    const Member member = member_of(frame, item, BATCH_VERTICES);
    if (!member.visible || member.visible->level->kind != CAGE_SOLID ||
        member.index >= member.visible->level->vertex_count)
        return;
    const Lattice lattice = member.visible->level->lattice;
    const Vec3 *posed = frame.geometry.points + member.first;
    const u32 vertex = member.index;
    // Sums are taken from the first base vertex, so that the weights' rounding does not grow with the distance.
    const Vec3 base = posed[lattice.influences[lattice.starts[vertex]].vertex];
    Vec3 offset = {};
    VertexFrame blend = {};
    for (u32 n = lattice.starts[vertex] + lane; n < lattice.starts[vertex + 1]; n += lanes) {
        const Influence influence = lattice.influences[n];
        const TangentFrame tangents = load_aligned(&frame.geometry.tangent_frames[member.first + influence.vertex]);
        offset = offset + (posed[influence.vertex] - base) * influence.weight +
                 transform_transposed(tangents.axes, influence.offset);
        for (u32 i = 0; i < 3; ++i)
            blend.voxel_from_view[i] = blend.voxel_from_view[i] + tangents.frame.voxel_from_view[i] * influence.weight;
    }
    offset = group_sum(offset, lanes);
    UNROLLED for (Vec4 &row : blend.voxel_from_view) row.xyz = group_sum(row.xyz, lanes);
    if (lane > 0) return;
    frame.geometry.vertices[item] = base + offset;
    frame.geometry.frames[item] = blend;
}
