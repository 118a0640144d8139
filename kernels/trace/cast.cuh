// Casts free rays for pixel after pixel. Each thread has a ray of its own, and the team takes the phase that most of
// them are in. A thread whose pixel is finished takes another, so none waits for a long path.
#pragma once

#include "trace/collide.cuh"

// A thread takes up to so many steps for each time that its team chooses a cheap phase.
constexpr u32 SEARCH_STEPS = 4, CELL_STEPS = 2;
// What a path does between its rays is more code than a GPU's cache of instructions holds. So all the teams of a block
// run it together, once in so many turns.
constexpr u32 GATHERING_TURNS = 48;

// A ray to be cast.
struct Query {
    Vec3 origin, direction;
    Errand errand = ONWARD;
    f32 stop = FAR;
    // A random number, which decides how deep it gets into a medium.
    f32 share = 0.0f;
    // The only tetrahedron that holds the origin, if that is known.
    u32 tet = NONE;
};

// What has become of it. The ray may start further on than was asked.
struct Answer {
    const FreeRay &ray;
    const Collision &found;
    Particle particle;
    // The share of a light that gets through. It is right in the mean.
    Vec3 transmittance;
};

// The pixels that a thread has taken from the pass's queue.
struct PixelRun {
    u32 next = 0, end = 0;
};

// False if there is none left.
FN bool take_pixel(const Frame &frame, PixelRun &run, Pixel &pixel) {
    const Rect &pixels = frame.pixels;
    const u32 across = (pixels.width + 7) / 8, count = 32 * across * ((pixels.height + 3) / 4),
              length = 32 / TEAM_THREADS;
    do {
        if (run.next == run.end) run.end = length + (run.next = length * u32(atomic_increment(frame.pixel_queue)));
        if (run.next >= count) return false;
        pixel = tiled_pixel(run.next++, across);
    } while (pixel.column >= pixels.width || pixel.row >= pixels.height);
    pixel = {pixels.x + pixel.column, pixels.y + pixel.row};
    return true;
}

FN void begin_cast(const Frame &frame, Cast &cast, const Query &query) {
    // Rays often leave one place one after another.
    const bool is_again = max_abs_component(query.origin - cast.ray.origin) == 0.0f && !is_among_starts(cast.search);
    cast.given = query.tet == NONE && is_again ? cast.start : query.tet;
    cast.start = cast.given == NONE ? OUTSIDE : cast.given;
    cast.ray = ray_from(query.origin, query.direction);
    cast.errand = query.errand;
    cast.found = {NO_OBSTACLE, {query.stop}};
    cast.depth = free_depth(query.share);
    cast.covered = cast.at.fallback.until = -FAR;
    cast.search = search_from(frame, query.origin, cast.ray.basis.z, cast.given == NONE);
    cast.phase = cast.given >= OUTSIDE ? SEARCHING : CROSSING;
    cast.arrival = GIVEN;
    cast.walk = {NONE, cast.given, 0.0f};
    cast.has_met = false;
    cast.index = 0.0f;
    if (frame.march.pipeline != PIPELINE_DIRECT) return;
    // Tetrahedron 0 holds all space.
    cast.search.place.node = 0;
    cast.phase = CROSSING;
    cast.arrival = STAYED;
    cast.walk = {0, NONE, query.stop};
    cast.kind = SURFACE;
    cast.at.t = 0.0f;
}

// Where an instance's tetrahedra overlap, only the most opaque counts, or the lowest of those.
FN bool is_most_opaque(const Frame &frame, Cursor &cursor, const FreeRay &ray, const Hit &hit, f32 extinction) {
    const f32 t = hit.distance;
    BvhSearch search = search_from(frame, point_at(ray, t), ray.basis.z, true);
    enter_cage(search, leaf_of_instance(frame, frame.geometry.visible_instances[instance_of(frame, hit.tet)], 0), {});
    for (FoundTet found; (found = next_tet(frame, search, -1.0f)).is_for_start;) {
        const u32 other = found.tet;
        const Passage passage = passage_through(frame, ray, other);
        if (other == hit.tet || !(passage.entry < t && t < passage.exit)) continue;
        const Segment segment = segment_in(frame, ray, other);
        if (!(segment.compression > 0.0f) || uncut_within(frame, segment, t, FAR).entry > t) continue;
        const i32 level = detail_along(frame, ray, segment, MEDIUM, t).level;
        const f32 theirs = extinction_at(frame.pool, segment.volume, medium_spot(frame, cursor, segment, t, level));
        if (theirs > extinction || (theirs == extinction && other < hit.tet)) return false;
    }
    return true;
}

