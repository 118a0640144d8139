// The first pass of stage `march`: the nearest surface along a pixel's ray.
// It is solved for cell by cell, so neither a step nor a tetrahedron's border can hide a thin wall.
#pragma once

#include "abuffer.cuh"
#include "cell.cuh"
#include "line.cuh"

// The distance to the surface in one of a line's own cells, between two distances; FAR if there is none.
FN f32 hit_cell(const Pool &pool, u32 node, Int3 cell, const Line &line, f32 from, f32 to) {
    // The corners are mirrored as the line is.
    const Int3 low = unmirrored(line, cell) & 7, flip = line.mirror & 1;
    f32 corners[8];
    for (i32 i = 0; i < 8; ++i)
        corners[i] = texel_alpha(pool, node, low + Int3{(i & 1) ^ flip.x, ((i >> 1) & 1) ^ flip.y, (i >> 2) ^ flip.z});
    const Vec3 start = line.start - to_float(cell) + line.velocity * (from - line.entry);
    const f32 s = first_root(excess_along(corners, start, line.velocity * (to - from)));
    return s <= 1.0f ? from + s * (to - from) : FAR;
}

// Moves t along a line up to `end`. Stops early at a missing node, or returns true at the surface, in its cell `met`.
FN bool hit_line(const Frame &frame, Cursor &cursor, const Line &line, bool cubes, i32 level, f32 &t, f32 end,
                 Fallback &fallback, Int3 &met) {
    Int3 cell = cell_at(line, t);
    met = cell + 8;
    u32 node = NODE_EMPTY;
    f32 hit = FAR;
    // One way out, so that the threads of a warp meet again after each turn.
    do {
        const Int3 place = unmirrored(line, cell);
        const bool is_new_brick = u32((cell.x ^ met.x) | (cell.y ^ met.y) | (cell.z ^ met.z)) >= 8;
        if (is_new_brick) node = look_up(frame, cursor, place, level);
        const i32 clear = clear_bits(frame.pool, node, place);
        const Int3 corner = far_corner(cell, greater(clear, 0));
        const Vec3 exits = distances_to(line, corner);
        const f32 exit = greater(least_part(exits), t);
        if (clear < 0 && !cubes) hit = hit_cell(frame.pool, node, cell, line, t, lesser(exit, end));
        if (clear < 0 && cubes && texel_alpha(frame.pool, node, (place & 7) + 1) >= 0.5f) hit = t;
        met = cell;
        if (is_missing(node)) {
            fallback = fall_back(node, level, t, exit);
            end = t;
        }
        end = lesser(hit, end);
        cell = next_cell(line, cell, corner, exits, exit);
        t = lesser(exit, end);
    } while (t < end);
    return hit < FAR;
}

// The nearest surface so far.
struct Nearest : Hit {
    f32 distance;
};
constexpr Nearest NO_SURFACE = {{{}, 0.0f, NONE, 0, 0, 0}, FAR};

FN u32 entry_face(const Line &line, Int3 cell) {
    const Vec3 pace = line.pace, entries = distances_to(line, cell);
    // Along an axis on which the line hardly moves, that distance is all rounding.
    const auto entry = [](f32 at, f32 per_cell) { return per_cell < 1.0e4f ? at : -FAR; };
    const f32 x = entry(entries.x, pace.x), y = entry(entries.y, pace.y), z = entry(entries.z, pace.z);
    return u32(x >= y && x >= z ? -line.mirror.x : y >= z ? 2 - line.mirror.y : 4 - line.mirror.z);
}

// Moves `nearest` to this fragment's surface if that is nearer, or as near and in a lower tetrahedron.
FN void hit_fragment(const Frame &frame, const Ray &ray, Cursor &cursor, const Fragment &fragment, u32 index,
                     Nearest &nearest) {
    const Segment segment = segment_of(frame, ray, fragment, index);
    const f32 end = lesser(fragment.exit, just_after(nearest.distance));
    const bool cubes = segment.matter.nearest;
    cursor.tree = segment.matter.tree;
    Fallback fallback;
    f32 t = fragment.entry;
    Detail detail = {};
    Int3 cell = {};
    bool found = false;
    while ((t < end) & (segment.pace > 0.0f) & !found) {
        detail = detail_at(SURFACE, segment, fallback, t, end);
        found = hit_line(frame, cursor, line_at(segment, detail.level, cubes), cubes, detail.level, t,
                         lesser(detail.until, end), fallback, cell);
    }
    if (found && (t < nearest.distance || (t == nearest.distance && is_lower(frame, fragment.tet, nearest.tet)))) {
        nearest = {{position_at(segment, t), footprint_at(segment, t), fragment.tet, detail.level, 0, 0}, t};
        if (cubes) {
            const Line line = line_at(segment, detail.level, true);
            nearest.position = (to_float(unmirrored(line, cell)) + splat(0.5f)) * two_to(detail.level);
            nearest.face = entry_face(line, cell);
        }
    }
}

FN void march_surface(const Frame &frame, u32 column, u32 row) {
    const u32 pixel = window_index(frame.lens, column, row);
    Nearest hit = NO_SURFACE;
    u32 index = sort_fragments(frame, pixel);
    if (index != NONE) {
        const Ray ray = pixel_ray(frame.lens, column, row);
        Cursor cursor = {SURFACE};
        Fragment fragment = frame.abuffer.fragments[index];
        while (index != NONE) {
            hit_fragment(frame, ray, cursor, fragment, index, hit);
            if (fragment.exit > hit.distance || !walk_on(frame, ray, fragment)) {
                index = fragment.next;
                if (index != NONE) fragment = frame.abuffer.fragments[index];
                if (fragment.entry > hit.distance) index = NONE;
            }
        }
        hit.missed = cursor.missed;
        if (hit.tet != NONE && frame.march.goal != GOAL_SHADOW) {
            frame.march.hits[pixel] = hit;
        } else {
            count_ancestor_ray(frame, cursor);
        }
    }
    frame.march.depth[picture_index(frame.lens, column, row)] = hit.distance;
}
