// The first thing that a free ray meets. Surfaces are solved for, and media are sampled by delta tracking (Woodcock et
// al. 1965): collisions are drawn by a majorant, and kept by the share of it that the extinction has there.
//
// Each chain draws its own collisions, and the nearest wins. That adds the extinctions of instances, in any order.
#pragma once

#include "trace/cells.cuh"
#include "trace/matter.cuh"
#include "trace/random.cuh"

// A brick whose majorant is greater than this over a voxel is crossed cell by cell, each with a majorant of its own.
constexpr f32 DENSE_BRICK = 1.0f;
// A face of glass that is within this many voxels of a surface lies against it, with no air between.
constexpr f32 CONTACT = 0.01f;

// What all the rays of one path share.
struct Tracer {
    Random random;
    Cursor cursor = {SURFACE};
};

enum Obstacle { NO_OBSTACLE, A_SURFACE, A_PARTICLE, A_GLASS_FACE };

// What a ray is for. One to a light ends at any obstacle, near or far, and glass tints it.
enum Errand { TO_LIGHT, ONWARD, ONWARD_REFRACTED };

struct Collision {
    Obstacle obstacle = NO_OBSTACLE;
    // Its distance is how far the ray is still searched.
    Hit hit;
    Particle particle = {};
    // At a face of glass, the index of refraction before it over that behind.
    f32 index_ratio = 1.0f;
    Vec3 tint = {1.0f, 1.0f, 1.0f};
};

// A ray's search for its collision.
struct Cast {
    const FreeRay &ray;
    Errand errand;
    // The optical depth, by the majorants, that is left until the next collision is drawn.
    f32 depth;
    // The index of refraction that the chain has last been in, or 0 at its start.
    f32 index = 0.0f;
    Collision found = {};
};

FN void meet(Cast &cast, Obstacle obstacle, const Hit &hit) {
    cast.found.obstacle = obstacle;
    cast.found.hit = hit;
    if (cast.errand == TO_LIGHT) cast.found.hit.distance = -FAR;
}

FN void cast_surface(const Frame &frame, Tracer &tracer, Cast &cast, u32 tet, const Segment &segment, Interval inside) {
    enter(tracer.cursor, segment.volume, SURFACE);
    cross_cells(frame, cast.ray, segment, SURFACE, inside, cast.found.hit.distance, [&](CellRay &at) {
        Candidate candidate;
        step_over(frame, tracer.cursor, at, candidate);
        const f32 t = candidate.node == NONE ? FAR : hit_cell(frame.pool, at.line, candidate, at.cubes);
        if (t < cast.found.hit.distance) meet(cast, A_SURFACE, hit_in(at, candidate.cell, tet, t));
    });
}

// Where an instance's tetrahedra overlap, only the most opaque counts, or the lowest of those.
FN bool is_most_opaque(const Frame &frame, Cursor &cursor, const FreeRay &ray, u32 tet, f32 t, f32 extinction) {
    BvhSearch search;
    begin_search(search, point_at(ray, t), ray.basis.z);
    confine(frame, search, instance_of(frame, tet));
    for (u32 other; (other = next_tet(frame, search, 0.0f)) != NONE;) {
        if (other == tet) continue;
        const Passage passage = passage_through(frame, ray, other);
        if (!(passage.entry < t && t < passage.exit)) continue;
        const Segment segment = segment_in(frame, ray, other);
        if (!(segment.compression > 0.0f) || uncut_within(frame, segment, t, FAR).entry > t) continue;
        const i32 level = detail_along(frame, ray, segment, MEDIUM, t, FAR).level;
        const f32 theirs = extinction_at(frame.pool, segment.volume, medium_spot(frame, cursor, segment, t, level));
        if (theirs > extinction || (theirs == extinction && other < tet)) return false;
    }
    return true;
}

