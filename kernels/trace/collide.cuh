// The first thing that a free ray meets. Surfaces are solved for, and media are sampled by delta tracking (Woodcock et
// al. 1965): collisions are drawn by a majorant, and kept by the share of it that the extinction has there.
//
// Each chain draws its own collisions, and the nearest wins. That adds the extinctions of instances, in any order.
//
// A *cast* is a state machine, with a function for each phase, so that a team can run one phase for all the threads
// that are in it; see `cast_rays`. Nested loops would leave one thread in 32 at work.
#pragma once

#include "bvh/search.cuh"
#include "shade/occlusion.cuh"
#include "trace/free_ray.cuh"
#include "trace/matter.cuh"
#include "trace/random.cuh"

// A brick whose majorant is greater than this over a voxel is crossed cell by cell, each with a majorant of its own.
constexpr f32 DENSE_BRICK = 1.0f;
// A face of glass that is within this many voxels of a surface lies against it, with no air between.
constexpr f32 CONTACT = 0.01f;

// In place of a tetrahedron, for a place that is in none.
constexpr u32 OUTSIDE = NONE - 1;

enum Obstacle { NO_OBSTACLE, A_SURFACE, A_PARTICLE, A_GLASS_FACE };

// What a ray is for. One to a light ends at any surface, near or far, and glass tints it.
enum Errand { TO_LIGHT, ONWARD, ONWARD_REFRACTED };

// A path meets all matter, at the eye's level of detail. The occlusion of `lit` meets surfaces, at a level of its own.
enum Sight { OF_PATHS, OF_OCCLUSION };

struct Collision {
    Obstacle obstacle = NO_OBSTACLE;
    // Its distance is how far the ray is still searched.
    Hit hit;
    // Whether other tetrahedra may hold its place too.
    bool is_shared = false;
    // At a face of glass, the index of refraction before it over that behind.
    f32 index_ratio = 1.0f;
};

// What comes next: a node of the BVH, a tetrahedron, a cell, the surface in a cell, or a collision in a medium.
enum Phase : u32 { SEARCHING, CROSSING, STEPPING, SOLVING, TRACKING, ENDED, IDLE };

// How a cast has come to its tetrahedron: from its query, from the search, from the one before, or it has been there.
enum Arrival { GIVEN, FOUND, WALKED, STAYED };

struct Cast {
    Phase phase = ENDED;
    FreeRay ray;
    Errand errand;
    Collision found;
    BvhSearch search;
    // The only tetrahedron that holds its origin, or OUTSIDE: as it was given, and as the search has found so far. NONE
    // if that is not known, or there are several.
    u32 given, start;
    // Its ended chains reach no further than this.
    f32 covered;

    // The chain that it is in, the distances of its segment, and whether `found` is of that chain.
    Arrival arrival;
    Walk walk;
    f32 entry;
    bool has_met;
    // The index of refraction that the chain has last been in, or 0 at its start.
    f32 index;

    // It crosses a segment's surface, and then its medium, each up to `end`.
    u32 kind, instance;
    bool has_medium;
    f32 voxel_length, end;
    CellRay at;
    Candidate crossed;

    // The optical depth, by the majorants, that is left until the next collision is drawn.
    f32 depth;
    // That of what it has crossed, and whether that was a whole brick.
    f32 majorant;
    bool is_whole;
    // Counted from the start of what it has crossed, even the shortest step gets somewhere.
    f32 gone;
};

// What all the rays of one pixel share.
struct Tracer {
    Random random = {};
    Cursor cursor = {SURFACE};
};

// Chooses what follows a step, or the end of a segment.
FN void go_on(Cast &cast) {
    const f32 stop = cast.found.hit.distance;
    CellRay &at = cast.at;
    cast.phase = at.t < min(at.end, stop) ? STEPPING : CROSSING;
    cast.arrival = STAYED;
    if (at.t < min(cast.end, stop)) return;
    at.fallback.until = -FAR;
    if ((cast.kind == SURFACE) & cast.has_medium & (cast.entry < stop)) {
        cast.kind = MEDIUM;
        at.t = cast.entry;
    } else if ((cast.walk.beyond != NONE) & (cast.walk.exit < stop)) {
        cast.arrival = WALKED;
    } else {
        cast.found.is_shared |= !cast.has_met & (cast.walk.exit >= stop);
        cast.covered = max(cast.walk.exit, cast.covered);
        cast.phase = SEARCHING;
    }
}

