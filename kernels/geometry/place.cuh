// The start of stage `pose`: one instance's moment and level of detail, and its batches if it is in view.
#pragma once

#include "base/doubles.cuh"

// A cage may stand out of its key's ball by this share, where the pose stretches it.
constexpr f32 BALL_SLACK = 1.1f;

// src/render/upload/motion.rs does the same for a lone instance.
FN PoseKey key_at(const Clip &clip, f64 time) {
    const u32 after = keys_up_to(clip.key_count, time, [&](u32 n) { return clip.keys[n].time; });
    PoseKey key = clip.keys[after > 0 ? after - 1 : 0];
    if (after > 0 && after < clip.key_count) {
        const PoseKey next = clip.keys[after];
        const f64 share = (time - key.time) / (next.time - key.time);
        key.centre = key.centre + (next.centre - key.centre) * share;
        key.weight = f32(share);
        key.radius = mix(key.radius, next.radius, key.weight);
        key.scale = mix(key.scale, next.scale, key.weight);
        key.poses[1] = next.poses[0];
    }
    key.time = time;
    return key;
}

// Whether a ball in view space may reach the window.
FN bool may_show(const Lens &lens, Vec3 centre, f32 radius) {
    const f32 pixel = lens.pixel_size + centre.z * lens.pixel_growth;
    const auto overlaps = [&](f32 at, u32 first, u32 count, u32 whole) {
        const f32 low = f32(first) - 0.5f * f32(whole), high = low + f32(count);
        const auto reach = [&](f32 edge) { return radius * length({1.0f, edge * lens.pixel_growth, 0.0f}); };
        return low * pixel - at <= reach(low) && at - high * pixel <= reach(high);
    };
    const Rect &window = lens.window;
    return centre.z + radius >= lens.near_z && overlaps(centre.x, window.x, window.width, lens.width) &&
           overlaps(centre.y, window.y, window.height, lens.height);
}

// src/render/view_space.rs does the same for a lone instance.
FN VolumeParams volume_at(const Frame &frame, const Model &model, f32 scale, f32 posed_scale, f32 far_side) {
    const Crowd &crowd = frame.crowd;
    VolumeParams volume = model.volume;
    const f32 pixel = max(frame.lens.pixel_size + far_side * frame.lens.pixel_growth, 0.0f) * crowd.unit;
    const f32 fitting = max(crowd.footprint_scale * pixel * model.voxels_a_unit / (scale * posed_scale), 1.0f);
    volume.footprints[1] = min(crowd.only_footprint > 0.0f ? crowd.only_footprint : fitting, volume.footprints[1]);
    volume.footprints[0] = crowd.only_footprint > 0.0f ? volume.footprints[1] : 1.0f;
    const f32 edge = model.edge * scale / crowd.unit;
    volume.density = abs(edge - 1.0f) < 1.0e-5f ? 1.0f : 1.0f / edge;
    volume.step_scale = power_below(1.0001f * edge);
    volume.nearest = crowd.nearest == NONE ? volume.nearest : crowd.nearest;
    return volume;
}

// The coarsest level whose matter the cage must hold. A surface takes only colour from the level above its own.
FN i32 cage_level(const VolumeParams &volume) {
    const i32 level = floor_log2(volume.footprints[1]);
    return level + (volume.has_medium && volume.footprints[1] >= 0.01f * f32(FADE_START_PERCENT - 1) * two_to(level));
}

FN void place(const Frame &frame, u32 index) {
    const Crowd &crowd = frame.crowd;
    const Instance &instance = crowd.instances[index];
    Model &model = crowd.models[instance.model];
    const u32 number = instance.clip < crowd.last_clip ? instance.clip : crowd.last_clip;
    Clip &clip = model.clips[number];
    f64 time = instance.offset + instance.speed * crowd.time;
    if (instance.loops && clip.period > 0.0)
        time = clip.start + clip.period * fraction((time - clip.start) / clip.period);
    if (!instance.loops && time > clip.end) time = clip.end;

    Body body = {};
    body.key = key_at(clip, time);
    const Affine map = affine(crowd.view_from_world) * affine(instance.world_from_model) * translation(body.key.centre);
    for (u32 i = 0; i < 3; ++i) body.view_from_pose[i] = narrowed(map.rows[i]);
    body.volume = frame.march.lone;
    if (frame.march.crowded) {
        const Vec3 centre = map_point(body.view_from_pose, {});
        const f32 enlarged = instance.stretch / crowd.unit, radius = body.key.radius * enlarged;
        body.volume = volume_at(frame, model, instance.scale, body.key.scale, centre.z + radius);
        const f32 spill = 3.0f * body.volume.footprints[1] * model.edge * body.key.scale * enlarged;
        if (!may_show(frame.lens, centre, BALL_SLACK * radius + spill)) return;
    }
    body.model = &model;
    body.clip = &clip;
    body.level = (number == CLIP_BOX ? model.boxes : model.levels) + cage_level(body.volume);

    const u64 batches = body.level->batches, first = atomic_add(&frame.counters->batches, batches);
    atomic_add(&frame.counters->bodies, 1u);
    body.first_batch = u32(first);
    frame.geometry.bodies[index] = body;
    if (frame.march.crowded && first + batches <= frame.geometry.batch_capacity) {
        for (u64 batch = first; batch < first + batches; ++batch) frame.geometry.batches[batch] = index;
    }
}
