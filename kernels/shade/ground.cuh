// A ground that shows nothing but shadows: black, as opaque as the share of its light that they take.
#pragma once

#include "raster/abuffer.cuh"
#include "raster/ray.cuh"
#include "shade/shade.cuh"

// Where a ray in view space meets it. False if it does not, from above and in front of the eye.
FN bool meets_ground(const Frame &frame, Vec3 origin, Vec3 direction, Vec3 &point) {
    const Vec4 plane = frame.lighting.ground;
    const f32 descent = -dot(plane.xyz, direction);
    point = origin + direction * ((dot(plane.xyz, origin) - plane.w) / descent);
    return descent > 1.0e-6f && point.z > frame.lens.near_z;
}

FN void ground(const Frame &frame, u32 column, u32 row) {
    const Lighting &lighting = frame.lighting;
    const Ray ray = pixel_ray(frame.lens, column, row);
    const Vec3 up = lighting.ground.xyz;
    Vec3 point;
    if (!meets_ground(frame, point_at(frame.lens, ray, 0.0f), direction_of(frame.lens, ray), point)) return;
    f32 all = luminance(sky_light(lighting, up)), taken = 0.0f;
    for (u32 index = 0; index < lighting.light_count; ++index) {
        const LightParams light = lighting.lights[index];
        const IncidentLight incident = incident_at(light, point);
        const f32 irradiance = luminance(incident.color) * max(dot(up, incident.toward), 0.0f);
        all += irradiance;
        taken += irradiance * (1.0f - visibility(light, point, {}));
    }
    // The filter's weights sum to 1 only within rounding.
    if (!(taken > 1.0e-5f * all)) return;
    f32 &alpha = frame.march.color[picture_index(frame.lens, column, row)].w;
    alpha += (1.0f - alpha) * taken / all;
}
