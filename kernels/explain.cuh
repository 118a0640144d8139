// The views that explain the method. This kernel runs in place of stage `march`.
//
// It composites a medium chain by chain, so where segments overlap, their order is only roughly right.
#pragma once

#include "inspect.cuh"
#include "light.cuh"
#include "medium.cuh"
#include "paint.cuh"

// A ray counts as having met a medium when it lets less light through than this.
constexpr f32 MET_AT = 0.75f;

// What one ray has found.
struct Findings {
    Light light;
    Nearest hit = NO_SURFACE;
    // Where the medium became plain to see.
    f32 met = FAR;
    u32 met_in = NONE;
    Vec3 met_normal = {};
    u32 segments = 0;
    // The entry of the nearest flipped tetrahedron.
    f32 flipped = FAR;
};

FN f32 linear_from_srgb(f32 x) {
    return x <= 0.04045f ? greater(x, 0.0f) / 12.92f : natural_exp(2.4f * natural_log((x + 0.055f) / 1.055f));
}

FN Vec3 linear_from_srgb(Vec3 c) { return {linear_from_srgb(c.x), linear_from_srgb(c.y), linear_from_srgb(c.z)}; }

FN Vec3 class_color(const Frame &frame, i32 index) {
    return frame.diagram.classes[lesser(index, i32(DIAGRAM_CLASSES) - 1)];
}

// Neighbours have close numbers, so the bits are stirred first.
FN Vec3 tet_color(u32 tet) {
    u32 bits = (tet + 1) * 0x9e3779b1u;
    bits = (bits ^ (bits >> 15)) * 0x85ebca6bu;
    const Vec3 bytes = {f32(bits >> 24), f32((bits >> 16) & 255), f32((bits >> 8) & 255)};
    return linear_from_srgb(splat(0.25f) + bytes * (0.75f / 255.0f));
}

// The colour that the view gives to matter.
FN Vec3 tint(const Frame &frame, Vec3 albedo, u32 tet, Vec3 voxel, i32 level) {
    const Vec3 size = matter_of(frame, frame.geometry.tets[tet]).size;
    switch (frame.diagram.view) {
    case VIEW_TETRAHEDRA:
        return tet_color(own_number(frame, tet));
    case VIEW_COORDINATES:
        return linear_from_srgb(Vec3{voxel.x / size.x, voxel.y / size.y, voxel.z / size.z});
    case VIEW_DETAIL:
        return class_color(frame, level);
    case VIEW_FLIPPED:
        return splat(0.4f);
    default:
        return albedo;
    }
}

FN bool is_flipped(const Frame &frame, const Tet &tet) {
    const Vec4 *rows = tet.voxel_from_view;
    return dot(rows[0].xyz, cross(rows[1].xyz, rows[2].xyz)) * matter_of(frame, tet).handedness < 0.0f;
}

// Composites one segment's tinted medium, as far as it lies before the surface.
FN void cast_tinted(const Frame &frame, const Ray &ray, Cursor &cursor, const Fragment &fragment, u32 index,
                    Findings &found) {
    const Segment segment = segment_of(frame, ray, fragment, index);
    const i32 power = step_power(frame, segment, detail_at(MEDIUM, segment, {}, fragment.entry), fragment.entry);
    const f32 step = frame.march.step * two_to(power);
    const i32 last = sample_at(frame, power, lesser(fragment.exit, found.hit.distance));
    for (i32 n = sample_at(frame, power, fragment.entry); (n < last) & !is_opaque(frame, found.light);) {
        const f32 t = f32(n) * step;
        Sample sample = sample_once(frame, cursor, segment, t, power, n);
        const f32 alpha = sample.color.w;
        if (alpha > 0.0f) {
            const i32 level = detail_at(MEDIUM, segment, {}, t).level;
            const Vec3 albedo = sample.color.xyz * (1.0f / alpha);
            sample.color.xyz = tint(frame, albedo, fragment.tet, position_at(segment, t), level) * alpha;
            absorb(found.light, shown_sample(frame, ray, fragment.tet, sample, t, step), step * segment.matter.density);
            if (found.light.transmittance < MET_AT && t < found.met) {
                found.met = t;
                found.met_in = fragment.tet;
                found.met_normal = slope_of(frame, ray, fragment.tet, sample).xyz;
            }
        }
        n += sample.advance;
    }
}

