// Stage `extrude`: the inner and the outer cage vertex of one mesh vertex.
// src/cage/extrude.rs does the same in f64 for the rest pose, and the two must agree.
#pragma once

#include "math.cuh"

FN void extrude(const Frame &frame, u32 vertex) {
    const Vec3 *posed = frame.pose.posed;
    const Vec3 centre = posed[vertex];
    const FanCorner *first = frame.shell.fans + frame.shell.fan_starts[vertex];
    const FanCorner *last = frame.shell.fans + frame.shell.fan_starts[vertex + 1];
    const Offsets offsets = frame.shell.offsets[vertex];

    // Offsets are multiples of the girth, so they follow the mesh's scale.
    f32 girth = 0.0f;
    for (const FanCorner *corner = first; corner != last; ++corner) {
        girth += length(posed[corner->next] - centre) + length(posed[corner->previous] - centre);
    }

    Vec3 normal = splat(0.0f), along_border = splat(0.0f);
    for (const FanCorner *corner = first; corner != last; ++corner) {
        const Vec3 a = posed[corner->next] - centre, b = posed[corner->previous] - centre;
        const Vec3 area = cross(a, b);
        const f32 size = length(area);
        const f32 least = offsets.sliver * girth * greater(length(a), length(b));
        if (size > 0.0f) normal = normal + area * (angle(size, dot(a, b)) / greater(size, least));
        if (corner->borders & BORDER_NEXT) along_border = along_border + normalized(a);
        if (corner->borders & BORDER_PREVIOUS) along_border = along_border - normalized(b);
    }
    normal = normalized(normal);

    const Vec3 base = centre + normalized(cross(along_border, normal)) * (offsets.rim * girth);
    frame.cage.posed[2 * vertex] = base - normal * (offsets.inner * girth);
    frame.cage.posed[2 * vertex + 1] = base + normal * (offsets.outer * girth);
}
