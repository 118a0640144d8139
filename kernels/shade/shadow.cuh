// Shadows. The usual stages draw a picture from the light, which keeps the depth of its surfaces and the transmittance
// of its media.
#pragma once

#include "shade/transmittance.cuh"

// The filters reach this many texels.
constexpr f32 MAP_BORDER = 2.1f;

// A quadratic B-spline over 3 × 3 texels hides the steps of a surface's outline.
// `at` is in texels from the centre of the first, with a depth.
FN f32 past_surfaces(const f32 *depths, u32 width, Vec3 at) {
    const i32 x = floor_to_int(at.x - 0.5f), y = floor_to_int(at.y - 0.5f);
    const auto weights = [](f32 s) {
        return Vec3{0.5f * (1.0f - s) * (1.0f - s), 0.5f + s * (1.0f - s), 0.5f * s * s};
    };
    const Vec3 across = weights(at.x - 0.5f - f32(x));
    const auto row = [&](u32 n) {
        const f32 *first = depths + ((u32(y) + n) * width + u32(x));
        const auto is_open = [&](u32 i) { return f32(at.z < load_constant(first + i)); };
        return dot(across, {is_open(0), is_open(1), is_open(2)});
    };
    return dot(weights(at.y - 0.5f - f32(y)), {row(0), row(1), row(2)});
}

// A whole slice nearer to the light, no slice that the matter at this place has darkened has a share.
template <class Vector> FN auto through_media(const TransmittanceMap &map, Vector at) {
    const auto slice = clamp(slice_at(map, at.z) - 1.0f, 0.0f, f32(map.slices - 1));
    return filter_transmittance(map, Vector{at.x * map.inverse_stride, at.y * map.inverse_stride, slice});
}

// A *shadow point* is in texels from the middle of a map, with a depth.
template <class Vector> FN auto is_on(const ShadowMap &map, Vector point) {
    return (abs(point.x) < map.centre[0] - MAP_BORDER) & (abs(point.y) < map.centre[1] - MAP_BORDER);
}

// The share of the light that reaches one. An empty map has none on it.
FN f32 visibility_at(const ShadowMap &map, Vec3 point) {
    const Vec3 at = {point.x + map.centre[0], point.y + map.centre[1], point.z};
    const f32 open = map.depths && is_on(map, point) ? past_surfaces(map.depths, map.width, at) : 1.0f;
    if (!map.transmittance.texture || (SKIPPING_PAYS && !(open > 0.0f && is_on(map, point)))) return open;
    const f32 clear = through_media(map.transmittance, at);
    return is_on(map, point) ? open * clear : 1.0f;
}

// So that matter does not shade itself, its shadow is looked up a little way off: along `way` by the width of a texel,
// and by the size of its voxels.
template <class Real> struct ShadowBiasOf {
    Vec3Of<Real> way;
    Real voxel_size;
};
using ShadowBias = ShadowBiasOf<f32>;

// Along a ray, a sun's shadow point moves evenly. So this is the same for all of the ray's batches.
template <class Real> struct ShadowRayOf { Vec3Of<Real> origin, velocity; };
using ShadowRay = ShadowRayOf<f32>;

FN ShadowRay shadow_ray(const Lens &lens, const ShadowMap &map, const Ray &ray) {
    return {transform_point(map.light_from_view, point_at(lens, ray, 0.0f)),
            transform_vector(map.light_from_view, direction_of(lens, ray) * lens.step)};
}

template <class Real>
FN Real sun_visibility(const ShadowMap &map, const ShadowRayOf<Real> &ray, Real distance, ShadowBiasOf<Real> bias) {
    const Vec4 *rows = map.light_from_view;
    const Vec3Of<Real> offset = {dot(rows[0].xyz, bias.way), dot(rows[1].xyz, bias.way), dot(rows[2].xyz, bias.way)};
    return visibility_at(map, ray.origin + ray.velocity * distance + offset * (map.texel_width.w + bias.voxel_size));
}

FN f32 visibility(const LightParams &light, Vec3 position, ShadowBias bias) {
    f32 share = 1.0f;
    bool is_found = false;
    NOT_UNROLLED for (u32 index = 0; (index < light.map_count) & !is_found; ++index) {
        const ShadowMap map = load_aligned(light.maps + index);
        const auto texel_at = [&](Vec3 point) { return dot(map.texel_width.xyz, point) + map.texel_width.w; };
        const Vec3 biased = position + bias.way * (abs(texel_at(position)) + bias.voxel_size);
        const f32 texels = light.is_point ? 1.0f / texel_at(biased) : 1.0f;
        const Vec3 point = transform_point(map.light_from_view, biased) * Vec3{texels, texels, 1.0f};
        is_found = (texels > 0.0f) & is_on(map, point);
        if (is_found) share = visibility_at(map, point);
    }
    return share;
}
