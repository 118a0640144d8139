// The second pass of stage `march`: the colour of the surface that each ray met.
#pragma once

#include "occlusion.cuh"
#include "shade.cuh"
#include "surface.cuh"

// The shape comes from one level, whose voxels are at most a pixel wide. The colour blends two.
FN Vec3 surface_color(const Frame &frame, Cursor &cursor, const Nearest &hit) {
    cursor.tree = matter_of(frame, frame.geometry.tets[hit.tet]).tree;
    const auto color_at = [&](i32 level) {
        return sample_color(frame, cursor, ticks_from_grid(grid_from_voxel(hit.position, level)), level);
    };
    const f32 share = lesser(coarse_share(SURFACE, hit.footprint, hit.level), 1.0f);
    const Vec4 color = share > 0.0f ? mix(color_at(hit.level), color_at(hit.level + 1), share) : color_at(hit.level);
    return color.xyz * (1.0f / greater(color.w, 1.0e-6f));
}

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
FN Vec3 surface_gradient(const Frame &frame, Cursor &cursor, const Nearest &hit) {
    Int3 centre = ticks_from_grid(grid_from_voxel(hit.position, hit.level)), low;
    i32 level = hit.level, finest = level;
    u32 nodes[8];
    // If one is missing, all come from a coarser level.
    do {
        centre = at_coarser_level(centre, finest - level);
        level = finest;
        low = (centre + -TICKS) >> (3 + TICK_BITS);
        const Int3 high = (centre + TICKS) >> (3 + TICK_BITS);
        UNROLLED for (i32 i = 0; i < 8; ++i) {
            const Int3 brick = {i & 1 ? high.x : low.x, i & 2 ? high.y : low.y, i & 4 ? high.z : low.z};
            // Along most axes, the two are the same brick.
            const i32 same = SKIPPING_PAYS ? (high.x == low.x) | (high.y == low.y) << 1 | (high.z == low.z) << 2 : 0;
            nodes[i] = i & same ? nodes[i & ~same] : look_up_brick(frame, cursor, brick, level);
            if (is_missing(nodes[i])) finest = greater(parent_level(nodes[i], level), finest);
        }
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

// Carries a gradient from voxel space to a hit, by a blend of the frames at its tetrahedron's corners.
FN Vec3 carry_gradient(const Frame &frame, const Ray &ray, const Nearest &hit, Vec3 gradient) {
    const Tet &tet = frame.geometry.tets[hit.tet];
    if (frame.march.pipeline == PIPELINE_DIRECT) return pull_gradient(tet.voxel_from_view, gradient);
    const Body &body = frame.geometry.bodies[instance_of(frame, hit.tet)];
    // At a seam of the UVs, a vertex has no one frame.
    if (body.level->kind == CAGE_PLAIN || body.level->corners) return pull_gradient(tet.voxel_from_view, gradient);
    const TetLinks links = body.level->links[own_number(frame, hit.tet)];
    const VertexFrame *frames = frame.geometry.frames + body.first_batch * BATCH_VERTICES;
    Vec3 spokes[4], sum = splat(0.0f);
    for (u32 i = 0; i < 4; ++i) spokes[i] = tet.corners[i].position - ray.origin - ray.direction * hit.distance;
    for (u32 i = 0; i < 4; ++i) {
        const f32 weight = absolute(dot(spokes[(i + 1) & 3], cross(spokes[(i + 2) & 3], spokes[(i + 3) & 3])));
        sum = sum + pull_gradient(frames[links.vertices[i]].voxel_from_view, gradient) * weight;
    }
    return sum;
}

// The emission of the solid voxels around a hit, weighted as their colours are.
FN f32 emission_at(const Frame &frame, Cursor &cursor, const Nearest &hit) {
    const Int3 ticks = ticks_from_grid(grid_from_voxel(hit.position, hit.level));
    const Vec3 share = to_float(ticks & (TICKS - 1)) * (1.0f / TICKS);
    f32 solid = 1.0e-6f, lack = 0.0f;
    for (i32 i = 0; i < 8; ++i) {
        const Int3 low = ticks & -TICKS, side = {i & 1, (i >> 1) & 1, i >> 2};
        const Int3 corner = {low.x + TICKS * side.x, low.y + TICKS * side.y, low.z + TICKS * side.z};
        const Vec3 weights = splat(1.0f) - share + to_float(side) * (share * 2.0f - splat(1.0f));
        const f32 alpha = sample_coverage(frame, cursor, corner, hit.level);
        const f32 weight = alpha >= 0.5f ? weights.x * weights.y * weights.z : 0.0f;
        solid += weight;
        lack += weight * (1.0f - alpha);
    }
    return lack / solid * (255.0f / EMISSION_STEPS);
}

// The direction out of a surface, on the side of the camera.
struct Outward {
    Vec3 in_voxels, in_view;
};

FN Outward outward_at(const Frame &frame, const Ray &ray, Cursor &cursor, const Nearest &hit, bool cubes) {
    const Vec3 gradient = cubes ? axis_direction(hit.face) : surface_gradient(frame, cursor, hit);
    // A cut through a solid has no gradient.
    const Vec3 inward =
        largest_part(gradient) > 1.0e-4f ? normalized(carry_gradient(frame, ray, hit, gradient)) : ray.direction;
    // In a fold or on a thin wall the direction may be reversed. Near an outline it is only a little off.
    const f32 facing = dot(inward, ray.direction);
    if (facing < -0.3f) return {normalized(gradient), inward};
    return {normalized(gradient) * -1.0f, ray.direction * (2.0f * lesser(facing, 0.0f)) - inward};
}

FN Vec3 lit_surface(const Frame &frame, const Ray &ray, Cursor &cursor, const Nearest &hit, Vec3 albedo) {
    const Tet &tet = frame.geometry.tets[hit.tet];
    const Matter matter = matter_of(frame, tet);
    const Outward outward = outward_at(frame, ray, cursor, hit, matter.nearest);
    const Vec3 voxel = voxel_at(tet, ray, hit.distance);
    const f32 openness =
        frame.lighting.occludes ? openness_at(frame, cursor, matter, voxel, outward.in_voxels, hit) : 1.0f;
    // The faces of cubes are flat, and a smooth surface has steps of up to a voxel.
    const f32 grain =
        matter.nearest ? 0.0f : 0.5f * two_to(hit.level) * natural_exp(natural_log(tet.compression) * (-1.0f / 3.0f));
    return shade(frame.lighting, albedo,
                 {point_at(ray, hit.distance), outward.in_view, ray.direction, 1.0f, openness, grain});
}

// The colour of a hit, from `albedo` as `surface_color` gives it.
FN Vec3 shown_surface(const Frame &frame, const Ray &ray, Cursor &cursor, const Nearest &hit, Vec3 albedo) {
    const f32 emission = matter_of(frame, frame.geometry.tets[hit.tet]).emits ? emission_at(frame, cursor, hit) : 0.0f;
    // The colour was divided by an alpha that lacked the emission.
    albedo = albedo * (1.0f - emission * (EMISSION_STEPS / 255.0f));
    return frame.march.goal == GOAL_LIT ? mix(lit_surface(frame, ray, cursor, hit, albedo), albedo * GLOW, emission)
                                        : albedo;
}

FN void paint(const Frame &frame, u32 column, u32 row) {
    const u32 pixel = picture_index(frame.lens, column, row);
    const f32 distance = frame.march.depth[pixel];
    Vec4 color = {};
    if (distance < FAR) {
        const Nearest hit = {load_aligned(&frame.march.hits[window_index(frame.lens, column, row)]), distance};
        Cursor cursor = {SURFACE};
        cursor.missed = hit.missed;
        const Vec3 albedo = surface_color(frame, cursor, hit);
        color = {shown_surface(frame, pixel_ray(frame.lens, column, row), cursor, hit, albedo), 1.0f};
        count_ancestor_ray(frame, cursor);
    }
    frame.march.color[pixel] = color;
}
