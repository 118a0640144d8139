// The end of stage `pose`: one point at the frame's time, in view space. It is a blend of two stored poses, or a rig
// morphs, swings and skins it. src/mesh/rig/ does the same in f64, and the two must agree.
#pragma once

#include "base/doubles.cuh"
#include "geometry/instances.cuh"

FN Vec3 rotated(Vec4 q, Vec3 v) { return v + cross(q.xyz, cross(q.xyz, v) + v * q.w) * 2.0f; }

FN Vec3 swung(const RigWave &wave, Vec3 position, Vec3 rest, f32 wave_weight, f64 time) {
    const auto mirrored = [&](Vec3 p) {
        return wave_weight < 0.0f ? p - wave.mirror * (2.0f * dot(p, wave.mirror)) : p;
    };
    const f32 cycles =
        f32(fraction(wave.frequency * time)) + wave.phase - dot(wave.travel, mirrored(rest) - wave.pivot);
    const f32 half =
        0.5f * abs(wave_weight) * wave.amplitude * fast_sin(TAU * (cycles - f32(floor_to_int(cycles + 0.5f))));
    return mirrored(wave.pivot +
                    rotated({wave.axis * fast_sin(half), fast_cos(half)}, mirrored(position) - wave.pivot));
}

// There is at least one joint weight.
FN Vec3 skinned(const JointPose *joint_poses, const JointWeight *first, const JointWeight *last, f32 dual_share,
                Vec3 position) {
    Vec3 linear = {};
    for (const JointWeight *joint_weight = first; joint_weight != last; ++joint_weight)
        linear = linear + transform_point(joint_poses[joint_weight->joint].rows, position) * joint_weight->weight;
    if (!(dual_share > 0.0f)) return linear;
    Vec3 scale = {};
    Vec4 real = {}, dual = {};
    for (const JointWeight *joint_weight = first; joint_weight != last; ++joint_weight) {
        const JointPose &joint = joint_poses[joint_weight->joint];
        const f32 weight =
            dot(joint.real, joint_poses[first->joint].real) < 0.0f ? -joint_weight->weight : joint_weight->weight;
        scale = scale + joint.scale * joint_weight->weight;
        real = real + joint.real * weight;
        dual = dual + joint.dual * weight;
    }
    const f32 inverse = rsqrt(dot(real, real));
    const Vec3 shift = (dual.xyz * real.w - real.xyz * dual.w + cross(real.xyz, dual.xyz)) * (2.0f * inverse * inverse);
    return mix(linear, rotated(real * inverse, position * scale) + shift, dual_share);
}

// From a position about the rig's centre to one about the key's.
FN Vec3 rigged(const Frame &frame, const VisibleInstance &visible, u32 point, Vec3 rest) {
    const Points &points = visible.level->points;
    const Rig &rig = visible.model->rig;
    const JointPose *joint_poses = frame.geometry.joint_poses + visible.first_batch * BATCH_JOINTS;
    Vec3 position = rest;
    for (u32 n = points.delta_starts[point]; n < points.delta_starts[point + 1]; ++n)
        position = position + points.morph_deltas[n].by * joint_poses[points.morph_deltas[n].morph].morph;
    for (u32 n = 0; n < rig.wave_count; ++n)
        position =
            swung(rig.waves[n], position, rest, points.wave_weights[point * rig.wave_count + n], visible.key.time);
    const JointWeight *first = points.joint_weights + points.weight_starts[point],
                      *last = points.joint_weights + points.weight_starts[point + 1];
    return first == last ? position + narrowed(rig.centre - visible.key.centre)
                         : skinned(joint_poses, first, last, points.duals[point], position);
}

// The same for a point of a smooth mesh, which follows the vertices of a coarse one.
FN Vec3 smoothly_rigged(const Frame &frame, const VisibleInstance &visible, u32 point) {
    const Points &points = visible.level->points;
    Vec3 sum = {};
    for (const Tap *tap = points.taps + points.tap_starts[point]; tap != points.taps + points.tap_starts[point + 1];
         ++tap)
        sum = sum + rigged(frame, visible, tap->handle, points.handles[tap->handle]) * tap->weight;
    return sum;
}

FN void pose(const Frame &frame, u32 item) {
    const Member member = member_of(frame, item, BATCH_VERTICES);
    if (!member.visible || member.index >= member.visible->level->points.count) return;
    const VisibleInstance &visible = *member.visible;
    const Points &points = visible.level->points;
    const auto stored = [&](u32 side) {
        return points.poses[u64(visible.key.poses[side]) * points.count + member.index];
    };
    const Vec3 from = stored(0);
    const Vec3 position = !visible.clip->is_rigged ? from + (stored(1) - from) * visible.key.weight
                          : points.taps            ? smoothly_rigged(frame, visible, member.index)
                                                   : rigged(frame, visible, member.index, from);
    Vec3 *out = visible.level->kind == CAGE_PLAIN ? frame.geometry.vertices : frame.geometry.points;
    out[item] = transform_point(visible.view_from_pose, position);
}
