// Matter under the lights: Blinn-Phong on a surface, and single scattering in a medium.
#pragma once

#include "shade/shadow.cuh"

constexpr f32 SPECULAR = 0.3f;
// How bright a colour is that shines by itself.
constexpr f32 GLOW = 1.3f;
// The mean cosine of a medium's scattering.
constexpr f32 FORWARD = 0.12f;

// A place to be shaded.
template <class Real> struct ShadingPointOf {
    // Along its ray.
    Real distance;
    // On the side of the camera.
    Vec3Of<Real> normal;
    // 1 on a surface, and 0 in an even medium.
    Real solidity;
    // The share of the sky that it sees.
    f32 openness;
    // How far the matter at this place may stray from a plane.
    Real voxel_size;
    // Whether it has an outside, on which its shadows are looked up.
    bool has_normal_bias;
};
using ShadingPoint = ShadingPointOf<f32>;

// What a light sends to a place, shadows aside.
struct IncidentLight {
    Vec3 toward, color;
};

FN IncidentLight incident_at(const LightParams &light, Vec3 position) {
    if (!light.is_point) return {light.vector, light.color};
    const Vec3 way = light.vector - position;
    const f32 nearness = rsqrt(max(dot(way, way), 0.25f));
    return {way * nearness, light.color * (nearness * nearness)};
}

template <class Vector> FN Vector sky_light(const Lighting &lighting, Vector normal) {
    return lighting.sky * ((2.0f + dot(normal, lighting.up)) * (1.0f / 3.0f));
}

// Henyey and Greenstein's function with a mean of 1, not 1/4. That stands in for light that scatters again.
template <class Real> FN Real phase(Real cosine) {
    const Real root = rsqrt(1.0f + FORWARD * FORWARD - 2.0f * FORWARD * cosine);
    return (1.0f - FORWARD * FORWARD) * root * root * root;
}

template <class Real> FN ShadowBiasOf<Real> bias_of(const ShadingPointOf<Real> &shading, Vec3Of<Real> toward) {
    return {shading.has_normal_bias ? toward + shading.normal * (1.8f * shading.solidity) : toward, shading.voxel_size};
}

// Where the lights are as by default, they are two suns, of which only the first, the key, may cast shadows.
FN f32 key_visibility(const Frame &frame, const Ray &ray, const ShadingPoint &shading) {
    const ShadowMap &map = frame.lighting.key_map;
    const LightParams &key = frame.lighting.lights[0];
    const ShadowBias bias = bias_of(shading, key.vector);
    const f32 share = sun_visibility(map, shadow_ray(frame.lens, map, ray), shading.distance, bias);
    return key.map_count > 0 ? share : shading.openness;
}

// What a spot sends along the line of sight of a beam that reaches it. `albedo` is premultiplied by w, and so is this.
template <class Real>
FN Vec3Of<Real> scattered(Vec4Of<Real> albedo, const ShadingPointOf<Real> &shading, Vec3Of<Real> direction,
                          const IncidentLight &incident) {
    const Real cosine = dot(shading.normal, incident.toward), ahead = dot(direction, incident.toward);
    const Real facing = max(cosine, 0.0f) * shading.solidity, halfway = cosine - dot(shading.normal, direction);
    // The square of the cosine to the half vector, and then its 64th power.
    Real highlight = saturate(fast_divide(halfway * abs(halfway), 2.00001f - 2.0f * ahead));
    // A processor is slow with the subnormal numbers that would come of a small one.
    if (SKIPPING_PAYS) highlight = highlight > 0.25f ? highlight : 0.0f;
    UNROLLED for (u32 i = 0; i < 5; ++i) highlight *= highlight;
    const Vec3Of<Real> diffuse = albedo.xyz * (facing + phase(ahead) * (1.0f - shading.solidity));
    return (diffuse + splat(highlight * facing * (SPECULAR * albedo.w))) * incident.color;
}

template <class Real>
FN Vec3Of<Real> ambient(const Lighting &lighting, Vec4Of<Real> albedo, const ShadingPointOf<Real> &shading) {
    return albedo.xyz * sky_light(lighting, shading.normal * shading.solidity);
}

template <class Real>
FN Vec3Of<Real> shade_default(const Lighting &lighting, Vec3Of<Real> direction, Vec4Of<Real> albedo,
                              const ShadingPointOf<Real> &shading, Real key_share) {
    const LightParams &key = lighting.lights[0], &fill = lighting.lights[1];
    const Vec3Of<Real> unshadowed =
        ambient(lighting, albedo, shading) + scattered(albedo, shading, direction, {fill.vector, fill.color});
    return unshadowed * shading.openness + scattered(albedo, shading, direction, {key.vector, key.color}) * key_share;
}

template <Variant variant> FN Vec3 shade(const Frame &frame, const Ray &ray, Vec4 albedo, const ShadingPoint &shading) {
    if (variant != GENERAL) {
        const f32 key_share = key_visibility(frame, ray, shading);
        return shade_default(frame.lighting, direction_of(frame.lens, ray), albedo, shading, key_share);
    }
    const Vec3 position = point_at(frame.lens, ray, shading.distance), direction = direction_of(frame.lens, ray);
    Vec3 color = ambient(frame.lighting, albedo, shading) * shading.openness;
    NOT_UNROLLED for (u32 index = 0; index < frame.lighting.light_count; ++index) {
        const LightParams &light = frame.lighting.lights[index];
        const IncidentLight incident = incident_at(light, position);
        const f32 share =
            light.map_count > 0 ? visibility(light, position, bias_of(shading, incident.toward)) : shading.openness;
        color = color + scattered(albedo, shading, direction, incident) * share;
    }
    return color;
}
