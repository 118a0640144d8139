// Blinn-Phong shading. The lights are fixed to the camera.
#pragma once

#include "math.cuh"

constexpr f32 AMBIENT = 0.16f, SKY = 0.08f, KEY = 0.74f, FILL = 0.18f, SPECULAR = 0.22f;
// How bright a colour is that shines by itself.
constexpr f32 GLOW = 1.3f;

// A surface's colour under the lights. `normal` has length 1, and `sight` points away from the camera.
FN Vec3 shade(Vec3 albedo, Vec3 normal, Vec3 sight) {
    const Vec3 to_key = {-0.4082f, -0.6532f, -0.6377f}, to_fill = {0.7071f, 0.2357f, -0.6667f};
    const f32 key = greater(dot(normal, to_key), 0.0f), fill = greater(dot(normal, to_fill), 0.0f);
    f32 highlight = greater(dot(normal, normalized(to_key - sight)), 0.0f);
    // The exponent is 64.
    for (u32 i = 0; i < 6; ++i) highlight *= highlight;
    return albedo * (AMBIENT - SKY * normal.y + KEY * key + FILL * fill) + splat(SPECULAR * highlight * key);
}

// A medium is shaded as a two-sided sheet where it has a gradient, and evenly where it has none.
// `steepness` is the change of opacity over one voxel, as a multiple of the opacity.
FN Vec3 shade_medium(Vec3 albedo, Vec3 normal, f32 steepness, Vec3 sight) {
    const Vec3 facing = dot(normal, sight) > 0.0f ? normal * -1.0f : normal;
    return mix(albedo * (AMBIENT + KEY), shade(albedo, facing, sight), 0.75f * steepness / (steepness + 0.25f));
}
