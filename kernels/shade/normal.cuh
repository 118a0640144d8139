// The normal of a surface: found among the voxels, and carried to the pose.
#pragma once

#include "march/surface.cuh"
#include "shade/occlusion.cuh"

// The direction into the surface in voxel space, from `coverage_at(offset)` for 3³ points a voxel apart.
//
// It points to their centre of mass, measured against their spread. In a solid that is the smoothed gradient. A
// wall one voxel thick has almost no such gradient, but it spreads least along its normal.
template <class Coverage> FN Vec3 centre_of_mass(Coverage coverage_at) {
    f32 mass = 1.0e-6f;
    Vec3 first = {}, squares = {}, products = {};
    for (i32 z = -1; z <= 1; ++z) {
        // The sums over one slice, each weighted by what its name says.
        f32 all = 0.0f, x = 0.0f, y = 0.0f, xx = 0.0f, yy = 0.0f, xy = 0.0f;
        UNROLLED for (i32 row = -1; row <= 1; ++row) {
            const f32 left = coverage_at({-1, row, z}), right = coverage_at({1, row, z});
            const f32 sum = left + right + coverage_at({0, row, z}), down = f32(row);
            all += sum, x += right - left, xx += right + left;
            y += down * sum, yy += down * down * sum, xy += down * (right - left);
        }
        mass += all;
        first = first + Vec3{x, y, f32(z) * all};
        squares = squares + Vec3{xx, yy, f32(z * z) * all};
        products = products + Vec3{xy, f32(z) * y, f32(z) * x};
    }
    const Vec3 mean = first * (1.0f / mass);
    const Vec3 variance = squares * (1.0f / mass) - mean * mean + splat(0.01f);
    const Vec3 covariance = products * (1.0f / mass) - mean * Vec3{mean.y, mean.z, mean.x};
    const Vec3 x = {variance.x, covariance.x, covariance.z}, y = {covariance.x, variance.y, covariance.y},
               z = {covariance.z, covariance.y, variance.z};
    return cross(y, z) * mean.x + cross(z, x) * mean.y + cross(x, y) * mean.z;
}

// The points around a hit lie in at most 2³ bricks, which are looked up once.
FN Vec3 gradient_of_coverage(const Frame &frame, Cursor &cursor, const SurfacePoint &hit) {
    Int3 centre = ticks_from_grid(grid_from_voxel(hit.position, hit.level)), low;
    i32 level = hit.level, finest = level;
    u32 nodes[8];
    // If one is missing, all come from a coarser level.
    do {
        centre = at_coarser_level(centre, finest - level);
        level = finest;
        low = (centre + -TICKS) >> (3 + TICK_BITS);
        Int3 corners[8];
        UNROLLED for (i32 i = 0; i < 8; ++i) corners[i] =
            centre + Int3{i & 1 ? TICKS : -TICKS, i & 2 ? TICKS : -TICKS, i & 4 ? TICKS : -TICKS};
        look_up_all<8>(frame, cursor, corners, level, nodes, [&](const Int3 &ticks) {
            const u32 node = look_up(frame, cursor, ticks >> TICK_BITS, level);
            if (is_missing(node)) finest = max(parent_level(node, level), finest);
            return node;
        });
    } while (finest != level);
    return centre_of_mass([&](Int3 offset) __attribute__((always_inline)) {
        const Int3 ticks = centre + Int3{TICKS * offset.x, TICKS * offset.y, TICKS * offset.z};
        const Int3 brick = ticks >> (3 + TICK_BITS);
        const auto along_z = [&](u32 i) { return brick.z == low.z ? nodes[i] : nodes[i + 4]; };
        const auto along_y = [&](u32 i) { return offset.y < 0 || brick.y == low.y ? along_z(i) : along_z(i + 2); };
        const u32 node = offset.x < 0 || brick.x == low.x ? along_y(0) : along_y(1);
        return is_resident(node) ? filter_alpha(frame.pool, node, in_brick(ticks)) : 0.0f;
    });
}