// Meets something in the cell that it has just crossed.
FN void meet(Cast &cast, Obstacle obstacle, f32 t) {
    const CellRay &at = cast.at;
    const Int3 cell = cast.crossed.cell;
    cast.found.obstacle = obstacle;
    cast.found.hit = {t, cast.walk.tet, at.level, unmirrored(at.line, cell), at.cubes ? entry_face(at.line, cell) : 0};
    cast.found.is_shared = t <= cast.covered;
    cast.has_met = true;
}

FN void search_node(const Frame &frame, Cast &cast) {
    BvhSearch &search = cast.search;
    if (!is_over(search) & !is_at_tet(search)) advance(frame, search, cast.found.hit.distance);
    cast.phase = is_over(search) ? ENDED : is_at_tet(search) ? CROSSING : SEARCHING;
    cast.arrival = FOUND;
}

// Takes a cast into its next tetrahedron. False if that was to begin a chain, and does not.
FN bool enter_tet(const Frame &frame, Cast &cast) {
    const auto [tet, is_for_start] =
        cast.arrival == FOUND ? take_tet(frame, cast.search) : FoundTet{cast.walk.beyond, false};
    const Passage passage = passage_through(frame, cast.ray, tet);
    if (cast.arrival == GIVEN && !(passage.entry < 0.0f && passage.exit >= 0.0f)) {
        // Rounding has put the origin in another.
        cast.given = NONE;
        cast.start = OUTSIDE;
        enter_instances(frame, cast.search, 0, {1, 0});
        return false;
    }
    if (cast.arrival == FOUND) {
        // Rounding may also put an origin that is given within the open face of another.
        const bool is_new = cast.given == NONE ? (passage.entry < 0.0f) == is_for_start : tet != cast.given;
        if (!is_new || !begins_chain(passage, 0.0f) || passage.entry > cast.found.hit.distance) return false;
        if (passage.entry < 0.0f) cast.start = cast.start == OUTSIDE ? tet : NONE;
        cast.walk.exit = max(passage.entry, 0.0f);
        cast.has_met = false;
        cast.index = 0.0f;
    }
    cast.at.t = cast.walk.exit;
    cast.walk = {tet, passage.beyond, max(passage.exit, cast.walk.exit)};
    cast.kind = frame.march.has_surface_kernel ? SURFACE : MEDIUM;
    return true;
}

// Gives a cast its next line, as `next_line` does.
template <Sight sight> FN void begin_line(const Frame &frame, Tracer &tracer, Cast &cast) {
    cast.phase = SEARCHING;
    if (cast.arrival != STAYED && !enter_tet(frame, cast)) return;
    const Segment segment = segment_in(frame, cast.ray, cast.walk.tet);
    CellRay &at = cast.at;
    const Interval shown = uncut_within(frame, segment, at.t, cast.walk.exit);
    at.t = segment.compression > 0.0f ? shown.entry : shown.exit;
    cast.entry = cast.arrival == STAYED ? cast.entry : at.t;
    cast.end = shown.exit;
    cast.has_medium = sight == OF_PATHS && segment.volume.has_medium;
    cast.instance = segment.instance;
    cast.voxel_length = segment.voxel_length;

    const Detail detail = at.t < at.fallback.until ? at.fallback
                          : sight == OF_PATHS      ? detail_along(frame, cast.ray, segment, cast.kind, at.t)
                                                   : Detail{occlusion_level(segment.volume), FAR};
    at.end = min(detail.until, cast.end);
    at.level = detail.level;
    at.cubes = segment.volume.nearest;
    at.line = line_at(segment, at.level, at.cubes);
    at.cell = cell_at(at.line, at.t);
    at.node = NONE;
    enter(tracer.cursor, segment.volume, cast.kind);
    go_on(cast);
}

