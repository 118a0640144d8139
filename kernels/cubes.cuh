// A medium whose voxels are cubes. Each counts for just the length of ray within it, so their edges are crisp.
#pragma once

#include "chains.cuh"
#include "line.cuh"

// A ray looks this far ahead to tell which cube it is entering, in voxels of the level drawn.
constexpr f32 LOOK_AHEAD = 1.0f / 512;

// A stretch of ray with one colour.
struct Stretch {
    // Premultiplied, with the opacity over one unit of distance.
    Vec4 color;
    f32 end;
};

// What a segment holds from distance t on: a cube, or empty space.
FN Stretch stretch_from(const Frame &frame, Cursor &cursor, const Segment &segment, f32 t) {
    // Cubes blend with no other level, so they change theirs where a surface does.
    const Detail detail = detail_at(SURFACE, segment, {}, t);
    cursor.tree = segment.matter.tree;
    i32 level = detail.level;
    Stretch stretch;
    u32 node;
    do {
        const Line line = line_at(segment, level, true);
        const f32 ahead = just_after(t + LOOK_AHEAD * two_to(level) * segment.pace);
        const Int3 own = cell_at(line, ahead), cell = unmirrored(line, own);
        node = look_up(frame, cursor, cell, level);
        const i32 clear = clear_bits(frame.pool, node, cell);
        const f32 exit = least_part(distances_to(line, far_corner(own, greater(clear, 0))));
        stretch = {{}, greater(lesser(exit, detail.until), ahead)};
        if (clear < 0) stretch.color = filter_color(frame.pool, node, ((cell & 7) + 1) << TICK_BITS) * scale_of(node);
        if (is_missing(node)) level = parent_level(node, level);
    } while (is_missing(node));
    return stretch;
}

// Cubes have no gradient, so they are lit as a cloud is, where the ray enters each.
FN Vec4 shown_stretch(const Frame &frame, const Ray &ray, Vec4 color, f32 t) {
    if (frame.march.goal != GOAL_LIT) return color;
    const Spot spot = {point_at(ray, t), {}, ray.direction, 0.0f, 1.0f, 0.0f};
    return {shade(frame.lighting, color.xyz, spot), color.w};
}

FN void sweep_cubes(const Frame &frame, Caster &caster, u32 first, f32 surface) {
    const Ray &ray = caster.ray;
    Sweep sweep = {first, NONE, -FAR};
    do {
        const f32 end = lesser(catch_up(frame, ray, sweep), surface);
        if ((sweep.active != NONE) & (sweep.t < surface)) {
            const f32 next_entry = sweep.waiting == NONE ? FAR : frame.abuffer.fragments[sweep.waiting].entry;
            f32 until = lesser(next_entry, end);
            const auto probe = [&](const Segment &segment) {
                const Stretch stretch = stretch_from(frame, caster.cursor, segment, sweep.t);
                until = lesser(stretch.end, until);
                return stretch;
            };
            const Mixture mixture = mix_active<Stretch>(frame, ray, sweep, probe, [&](const Stretch &stretch, u32) {
                return shown_stretch(frame, ray, stretch.color, sweep.t);
            });
            if (mixture.depth > 0.0f) take_in(frame, caster, mixture, until - sweep.t, sweep.t, until);
            sweep.t = until;
        }
    } while (((sweep.active & sweep.waiting) != NONE) & (sweep.t < surface) & !is_opaque(frame, caster.light));
}
