// Stage `pose`: one mesh vertex at the frame's time, in view space.
#pragma once

#include "math.cuh"

FN void pose(const Frame &frame, u32 vertex) {
    const Pose &p = frame.pose;
    const Vec3 from = p.from[vertex];
    p.posed[vertex] = map_point(p.view_from_pose, from + (p.to[vertex] - from) * p.weight);
}
