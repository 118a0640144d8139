// The colours that the debug views give to matter.
#pragma once

#include "geometry/instances.cuh"

FN f32 linear_from_srgb(f32 x) {
    return x <= 0.04045f ? max(x, 0.0f) / 12.92f : fast_exp(2.4f * fast_log((x + 0.055f) / 1.055f));
}

FN Vec3 linear_from_srgb(Vec3 c) { return {linear_from_srgb(c.x), linear_from_srgb(c.y), linear_from_srgb(c.z)}; }

FN Vec3 class_color(const Frame &frame, i32 index) { return frame.debug.classes[min(index, i32(LEGEND_CLASSES) - 1)]; }

// Neighbours have close numbers, so the bits are stirred first.
FN Vec3 hashed_color(u32 number) {
    u32 bits = (number + 1) * 0x9e3779b1u;
    bits = (bits ^ (bits >> 15)) * 0x85ebca6bu;
    const Vec3 bytes = {f32(bits >> 24), f32((bits >> 16) & 255), f32((bits >> 8) & 255)};
    return linear_from_srgb(splat(0.25f) + bytes * (0.75f / 255.0f));
}

FN Vec3 owner_color(const Frame &frame, u32 tet) {
    if (frame.march.pipeline == PIPELINE_DIRECT) return hashed_color(0);
    const TetOwner *owners = frame.geometry.visible_instances[instance_of(frame, tet)].level->owners;
    const TetOwner owner = owners ? owners[number_in_cage(frame, tet)] : TetOwner{};
    return hashed_color(owner.piece << (TAG_INSTANCE_SHIFT - TAG_MASK_SHIFT) | owner.mask);
}

FN Vec3 tinted(const Frame &frame, Vec3 albedo, u32 tet, Vec3 voxel, i32 level) {
    switch (frame.debug.view) {
    case VIEW_TETRAHEDRA:
        return hashed_color(number_in_cage(frame, tet));
    case VIEW_PARTS:
        return owner_color(frame, tet);
    case VIEW_COORDINATES: {
        const Vec3 size = volume_of(frame, instance_of(frame, tet)).size;
        return linear_from_srgb(Vec3{voxel.x / size.x, voxel.y / size.y, voxel.z / size.z});
    }
    case VIEW_DETAIL:
        return class_color(frame, level);
    case VIEW_FLIPPED:
        return splat(0.4f);
    default:
        return albedo;
    }
}
