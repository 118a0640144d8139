// Where a line first meets the surface within one cell. Along a line, trilinear coverage is a cubic.
#pragma once

#include "base/math.cuh"

// The coverage at which a cell turns opaque. Voxels that touch only along an edge leave a saddle of
// 1/2 between them, or 4/9 among three, so a lower threshold there closes every wall one voxel thick.
FN f32 threshold_of(const f32 *corners) {
    u32 solid = 0;
    for (u32 i = 0; i < 8; ++i) solid |= u32(corners[i] >= 0.5f) << i;
    // The edges along each axis whose ends differ. A face is a saddle if all its edges are such.
    const u32 x = solid ^ (solid >> 1), y = solid ^ (solid >> 2), z = solid ^ (solid >> 4);
    const bool thin = (x & (x >> 2) & y & 0x11) | (x & (x >> 4) & z & 0x05) | (y & (y >> 4) & z & 0x03);
    return thin ? 0.4f : 0.5f;
}

struct Cubic {
    f32 c0, c1, c2, c3;
};

FN f32 value_at(const Cubic &f, f32 s) { return f.c0 + s * (f.c1 + s * (f.c2 + s * f.c3)); }

// The coverage less the threshold at `from + s·step`. Corner i is at (i & 1, i >> 1 & 1, i >> 2).
FN Cubic excess_along(const f32 *v, Vec3 from, Vec3 step) {
    const f32 kx = v[1] - v[0], ky = v[2] - v[0], kz = v[4] - v[0];
    const f32 kxy = v[3] - v[2] - kx, kxz = v[5] - v[4] - kx, kyz = v[6] - v[4] - ky;
    const f32 kxyz = v[7] - v[6] - v[5] + v[4] - kxy;
    // The mixed second derivatives and the gradient at `from`.
    const f32 xy = kxy + kxyz * from.z, xz = kxz + kxyz * from.y, yz = kyz + kxyz * from.x;
    const Vec3 gradient = {kx + xy * from.y + kxz * from.z, ky + xy * from.x + kyz * from.z,
                           kz + xz * from.x + kyz * from.y};
    const f32 value = v[0] + gradient.x * from.x + (ky + kyz * from.z) * from.y + kz * from.z;
    return {value - threshold_of(v), dot(gradient, step),
            xy * step.x * step.y + xz * step.x * step.z + yz * step.y * step.z, kxyz * step.x * step.y * step.z};
}

// The least s from 0 to 1 at which a cubic is 0 or more; FAR if there is none.
FN f32 first_root(const Cubic &f) {
    if (f.c0 >= 0.0f) return 0.0f;
    // Only the local maximum can reach 0 and fall back. Of the two forms of that root of f′, one does not cancel.
    const f32 discriminant = f.c2 * f.c2 - 3.0f * f.c3 * f.c1;
    const f32 root = sqrt(max(discriminant, 0.0f));
    const f32 peak = f.c2 < 0.0f ? f.c1 / (root - f.c2) : -(f.c2 + root) / (3.0f * f.c3);
    const bool by_peak = discriminant > 0.0f && peak > 0.0f && peak < 1.0f && value_at(f, peak) >= 0.0f;
    f32 low = 0.0f, high = by_peak ? peak : 1.0f;
    if (!(value_at(f, high) >= 0.0f)) return FAR;
    for (u32 i = 0; i < 6; ++i) {
        const f32 middle = 0.5f * (low + high);
        const bool inside = value_at(f, middle) >= 0.0f;
        low = inside ? low : middle;
        high = inside ? middle : high;
    }
    const f32 below = value_at(f, low);
    return low + (high - low) * (below / (below - value_at(f, high)));
}
