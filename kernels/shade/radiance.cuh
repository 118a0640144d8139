// The light that a medium sends to the eye. A batch is shaded once, at its middle, from one gradient.
#pragma once

#include "march/batch.cuh"
#include "march/cut.cuh"
#include "shade/shade.cuh"

// A steep medium is lit as a two-sided sheet, up to this share, and an even one as a cloud.
constexpr f32 MAX_SOLIDITY = 0.75f;
// Below this cosine to the line of sight, a sheet gives way to a cloud, so no line shows where it turns its other side.
constexpr f32 EDGE_ON = 0.15f;
// Within this many voxels of a cut, a medium is lit as its cap, and over as many more that gives way.
constexpr f32 CAP_DEPTH = 2.0f;
// From this glow on, a fire shows no light but its own. src/volume/look/fire.rs has the same.
constexpr f32 FULL_GLOW = 0.25f;

// The bytes of the gradient at a site. Cubes have none, and nor has a uniform brick.
FN Vec4 gradient_texel(const Pool &pool, const SampleSite &site) {
    constexpr f32 ZERO = GRADIENT_ZERO / 255.0f;
    const u32 slot = site.brick.gradients;
    return slot == NONE ? Vec4{{ZERO, ZERO, ZERO}, 0.0f} : filter_bytes(pool, anchor_at(pool, slot, site.within));
}

// Of a gradient, from its square. Less than a byte's last step is no direction.
template <class Real> FN Real inverse_length_of(Real square) { return rsqrt(square + 1.0e-7f); }

// From 0 to 1, where a scalar changes by `rise` along a unit of view space.
template <class Real> FN Real steepness_of(const TransferTable &table, Real rise, f32 density, Real table_coord) {
    const Real slope = fast_divide(rise * table.coords_a_value, density);
    return fast_divide(slope, slope + 0.25f * clamp(table_coord - table.clear_coord, 1.0e-6f, table.relief));
}

// The normal on the side of the camera, and its solidity in w.
template <class Real>
FN Vec4Of<Real> relief_of(Vec3Of<Real> gradient, Real inverse_length, Real steepness, Vec3Of<Real> direction) {
    const Real facing = dot(gradient, direction) * inverse_length;
    return {gradient * (facing > 0.0f ? -inverse_length : inverse_length),
            MAX_SOLIDITY * steepness * saturate(abs(facing) * (1.0f / EDGE_ON))};
}

// That of a batch, from the bytes of its gradient.
template <Variant variant>
FN Vec4 normal_and_solidity(const Frame &frame, Vec3 direction, const SampleBatch &batch, Vec4 texel) {
    const VoxelMap map = map_of(frame.geometry.tets + batch.site.tet);
    const Vec3 gradient = transform_transposed(map.rows, texel.xyz - splat(GRADIENT_ZERO / 255.0f));
    const f32 square = dot(gradient, gradient), inverse_length = inverse_length_of(square);
    f32 steepness = texel.w;
    const VolumeParams volume = volume_of<variant>(frame, batch.site.instance);
    if (volume.is_scalar) {
        const f32 rise = square * inverse_length * batch.site.brick.gradient_scale;
        steepness = steepness_of(table_of<variant>(frame, volume), rise, volume.density, batch.table_coord);
    }
    return relief_of(gradient, inverse_length, steepness, direction);
}

// Turns a normal and its solidity to those of a cut's cap, if the batch lies near one.
FN Vec4 capped(const Frame &frame, const Ray &ray, const SampleBatch &batch, Vec4 relief) {
    const Tet *tet = frame.geometry.tets + batch.site.tet;
    const Cap cap = cap_near(frame, batch.site.instance, to_voxels(frame.lens, ray, tet), batch.middle);
    const f32 share = saturate(2.0f - cap.depth * exp2i(-batch.site.level) * (1.0f / CAP_DEPTH));
    if (!(share > 0.0f)) return relief;
    return mix(relief, Vec4{normalize(transform_transposed(map_of(tet).rows, cap.inward)) * -1.0f, MAX_SOLIDITY},
               share);
}

// A fire's colour under the lights, with its own light. The hottest is brighter than white.
FN Vec3 glowing(Vec3 lit, Vec3 color, f32 glow) {
    return mix(lit, color * (0.2f + glow * (0.8f + 3.0f * glow)), saturate(glow * (1.0f / FULL_GLOW)));
}

template <Variant variant> FN Vec3 shade_batch(const Frame &frame, const Ray &ray, const SampleBatch &batch) {
    const bool is_scalar = volume_of<variant>(frame, batch.site.instance).is_scalar;
    ShadingPoint shading = {batch.middle, {}, 0.0f, 1.0f, 0.5f * batch.step * frame.lens.step, is_scalar};
    const Vec4 texel = gradient_texel(frame.pool, batch.site);
    // The shadow of colours does not depend on their normal, so the two fetches need not wait for each other.
    const f32 key_share = variant == SINGLE_COLORS ? key_visibility(frame, ray, shading) : 0.0f;
    const Vec3 direction = direction_of(frame.lens, ray);
    Vec4 relief = normal_and_solidity<variant>(frame, direction, batch, texel);
    if (has_cuts<variant>(frame)) relief = capped(frame, ray, batch, relief);
    shading.normal = relief.xyz;
    shading.solidity = relief.w;
    const Vec3 lit = variant == SINGLE_COLORS
                         ? shade_default(frame.lighting, direction, batch.color, shading, key_share)
                         : shade<variant>(frame, ray, batch.color, shading);
    // A scalar's gradients have their glow in w.
    return variant == GENERAL && is_scalar ? glowing(lit, batch.color.xyz, texel.w) : lit;
}

// The accumulator of a picture.
template <Variant variant, bool is_lit> struct Radiance {
    static constexpr i32 BATCH = MAX_BATCH;
    static constexpr bool IS_SHADED = is_lit, IS_BRANCHLESS = !is_lit;
    Vec3 color = {};

    FN void add(const Frame &frame, const Ray &ray, const SampleBatch &batch) {
        color = color + (is_lit ? shade_batch<variant>(frame, ray, batch) : batch.color.xyz);
    }
};
