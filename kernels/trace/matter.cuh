// What a path finds at a place: a medium's extinction and colour, the bounds on that, and voxel art's materials.
#pragma once

#include "shade/radiance.cuh"

// That of a surface whose voxels name none. It has about the highlight of `lit`.
constexpr f32 PLAIN_ROUGHNESS = 0.42f;

struct Material {
    f32 metal = 0.0f, roughness = PLAIN_ROUGHNESS;
    // The index of refraction of glass, and else 0.
    f32 refraction = 0.0f;
};

// From a companion's filtered bytes. Voxels that have no material of their own are all zeros there.
FN Material material_from(Vec4 bytes) {
    if (!(bytes.w > 0.25f)) return {};
    const Vec3 own = bytes.xyz * (1.0f / bytes.w);
    return {own.x, own.y, 1.0f + own.z * (255.0f / REFRACTION_STEPS)};
}

// The slot of the materials of a medium's brick, or NONE.
FN u32 materials_of(const Pool &pool, const VolumeParams &volume, u32 node) {
    return volume.is_scalar || is_blank_or_missing(node) ? NONE : pool.color_slots[slot_of(node)];
}

// A place in a brick.
struct Spot {
    u32 node;
    Vec3 within;
};

FN Spot spot_at(const Frame &frame, Cursor &cursor, Vec3 voxel, i32 level) {
    Int3 ticks = ticks_from_grid(grid_from_voxel(voxel, level));
    const u32 node = locate(frame, cursor, ticks, level);
    return {node, to_float(ticks) * (1.0f / (8 * TICKS))};
}

// The same for a medium, whose voxels may be cubes.
FN Spot medium_spot(const Frame &frame, Cursor &cursor, const Segment &segment, f32 t, i32 level) {
    const Vec3 voxel = position_at(segment, t);
    const Vec3 centre = (to_float(floor_to_int(voxel * exp2i(-level))) + splat(0.5f)) * exp2i(level);
    enter(cursor, segment.volume, MEDIUM);
    return spot_at(frame, cursor, segment.volume.nearest ? centre : voxel, level);
}

FN f32 depth_of(f32 alpha) { return alpha * depth_per_opacity(alpha); }

// A premultiplied sRGB texel's colour. What is white within its rounding is white, or a cloud would lose or gain that
// much at each of its many bounces.
FN Vec3 albedo_of(Vec4 texel) {
    const f32 white = texel.w - 0.0045f * sqrt(texel.w), scale = 1.0f / max(texel.w, 1.0e-6f);
    const auto part = [&](f32 value) { return value >= white ? 1.0f : value * scale; };
    return {part(texel.xyz.x), part(texel.xyz.y), part(texel.xyz.z)};
}

// The coordinate in a look's table of some share of the way through a brick's range.
FN f32 coord_in(const Pool &pool, const TransferTable &table, u32 node, f32 share) {
    const ValueRange range = pool.bricks[slot_of(node)].range;
    return saturate(coord_of(table, range.min) + share * (range.max - range.min) * table.coords_a_value);
}

// A scalar's optical depth over one voxel edge in w, and its colour times that.
FN Vec4 classified(const Pool &pool, const VolumeParams &volume, const Spot &spot) {
    const TransferTable &table = pool.transfer_tables[volume.tree / 2];
    const ScalarTexel texel = filter_scalar(pool, anchor_at(pool, spot.node, spot.within));
    const Vec4 *bin =
        table.integrals + floor_to_int(coord_in(pool, table, spot.node, texel.share) * 2.0f * table.half_bins);
    return (load_aligned(bin + 1) - load_aligned(bin)) * texel.coverage;
}

// The optical depth of a unit of view space.
FN f32 extinction_at(const Pool &pool, const VolumeParams &volume, const Spot &spot) {
    if (is_blank_or_missing(spot.node)) return 0.0f;
    if (volume.is_scalar) return volume.density * classified(pool, volume, spot).w;
    const f32 alpha = filter_alpha(pool, spot.node, ticks_from_grid(spot.within * 8.0f));
    return volume.density * depth_of(alpha * scale_of(spot.node));
}

// What becomes of light that collides with a medium.
struct Particle {
    Vec3 albedo, emission;
    // Glass only tints it.
    bool is_glass;
};

// There must be matter at the spot.
FN Particle particle_at(const Pool &pool, const VolumeParams &volume, const Spot &spot) {
    const auto in_slot = [&](u32 slot) { return anchor_at(pool, slot, spot.within); };
    const u32 companion = pool.color_slots[slot_of(spot.node)];
    if (!volume.is_scalar) {
        const bool is_glass =
            companion != NONE && material_from(filter_bytes(pool, in_slot(companion))).refraction > 0.0f;
        return {albedo_of(filter_color(pool, in_slot(spot.node))), {}, is_glass};
    }
    const Vec4 look = classified(pool, volume, spot);
    const Vec3 color = companion == NONE ? min(max(look.xyz * (1.0f / look.w), {}), splat(1.0f))
                                         : albedo_of(filter_color(pool, in_slot(companion)));
    const f32 glow = gradient_texel(pool, {0, 0, pool.bricks[slot_of(spot.node)], spot.within, 0}).w;
    return {glowing(color, {}, glow), glowing({}, color, glow), false};
}

// Bounds a scalar's extinction between two shares of the way through a brick's range.
FN f32 peak_between(const Frame &frame, const VolumeParams &volume, u32 node, f32 low, f32 high) {
    const TransferTable &table = frame.pool.transfer_tables[volume.tree / 2];
    const auto part = [&](f32 share) {
        return min(floor_to_int(coord_in(frame.pool, table, node, share) * f32(PEAK_PARTS)), i32(PEAK_PARTS - 1));
    };
    const i32 first = part(low), count = max(part(high) - first, 0) + 1, level = floor_log2(f32(count));
    const f32 *peaks = frame.tracing->peaks[volume.tree / 2] + level * PEAK_PARTS + first;
    return volume.density * max(peaks[0], peaks[count - (1 << level)]);
}

// A *majorant* bounds the extinction: here in a whole brick,
FN f32 majorant_in(const Frame &frame, const VolumeParams &volume, u32 node) {
    if (is_blank_or_missing(node)) return 0.0f;
    if (volume.is_scalar) return peak_between(frame, volume, node, 0.0f, 1.0f);
    return volume.density * depth_of(frame.pool.bricks[slot_of(node)].range.max);
}

// and here in one of its cells.
FN f32 majorant_in(const Frame &frame, const VolumeParams &volume, u32 node, Int3 cell) {
    f32 low = FAR, high = 0.0f;
    for (i32 i = volume.nearest ? 7 : 0; i < 8; ++i) {
        const Vec4 bytes = texel_bytes(frame.pool, node, (cell & 7) + Int3{i & 1, (i >> 1) & 1, i >> 2});
        const f32 value = volume.is_scalar ? bytes.xyz.y + bytes.xyz.x * (1.0f / 256) : bytes.w;
        low = min(value, low);
        high = max(value, high);
    }
    return volume.is_scalar ? peak_between(frame, volume, node, low, high)
                            : volume.density * depth_of(high * scale_of(node));
}
