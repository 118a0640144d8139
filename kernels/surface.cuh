// The first pass of stage `march`: the nearest surface along a pixel's ray.
// It is solved for cell by cell, so neither a step nor a tetrahedron's border can hide a thin wall.
#pragma once

#include "abuffer.cuh"
#include "cell.cuh"
#include "segment.cuh"
#include "shade.cuh"

// The distance to the surface in one cell, between two distances; FAR if there is none.
FN f32 hit_cell(const Pool &pool, u32 node, Int3 cell, const Line &line, f32 from, f32 to) {
    f32 corners[8];
    for (i32 i = 0; i < 8; ++i) {
        corners[i] = texel_alpha(pool, slot_of(node),
                                 {(cell.x & 7) + (i & 1), (cell.y & 7) + ((i >> 1) & 1), (cell.z & 7) + (i >> 2)});
    }
    const Vec3 start = line.start - to_float(cell) + line.velocity * (from - line.entry);
    const f32 s = first_root(excess_along(corners, start, line.velocity * (to - from)));
    return s <= 1.0f ? from + s * (to - from) : FAR;
}

// The cell after `last`, which the line leaves at distance t. No axis ever steps back, so a cast always ends.
FN Int3 next_cell(const Line &line, Int3 cell, Int3 last, Vec3 exits, f32 t) {
    const Int3 reached = floor_to_int(position_at(line, t));
    const auto next = [t](i32 at, i32 end, i32 guess, f32 exit, f32 pace) {
        if (exit <= t) return pace > 0.0f ? end + 1 : end - 1;
        return clamp(guess, lesser(at, end), greater(at, end));
    };
    return {next(cell.x, last.x, reached.x, exits.x, line.pace.x),
            next(cell.y, last.y, reached.y, exits.y, line.pace.y),
            next(cell.z, last.z, reached.z, exits.z, line.pace.z)};
}

// Moves t along a line up to `end`. Stops early at the surface, and returns true, or at a missing node.
FN bool hit_line(const Frame &frame, Cursor &cursor, const Line &line, i32 level, f32 &t, f32 end, Fallback &fallback) {
    for (Int3 cell = floor_to_int(position_at(line, t)); t < end;) {
        const Probe here = probe(frame, cursor, cell, level);
        const Int3 last = last_cell(line, cell, greater(here.clear_bits, 0));
        const Vec3 exits = cell_exits(line, last);
        const f32 exit = greater(least_part(exits), t);
        if (here.clear_bits < 0) {
            const f32 hit = hit_cell(frame.pool, here.node, cell, line, t, lesser(exit, end));
            if (hit < FAR) {
                t = hit;
                return true;
            }
        } else if (here.node == NODE_MISSING) {
            fallback = fall_back(here, level, t, exit);
            return false;
        }
        cell = next_cell(line, cell, last, exits, exit);
        t = exit;
    }
    t = end;
    return false;
}

struct Hit {
    f32 distance = FAR;
    u32 tet = NONE;
    // In voxel space.
    Vec3 position = {};
    i32 level = 0;
    f32 footprint = 0.0f;
};

// Moves `nearest` to this fragment's surface if that is nearer, or as near and in a lower tetrahedron.
FN void hit_fragment(const Frame &frame, const Ray &ray, Cursor &cursor, const Fragment &fragment, u32 index,
                     Hit &nearest) {
    const Segment segment = segment_of(frame, ray, fragment, index);
    const f32 end = lesser(fragment.exit, just_after(nearest.distance));
    Fallback fallback;
    for (f32 t = fragment.entry; t < end && segment.speed > 0.0f;) {
        const Detail detail = detail_at(frame, segment, fallback, t);
        const Line line = line_at(segment, detail.level);
        if (!hit_line(frame, cursor, line, detail.level, t, lesser(detail.until, end), fallback)) continue;
        if (t < nearest.distance || (t == nearest.distance && fragment.tet < nearest.tet)) {
            nearest = {t, fragment.tet, position_at(segment, t), detail.level, footprint_at(frame, segment, t)};
        }
        return;
    }
}

// The shape comes from one level, whose voxels are at most a pixel wide. The colour blends two.
FN Vec3 surface_color(const Frame &frame, Cursor &cursor, const Hit &hit) {
    const auto color_at = [&](i32 level) {
        return sample_color(frame, cursor, grid_from_voxel(hit.position, level), level);
    };
    const f32 share = coarse_share(hit.footprint, hit.level);
    const Vec4 color = share > 0.0f ? mix(color_at(hit.level), color_at(hit.level + 1), share) : color_at(hit.level);
    return color.xyz * (1.0f / greater(color.w, 1.0e-6f));
}

// The gradient of the coverage in voxel space, from the corners of a cube around the hit.
FN Vec3 surface_gradient(const Frame &frame, Cursor &cursor, const Hit &hit) {
    const Vec3 centre = grid_from_voxel(hit.position, hit.level);
    Vec3 gradient = splat(0.0f);
    for (u32 i = 0; i < 8; ++i) {
        const Vec3 offset = {i & 1 ? 1.0f : -1.0f, i & 2 ? 1.0f : -1.0f, i & 4 ? 1.0f : -1.0f};
        gradient = gradient + offset * sample_coverage(frame, cursor, centre + offset, hit.level);
    }
    return gradient;
}

FN Vec3 lit_surface(const Frame &frame, const Ray &ray, Cursor &cursor, const Hit &hit, Vec3 albedo) {
    const Vec3 gradient = surface_gradient(frame, cursor, hit);
    const Vec3 inward = normalized(pull_gradient(frame.cage.tets[hit.tet].voxel_from_view, gradient));
    // A cut through a solid has no gradient.
    const Vec3 normal = (dot(inward, inward) > 0.5f ? inward : ray.direction) * -1.0f;
    return shade(albedo, normal, ray.direction);
}

FN void march_surface(const Frame &frame, u32 column, u32 row) {
    const u32 pixel = window_index(frame.lens, column, row);
    Hit hit;
    Vec4 color = {};
    u32 index = sort_fragments(frame.abuffer, pixel);
    if (index != NONE) {
        const Ray ray = pixel_ray(frame.lens, column, row);
        u32 path[MAX_LEVELS];
        Cursor cursor = root_cursor(frame.pool, SURFACE, path);
        while (index != NONE) {
            Fragment fragment = frame.abuffer.fragments[index];
            if (fragment.entry > hit.distance) break;
            do {
                hit_fragment(frame, ray, cursor, fragment, index, hit);
            } while (fragment.exit <= hit.distance && walk_on(frame, ray, fragment));
            index = fragment.next;
        }
        if (hit.tet != NONE) {
            const Vec3 albedo = surface_color(frame, cursor, hit);
            color = {frame.march.lit ? lit_surface(frame, ray, cursor, hit, albedo) : albedo, 1.0f};
        }
        count_ancestor_ray(frame, cursor);
    }
    frame.march.color[u64(row) * frame.lens.width + column] = color;
    frame.march.depth[pixel] = hit.distance;
}
