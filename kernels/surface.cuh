// The first pass of stage `march`: the nearest surface along a pixel's ray.
// It is solved for cell by cell, so neither a step nor a tetrahedron's border can hide a thin wall.
#pragma once

#include "abuffer.cuh"
#include "cell.cuh"
#include "line.cuh"
#include "shade.cuh"

// The distance to the surface in one cell, between two distances; FAR if there is none.
FN f32 hit_cell(const Pool &pool, u32 node, Int3 cell, const Line &line, f32 from, f32 to) {
    f32 corners[8];
    for (i32 i = 0; i < 8; ++i) {
        corners[i] =
            texel_alpha(pool, node, {(cell.x & 7) + (i & 1), (cell.y & 7) + ((i >> 1) & 1), (cell.z & 7) + (i >> 2)});
    }
    const Vec3 start = line.start - to_float(cell) + line.velocity * (from - line.entry);
    const f32 s = first_root(excess_along(corners, start, line.velocity * (to - from)));
    return s <= 1.0f ? from + s * (to - from) : FAR;
}

// Moves t along a line up to `end`. Stops early at a missing node, or returns true at the surface, in cell `met`.
FN bool hit_line(const Frame &frame, Cursor &cursor, const Line &line, bool cubes, i32 level, f32 &t, f32 end,
                 Fallback &fallback, Int3 &met) {
    Int3 cell = floor_to_int(position_at(line, t));
    f32 hit = FAR;
    // One way out, so that the threads of a warp meet again after each turn.
    while (t < end) {
        const u32 node = look_up(frame, cursor, cell, level);
        const i32 clear = clear_bits(frame.pool, node, cell);
        const Int3 last = last_cell(line, cell, greater(clear, 0));
        const Vec3 exits = cell_exits(line, last);
        const f32 exit = greater(least_part(exits), t);
        if (clear < 0 && !cubes) hit = hit_cell(frame.pool, node, cell, line, t, lesser(exit, end));
        if (clear < 0 && cubes && texel_alpha(frame.pool, node, (cell & 7) + 1) >= 0.5f) hit = t;
        met = cell;
        if (is_missing(node)) {
            fallback = fall_back(node, level, t, exit);
            end = t;
        }
        end = lesser(hit, end);
        cell = next_cell(line, cell, last, exits, exit);
        t = lesser(exit, end);
    }
    return hit < FAR;
}

struct Hit {
    f32 distance = FAR;
    u32 tet = NONE;
    // In voxel space.
    Vec3 position = {};
    i32 level = 0;
    f32 footprint = 0.0f;
    // The direction into a cube by the face that was met. `position` is then the cube's centre.
    Vec3 inward = {};
};

FN Vec3 entry_face(const Line &line, Int3 cell) {
    const Vec3 pace = line.pace;
    const Vec3 entries = cell_exits(line, cell) - Vec3{absolute(pace.x), absolute(pace.y), absolute(pace.z)};
    const auto sign = [](f32 speed) { return speed > 0.0f ? 1.0f : -1.0f; };
    // Along an axis on which the line hardly moves, that difference is all rounding.
    const auto entry = [](f32 at, f32 per_cell) { return absolute(per_cell) < 1.0e4f ? at : -FAR; };
    const f32 x = entry(entries.x, pace.x), y = entry(entries.y, pace.y), z = entry(entries.z, pace.z);
    if (x >= y && x >= z) return {sign(pace.x), 0.0f, 0.0f};
    return y >= z ? Vec3{0.0f, sign(pace.y), 0.0f} : Vec3{0.0f, 0.0f, sign(pace.z)};
}

// Moves `nearest` to this fragment's surface if that is nearer, or as near and in a lower tetrahedron.
FN void hit_fragment(const Frame &frame, const Ray &ray, Cursor &cursor, const Fragment &fragment, u32 index,
                     Hit &nearest) {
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
        detail = detail_at(SURFACE, segment, fallback, t);
        found = hit_line(frame, cursor, line_at(segment, detail.level, cubes), cubes, detail.level, t,
                         lesser(detail.until, end), fallback, cell);
    }
    if (found && (t < nearest.distance || (t == nearest.distance && is_lower(frame, fragment.tet, nearest.tet)))) {
        nearest = {t, fragment.tet, position_at(segment, t), detail.level, footprint_at(segment, t)};
        if (cubes) {
            nearest.position = (to_float(cell) + splat(0.5f)) * two_to(detail.level);
            nearest.inward = entry_face(line_at(segment, detail.level, true), cell);
        }
    }
}

// The shape comes from one level, whose voxels are at most a pixel wide. The colour blends two.
FN Vec3 surface_color(const Frame &frame, Cursor &cursor, const Hit &hit) {
    cursor.tree = matter_of(frame, frame.geometry.tets[hit.tet]).tree;
    const auto color_at = [&](i32 level) {
        return sample_color(frame, cursor, ticks_from_grid(grid_from_voxel(hit.position, level)), level);
    };
    const f32 share = lesser(coarse_share(SURFACE, hit.footprint, hit.level), 1.0f);
    const Vec4 color = share > 0.0f ? mix(color_at(hit.level), color_at(hit.level + 1), share) : color_at(hit.level);
    return color.xyz * (1.0f / greater(color.w, 1.0e-6f));
}

