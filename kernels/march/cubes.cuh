// A medium whose voxels are cubes. Each counts for just the length of ray within it, so their edges are crisp.
#pragma once

#include "march/chains.cuh"
#include "march/cut.cuh"
#include "march/line.cuh"

// A ray looks this far ahead to tell which cube it is entering, in voxels of the level drawn.
constexpr f32 LOOK_AHEAD = 1.0f / 512;
// In a crowd, a stretch has at least this many of the finest voxels. Each costs every chain, and all add their own
// ends.
constexpr f32 CROWDED_RUN = 1.0f / 8;

// A cube's opacity over one voxel edge, and its colour times that.
FN Samples<1> cube_in(const Frame &frame, const VolumeParams &volume, u32 node, Int3 cell) {
    const f32 lengths[2] = {1.0f, 1.0f};
    const Visit visit = {node, to_float((cell & 7) + 1) * 0.125f, 1.0f,
                         load_aligned(&frame.pool.bricks[slot_of(node)])};
    if (!volume.is_scalar)
        return {{filter_color(frame.pool, node, ((cell & 7) + 1) << TICK_BITS)}, {scale_of(node)}, {}};
    Samples<1> cube = sample_scalars<1>(frame.pool, table_of<GENERAL>(frame, volume), {}, visit, lengths, NO_VALUE);
    recolor(frame.pool, {}, visit, cube);
    return cube;
}

// A stretch of ray with one colour: a cube, or empty space.
struct Run {
    Samples<1> matter;
    i32 level;
    f32 end;
};

FN Run run_from(const Frame &frame, const Ray &ray, Cursor &cursor, const Segment &segment, f32 t, f32 end) {
    if (has_cuts<GENERAL>(frame)) {
        const Interval shown = uncut_within(frame, segment, t, end);
        if (shown.entry > t) return {{}, 0, shown.entry};
        end = shown.exit;
    }
    // Cubes do not fade, so they change level where a surface does.
    const f32 scale = footprint_scale(frame, segment) * frame.march.medium_coarsening;
    const Detail detail = detail_at(frame.lens, ray, segment.volume, scale, SURFACE_BIAS, t, end);
    Run run = {{}, detail.level, end};
    enter(cursor, segment.volume, MEDIUM);
    for (bool is_due = true; is_due;) {
        const Line line = line_at(segment, run.level, true);
        const f32 ahead =
            just_after(t + LOOK_AHEAD * exp2i(run.level) * segment.voxel_length * frame.lens.inverse_step);
        const Int3 mirrored = cell_at(line, ahead), cell = unmirrored(line, mirrored);
        const u32 node = look_up(frame, cursor, cell, run.level);
        const i32 clear = clear_bits(frame.pool, node, cell);
        const f32 exit = min_component(distances_to(line, far_corner(mirrored, max(clear, 0))));
        run.end = min(max(min(exit, detail.until), ahead), end);
        if (clear < 0) run.matter = cube_in(frame, segment.volume, node, cell);
        is_due = is_missing(node);
        if (is_due) run.level = parent_level(node, run.level);
    }
    return run;
}

template <class Accumulator>
FN void march_cubes(const Frame &frame, const Ray &ray, MediumRay &at, Accumulator &accumulator) {
    u32 active = NONE;
    for (f32 t = at.limit; (t < at.stop) & !is_opaque(frame, at.transmittance);) {
        activate<GENERAL>(frame, at, active, t);
        f32 until = min(at.limit, at.stop), most = 0.0f, table_coord = 0.0f, voxel = FAR;
        u32 chains = 0;
        Mixture<1> mixture;
        SampleSite site = {};
        for_each_active(frame, ray, active, t, [&](const Walk &walk, Fragment &) {
            const Segment segment = segment_in<GENERAL>(frame, ray, walk.tet);
            const Run run = run_from(frame, ray, at.cursor, segment, t, min(walk.exit, at.stop));
            const f32 opacity = run.matter.colors[0].w * run.matter.gains[0];
            mixture.add(run.matter, walk.tet, segment.instance, segment.volume.density);
            until = min(run.end, until);
            if (opacity > most) site = {walk.tet, segment.instance, {{}, 0.0f, NONE}, {}, run.level};
            table_coord = opacity > most ? run.matter.table_coords[0] : table_coord;
            most = max(opacity, most);
            voxel = min(exp2i(run.level) * segment.voxel_length * frame.lens.inverse_step, voxel);
            ++chains;
        });
        if (chains > CROWD) until = min(max(t + CROWDED_RUN * voxel, until), at.stop);
        if (most > 0.0f) {
            const f32 before = at.transmittance;
            const Sums sums = composite(mixture.samples(1.0f, (until - t) * frame.lens.step), 0.0f, at.transmittance);
            const SampleBatch batch = {sums.color, before, t, until, t, site, table_coord, 0.0f};
            if (sums.color.w > 0.0f) accumulator.add(frame, ray, batch);
        }
        t = until;
    }
}