// The tinted model along one ray.
FN Vec4 trace(const Frame &frame, const Ray &ray, u32 first, Findings &found) {
    Cursor surface = {SURFACE}, medium = {MEDIUM};
    for_each_segment(frame, ray, first, [&](const Fragment &fragment, u32 index) {
        ++found.segments;
        if (is_flipped(frame, frame.geometry.tets[fragment.tet])) found.flipped = lesser(fragment.entry, found.flipped);
        if (frame.diagram.view != VIEW_DEPTH) hit_fragment(frame, ray, surface, fragment, index, found.hit);
    });
    if (frame.diagram.view == VIEW_DEPTH) return {};
    for_each_segment(frame, ray, first, [&](const Fragment &fragment, u32 index) {
        if (fragment.entry < found.hit.distance) cast_tinted(frame, ray, medium, fragment, index, found);
    });

    const Nearest &hit = found.hit;
    Vec4 back = {};
    if (hit.tet != NONE) {
        const Vec3 albedo = tint(frame, surface_color(frame, surface, hit), hit.tet, hit.position, hit.level);
        back = {shown_surface(frame, ray, surface, hit, albedo), 1.0f};
    }
    count_ancestor_ray(frame, surface);
    count_ancestor_ray(frame, medium);
    const f32 clear = found.light.transmittance;
    return {found.light.color + back.xyz * clear, 1.0f - clear * (1.0f - back.w)};
}

// How much of the pixel the edges cover, of the face by which its ray enters a tetrahedron.
FN f32 wire_coverage(const Frame &frame, const Ray &ray, const Tet &tet) {
    const Face entry = cross_tet(tet.corners, tet.orientation, ray).entry;
    const u32 face = number_of(entry);
    // Homogeneous pixel coordinates about the ray, so a corner may lie behind the eye.
    const auto project = [&](u32 corner) {
        const Vec3 p = tet.corners[corner & 3].position;
        return Vec3{p.x - ray.x - ray.slope_x * p.z, p.y - ray.y - ray.slope_y * p.z,
                    frame.lens.pixel_size + p.z * frame.lens.pixel_growth};
    };
    f32 nearest = FAR;
    for (u32 i = 0; i < 3 && exists(entry); ++i) {
        const Vec3 line = cross(project(face + 1 + i), project(face + 1 + (i + 1) % 3));
        nearest = lesser(absolute(line.z) / greater(length({line.x, line.y, 0.0f}), 1.0e-20f), nearest);
    }
    return clamp(1.0f - nearest, 0.0f, 1.0f);
}

// What the view draws over the model.
FN Vec4 overlay(const Frame &frame, const Ray &ray, u32 first, const Findings &found) {
    const u32 view = frame.diagram.view;
    if (view == VIEW_CAGE && frame.march.pipeline != PIPELINE_DIRECT) {
        const Tet &tet = frame.geometry.tets[frame.abuffer.fragments[first].tet];
        return Vec4{class_color(frame, 0), 1.0f} * (0.03f + 0.7f * wire_coverage(frame, ray, tet));
    }
    if (view == VIEW_DEPTH && found.segments > 0) {
        return {class_color(frame, floor_log2(f32(2 * found.segments - 1))), 1.0f};
    }
    if (view == VIEW_FLIPPED && found.flipped < FAR) {
        return Vec4{class_color(frame, found.flipped > lesser(found.hit.distance, found.met)), 1.0f};
    }
    return {};
}

FN Sighting sighting_of(const Frame &frame, const Ray &ray, const Findings &found) {
    const bool is_medium = found.met < found.hit.distance;
    const u32 index = is_medium ? found.met_in : found.hit.tet;
    if (index == NONE) return {{}, FAR, {}, 0};
    const Tet &tet = frame.geometry.tets[index];
    const Matter matter = matter_of(frame, tet);
    const f32 t = lesser(found.met, found.hit.distance);
    Cursor cursor = {SURFACE, matter.tree};
    const Vec3 normal =
        is_medium ? found.met_normal : outward_at(frame, ray, cursor, found.hit, matter.nearest).in_view;
    return {voxel_at(tet, ray, t), point_at(ray, t).z, largest_part(normal) > 0.0f ? normal : ray.direction * -1.0f,
            tet.instance};
}

FN void explain(const Frame &frame, u32 column, u32 row) {
    const u32 pixel = picture_index(frame.lens, column, row),
              first = sort_fragments(frame, window_index(frame.lens, column, row));
    const Ray ray = pixel_ray(frame.lens, column, row);
    Findings found;
    Vec4 color = {};
    if (first != NONE) {
        const Vec4 model = trace(frame, ray, first, found);
        const Vec4 front = overlay(frame, ray, first, found);
        color = front + model * (1.0f - front.w);
    }
    if (frame.diagram.view == VIEW_PROBE) {
        frame.march.depth[0] = lesser(found.met, found.hit.distance);
    } else if (frame.diagram.view == VIEW_LAYERS) {
        frame.diagram.sightings[pixel] = sighting_of(frame, ray, found);
    } else {
        frame.march.color[pixel] = color;
    }
}
