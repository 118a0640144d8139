// The middle of stage `pose`: one joint and one morph target's weight, from a clip's keys.
// src/mesh/rig/ does the same on the host, and the two must agree.
#pragma once

#include "base/doubles.cuh"
#include "geometry/instances.cuh"

// A time this little before a key counts as the key's own, as files round their times to f32.
constexpr f64 KEY_SLACK = 1.0e-6;

FN Double4 unit_quaternion(Double4 q) { return dot(q, q) > 0.0 ? q * (1.0 / sqrt(dot(q, q))) : Double4{{}, 1.0}; }

FN Double4 slerp(Double4 from, Double4 to, f64 share) {
    const f64 closeness = dot(from, to), sign = closeness < 0.0 ? -1.0 : 1.0;
    if (closeness * sign > 1.0 - 1.0e-12) return from;
    const f64 turn = acos(closeness * sign);
    return from * sin((1.0 - share) * turn) + to * (sign * sin(share * turn));
}

// A rotation comes to any scale.
FN Double4 track_at(const Track &track, f64 time, bool is_rotation) {
    const f64 slack = KEY_SLACK * (1.0 + (time < 0.0 ? -time : time));
    const u32 after = keys_up_to(track.count, time + slack, [&](u32 n) { return track.times[n]; });
    const u32 from = after > 0 ? after - 1 : 0, to = after < track.count ? after : from;
    const f64 span = track.times[to] - track.times[from], passed = time - track.times[from];
    const f64 s = span > 0.0 && passed > 0.0 ? passed / span : 0.0, r = 1.0 - s;
    const Double4 *values = track.values;
    if (track.interpolation == KEYS_CUBIC) {
        const f64 eased = s * s * (3.0 - 2.0 * s);
        return values[3 * from + 1] * (1.0 - eased) + values[3 * to + 1] * eased +
               (values[3 * from + 2] * r + values[3 * to] * -s) * (span * s * r);
    }
    if (track.interpolation == KEYS_STEP || from == to) return values[from];
    return is_rotation ? slerp(unit_quaternion(values[from]), unit_quaternion(values[to]), s)
                       : values[from] * r + values[to] * s;
}

// From a node's three tracks.
FN Affine moved_by(const Track *tracks, f64 time) {
    const Double3 t = track_at(tracks[0], time, false).xyz, s = track_at(tracks[2], time, false).xyz;
    const Double4 q = unit_quaternion(track_at(tracks[1], time, true));
    const f64 x = q.xyz.x, y = q.xyz.y, z = q.xyz.z, w = q.w;
    return {{{{s.x * (1 - 2 * (y * y + z * z)), s.y * 2 * (x * y - z * w), s.z * 2 * (x * z + y * w)}, t.x},
             {{s.x * 2 * (x * y + z * w), s.y * (1 - 2 * (x * x + z * z)), s.z * 2 * (y * z - x * w)}, t.y},
             {{s.x * 2 * (x * z - y * w), s.y * 2 * (y * z + x * w), s.z * (1 - 2 * (x * x + y * y))}, t.z}}};
}

// The rotation whose matrix has these columns. Each branch divides by the largest of its four parts.
FN Vec4 quaternion_of(Vec3 x, Vec3 y, Vec3 z) {
    Vec4 q;
    if (z.z <= 0.0f) {
        q = y.y <= x.x ? Vec4{{1.0f + x.x - y.y - z.z, x.y + y.x, x.z + z.x}, y.z - z.y}
                       : Vec4{{x.y + y.x, 1.0f - x.x + y.y - z.z, y.z + z.y}, z.x - x.z};
    } else {
        q = y.y <= -x.x ? Vec4{{x.z + z.x, y.z + z.y, 1.0f - x.x - y.y + z.z}, x.y - y.x}
                        : Vec4{{y.z - z.y, z.x - x.z, x.y - y.x}, 1.0f + x.x + y.y + z.z};
    }
    return q * rsqrt(dot(q, q));
}

FN void split_into_dual_quaternion(JointPose &out) {
    const Vec3 x = transform_vector(out.rows, {1, 0, 0}), y = transform_vector(out.rows, {0, 1, 0}),
               z = transform_vector(out.rows, {0, 0, 1});
    const f32 sign = dot(x, cross(y, z)) < 0.0f ? -1.0f : 1.0f;
    const Vec3 shift = transform_point(out.rows, {}) * 0.5f;
    out.scale = {sign * length(x), length(y), length(z)};
    out.real = quaternion_of(normalize(x) * sign, normalize(y), normalize(z));
    out.dual = {shift * out.real.w + cross(shift, out.real.xyz), -dot(shift, out.real.xyz)};
}

FN void pose_joint(const Frame &frame, u32 item) {
    const Member member = member_of(frame, item, BATCH_JOINTS);
    if (!member.visible || !member.visible->clip->is_rigged) return;
    const Rig &rig = member.visible->model->rig;
    const Track *tracks = member.visible->clip->tracks;
    const PoseKey &key = member.visible->key;
    JointPose &out = frame.geometry.joint_poses[item];
    if (member.index < rig.morph_count)
        out.morph = f32(track_at(tracks[3 * rig.node_count + member.index], key.time, false).xyz.x);
    if (member.index >= rig.joint_count) return;
    Affine map = affine(rig.joints[member.index].joint_from_rest);
    for (u32 node = rig.joints[member.index].node; node != NONE; node = rig.nodes[node].parent)
        map = affine(rig.nodes[node].fixed) * (moved_by(tracks + 3 * node, key.time) * map);
    map = translation(key.centre * -1.0) * map;
    for (u32 i = 0; i < 3; ++i) out.rows[i] = narrowed(map.rows[i]);
    split_into_dual_quaternion(out);
}
