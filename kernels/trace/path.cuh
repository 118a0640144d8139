// One path, from the first thing that it meets to the lights.
//
// Glass refracts a path only until that has scattered. From then on it just tints, as it does the rays to the lights.
// So what lies behind glass is lit without caustics, and without their noise.
#pragma once

#include "shade/paint.cuh"
#include "trace/cast.cuh"
#include "trace/lights.cuh"
#include "trace/scatter.cuh"

// A ray leaves a surface from this many voxels above it, as a smooth one strays from the plane of its normal.
constexpr f32 SMOOTH_LIFT = 0.25f, CUBE_LIFT = 0.02f;
// From this many bounces on, a path that has lost some of its light may end, and else makes up for that.
constexpr u32 ROULETTE_FROM = 3;
// Glass counts as no bounce, and may hold a path for ever.
constexpr u32 MAX_GLASS_EVENTS = 256;

struct Path {
    // Where it is, and where it goes next.
    Vec3 place, direction;
    // The only tetrahedron that holds that place, if it is known.
    u32 tet = NONE;
    // A place nearby that the path has come through, for when a lift ends within a solid.
    Vec3 refuge = {};
    bool is_lifted = false;
    // Whether it has only passed through glass, if anything.
    bool sees_through = true;
    Departure departure = {};
    Vec3 throughput = {1.0f, 1.0f, 1.0f}, radiance = {};
    f32 alpha = 1.0f;
    u32 bounces = 0, glass_events = 0;
    bool has_ended = false;
    // Whether its last ray went to a light, and what that adds if it gets there.
    bool awaits_light = false;
    Vec3 pending = {};
};

// The way out of a face that a ray has met.
struct Facing {
    Vec3 normal;
    // From the hit to where a ray starts that leaves it.
    Vec3 lift;
};

FN Facing facing_at(const Frame &frame, const FreeRay &ray, const Hit &hit, Vec3 gradient, f32 voxels) {
    const Vec3 point = point_at(ray, hit.distance);
    const Outward outward = outward_at(frame, hit, ray.basis.z, point, gradient);
    const Vec3 slope = transform_transposed(map_of(frame.geometry.tets + hit.tet).rows, outward.in_voxels);
    const f32 height = voxels * exp2i(hit.level) * rsqrt(dot(slope, slope) + 1.0e-12f);
    return {outward.in_view, normalize(slope) * (height + ROUNDING * max_abs_component(point))};
}

// Moves a path to the surface that it has met, and gives it that surface's own light.
FN Scatterer land_on_surface(const Frame &frame, Cursor &cursor, Path &path, const FreeRay &ray, const Hit &hit) {
    const Segment segment = segment_in(frame, ray, hit.tet);
    const VolumeParams &volume = segment.volume;
    const f32 side = exp2i(hit.level);
    const SurfacePoint place = {volume.nearest ? (to_float(hit.cube) + splat(0.5f)) * side
                                               : position_at(segment, hit.distance),
                                side, hit.level};
    enter(cursor, volume, SURFACE);
    const f32 emission = volume.emits ? emission_at(frame, cursor, place) : 0.0f;
    const Vec3 color = min(without_emission(surface_color(frame, cursor, place, side, {}), emission), splat(1.0f));
    path.radiance = path.radiance + path.throughput * color * (GLOW * emission);

    const Spot spot = spot_at(frame, cursor, place.position, hit.level);
    const u32 slot = is_resident(spot.node) ? frame.pool.bricks[slot_of(spot.node)].gradients : NONE;
    const Material material =
        slot == NONE ? Material{} : material_from(filter_bytes(frame.pool, anchor_at(frame.pool, slot, spot.within)));
    const Cap cap = cap_near(frame, segment.instance, segment, hit.distance);
    const Vec3 gradient = cap.depth < ON_CAP ? cap.inward
                          : volume.nearest   ? axis_direction(hit.face)
                                             : surface_gradient(frame, cursor, place);
    const Facing facing = facing_at(frame, ray, hit, gradient, volume.nearest ? CUBE_LIFT : SMOOTH_LIFT);

    path.refuge = point_at(ray, max(hit.distance - CUBE_LIFT * side * segment.voxel_length, 0.0f));
    path.place = point_at(ray, hit.distance) + facing.lift;
    path.is_lifted = true;
    return scatterer_on_surface(ray.basis.z, facing.normal, color * (1.0f - emission), material);
}

FN Scatterer land_in_medium(const Frame &frame, Path &path, const Answer &met) {
    path.radiance = path.radiance + path.throughput * met.particle.emission;
    path.place = point_at(met.ray, met.found.hit.distance);
    path.tet = met.found.is_shared ? NONE : met.found.hit.tet;
    path.is_lifted = false;
    return scatterer_in_medium(met.ray.basis.z, met.particle.albedo, frame.tracing->anisotropy);
}