// The direction into the surface in voxel space, from the coverage at 3³ points around the hit.
//
// It points to their centre of mass, measured against their spread. In a solid that is the smoothed gradient. A
// wall one voxel thick has almost no such gradient, but it spreads least along its normal.
FN Vec3 surface_gradient(const Frame &frame, Cursor &cursor, const Hit &hit) {
    const Int3 centre = ticks_from_grid(grid_from_voxel(hit.position, hit.level));
    f32 mass = 1.0e-6f;
    Vec3 first = {}, squares = {}, products = {};
    for (i32 i = 0; i < 27; ++i) {
        const Int3 at = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
        const Int3 ticks = {centre.x + TICKS * at.x, centre.y + TICKS * at.y, centre.z + TICKS * at.z};
        const f32 coverage = sample_coverage(frame, cursor, ticks, hit.level);
        const Vec3 offset = to_float(at), moment = offset * coverage;
        mass += coverage;
        first = first + moment;
        squares = squares + moment * offset;
        products = products + moment * Vec3{offset.y, offset.z, offset.x};
    }
    const Vec3 mean = first * (1.0f / mass);
    const Vec3 variance = squares * (1.0f / mass) - mean * mean + splat(0.01f);
    const Vec3 covariance = products * (1.0f / mass) - mean * Vec3{mean.y, mean.z, mean.x};
    const Vec3 x = {variance.x, covariance.x, covariance.z}, y = {covariance.x, variance.y, covariance.y},
               z = {covariance.z, covariance.y, variance.z};
    return cross(y, z) * mean.x + cross(z, x) * mean.y + cross(x, y) * mean.z;
}

// Carries a gradient from voxel space to a hit, by a blend of the frames at its tetrahedron's corners.
FN Vec3 carry_gradient(const Frame &frame, const Ray &ray, const Hit &hit, Vec3 gradient) {
    const Tet &tet = frame.geometry.tets[hit.tet];
    if (frame.march.pipeline == PIPELINE_DIRECT) return pull_gradient(tet.voxel_from_view, gradient);
    const Body &body = frame.geometry.bodies[instance_of(frame, hit.tet)];
    // At a seam of the UVs, a vertex has no one frame.
    if (body.level->kind == CAGE_PLAIN || body.level->corners) return pull_gradient(tet.voxel_from_view, gradient);
    const TetLinks links = body.level->links[own_number(frame, hit.tet)];
    const VertexFrame *frames = frame.geometry.frames + body.first_batch * BATCH_VERTICES;
    Vec3 spokes[4], sum = splat(0.0f);
    for (u32 i = 0; i < 4; ++i) spokes[i] = tet.corners[i].position - ray.origin - ray.direction * hit.distance;
    for (u32 i = 0; i < 4; ++i) {
        const f32 weight = absolute(dot(spokes[(i + 1) & 3], cross(spokes[(i + 2) & 3], spokes[(i + 3) & 3])));
        sum = sum + pull_gradient(frames[links.vertices[i]].voxel_from_view, gradient) * weight;
    }
    return sum;
}

// The emission of the solid voxels around a hit, weighted as their colours are.
FN f32 emission_at(const Frame &frame, Cursor &cursor, const Hit &hit) {
    const Int3 ticks = ticks_from_grid(grid_from_voxel(hit.position, hit.level));
    const Vec3 share = to_float(ticks & (TICKS - 1)) * (1.0f / TICKS);
    f32 solid = 1.0e-6f, lack = 0.0f;
    for (i32 i = 0; i < 8; ++i) {
        const Int3 low = ticks & -TICKS, side = {i & 1, (i >> 1) & 1, i >> 2};
        const Int3 corner = {low.x + TICKS * side.x, low.y + TICKS * side.y, low.z + TICKS * side.z};
        const Vec3 weights = splat(1.0f) - share + to_float(side) * (share * 2.0f - splat(1.0f));
        const f32 alpha = sample_coverage(frame, cursor, corner, hit.level);
        const f32 weight = alpha >= 0.5f ? weights.x * weights.y * weights.z : 0.0f;
        solid += weight;
        lack += weight * (1.0f - alpha);
    }
    return lack / solid * (255.0f / EMISSION_STEPS);
}

FN Vec3 lit_surface(const Frame &frame, const Ray &ray, Cursor &cursor, const Hit &hit, Vec3 albedo) {
    const bool cubes = matter_of(frame, frame.geometry.tets[hit.tet]).nearest;
    const Vec3 gradient = cubes ? hit.inward : surface_gradient(frame, cursor, hit);
    // A cut through a solid has no gradient.
    const Vec3 inward =
        largest_part(gradient) > 1.0e-4f ? normalized(carry_gradient(frame, ray, hit, gradient)) : ray.direction;
    // In a fold or on a thin wall the direction may be reversed. Near an outline it is only a little off.
    const f32 facing = dot(inward, ray.direction);
    const Vec3 normal = facing < -0.3f ? inward : ray.direction * (2.0f * lesser(facing, 0.0f)) - inward;
    return shade(albedo, normal, ray.direction);
}

// The colour of a hit, from `albedo` as `surface_color` gives it.
FN Vec3 shown_surface(const Frame &frame, const Ray &ray, Cursor &cursor, const Hit &hit, Vec3 albedo) {
    const f32 emission = matter_of(frame, frame.geometry.tets[hit.tet]).emits ? emission_at(frame, cursor, hit) : 0.0f;
    // The colour was divided by an alpha that lacked the emission.
    albedo = albedo * (1.0f - emission * (EMISSION_STEPS / 255.0f));
    return frame.march.lit ? mix(lit_surface(frame, ray, cursor, hit, albedo), albedo * GLOW, emission) : albedo;
}

FN void march_surface(const Frame &frame, u32 column, u32 row) {
    const u32 pixel = window_index(frame.lens, column, row);
    Hit hit;
    Vec4 color = {};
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
        if (hit.tet != NONE) {
            color = {shown_surface(frame, ray, cursor, hit, surface_color(frame, cursor, hit)), 1.0f};
        }
        count_ancestor_ray(frame, cursor);
    }
    frame.march.color[u64(row) * frame.lens.width + column] = color;
    frame.march.depth[pixel] = hit.distance;
}
