// Matter under the lights: Blinn-Phong on a surface, and single scattering in a medium.
#pragma once

#include "shade/shadow.cuh"

constexpr f32 SPECULAR = 0.3f;
// How bright a colour is that shines by itself.
constexpr f32 GLOW = 1.3f;
// The mean cosine of a medium's scattering.
constexpr f32 FORWARD = 0.12f;

// A place to be shaded.
struct Spot {
    // Along its ray.
    f32 distance;
    // On the side of the camera.
    Vec3 normal;
    // 1 on a surface, and 0 in an even medium.
    f32 solidity;
    // The share of the sky that it sees.
    f32 openness;
    // How far the matter at this place may stray from a plane.
    f32 grain;
    // Whether it has an outside, on which its shadows are looked up.
    bool is_lifted;
};

// What a lamp sends to a place, shadows aside.
struct Beam {
    Vec3 toward, color;
};

FN Beam beam_at(const Lamp &lamp, Vec3 position) {
    if (!lamp.is_point) return {lamp.vector, lamp.color};
    const Vec3 way = lamp.vector - position;
    const f32 nearness = inverse_square_root(max(dot(way, way), 0.25f));
    return {way * nearness, lamp.color * (nearness * nearness)};
}

FN Vec3 sky_light(const Lighting &lighting, Vec3 normal) {
    return lighting.sky * ((2.0f + dot(normal, lighting.up)) * (1.0f / 3.0f));
}

// Henyey and Greenstein's function with a mean of 1, not 1/4. That stands in for light that scatters again.
FN f32 phase(f32 cosine) {
    const f32 root = inverse_square_root(1.0f + FORWARD * FORWARD - 2.0f * FORWARD * cosine);
    return (1.0f - FORWARD * FORWARD) * root * root * root;
}

FN Lift lift_of(const Spot &spot, Vec3 toward) {
    return {spot.is_lifted ? toward + spot.normal * (1.8f * spot.solidity) : toward, spot.grain};
}

// Where the lights are *usual*, they are two suns, of which only the first, the key, may cast shadows.
FN f32 key_visibility(const Frame &frame, const Ray &ray, const Spot &spot) {
    const Lighting &lighting = frame.lighting;
    const Lamp &key = lighting.lamps[0];
    const f32 share = sun_visibility(frame.lens, lighting.key_map, ray, spot.distance, lift_of(spot, key.vector));
    return key.map_count > 0 ? share : spot.openness;
}

// What a spot sends along the line of sight of a beam that reaches it. `albedo` is premultiplied by w, and so is this.
FN Vec3 scattered(Vec4 albedo, const Spot &spot, Vec3 sight, const Beam &beam) {
    const f32 cosine = dot(spot.normal, beam.toward), ahead = dot(sight, beam.toward);
    const f32 facing = max(cosine, 0.0f) * spot.solidity, halfway = cosine - dot(spot.normal, sight);
    // The square of the cosine to the half vector, and then its 64th power.
    f32 highlight = saturated(quotient(halfway * abs(halfway), 2.00001f - 2.0f * ahead));
    UNROLLED for (u32 i = 0; i < 5; ++i) highlight *= highlight;
    const Vec3 diffuse = albedo.xyz * (facing + phase(ahead) * (1.0f - spot.solidity));
    return (diffuse + splat(highlight * facing * (SPECULAR * albedo.w))) * beam.color;
}

FN Vec3 ambient(const Lighting &lighting, Vec4 albedo, const Spot &spot) {
    return albedo.xyz * sky_light(lighting, spot.normal * spot.solidity);
}

FN Vec3 shade_as_usual(const Frame &frame, const Ray &ray, Vec4 albedo, const Spot &spot, f32 key_share) {
    const Lamp &key = frame.lighting.lamps[0], &fill = frame.lighting.lamps[1];
    const Vec3 sight = sight_of(frame.lens, ray);
    const Vec3 unshadowed =
        ambient(frame.lighting, albedo, spot) + scattered(albedo, spot, sight, {fill.vector, fill.color});
    return unshadowed * spot.openness + scattered(albedo, spot, sight, {key.vector, key.color}) * key_share;
}

template <Variant variant> FN Vec3 shade(const Frame &frame, const Ray &ray, Vec4 albedo, const Spot &spot) {
    if (variant != GENERAL) return shade_as_usual(frame, ray, albedo, spot, key_visibility(frame, ray, spot));
    const Vec3 position = point_at(frame.lens, ray, spot.distance), sight = sight_of(frame.lens, ray);
    Vec3 color = ambient(frame.lighting, albedo, spot) * spot.openness;
    NOT_UNROLLED for (u32 index = 0; index < frame.lighting.lamp_count; ++index) {
        const Lamp &lamp = frame.lighting.lamps[index];
        const Beam beam = beam_at(lamp, position);
        const f32 share = lamp.map_count > 0 ? visibility(lamp, position, lift_of(spot, beam.toward)) : spot.openness;
        color = color + scattered(albedo, spot, sight, beam) * share;
    }
    return color;
}
