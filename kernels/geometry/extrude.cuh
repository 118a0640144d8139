// Stage `extrude`: the inner and the outer cage vertex of one mesh vertex, and the deformation around them.
// src/cage/extrude.rs places the vertices in f64 for the rest pose, and the two must agree.
#pragma once

#include "geometry/instances.cuh"

// The line from the inner to the outer vertex counts as much as this many edges.
constexpr u32 EXTRUSION_WEIGHT = 6;

// Finds the linear map that best takes some posed vectors to their rest vectors, by least squares.
struct MapFit {
    // The sums of rest·posedᵀ and of posed·posedᵀ, by rows.
    Vec3 mixed[3] = {}, posed[3] = {};
};

// Every pair counts alike, however long.
FN void add_pair(MapFit &fit, Vec3 rest, Vec3 posed) {
    const Vec3 weighted = posed * (1.0f / max(dot(posed, posed), 1.0e-12f));
    const auto add = [weighted](Vec3 *rows, Vec3 v) {
        rows[0] = rows[0] + weighted * v.x;
        rows[1] = rows[1] + weighted * v.y;
        rows[2] = rows[2] + weighted * v.z;
    };
    add(fit.mixed, rest);
    add(fit.posed, posed);
}

// The scale does not matter, so the adjugate serves for the inverse.
FN VertexFrame solve(const MapFit &fit) {
    const Vec3 *p = fit.posed;
    const Vec4 adjugate[3] = {{cross(p[1], p[2]), 0.0f}, {cross(p[2], p[0]), 0.0f}, {cross(p[0], p[1]), 0.0f}};
    VertexFrame frame;
    f32 size = 1.0e-20f;
    for (u32 i = 0; i < 3; ++i) {
        frame.voxel_from_view[i] = {transform_vector(adjugate, fit.mixed[i]), 0.0f};
        size += dot(frame.voxel_from_view[i].xyz, frame.voxel_from_view[i].xyz);
    }
    for (Vec4 &row : frame.voxel_from_view) row = row * rsqrt(size);
    return frame;
}

// A base vertex with the directions in which it is extruded.
struct Extrusion {
    Vec3 normal, outward;
    // Offsets are multiples of this, so they follow the mesh's scale.
    f32 fan_length;
};

// Whether most of a piece's probes are inside out. src/cage/mirror.rs takes the same vote.
FN bool is_mirrored(const Shell &shell, const Vec3 *posed, u32 first_probe) {
    if (first_probe == NONE) return false;
    u32 inverted = 0;
    NOT_UNROLLED for (u32 n = 0; 2 * inverted < MIRROR_PROBES && 2 * (n - inverted) < MIRROR_PROBES; ++n) {
        const TetCorners probe = load_aligned(&shell.probes[first_probe + n]);
        const auto edge = [&](u32 end) { return posed[probe.vertices[end]] - posed[probe.vertices[0]]; };
        inverted += dot(cross(edge(1), edge(2)), edge(3)) < 0.0f;
    }
    return 2 * inverted > MIRROR_PROBES;
}

// A group of `lanes` threads shares out the vertex's fan.
FN Extrusion extrusion_of(const Shell &shell, const Vec3 *posed, u32 vertex, u32 lane, u32 lanes) {
    const Vec3 centre = posed[vertex];
    const u32 first = shell.fan_starts[vertex] + lane, end = shell.fan_starts[vertex + 1];
    f32 fan_length = 0.0f;
    for (u32 n = first; n < end; n += lanes) {
        fan_length += length(posed[shell.fans[n].next] - centre);
        fan_length += length(posed[shell.fans[n].previous] - centre);
    }
    fan_length = group_sum(fan_length, lanes);

    Vec3 normal = splat(0.0f), along_border = splat(0.0f);
    for (u32 n = first; n < end; n += lanes) {
        const FanCorner corner = shell.fans[n];
        const Vec3 a = posed[corner.next] - centre, b = posed[corner.previous] - centre;
        const Vec3 area = cross(a, b);
        const f32 size = length(area);
        const f32 least = shell.offsets[vertex].sliver * fan_length * max(length(a), length(b));
        if (size > 0.0f) normal = normal + area * (atan2(size, dot(a, b)) / max(size, least));
        if (corner.borders & BORDER_NEXT) along_border = along_border + normalize(a);
        if (corner.borders & BORDER_PREVIOUS) along_border = along_border - normalize(b);
    }
    normal = normalize(group_sum(normal, lanes));
    const f32 sign = is_mirrored(shell, posed, shell.offsets[vertex].first_probe) ? -1.0f : 1.0f;
    return {normal * sign, normalize(cross(group_sum(along_border, lanes), normal)), fan_length};
}

FN void extrude(const Frame &frame, u32 item) {
    const Member member = member_of(frame, item, BATCH_VERTICES);
    if (!member.visible) return;
    const Level &level = *member.visible->level;
    if (level.kind != CAGE_SHELL || member.index >= level.points.count) return;
    const Shell shell = level.shell;
    const Vec3 *posed = frame.geometry.points + member.first;
    const u32 vertex = member.index, inner = member.first + 2 * vertex;
    const Offsets offsets = shell.offsets[vertex];
    const Extrusion extrusion = extrusion_of(shell, posed, vertex, 0, 1);
    const Vec4 *view_from_pose = member.visible->view_from_pose;
    const f32 world_unit = length({view_from_pose[0].xyz.x, view_from_pose[1].xyz.x, view_from_pose[2].xyz.x});
    const f32 unit = shell.has_constant_offsets ? world_unit : extrusion.fan_length;
    const Vec3 base = posed[vertex] + extrusion.outward * (offsets.rim * unit);
    frame.geometry.vertices[inner] = base - extrusion.normal * (offsets.inner * unit);
    frame.geometry.vertices[inner + 1] = base + extrusion.normal * (offsets.outer * unit);

    MapFit fit;
    for (u32 n = shell.fan_starts[vertex]; n < shell.fan_starts[vertex + 1]; ++n) {
        const u32 ends[2] = {shell.fans[n].next, shell.fans[n].previous};
        for (const u32 end : ends) add_pair(fit, shell.rest[end] - shell.rest[vertex], posed[end] - posed[vertex]);
    }
    const Vec3 rest_extrusion = level.rest[2 * vertex + 1] - level.rest[2 * vertex];
    for (u32 i = 0; i < EXTRUSION_WEIGHT; ++i)
        add_pair(fit, rest_extrusion, extrusion.normal * ((offsets.inner + offsets.outer) * unit));
    frame.geometry.frames[inner] = frame.geometry.frames[inner + 1] = solve(fit);
}
