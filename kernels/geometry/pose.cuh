// The end of stage `pose`: one point at the frame's time, in view space. It is a blend of two stored poses, or a rig
// morphs, swings and skins it. src/mesh/rig/ does the same in f64, and the two must agree.
#pragma once

#include "base/doubles.cuh"
#include "geometry/instances.cuh"

FN Vec3 rotated(Vec4 q, Vec3 v) { return v + cross(q.xyz, cross(q.xyz, v) + v * q.w) * 2.0f; }

FN Vec3 swung(const RigWave &wave, Vec3 position, Vec3 rest, f32 sway, f64 time) {
    const auto mirrored = [&](Vec3 p) { return sway < 0.0f ? p - wave.mirror * (2.0f * dot(p, wave.mirror)) : p; };
    const f32 cycles =
        f32(fraction(wave.frequency * time)) + wave.phase - dot(wave.travel, mirrored(rest) - wave.pivot);
    const f32 half = 0.5f * abs(sway) * wave.amplitude * sine(TAU * (cycles - f32(floor_to_int(cycles + 0.5f))));
    return mirrored(wave.pivot + rotated({wave.axis * sine(half), cosine(half)}, mirrored(position) - wave.pivot));
}

// There is at least one grip.
FN Vec3 skinned(const Control *controls, const Grip *first, const Grip *last, f32 dual_share, Vec3 position) {
    Vec3 linear = {};
    for (const Grip *grip = first; grip != last; ++grip)
        linear = linear + map_point(controls[grip->joint].rows, position) * grip->weight;
    if (!(dual_share > 0.0f)) return linear;
    Vec3 scale = {};
    Vec4 real = {}, dual = {};
    for (const Grip *grip = first; grip != last; ++grip) {
        const Control &joint = controls[grip->joint];
        const f32 weight = dot(joint.real, controls[first->joint].real) < 0.0f ? -grip->weight : grip->weight;
        scale = scale + joint.scale * grip->weight;
        real = real + joint.real * weight;
        dual = dual + joint.dual * weight;
    }
    const f32 inverse = inverse_square_root(dot(real, real));
    const Vec3 shift = (dual.xyz * real.w - real.xyz * dual.w + cross(real.xyz, dual.xyz)) * (2.0f * inverse * inverse);
    return mix(linear, rotated(real * inverse, position * scale) + shift, dual_share);
}

// From a position about the rig's centre to one about the key's.
FN Vec3 rigged(const Frame &frame, const Body &body, u32 point, Vec3 rest) {
    const Points &points = body.level->points;
    const Rig &rig = body.model->rig;
    const Control *controls = frame.geometry.controls + body.first_batch * BATCH_CONTROLS;
    Vec3 position = rest;
    for (u32 n = points.shift_starts[point]; n < points.shift_starts[point + 1]; ++n)
        position = position + points.shifts[n].by * controls[points.shifts[n].morph].morph;
    for (u32 n = 0; n < rig.wave_count; ++n)
        position = swung(rig.waves[n], position, rest, points.sways[point * rig.wave_count + n], body.key.time);
    const Grip *first = points.grips + points.grip_starts[point], *last = points.grips + points.grip_starts[point + 1];
    return first == last ? position + narrowed(rig.centre - body.key.centre)
                         : skinned(controls, first, last, points.duals[point], position);
}

// The same for a point of a smooth mesh, which follows the vertices of a coarse one.
FN Vec3 smoothly_rigged(const Frame &frame, const Body &body, u32 point) {
    const Points &points = body.level->points;
    Vec3 sum = {};
    for (const Tap *tap = points.taps + points.tap_starts[point]; tap != points.taps + points.tap_starts[point + 1];
         ++tap)
        sum = sum + rigged(frame, body, tap->handle, points.handles[tap->handle]) * tap->weight;
    return sum;
}

FN void pose(const Frame &frame, u32 item) {
    const Member member = member_of(frame, item, BATCH_VERTICES);
    if (!member.body || member.index >= member.body->level->points.count) return;
    const Body &body = *member.body;
    const Points &points = body.level->points;
    const auto stored = [&](u32 side) { return points.poses[u64(body.key.poses[side]) * points.count + member.index]; };
    const Vec3 from = stored(0);
    const Vec3 position = !body.clip->is_rigged ? from + (stored(1) - from) * body.key.weight
                          : points.taps         ? smoothly_rigged(frame, body, member.index)
                                                : rigged(frame, body, member.index, from);
    Vec3 *out = body.level->kind == CAGE_PLAIN ? frame.geometry.vertices : frame.geometry.points;
    out[item] = map_point(body.view_from_pose, position);
}