FN void pass_glass(const Frame &frame, Random &random, Path &path, const Answer &met) {
    const Hit &hit = met.found.hit;
    path.place = point_at(met.ray, hit.distance);
    path.is_lifted = met.found.obstacle == A_GLASS_FACE;
    if (!path.is_lifted) {
        path.throughput = path.throughput * met.particle.albedo;
        return;
    }
    const Facing facing = facing_at(frame, met.ray, hit, axis_direction(hit.face), CUBE_LIFT);
    path.direction = through_glass(met.ray.basis.z, facing.normal, met.found.index_ratio, next_pair(random).u);
    path.refuge = point_at(met.ray, max(hit.distance - length(facing.lift), 0.0f));
    const bool is_reflected = dot(path.direction, facing.normal) > 0.0f;
    path.sees_through &= !is_reflected;
    path.place = is_reflected ? path.place + facing.lift : path.place - facing.lift;
}

// Takes one sample of one light, at the place to which a path has moved. If that may be in shadow, it makes a query.
FN void sample_direct_light(const Frame &frame, Random &random, Path &path, const Scatterer &at, Query &query) {
    const f32 total = path.departure.total_power = total_power_at(frame, path.place);
    // A light that casts no shadows would fill the inside of a cloud at every bounce.
    path.departure.settled = path.bounces == 0 ? frame.tracing->shadowless : 0;
    if (!(total > 0.0f)) return;
    const Pair choice = next_pair(random);
    const u32 index = light_by_power(frame, path.place, choice.u * total);
    const f32 chance = power_at(frame, index, path.place) / total;
    const LightSample sample = sample_light(frame, index, path.place, next_pair(random));
    const Scattering scattering = scattering_from(at, sample.toward);
    const Vec3 light = path.throughput * sample.light * scattering.value * (1.0f / chance);
    if (!(max_component(light) > 0.0f)) return;
    if ((path.departure.settled >> index) & 1) {
        path.radiance = path.radiance + light;
        return;
    }
    path.awaits_light = true;
    path.pending = light * weight_against(sample.density * chance, scattering.density);
    query = {path.place, sample.toward, TO_LIGHT, sample.distance, choice.v, path.tet};
}

// Gives a path its next direction. False if it ends here.
FN bool bounce(Random &random, Path &path, const Scatterer &at) {
    path.direction = scatter(at, next_pair(random));
    const Scattering scattering = scattering_from(at, path.direction);
    if (!(scattering.density > 0.0f)) return false;
    path.throughput = path.throughput * scattering.value * (1.0f / scattering.density);
    path.departure.density = scattering.density;
    path.sees_through = false;
    const f32 chance = ++path.bounces < ROULETTE_FROM ? 1.0f : min(max_component(path.throughput), 1.0f);
    if (!(uniform(random) < chance)) return false;
    path.throughput = path.throughput * (1.0f / chance);
    return true;
}

// A path that has met nothing stays all zeros. With no backdrop, glass is as clear as it is to the colour that it lets
// least of through, so that any background shows in it.
FN void leave_scene(const Frame &frame, Path &path, Vec3 toward) {
    path.alpha = 0.0f;
    if (path.bounces + path.glass_events == 0) return;
    const f32 clear = path.sees_through && !frame.tracing->shows_environment ? min_component(path.throughput) : 0.0f;
    path.radiance = path.radiance + (path.throughput - splat(clear)) * light_from_afar(frame, toward, path.departure);
    path.alpha = 1.0f - clear;
}

// Moves a path to what its ray has met. False if it ends there.
FN bool arrive(const Frame &frame, Tracer &tracer, Path &path, const Answer &met, Query &query) {
    const Collision &found = met.found;
    path.tet = NONE;
    if (found.obstacle == NO_OBSTACLE) {
        leave_scene(frame, path, met.ray.basis.z);
        return false;
    }
    if (found.obstacle == A_SURFACE && !(found.hit.distance > 0.0f)) {
        // It starts within a solid.
        const bool has_refuge = path.is_lifted;
        path.place = path.refuge;
        path.is_lifted = false;
        return has_refuge;
    }
    if (found.obstacle == A_GLASS_FACE || (found.obstacle == A_PARTICLE && met.particle.is_glass)) {
        pass_glass(frame, tracer.random, path, met);
        return ++path.glass_events <= MAX_GLASS_EVENTS;
    }
    const Scatterer at = found.obstacle == A_SURFACE ? land_on_surface(frame, tracer.cursor, path, met.ray, found.hit)
                                                     : land_in_medium(frame, path, met);
    if (path.bounces == frame.tracing->bounces) return false;
    sample_direct_light(frame, tracer.random, path, at, query);
    return bounce(tracer.random, path, at);
}

FN Query onward_query(Random &random, const Path &path) {
    const Errand errand = path.bounces == 0 ? ONWARD_REFRACTED : ONWARD;
    return {path.place, path.direction, errand, FAR, next_pair(random).u, path.tet};
}

// Takes the answer to a path's last query, and makes its next. False if it has its colour.
FN bool follow_path(const Frame &frame, Tracer &tracer, Path &path, const Answer &answer, Query &query) {
    if (path.awaits_light) {
        path.radiance = path.radiance + path.pending * answer.transmittance;
        path.awaits_light = false;
    } else {
        path.has_ended = !arrive(frame, tracer, path, answer, query);
    }
    if (!path.awaits_light && !path.has_ended) query = onward_query(tracer.random, path);
    return path.awaits_light || !path.has_ended;
}