FN void solve_cell(const Frame &frame, Cast &cast) {
    const f32 t = hit_cell(frame.pool, cast.at.line, cast.crossed, cast.at.cubes);
    if (t < cast.found.hit.distance) meet(cast, A_SURFACE, t);
    go_on(cast);
    if (cast.errand == TO_LIGHT && cast.found.obstacle == A_SURFACE) cast.phase = ENDED;
}

// Goes on to the next collision in what it has crossed, or else past that.
FN void use_up_depth(Cast &cast) {
    const f32 length = min(cast.crossed.to, cast.found.hit.distance) - cast.crossed.from - cast.gone;
    const f32 depth = cast.majorant * max(length, 0.0f);
    cast.phase = TRACKING;
    if (cast.depth < depth) return;
    cast.depth -= depth;
    go_on(cast);
}

FN void draw_collision(const Frame &frame, Tracer &tracer, Cast &cast) {
    cast.gone += cast.depth / cast.majorant;
    cast.depth = free_depth(uniform(tracer.random));
    const f32 t = cast.crossed.from + cast.gone;
    const Segment segment = segment_in(frame, cast.ray, cast.walk.tet);
    const Spot spot = medium_spot(frame, tracer.cursor, segment, t, cast.at.level);
    if (uniform(tracer.random) * cast.majorant < extinction_at(frame.pool, segment.volume, spot)) {
        meet(cast, A_PARTICLE, t);
        cast.at.t = FAR;
        cast.majorant = 0.0f;
    }
    use_up_depth(cast);
}

// Notes a face of glass where the cube that a ray has just crossed has another index than the one before.
FN void find_glass(const Frame &frame, const VolumeParams &volume, Cast &cast) {
    const Candidate &cube = cast.crossed;
    const u32 slot = materials_of(frame.pool, volume, cube.node);
    const Int3 texel = (unmirrored(cast.at.line, cube.cell) & 7) + 1;
    const f32 before = cast.index;
    cast.index = max(material_from(slot == NONE ? Vec4{} : texel_bytes(frame.pool, slot, texel)).refraction, 1.0f);
    if (before > 0.0f && before != cast.index && cube.from + CONTACT * cast.voxel_length < cast.found.hit.distance) {
        cast.found.index_ratio = before / cast.index;
        meet(cast, A_GLASS_FACE, cube.from);
    }
}

// Crosses a cell, or a cube of them that is empty or has one majorant.
template <Sight sight> FN void step_cell(const Frame &frame, Tracer &tracer, Cast &cast) {
    CellRay &at = cast.at;
    const Int3 place = unmirrored(at.line, at.cell);
    const bool is_medium = sight == OF_PATHS && cast.kind == MEDIUM;
    const bool refracts = is_medium && cast.errand == ONWARD_REFRACTED && at.cubes;
    if (at.node == NONE) {
        at.node = look_up(frame, tracer.cursor, place, at.level);
        cast.is_whole = false;
        if (is_medium && is_resident(at.node)) {
            const VolumeParams volume = volume_of(frame, cast.instance);
            cast.majorant = majorant_in(frame, volume, at.node);
            cast.is_whole = cast.majorant * cast.voxel_length * exp2i(at.level) < DENSE_BRICK &&
                            !(refracts && materials_of(frame.pool, volume, at.node) != NONE);
        }
    }
    step_out(at, at.cell, cast.is_whole ? 3 : clear_bits(frame.pool, at.node, place), cast.crossed);
    const Candidate &crossed = cast.crossed;
    if (!is_medium) {
        cast.phase = SOLVING;
        if (crossed.node == NONE) go_on(cast);
        return;
    }
    if (!cast.is_whole) {
        const VolumeParams volume = volume_of(frame, cast.instance);
        if (refracts && crossed.from < crossed.to) find_glass(frame, volume, cast);
        cast.majorant = crossed.node == NONE ? 0.0f : majorant_in(frame, volume, crossed.node, place);
    }
    cast.gone = 0.0f;
    use_up_depth(cast);
}