// Gives an answer the particle that its ray has met. False if the ray goes on through it.
FN bool is_stopped_by_particle(const Frame &frame, Cursor &cursor, Errand errand, Answer &answer) {
    const Hit &hit = answer.found.hit;
    const Segment segment = segment_in(frame, answer.ray, hit.tet);
    const Spot spot = medium_spot(frame, cursor, segment, hit.distance, hit.level);
    const f32 extinction = extinction_at(frame.pool, segment.volume, spot);
    if (!(extinction > 0.0f)) return false;
    if (answer.found.is_shared && !is_most_opaque(frame, cursor, answer.ray, hit, extinction)) return false;
    answer.particle = particle_at(frame.pool, segment.volume, spot);
    if (errand != TO_LIGHT || !answer.particle.is_glass) return true;
    answer.transmittance = answer.transmittance * answer.particle.albedo;
    return false;
}

// `ask(tracer, answer, query)` takes the answer to its last query, if it has made one, and makes the next. It returns
// false when the thread has no more to do. The whole block must call this.
template <Sight sight, class Ask> FN void cast_rays(const Frame &frame, Ask ask) {
    Tracer tracer;
    Cast cast = {};
    Vec3 tint = {};
    f32 stop = FAR;
    const auto next_ray = [&] {
        Answer answer = {cast.ray, cast.found, {}, tint};
        Query query;
        if (sight == OF_PATHS && cast.found.obstacle == A_PARTICLE &&
            !is_stopped_by_particle(frame, tracer.cursor, cast.errand, answer)) {
            // Collisions have no memory, so a new ray can take over.
            const f32 t = cast.found.hit.distance;
            query = {point_at(cast.ray, t), cast.ray.basis.z, cast.errand, stop - t, uniform(tracer.random)};
            tint = answer.transmittance;
        } else {
            answer.transmittance = cast.found.obstacle == NO_OBSTACLE ? tint : Vec3{};
            cast.phase = IDLE;
            if (!ask(tracer, answer, query)) return;
            tint = splat(1.0f);
        }
        stop = query.stop;
        begin_cast(frame, cast, query);
    };
    constexpr bool gathers = sight == OF_PATHS && TEAM_THREADS > 1;
    constexpr u32 choices = gathers ? ENDED : IDLE;
    for (u32 turn = 0;; ++turn) {
        const bool is_gathered = gathers && turn % GATHERING_TURNS == 0;
        const u32 due = is_gathered ? ENDED : team_mode<choices>(cast.phase);
        if (is_gathered ? !block_any(cast.phase != IDLE) : due == IDLE) return;
        if (cast.phase != due) continue;
        if (due == SEARCHING) {
            NOT_UNROLLED for (u32 n = 0; (SKIPPING_PAYS || n < SEARCH_STEPS) && cast.phase == SEARCHING; ++n)
                search_node(frame, cast);
        } else if (due == STEPPING) {
            NOT_UNROLLED for (u32 n = 0; (SKIPPING_PAYS || n < CELL_STEPS) && cast.phase == STEPPING; ++n)
                step_cell<sight>(frame, tracer, cast);
        } else if (due == CROSSING) {
            begin_line<sight>(frame, tracer, cast);
        } else if (due == SOLVING) {
            solve_cell(frame, cast);
        } else if (due == ENDED) {
            next_ray();
        } else if (sight == OF_PATHS) {
            draw_collision(frame, tracer, cast);
        }
    }
}
