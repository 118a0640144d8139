// The start of stage `pose`: one instance's moment and level of detail, and its batches if it is in view.
#pragma once

#include "base/doubles.cuh"

// A cage may stand out of its key's ball by this share, where the pose stretches it.
constexpr f32 BALL_SLACK = 1.1f;

// src/render/upload/motion.rs does the same for a single instance.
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

// Whether a ball in view space may reach the pixels of this pass.
FN bool may_show(const Lens &lens, Vec3 centre, f32 radius) {
    const f32 pixel = lens.pixel_size + centre.z * lens.pixel_growth;
    const auto overlaps = [&](f32 at, u32 first, u32 count, u32 whole) {
        const f32 low = f32(first) - 0.5f * f32(whole), high = low + f32(count);
        const auto reach = [&](f32 edge) { return radius * length({1.0f, edge * lens.pixel_growth, 0.0f}); };
        return low * pixel - at <= reach(low) && at - high * pixel <= reach(high);
    };
    const Rect &screen = lens.screen;
    return centre.z + radius >= lens.near_z && overlaps(centre.x, screen.x, screen.width, lens.width) &&
           overlaps(centre.y, screen.y, screen.height, lens.height);
}

// src/render/view_space.rs does the same for a single instance.
FN VolumeParams volume_at(const Frame &frame, const Model &model, f32 scale, f32 posed_scale, f32 far_side) {
    const SceneParams &scene = frame.scene;
    VolumeParams volume = model.volume;
    const f32 pixel = max(frame.lens.pixel_size + far_side * frame.lens.pixel_growth, 0.0f) * scene.unit;
    const f32 fitting = max(scene.footprint_scale * pixel * model.voxels_a_unit / (scale * posed_scale), 1.0f);
    volume.footprints[1] = min(scene.only_footprint > 0.0f ? scene.only_footprint : fitting, volume.footprints[1]);
    volume.footprints[0] = scene.only_footprint > 0.0f ? volume.footprints[1] : 1.0f;
    volume.max_level = max(volume.max_level, floor_log2(volume.footprints[1]) - scene.finer_levels);
    const f32 edge = model.edge * scale / scene.unit;
    volume.density = abs(edge - 1.0f) < 1.0e-5f ? 1.0f : 1.0f / edge;
    volume.step_scale = power_below(1.0001f * edge);
    volume.nearest = scene.nearest == NONE ? volume.nearest : scene.nearest;
    return volume;
}

// The coarsest level whose matter the cage must hold. A surface takes only colour from the levels above its own.
// In a crowd it follows the pixels alone, as the cages of coarse levels have fewer tetrahedra.
FN i32 cage_level(const Frame &frame, const VolumeParams &volume) {
    const i32 level = floor_log2(volume.footprints[1]);
    const bool fades = volume.has_medium && volume.footprints[1] >= 0.01f * f32(FADE_START_PERCENT - 1) * exp2i(level);
    return frame.march.is_instanced ? level + fades : min(level + fades, volume.max_level);
}

// Unless it `culls`, every instance counts as in view, as a path may go anywhere.
template <bool culls> FN void place(const Frame &frame, u32 index) {
    const SceneParams &scene = frame.scene;
    const Instance &instance = scene.instances[index];
    Model &model = scene.models[instance.model];
    const u32 number = instance.clip < scene.last_clip ? instance.clip : scene.last_clip;
    Clip &clip = model.clips[number];
    f64 time = instance.offset + instance.speed * scene.time;
    if (instance.loops && clip.period > 0.0)
        time = clip.start + clip.period * fraction((time - clip.start) / clip.period);
    if (!instance.loops && time > clip.end) time = clip.end;

    VisibleInstance visible = {};
    visible.key = key_at(clip, time);
    const Affine map =
        affine(scene.view_from_world) * affine(instance.world_from_model) * translation(visible.key.centre);
    for (u32 i = 0; i < 3; ++i) visible.view_from_pose[i] = narrowed(map.rows[i]);
    visible.volume = frame.march.single;
    if (frame.march.is_instanced) {
        const Vec3 centre = transform_point(visible.view_from_pose, {});
        const f32 enlarged = instance.stretch / scene.unit, radius = visible.key.radius * enlarged;
        const f32 eye = frame.lens.eye_distance,
                  depth = culls ? centre.z : length(centre + Vec3{0.0f, 0.0f, eye}) - eye;
        visible.volume = volume_at(frame, model, instance.scale, visible.key.scale, depth + radius);
        const f32 spill = 3.0f * visible.volume.footprints[1] * model.edge * visible.key.scale * enlarged;
        if (culls && !may_show(frame.lens, centre, BALL_SLACK * radius + spill + scene.margin)) return;
    }
    visible.model = &model;
    visible.clip = &clip;
    visible.level = (number == CLIP_BOX ? model.boxes : model.levels) + cage_level(frame, visible.volume);

    const u64 batches = visible.level->batches, first = atomic_add(&frame.counters->batches, batches);
    atomic_add(&frame.counters->visible_instances, 1u);
    visible.first_batch = u32(first);
    frame.geometry.visible_instances[index] = visible;
    if (frame.march.is_instanced && first + batches <= frame.geometry.batch_capacity) {
        for (u64 batch = first; batch < first + batches; ++batch) frame.geometry.batches[batch] = index;
    }
}
