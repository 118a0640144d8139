// A pixel's ray. *Distances* along it are counted in the frame's steps, from a whole number of them past the eye.
#pragma once

#include "base/math.cuh"

// The inverse of the plastic number, and its square.
constexpr f32 R2_ACROSS = 0.754877666f, R2_DOWN = 0.569840291f;

struct Ray {
    // In pixels from the picture's centre. At depth z the ray is that many pixel widths off the axis.
    f32 across, down;
    // The depth at distance 0.
    f32 origin_z;
    f32 z_per_step, steps_per_z;
};

// Every kernel gets the same bits for a depth.
template <class Real> FN Real pixel_width(const Lens &lens, Real z) {
    return fixed_mul_add(z, lens.pixel_growth, lens.pixel_size);
}

struct Pixel {
    u32 column, row;
};

// Pixels that are numbered tile by tile, 8 × 4 at a time, as a warp draws them. There are `across` tiles in a row.
FN Pixel tiled_pixel(u32 number, u32 across) {
    return {number / 32 % across * 8 + number % 8, number / 32 / across * 4 + number / 8 % 4};
}

// Extra rays are in the order of `tiled_pixel`, so those of a warp lie together in the picture.
FN u32 picture_index(const Lens &lens, u32 column, u32 row) {
    return lens.extra_rays ? row / 4 * 4 * EXTRA_RAYS_A_ROW + column / 8 * 32 + row % 4 * 8 + column % 8
                           : row * lens.width + column;
}

// And for a place on the screen.
FN Ray ray_through(const Lens &lens, ScreenPosition position) {
    Ray ray;
    ray.across = position.across;
    ray.down = position.down;
    const f32 slope_x = fixed_mul(ray.across, lens.pixel_growth), slope_y = fixed_mul(ray.down, lens.pixel_growth);
    const f32 spread = fixed_mul_add(slope_x, slope_x, fixed_mul(slope_y, slope_y));
    const f32 secant = sqrt(fixed_add(1.0f, spread));
    // eye_distance·(cosine − 1), without the cancellation.
    ray.origin_z = fixed_mul(fixed_mul(-lens.eye_distance, spread), 1.0f / fixed_mul_add(secant, secant, secant));
    ray.z_per_step = fixed_mul(lens.step, 1.0f / secant);
    ray.steps_per_z = fixed_mul(secant, lens.inverse_step);
    return ray;
}

// `jitter` is from the pixel's centre.
FN ScreenPosition position_in_pixel(const Lens &lens, u32 column, u32 row, const f32 *jitter) {
    return {fixed_mul_add(f32(2 * i32(column) + 1 - i32(lens.width)), 0.5f, jitter[0]),
            fixed_mul_add(f32(2 * i32(row) + 1 - i32(lens.height)), 0.5f, jitter[1])};
}

// In a pass of extra rays, the column and the row are a place in their table.
FN Ray pixel_ray(const Lens &lens, u32 column, u32 row) {
    return ray_through(lens, lens.extra_rays ? lens.extra_rays[picture_index(lens, column, row)]
                                             : position_in_pixel(lens, column, row, lens.jitter));
}

// From 0 to 1, and as unlike that of the places nearby as can be. It is the R2 sequence (Roberts 2018).
FN f32 dither_at(ScreenPosition position, f32 shift) {
    const f32 sum = fixed_mul_add(position.across, R2_ACROSS, fixed_mul_add(position.down, R2_DOWN, shift));
    return sum - floor(sum);
}

FN f32 z_at(const Ray &ray, f32 distance) { return ray.origin_z + distance * ray.z_per_step; }
FN f32 distance_at_z(const Ray &ray, f32 z) { return fixed_mul(fixed_add(z, -ray.origin_z), ray.steps_per_z); }

FN Vec3 point_at(const Lens &lens, const Ray &ray, f32 distance) {
    const f32 z = z_at(ray, distance), width = pixel_width(lens, z);
    return {ray.across * width, ray.down * width, z};
}

// The unit vector along it.
FN Vec3 direction_of(const Lens &lens, const Ray &ray) {
    const f32 cosine = ray.z_per_step * lens.inverse_step, growth = lens.pixel_growth * cosine;
    return {ray.across * growth, ray.down * growth, cosine};
}

// A ray in voxel space, where it is at `origin + distance·velocity`.
struct VoxelRay {
    Vec3 origin, velocity;
};

// A tetrahedron's map from view space to voxel space.
struct VoxelMap {
    Vec4 rows[3];
};

FN VoxelMap map_of(const Tet *tet) {
    const auto row = [tet](u32 i) { return load_aligned(&tet->rows[i].voxel_from_view); };
    return {{row(0), row(1), row(2)}};
}

FN VoxelRay to_voxels(const Lens &lens, const Ray &ray, const Tet *tet) {
    const VoxelMap map = map_of(tet);
    const Vec4 x = map.rows[0], y = map.rows[1], z = map.rows[2];
    const Vec3 sideways = Vec3{x.xyz.x, y.xyz.x, z.xyz.x} * ray.across + Vec3{x.xyz.y, y.xyz.y, z.xyz.y} * ray.down;
    const Vec3 forward = {x.xyz.z, y.xyz.z, z.xyz.z};
    return {sideways * pixel_width(lens, ray.origin_z) + (forward * ray.origin_z + Vec3{x.w, y.w, z.w}),
            (sideways * lens.pixel_growth + forward) * ray.z_per_step};
}

FN Vec3 position_at(const VoxelRay &ray, f32 distance) { return ray.origin + ray.velocity * distance; }

// The distances between which a ray is in something.
struct Interval {
    f32 entry, exit;
};

// The `direct` pipeline has no cage. Tetrahedron 0 holds the volume's map, and a ray spans its box.
FN Interval cross_box(const Frame &frame, const Ray &ray) {
    const VoxelRay voxel_ray = to_voxels(frame.lens, ray, frame.geometry.tets);
    // The coarsest voxel that is drawn, and its filter, reach this far beyond the box.
    const f32 spill = 3.0f * frame.march.single.footprints[1];
    Interval inside = {distance_at_z(ray, frame.lens.near_z), FAR};
    const auto clip = [&](f32 from, f32 speed, f32 size) {
        const f32 inverse_velocity = safe_inverse(speed), low = (-spill - from) * inverse_velocity,
                  high = (size + spill - from) * inverse_velocity;
        inside = {max(min(low, high), inside.entry), min(max(low, high), inside.exit)};
    };
    clip(voxel_ray.origin.x, voxel_ray.velocity.x, frame.march.single.size.x);
    clip(voxel_ray.origin.y, voxel_ray.velocity.y, frame.march.single.size.y);
    clip(voxel_ray.origin.z, voxel_ray.velocity.z, frame.march.single.size.z);
    return inside;
}

// The distance beyond which a ray meets nothing.
FN f32 end_of(const Frame &frame, const Ray &ray) {
    return frame.march.pipeline == PIPELINE_DIRECT ? cross_box(frame, ray).exit : FAR;
}