// The same in a shape brick, at `ticks`. Its normals have no sign, and are shorter where they are in doubt. Each counts
// by how far it agrees with the slope of the cell's coverage, so those beyond a crease do not.
FN Vec3 gradient_of_normals(const Pool &pool, u32 node, Int3 ticks) {
    const Vec3 share = to_float(ticks & (TICKS - 1)) * (1.0f / TICKS);
    Vec3 slope = {}, squares = {}, products = {};
    UNROLLED for (i32 i = 0; i < 8; ++i) {
        const Int3 side = {i & 1, (i >> 1) & 1, i >> 2};
        const Vec4 texel = texel_bytes(pool, node, (ticks >> TICK_BITS) + side);
        const Vec3 signs = to_float(side) * 2.0f - splat(1.0f), w = splat(0.5f) + (share - splat(0.5f)) * signs;
        slope = slope + Vec3{w.y * w.z, w.x * w.z, w.x * w.y} * signs * texel.w;
        const Vec3 normal = texel.xyz * 2.0f - splat(2.0f * GRADIENT_ZERO / 255.0f),
                   weighted = normal * (w.x * w.y * w.z);
        squares = squares + weighted * normal;
        products = products + weighted * Vec3{normal.y, normal.z, normal.x};
    }
    squares = squares + splat(0.002f);
    const Vec4 tensor[3] = {{{squares.x, products.x, products.z}, 0.0f},
                            {{products.x, squares.y, products.y}, 0.0f},
                            {{products.z, products.y, squares.z}, 0.0f}};
    // Each further product favours the side of a crease that has more weight.
    return transform_vector(tensor, transform_vector(tensor, transform_vector(tensor, slope)));
}

FN Vec3 surface_gradient(const Frame &frame, Cursor &cursor, const SurfacePoint &hit) {
    Int3 ticks = ticks_from_grid(grid_from_voxel(hit.position, hit.level));
    const u32 node = cursor.has_shapes ? locate(frame, cursor, ticks, hit.level) : NODE_EMPTY;
    const bool has_normals = is_resident(node) && colors_of(frame.pool, cursor, node) != slot_of(node);
    return has_normals ? normalize(gradient_of_normals(frame.pool, node, ticks))
                       : gradient_of_coverage(frame, cursor, hit);
}

// Carries a gradient from voxel space to a point in a tetrahedron, by a blend of the frames at its corners.
FN Vec3 carry_gradient(const Frame &frame, u32 index, Vec3 point, Vec3 gradient) {
    const Tet &tet = frame.geometry.tets[index];
    const TetTraits traits = load_aligned(&tet.traits);
    if (!(traits.tag & TAG_SMOOTH)) return transform_transposed(map_of(&tet).rows, gradient);
    const TetCorners corners = load_aligned(&tet.corners);
    Vec3 spokes[4], sum = splat(0.0f);
    UNROLLED for (u32 i = 0; i < 4; ++i) spokes[i] = frame.geometry.vertices[corners.vertices[i]] - point;
    UNROLLED for (u32 i = 0; i < 4; ++i) {
        const f32 weight = abs(dot(spokes[(i + 1) & 3], cross(spokes[(i + 2) & 3], spokes[(i + 3) & 3])));
        const VertexFrame corner = load_aligned(&frame.geometry.frames[corners.vertices[i]]);
        sum = sum + transform_transposed(corner.voxel_from_view, gradient) * weight;
    }
    return sum;
}

// The direction out of a surface, on the side of the camera.
struct Outward {
    Vec3 in_voxels, in_view;
};

// `gradient` points into the surface, in voxel space.
FN Outward outward_at(const Frame &frame, const Hit &hit, Vec3 direction, Vec3 point, Vec3 gradient) {
    // A cut through a solid has no gradient.
    const Vec3 inward =
        max_abs_component(gradient) > 1.0e-4f ? normalize(carry_gradient(frame, hit.tet, point, gradient)) : direction;
    // In a fold or on a thin wall the direction may be reversed. Near an outline it is only a little off.
    const f32 facing = dot(inward, direction);
    if (facing < -0.3f) return {normalize(gradient), inward};
    return {normalize(gradient) * -1.0f, direction * (2.0f * min(facing, 0.0f)) - inward};
}

FN Outward outward_at(const Frame &frame, const Ray &ray, const Hit &hit, Vec3 gradient) {
    const Vec3 direction = direction_of(frame.lens, ray), point = point_at(frame.lens, ray, hit.distance);
    return outward_at(frame, hit, direction, point, gradient);
}
