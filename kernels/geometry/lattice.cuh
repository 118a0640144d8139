// Stage `extrude` for a solid cage: the deformation gradient at each base vertex, and then the lattice's vertices from
// those. src/cage/solid/ does the same in f64, and the two must agree.
#pragma once

#include "geometry/extrude.cuh"

// The inverse of a map that takes the axes to these, up to scale.
FN VertexFrame inverse_of(const Vec3 *axes) {
    const Vec3 rows[3] = {cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1])};
    const f32 size = dot(rows[0], rows[0]) + dot(rows[1], rows[1]) + dot(rows[2], rows[2]);
    const f32 scale = (dot(rows[0], axes[0]) < 0.0f ? -1.0f : 1.0f) * rsqrt(size + 1.0e-30f);
    return {{{rows[0] * scale, 0.0f}, {rows[1] * scale, 0.0f}, {rows[2] * scale, 0.0f}}};
}

FN void fit_gradient(const Frame &frame, u32 item, u32 lane, u32 lanes) {
    const Member member = member_of(frame, item, BATCH_VERTICES);
    if (!member.visible) return;
    const Level &level = *member.visible->level;
    if (level.kind != CAGE_SOLID || member.index >= level.points.count) return;
    const Lattice lattice = level.lattice;
    const Vec3 *posed = frame.geometry.points + member.first;
    const u32 vertex = member.index;
    Vec3 axes[3] = {};
    const auto add_term = [&](Vec3 vector, Vec3 slope) {
        axes[0] = axes[0] + vector * slope.x;
        axes[1] = axes[1] + vector * slope.y;
        axes[2] = axes[2] + vector * slope.z;
    };
    for (u32 n = lattice.slope_starts[vertex] + lane; n < lattice.slope_starts[vertex + 1]; n += lanes)
        add_term(posed[lattice.slopes[n].vertex] - posed[vertex], lattice.slopes[n].slope);
    UNROLLED for (Vec3 &axis : axes) axis = group_sum(axis, lanes);
    const Extrusion extrusion = extrusion_of(level.shell, posed, vertex, lane, lanes);
    add_term(extrusion.normal * extrusion.fan_length, lattice.normal_slopes[vertex]);
    if (lane > 0) return;
    frame.geometry.deformations[member.first + vertex] = {{{axes[0], 0.0f}, {axes[1], 0.0f}, {axes[2], 0.0f}},
                                                          inverse_of(axes)};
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
        const LocalDeformation local = load_aligned(&frame.geometry.deformations[member.first + influence.vertex]);
        offset = offset + (posed[influence.vertex] - base) * influence.weight +
                 transform_transposed(local.axes, influence.offset);
        for (u32 i = 0; i < 3; ++i)
            blend.voxel_from_view[i] = blend.voxel_from_view[i] + local.frame.voxel_from_view[i] * influence.weight;
    }
    offset = group_sum(offset, lanes);
    UNROLLED for (Vec4 &row : blend.voxel_from_view) row.xyz = group_sum(row.xyz, lanes);
    if (lane > 0) return;
    frame.geometry.vertices[item] = base + offset;
    frame.geometry.frames[item] = blend;
}