// Draws the collisions within an interval that has one majorant.
FN void track(const Frame &frame, Tracer &tracer, Cast &cast, u32 tet, const Segment &segment, i32 level,
              Interval inside, f32 majorant) {
    // Counted from the entry, even the shortest step gets somewhere.
    f32 gone = 0.0f;
    const auto depth_left = [&] {
        return majorant * max(min(inside.exit, cast.found.hit.distance) - inside.entry - gone, 0.0f);
    };
    while (cast.depth < depth_left()) {
        gone += cast.depth / majorant;
        cast.depth = free_depth(uniform(tracer.random));
        const f32 t = inside.entry + gone;
        const Spot spot = medium_spot(frame, tracer.cursor, segment, t, level);
        const f32 extinction = extinction_at(frame.pool, segment.volume, spot);
        if (!(uniform(tracer.random) * majorant < extinction)) continue;
        if (!is_most_opaque(frame, tracer.cursor, cast.ray, tet, t, extinction)) continue;
        const Particle particle = particle_at(frame.pool, segment.volume, spot);
        if (particle.is_glass && cast.errand == TO_LIGHT) {
            cast.found.tint = cast.found.tint * particle.albedo;
        } else {
            cast.found.particle = particle;
            return meet(cast, A_PARTICLE, {t, tet, level});
        }
    }
    cast.depth -= depth_left();
}

// Notes a face of glass where the cube that a ray has just crossed has another index than the one before.
FN void find_glass(const Frame &frame, Cast &cast, u32 tet, const Segment &segment, const CellRay &at,
                   const Candidate &cube) {
    const u32 slot = materials_of(frame.pool, segment.volume, cube.node);
    const Vec4 bytes = slot == NONE ? Vec4{} : texel_bytes(frame.pool, slot, (unmirrored(at.line, cube.cell) & 7) + 1);
    const f32 before = cast.index;
    cast.index = max(material_from(bytes).refraction, 1.0f);
    if (before > 0.0f && before != cast.index && cube.from + CONTACT * segment.voxel_length < cast.found.hit.distance) {
        cast.found.index_ratio = before / cast.index;
        meet(cast, A_GLASS_FACE, hit_in(at, cube.cell, tet, cube.from));
    }
}

FN void cast_medium(const Frame &frame, Tracer &tracer, Cast &cast, u32 tet, const Segment &segment, Interval inside) {
    const VolumeParams &volume = segment.volume;
    const bool refracts = cast.errand == ONWARD_REFRACTED && volume.nearest;
    f32 of_brick = 0.0f;
    bool is_whole = false;
    cross_cells(frame, cast.ray, segment, MEDIUM, inside, cast.found.hit.distance, [&](CellRay &at) {
        const Int3 place = unmirrored(at.line, at.cell);
        if (at.node == NONE) {
            enter(tracer.cursor, volume, MEDIUM);
            at.node = look_up(frame, tracer.cursor, place, at.level);
            of_brick = majorant_in(frame, volume, at.node);
            is_whole = is_resident(at.node) && of_brick * segment.voxel_length * exp2i(at.level) < DENSE_BRICK &&
                       !(refracts && materials_of(frame.pool, volume, at.node) != NONE);
        }
        Candidate crossed;
        step_out(at, at.cell, is_whole ? 3 : clear_bits(frame.pool, at.node, place), crossed);
        if (refracts && crossed.from < crossed.to) find_glass(frame, cast, tet, segment, at, crossed);
        const f32 majorant = is_whole               ? of_brick
                             : crossed.node == NONE ? 0.0f
                                                    : majorant_in(frame, volume, crossed.node, place);
        track(frame, tracer, cast, tet, segment, at.level, {crossed.from, crossed.to}, majorant);
    });
}

// `share` is a random number, which decides how deep the ray gets into a medium.
FN Collision collide(const Frame &frame, Tracer &tracer, const FreeRay &ray, Errand errand, f32 stop, f32 share) {
    Cast cast = {ray, errand, free_depth(share)};
    cast.found.hit.distance = stop;
    for_each_segment(frame, ray, cast.found.hit.distance,
                     [&](u32 tet, const Segment &segment, Interval inside, bool begins_chain) {
                         if (begins_chain) cast.index = 0.0f;
                         if (frame.march.has_surface_kernel) cast_surface(frame, tracer, cast, tet, segment, inside);
                         if (segment.volume.has_medium) cast_medium(frame, tracer, cast, tet, segment, inside);
                     });
    return cast.found;
}

// The share of a light that gets from some distance to a place. It is right in the mean.
FN Vec3 transmittance(const Frame &frame, Tracer &tracer, Vec3 place, Vec3 toward, f32 distance, f32 share) {
    const Collision found = collide(frame, tracer, ray_from(place, toward), TO_LIGHT, distance, share);
    return found.obstacle == NO_OBSTACLE ? found.tint : Vec3{};
}
