// How matter sends light on. None of it makes light, and what is white loses none.
//
// A surface reflects by Fresnel's share from GGX microfacets, and the rest diffusely. What the facets would send into
// the surface is mirrored out of it, in place of more bounces among them.
#pragma once

#include "trace/matter.cuh"
#include "trace/random.cuh"

// What a surface that is no metal reflects when it is seen head on.
constexpr f32 DIELECTRIC_REFLECTANCE = 0.04f;
// A narrower lobe than this is beyond the precision of floats.
constexpr f32 MIN_SLOPE = 0.003f;

// A place that scatters the light of one ray.
struct Scatterer {
    bool is_surface;
    // Its z is the normal, or in a medium the ray's direction.
    Basis basis;
    // The way back along the ray, in that basis.
    Vec3 back;
    // The albedo of a medium is all `diffuse`.
    Vec3 diffuse, glossy;
    // How often the glossy lobe is sampled.
    f32 glossy_chance;
    // The facets' mean slope, or a medium's mean cosine.
    f32 shape;
};

FN Scatterer scatterer_in_medium(Vec3 direction, Vec3 albedo, f32 anisotropy) {
    return {false, basis_around(direction), {}, albedo, {}, 0.0f, anisotropy};
}

FN Scatterer scatterer_on_surface(Vec3 direction, Vec3 normal, Vec3 albedo, const Material &material) {
    const Basis basis = basis_around(normal);
    Vec3 back = into(basis, direction * -1.0f);
    back.z = max(back.z, 1.0e-3f);
    // Schlick's curve, which rough facets flatten.
    const f32 slant = saturate(1.0f - back.z),
              grazing = slant * slant * slant * slant * slant * (1.0f - material.roughness);
    const f32 coat = mix(DIELECTRIC_REFLECTANCE, 1.0f, grazing);
    const Vec3 glossy = mix(splat(coat), mix(albedo, splat(1.0f), grazing), material.metal);
    const f32 chance = mix(coat, 1.0f, material.metal);
    return {true,
            basis,
            back,
            albedo * (1.0f - chance),
            glossy,
            chance,
            max(material.roughness * material.roughness, MIN_SLOPE)};
}

// The density of the directions in which the visible facets reflect, above the surface or below.
FN f32 facet_density(const Scatterer &at, Vec3 way) {
    const Vec3 facet = normalize(at.back + way);
    if (!(facet.z > 0.0f)) return 0.0f;
    const f32 square = at.shape * at.shape,
              spread = (facet.x * facet.x + facet.y * facet.y) / square + facet.z * facet.z;
    const f32 stretched = length(at.back * Vec3{at.shape, at.shape, 1.0f});
    return 1.0f / (TAU * square * spread * spread * (at.back.z + stretched));
}

// Henyey and Greenstein's function.
FN f32 phase_density(f32 anisotropy, f32 cosine) {
    const f32 square =
        (1.0f - anisotropy) * (1.0f - anisotropy) + 2.0f * anisotropy * (1.0f - clamp(cosine, -1.0f, 1.0f));
    return (1.0f - anisotropy * anisotropy) / (2.0f * TAU * square * sqrt(square));
}

// The share of the light from a direction that goes back along the ray, and the density with which that is sampled.
struct Scattering {
    Vec3 value;
    f32 density;
};

FN Scattering scattering_from(const Scatterer &at, Vec3 toward) {
    const Vec3 way = into(at.basis, toward);
    if (!at.is_surface) {
        const f32 density = phase_density(at.shape, way.z);
        return {at.diffuse * density, density};
    }
    if (!(way.z > 0.0f)) return {};
    const f32 diffuse = way.z * (1.0f / PI),
              glossy = facet_density(at, way) + facet_density(at, {way.x, way.y, -way.z});
    return {at.diffuse * diffuse + at.glossy * glossy, mix(diffuse, glossy, at.glossy_chance)};
}

// A reflection from a visible facet, by way of a spherical cap (Dupuy and Benyoub 2023).
FN Vec3 off_a_facet(const Scatterer &at, Pair pair) {
    const Vec3 scale = {at.shape, at.shape, 1.0f}, back = normalize(at.back * scale);
    const Vec3 facet = normalize((on_sphere(1.0f - pair.u * (1.0f + back.z), pair.v) + back) * scale);
    const Vec3 way = facet * (2.0f * dot(facet, at.back)) - at.back;
    return {way.x, way.y, abs(way.z)};
}

FN Vec3 by_the_phase(f32 anisotropy, Pair pair) {
    if (abs(anisotropy) < 1.0e-3f) return on_sphere(1.0f - 2.0f * pair.u, pair.v);
    const f32 square = anisotropy * anisotropy, ratio = (1.0f - square) / (1.0f + anisotropy * (1.0f - 2.0f * pair.u));
    return on_sphere(clamp((1.0f + square - ratio * ratio) / (2.0f * anisotropy), -1.0f, 1.0f), pair.v);
}

// A direction, with the density that `scattering_from` gives.
FN Vec3 scatter(const Scatterer &at, Pair pair) {
    const f32 chance = at.glossy_chance;
    return out_of(at.basis, !at.is_surface ? by_the_phase(at.shape, pair)
                            : pair.u < chance
                                ? off_a_facet(at, {pair.u / chance, pair.v})
                                : cosine_weighted({saturate((pair.u - chance) / (1.0f - chance)), pair.v}));
}

// The way on from a face of glass: reflected if `share` is within Fresnel's, and else refracted.
FN Vec3 through_glass(Vec3 direction, Vec3 normal, f32 index_ratio, f32 share) {
    const f32 before = -dot(direction, normal);
    const f32 behind = sqrt(max(1.0f - index_ratio * index_ratio * (1.0f - before * before), 0.0f));
    const f32 across = (index_ratio * before - behind) / (index_ratio * before + behind),
              along = (before - index_ratio * behind) / (before + index_ratio * behind);
    const bool is_refracted = behind > 0.0f && share >= 0.5f * (across * across + along * along);
    return is_refracted ? direction * index_ratio + normal * (index_ratio * before - behind)
                        : direction + normal * (2.0f * before);
}
