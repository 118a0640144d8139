// The nearest surface along a ray. It is solved for cell by cell, so neither a step nor a tetrahedron's border can hide
// a thin wall.
//
// Like the medium's march, it is one flat loop: each turn may cross into a tetrahedron, and then steps over a cell.
#pragma once

#include "march/cell.cuh"
#include "march/cut.cuh"
#include "march/line.cuh"

struct Hit {
    // FAR, and NONE, if there is no surface.
    f32 distance = FAR;
    u32 tet = NONE;
    i32 level = 0;
    // Where voxels are cubes: which one, and its face, as 2 × its axis, and 1 more if the ray runs against that.
    Int3 cube = {};
    u32 face = 0;
    // Whether the ray has been in a cell that holds some of a surface.
    bool came_near = false;
};

// A ray on its way from cell to cell.
struct CellRay {
    Walk walk;
    // The fragment that begins the next chain.
    u32 waiting;
    // It has come to `t`, in `cell` of `line`, which holds until `end`. Nothing counts from `stop` on.
    f32 t = -FAR, end = -FAR, stop;
    Line line;
    Int3 cell;
    i32 level;
    bool cubes;
    // The node of that cell, or NONE if it is yet to be looked up.
    u32 node;
    // While it crosses a missing node, it draws the level of that node's parent.
    Detail fallback = {0, -FAR};
};

// Gives the ray its next line: in the same tetrahedron, the one behind, or the next chain. False if there is none.
template <Variant variant> FN bool next_line(const Frame &frame, const Ray &ray, Cursor &cursor, CellRay &at) {
    u32 tet = at.walk.tet;
    if (at.t >= min(at.walk.exit, at.stop)) {
        tet = at.t < at.stop ? at.walk.beyond : NONE;
        if ((tet == NONE) & (at.waiting != NONE)) {
            const Fragment fragment = frame.abuffer.fragments[at.waiting];
            tet = fragment.entry < at.stop ? fragment.tet : NONE;
            at.t = fragment.entry;
            at.waiting = fragment.next;
        }
        if (tet == NONE) return false;
        at.fallback.until = -FAR;
    }
    at.walk = walk_into(frame, ray, tet, at.t);
    const Segment segment = segment_in<variant>(frame, ray, tet);
    f32 end = min(at.walk.exit, at.stop);
    if (has_cuts<variant>(frame)) {
        const Interval shown = uncut_within(frame, segment, at.t, end);
        at.t = shown.entry, end = shown.exit;
    }
    const f32 scale = footprint_scale(frame, segment);
    Detail detail = detail_at(frame.lens, ray, segment.volume, scale, surface_bias(frame.lens, ray), at.t, end);
    if (at.t < at.fallback.until) detail = {at.fallback.level, min(at.fallback.until, end)};
    at.end = detail.until;
    at.level = detail.level;
    at.cubes = segment.volume.nearest;
    at.line = line_at(segment, detail.level, at.cubes);
    at.cell = cell_at(at.line, at.t);
    at.node = NONE;
    enter(cursor, segment.volume, SURFACE);
    return true;
}

// A cell that may hold the surface, and the distances between which the ray is in it.
struct Candidate {
    Int3 cell;
    u32 node = NONE;
    f32 from, to;
};

// Moves the ray out of the aligned cube of 2ⁿ cells around its own. With an n of -1, that cell becomes the candidate.
FN void step_out(CellRay &at, Int3 cell, i32 clear, Candidate &candidate) {
    const Int3 corner = far_corner(cell, max(clear, 0));
    const Vec3 exits = distances_to(at.line, corner);
    const f32 exit = max(min_component(exits), at.t);
    if (is_missing(at.node)) {
        at.fallback = {parent_level(at.node, at.level), max(exit, just_after(at.t))};
        at.end = at.t;
    }
    candidate = {cell, clear < 0 ? at.node : NONE, at.t, min(exit, at.end)};
    at.t = candidate.to;
    at.cell = next_cell(at.line, cell, corner, exits, exit);
    if (u32((cell.x ^ at.cell.x) | (cell.y ^ at.cell.y) | (cell.z ^ at.cell.z)) >= 8) at.node = NONE;
}

