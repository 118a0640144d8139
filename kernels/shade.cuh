// Matter under the lights: Blinn-Phong on a surface, and single scattering in a medium.
#pragma once

#include "shadow.cuh"

constexpr f32 SPECULAR = 0.3f;
// How bright a colour is that shines by itself.
constexpr f32 GLOW = 1.3f;
// The mean cosine of a medium's scattering.
constexpr f32 FORWARD = 0.12f;

// A place to be shaded, in view space.
struct Spot {
    // `sight` points away from the camera, and `normal` towards it.
    Vec3 position, normal, sight;
    // 1 on a surface, and 0 in an even medium.
    f32 solidity;
    // The share of the sky that it sees.
    f32 openness;
    // How far the matter at this place may stray from a plane.
    f32 grain;
};

// What a lamp sends to a place, shadows aside.
struct Beam {
    Vec3 toward, color;
};

FN Beam beam_at(const Lamp &lamp, Vec3 position) {
    if (!lamp.is_point) return {lamp.vector, lamp.color};
    const Vec3 way = lamp.vector - position;
    const f32 nearness = inverse_square_root(greater(dot(way, way), 0.25f));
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

FN Vec3 shade(const Lighting &lighting, Vec3 albedo, const Spot &spot) {
    Vec3 color = albedo * sky_light(lighting, spot.normal * spot.solidity) * spot.openness;
    for (const Lamp *lamp = lighting.lamps; lamp != lighting.lamps + lighting.lamp_count; ++lamp) {
        const Beam beam = beam_at(*lamp, spot.position);
        const f32 cosine = dot(spot.normal, beam.toward), facing = greater(cosine, 0.0f);
        const f32 diffuse = mix(phase(dot(spot.sight, beam.toward)), facing, spot.solidity);
        f32 highlight = greater(dot(spot.normal, normalized(beam.toward - spot.sight)), 0.0f);
        // The exponent is 64.
        for (u32 i = 0; i < 6; ++i) highlight *= highlight;
        f32 share = spot.openness;
        if (lamp->map_count > 0 && diffuse > 0.0f) {
            const Vec3 lift = beam.toward + spot.normal * (spot.solidity * (cosine < 0.0f ? -1.8f : 1.8f));
            share = visibility(*lamp, spot.position, lift, spot.grain);
        }
        color = color + (albedo * diffuse + splat(SPECULAR * highlight * facing * spot.solidity)) * beam.color * share;
    }
    return color;
}
