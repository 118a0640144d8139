// The lights of a path. Each place that it scatters at samples one, and a ray that leaves the scene may find a sun or
// the environment too. The two ways are weighed by the power heuristic (Veach and Guibas 1995).
//
// The environment is the light after the last of the frame's. The sky is too even to be worth sampling.
#pragma once

#include "shade/shade.cuh"
#include "trace/environment.cuh"

// The weight of a sample that has one density, where another way has the other.
FN f32 weight_against(f32 own, f32 other) { return 1.0f / (1.0f + (other / own) * (other / own)); }

// Lights are chosen in proportion to this.
FN f32 power_at(const Frame &frame, u32 light, Vec3 place) {
    return light < frame.lighting.light_count ? luminance(incident_at(frame.lighting.lights[light], place).color)
                                              : frame.tracing->environment.power;
}

FN f32 total_power_at(const Frame &frame, Vec3 place) {
    f32 total = 0.0f;
    for (u32 light = 0; light <= frame.lighting.light_count; ++light) total += power_at(frame, light, place);
    return total;
}

// The light whose part of the total power holds `power`. There must be some.
FN u32 light_by_power(const Frame &frame, Vec3 place, f32 power) {
    u32 chosen = 0;
    for (u32 light = 0; light <= frame.lighting.light_count && power >= 0.0f; ++light) {
        const f32 own = power_at(frame, light, place);
        chosen = own > 0.0f ? light : chosen;
        power -= own;
    }
    return chosen;
}

// A sun's `size` is as in `Tracing::sun_sizes`.
FN f32 sun_density(f32 size) { return 1.0f / (PI * size); }
FN Vec3 sun_radiance(const LightParams &sun, f32 size) { return sun.color * (1.0f / (size * (1.0f - 0.25f * size))); }

// Its mean over a hemisphere, weighted by the cosine, is `sky_light`.
FN Vec3 sky_radiance(const Lighting &lighting, Vec3 toward) { return sky_light(lighting, toward * 1.5f); }

struct LightSample {
    Vec3 toward;
    f32 distance;
    // The radiance over the density, which is FAR for a point.
    Vec3 light;
    f32 density;
};

FN LightSample sample_light(const Frame &frame, u32 index, Vec3 place, Pair pair) {
    if (index == frame.lighting.light_count) {
        const EnvironmentParams &map = frame.tracing->environment;
        f32 density;
        const Vec3 toward = sample_environment(map, pair, density);
        return {toward, FAR, radiance_at(map, place_in(map, toward)) * (1.0f / density), density};
    }
    const LightParams &light = frame.lighting.lights[index];
    if (light.is_point) {
        const Vec3 way = light.vector - place;
        return {normalize(way), length(way), incident_at(light, place).color * PI, FAR};
    }
    // The chord keeps its precision in a small sun, where the cosine would not.
    const f32 size = frame.tracing->sun_sizes[index], chord = pair.u * size,
              radius = sqrt(chord * (1.0f - 0.25f * chord));
    const Vec3 way = on_sphere(0.0f, pair.v) * radius + Vec3{0.0f, 0.0f, 1.0f - 0.5f * chord};
    return {out_of(basis_around(light.vector), way), FAR, sun_radiance(light, size) * (PI * size), sun_density(size)};
}

// How a ray came by its direction.
struct Departure {
    // FAR if no light was sampled at its start.
    f32 density = FAR;
    // Of the lights there.
    f32 total_power = 1.0f;
    // A bit for each light whose samples there counted in full.
    u32 settled = 0;
};

// The light that a ray finds when it leaves the scene, less the share that the samples of the lights stand for.
FN Vec3 light_from_afar(const Frame &frame, Vec3 toward, const Departure &from) {
    const Tracing &tracing = *frame.tracing;
    const auto weight = [&](f32 power, f32 density) {
        return power > 0.0f ? weight_against(from.density, density * power / from.total_power) : 1.0f;
    };
    Vec3 sum = sky_radiance(frame.lighting, toward);
    for (u32 index = 0; index < frame.lighting.light_count; ++index) {
        const LightParams &light = frame.lighting.lights[index];
        const f32 size = tracing.sun_sizes[index];
        if (!light.is_point && !((from.settled >> index) & 1) &&
            dot(toward - light.vector, toward - light.vector) < size)
            sum = sum + sun_radiance(light, size) * weight(luminance(light.color), sun_density(size));
    }
    const EnvironmentParams &map = tracing.environment;
    if (!map.texels) return sum;
    const Pair place = place_in(map, toward);
    return sum + radiance_at(map, place) * weight(map.power, density_at(map, place));
}