// Moves the ray over one cell, which becomes the candidate if it holds matter, or over a cube of empty ones.
FN void step_over(const Frame &frame, Cursor &cursor, CellRay &at, Candidate &candidate) {
    const Int3 cell = at.cell, place = unmirrored(at.line, cell);
    if (at.node == NONE) at.node = look_up(frame, cursor, place, at.level);
    step_out(at, cell, clear_bits(frame.pool, at.node, place), candidate);
}

// The distance to the surface in a candidate; FAR if there is none.
FN f32 hit_cell(const Pool &pool, const Line &line, const Candidate &in, bool cubes) {
    const Int3 low = unmirrored(line, in.cell) & 7, flip = line.mirror & 1;
    if (cubes) return texel_alpha(pool, in.node, low + 1) >= 0.5f ? in.from : FAR;
    // The corners are mirrored as the line is.
    f32 corners[8];
    UNROLLED for (i32 i = 0; i < 8; ++i) corners[i] =
        texel_alpha(pool, in.node, low + Int3{(i & 1) ^ flip.x, ((i >> 1) & 1) ^ flip.y, (i >> 2) ^ flip.z});
    const Vec3 start = line.origin - to_float(in.cell) + line.velocity * in.from;
    const f32 share = first_root(excess_along(corners, start, line.velocity * (in.to - in.from)));
    return share <= 1.0f ? in.from + share * (in.to - in.from) : FAR;
}

FN u32 entry_face(const Line &line, Int3 cell) {
    const Vec3 inverse_velocity = line.inverse_velocity, entries = distances_to(line, cell);
    // Along an axis on which the line hardly moves, that distance is all rounding.
    const f32 slowest = 1.0e4f * min_component(inverse_velocity);
    const auto entry = [&](f32 distance, f32 per_cell) { return per_cell < slowest ? distance : -FAR; };
    const f32 x = entry(entries.x, inverse_velocity.x), y = entry(entries.y, inverse_velocity.y),
              z = entry(entries.z, inverse_velocity.z);
    return u32(x >= y && x >= z ? -line.mirror.x : y >= z ? 2 - line.mirror.y : 4 - line.mirror.z);
}

// `first` is the head of the pixel's sorted list. Of two hits that are equally near, the lower tetrahedron's wins.
template <Variant variant> FN Hit march_surface(const Frame &frame, const Ray &ray, Cursor &cursor, u32 first) {
    // Rays through a crowd differ so much that every turn pays for a crossing, so it takes several steps.
    constexpr u32 steps = variant == GENERAL ? 3 : 1;
    Hit hit;
    CellRay at = {};
    at.waiting = first;
    at.stop = end_of(frame, ray);
    bool goes_on = true;
    do {
        Candidate candidate = {};
        if (at.t >= at.end) goes_on = next_line<variant>(frame, ray, cursor, at);
        NOT_UNROLLED for (u32 step = 0; step < steps; ++step) {
            if (!(goes_on & (at.t < at.end) & (candidate.node == NONE))) break;
            step_over(frame, cursor, at, candidate);
        }
        const f32 t = candidate.node == NONE ? FAR : hit_cell(frame.pool, at.line, candidate, at.cubes);
        if (t < hit.distance || (t == hit.distance && t < FAR && is_lower(frame, at.walk.tet, hit.tet))) {
            hit = {t, at.walk.tet, at.level};
            if (at.cubes) {
                hit.cube = unmirrored(at.line, candidate.cell);
                hit.face = entry_face(at.line, candidate.cell);
            }
            at.stop = just_after(t);
        }
        hit.came_near |= candidate.node != NONE;
        if (t < FAR) at.t = at.end = FAR;
    } while (goes_on);
    return hit;
}
